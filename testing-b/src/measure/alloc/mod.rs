//! The allocator that counts, and the gate that says when.
//!
//! Each thread adds to counters that only it writes, and only while the gate is open. A pause
//! therefore costs one store, however many threads there are.

mod local;
pub(crate) mod peak;
mod slots;

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub(crate) use self::local::{Probe, Scope, is_counted, own_counts};
pub(crate) use self::slots::{Counts, Slot, total};
use crate::measure::profile::heap;

/// Only the running benchmark writes this, so it needs no atomic read-modify-write.
static GATE: AtomicU8 = AtomicU8::new(0);
/// The timer is running.
const OPEN: u8 = 1;
/// `-metrics=peak` wants to see every allocation and release.
const PEAK: u8 = 2;
/// `-memprofile` wants to see some allocations, and the release of those.
const SAMPLE: u8 = 4;
/// [`PEAK`], and [`SAMPLE`] while a sampled block is live. Any thread may write it.
static RELEASE_WATCHERS: AtomicU8 = AtomicU8::new(0);

#[inline]
fn set_gate(bit: u8, on: bool) {
    let others = GATE.load(Relaxed) & !bit;
    GATE.store(if on { others | bit } else { others }, Relaxed);
}

/// Starts or stops counting, on all threads.
#[inline]
pub(crate) fn set_counting(on: bool) {
    set_gate(OPEN, on);
}

#[cfg_attr(not(can_profile), expect(dead_code))]
pub(crate) fn set_sampling(on: bool) {
    set_gate(SAMPLE, on);
}

#[cfg_attr(not(can_profile), expect(dead_code))]
pub(crate) fn set_has_live_samples(has: bool) {
    watch_releases(SAMPLE, has);
}

fn watch_releases(watcher: u8, on: bool) {
    if on {
        RELEASE_WATCHERS.fetch_or(watcher, Relaxed);
    } else {
        RELEASE_WATCHERS.fetch_and(!watcher, Relaxed);
    }
}

pub(crate) fn is_counting() -> bool {
    GATE.load(Relaxed) & OPEN != 0
}

/// Whether the global allocator is, or wraps, a [`CountingAlloc`].
pub(crate) fn is_installed() -> bool {
    let probe = Probe::start();
    let _scope = Scope::uncounted();
    drop(black_box(Box::new(0_u8)));
    probe.counts().allocs > 0
}

/// Wraps an allocator so that B/op, allocs/op and [`allocs_per_run`] can count its calls.
///
/// [`main!`](crate::main) installs one. Name it yourself in tests, or where the crate already
/// declares a global allocator:
///
/// ```
/// use std::alloc::System;
/// use testing_b::CountingAlloc;
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAlloc = CountingAlloc::new(System);
/// # fn main() {}
/// ```
///
/// It counts the bytes requested, and a `realloc` as one allocation of the new size.
#[derive(Debug, Default)]
pub struct CountingAlloc<A = System> {
    inner: A,
}

impl<A> CountingAlloc<A> {
    /// Counts the allocations that `inner` serves.
    pub const fn new(inner: A) -> Self {
        Self { inner }
    }
}

/// Counts an allocation the quick way. False means that it needs [`observe`] instead.
#[inline(always)]
fn count_quickly(size: usize) -> bool {
    let gate = GATE.load(Relaxed);
    local::count_within_allowance(gate, size)
        .unwrap_or_else(|| gate & !SAMPLE == 0 && local::quick_slot().is_some())
}

/// The same for a `realloc`, which is also a release. Without watchers it need not ask about that.
#[inline(always)]
fn recount_quickly(block: *mut u8, size: usize) -> bool {
    let Some(slot) = local::quick_slot() else {
        return false;
    };
    let gate = GATE.load(Relaxed);
    if gate == OPEN {
        slot.add_as_owner(size);
        return true;
    }
    unlikely();
    gate == 0 || (release_quietly(block) && count_quickly(size))
}

/// Whether plain `malloc` would do. Allocators test this anyway, and testing it first keeps the
/// stack frame of their slower branch off the quick path.
#[inline(always)]
fn is_ordinary(layout: Layout) -> bool {
    layout.align() <= 16 && layout.align() <= layout.size()
}

/// Has the compiler lay out the code that follows away from the straight path.
#[cold]
#[inline]
fn unlikely() {}

/// False means that the release needs [`observe_release`].
#[inline(always)]
fn release_quietly(block: *mut u8) -> bool {
    let watchers = RELEASE_WATCHERS.load(Relaxed);
    if watchers == 0 {
        return true;
    }
    unlikely();
    watchers & PEAK == 0 && !heap::may_be_sampled(block)
}

/// Counts an allocation of `size` bytes that replaces `released` bytes, and tells the watchers.
///
/// It makes the allocation too, so that the caller has nothing to keep across a call, and its quick
/// path no registers to save.
#[cold]
#[inline(never)]
fn observe(size: usize, released: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    observe_block(allocate(), size, released)
}

/// Not generic, so that it is compiled with the harness, and an edit to a suite cannot change its code.
#[inline(never)]
fn observe_block(block: *mut u8, size: usize, released: usize) -> *mut u8 {
    let gate = GATE.load(Relaxed);
    let timed = gate & OPEN != 0;
    let is_benchmarks = !block.is_null() && local::count(size, timed);
    let allowance = match (is_benchmarks && timed, gate & SAMPLE != 0) {
        (true, true) => heap::allocated(block, size, local::slot()),
        (true, false) => u64::MAX,
        (false, _) => 0,
    };
    local::allow((timed && gate & PEAK == 0).then_some(gate), allowance);
    if is_benchmarks && gate & PEAK != 0 {
        peak::change(size as i64 - released as i64, timed);
    }
    block
}

#[cold]
#[inline(never)]
fn observe_release(block: *mut u8, size: usize) {
    // The linker keeps this function only if a `CountingAlloc` is in use.
    black_box(testing_b_protocol::marks::COUNTS);
    heap::released(block);
    if GATE.load(Relaxed) & PEAK != 0 && is_counted() {
        peak::change(-(size as i64), false);
    }
}

/// Makes the allocator's entry point look recursive, by a call that never happens.
///
/// The optimiser removes an unused `Box` only while it still sees a call to that entry point. It
/// would inline the one in the benchmark's own crate and keep the counting, so that allocations
/// which the real program lacks were reported. It does not inline a recursive function.
macro_rules! keep_out_of_line {
    ($call:expr) => {
        if black_box(false) {
            return black_box($call);
        }
    };
}

// SAFETY: each method passes its arguments to `inner` unchanged and returns its answer. The
// counting beside it does not unwind, and what the profiler allocates is not itself observed.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAlloc<A> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `alloc`.
        unsafe {
            if is_ordinary(layout) && count_quickly(layout.size()) {
                return self.inner.alloc(layout);
            }
            unlikely();
            keep_out_of_line!(std::alloc::alloc(Layout::new::<u8>()));
            observe(layout.size(), 0, move || self.inner.alloc(layout))
        }
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `alloc_zeroed`.
        unsafe {
            if count_quickly(layout.size()) {
                return self.inner.alloc_zeroed(layout);
            }
            keep_out_of_line!(std::alloc::alloc_zeroed(Layout::new::<u8>()));
            observe(layout.size(), 0, move || self.inner.alloc_zeroed(layout))
        }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `realloc`.
        unsafe {
            if recount_quickly(block, size) {
                return self.inner.realloc(block, layout, size);
            }
            keep_out_of_line!(std::alloc::realloc(block, layout, size));
            observe(size, layout.size(), move || {
                heap::released(block);
                self.inner.realloc(block, layout, size)
            })
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract of `dealloc`.
        unsafe {
            if release_quietly(block) {
                return self.inner.dealloc(block, layout);
            }
            keep_out_of_line!(std::alloc::dealloc(block, layout));
            observe_release(block, layout.size());
            self.inner.dealloc(block, layout);
        }
    }
}

/// Returns the mean number of allocations that a call of `f` makes on the calling thread.
///
/// `f` runs once to warm up, then `runs` times. Other threads do not disturb the count, so tests
/// may run in parallel. Unlike Go's, the mean is not rounded down: zero means no allocation.
///
/// ```
/// use testing_b::{CountingAlloc, allocs_per_run, black_box};
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAlloc = CountingAlloc::new(std::alloc::System);
///
/// # fn main() {
/// assert_eq!(allocs_per_run(100, || _ = black_box("12".parse::<u8>())), 0.0);
/// assert_eq!(allocs_per_run(100, || _ = black_box(Box::new(12))), 1.0);
/// # }
/// ```
///
/// # Panics
///
/// If `runs` is zero, or the global allocator is no [`CountingAlloc`].
#[doc(alias = "AllocsPerRun")]
#[track_caller]
pub fn allocs_per_run(runs: usize, mut f: impl FnMut()) -> f64 {
    assert!(runs > 0, "allocs_per_run needs at least one run");
    assert!(
        is_installed(),
        "allocs_per_run needs the counting allocator; add `#[global_allocator] static ALLOCATOR: \
         testing_b::CountingAlloc = testing_b::CountingAlloc::new(std::alloc::System);`"
    );
    f();
    let probe = Probe::start();
    for _ in 0..runs {
        black_box(&mut f)();
    }
    probe.counts().allocs as f64 / runs as f64
}
