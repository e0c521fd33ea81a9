//! What counting adds to an allocation and its release, as the difference of two allocators.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::{Barrier, Mutex};

use benches::rounds::median;
use testing_b::{B, CountingAlloc, black_box};

use crate::subjects::each_ns;

const BURSTS: usize = 200;

/// Each allocator is behind a call, as a global one is.
#[inline(never)]
fn allocate(allocator: &impl GlobalAlloc, layout: Layout) -> *mut u8 {
    // SAFETY: the one caller's layout is not empty.
    unsafe { allocator.alloc(layout) }
}

#[inline(never)]
unsafe fn release(allocator: &impl GlobalAlloc, block: *mut u8, layout: Layout) {
    // SAFETY: the caller got `block` from `allocator` with this layout.
    unsafe { allocator.dealloc(block, layout) }
}

#[inline(never)]
fn round_trip_ns(allocator: &impl GlobalAlloc) -> f64 {
    let layout = black_box(Layout::new::<[u64; 4]>());
    each_ns(|| {
        let block = black_box(allocate(allocator, layout));
        assert!(!block.is_null());
        // SAFETY: it was allocated just above.
        unsafe { release(allocator, block, layout) };
    })
}

/// All `-cpu` threads use the same allocator at the same time, with the timer running.
pub(crate) fn compare(b: &mut B) {
    let together = Barrier::new(rayon::current_num_threads());
    let bursts = Mutex::new(Vec::new());
    rayon::broadcast(|_| {
        for _ in 0..BURSTS {
            let timers: [fn() -> f64; 3] = [
                || round_trip_ns(&System),
                || round_trip_ns(&CountingAlloc::new(System)),
                || round_trip_ns(&divan::AllocProfiler::system()),
            ];
            let burst = timers.map(|time| {
                together.wait();
                time()
            });
            bursts.lock().unwrap().push(burst);
        }
    });
    let bursts = bursts.into_inner().unwrap();
    let summary = |of: fn(&[f64; 3]) -> f64| median(&bursts.iter().map(of).collect::<Vec<_>>());
    b.report_metric(summary(|[plain, _, _]| *plain), "plain-ns");
    b.report_metric(summary(|[plain, ours, _]| ours - plain), "added-ns");
    b.report_metric(summary(|[plain, _, divan]| divan - plain), "divan-added-ns");
}
