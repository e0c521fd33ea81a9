//! Benchmarks whose allocations are known.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use rayon::prelude::*;
use testing_b::{B, benchmark, black_box};

fn allocate(size: usize) -> Vec<u8> {
    black_box(Vec::with_capacity(size))
}

#[benchmark]
fn spawned_thread(b: &mut B) {
    let n = b.n();
    thread::spawn(move || (0..10 * n).for_each(|_| drop(allocate(1024))))
        .join()
        .unwrap();
}

#[benchmark]
fn ending_threads(b: &mut B) {
    struct AllocatesLast;
    impl Drop for AllocatesLast {
        fn drop(&mut self) {
            allocate(1 << 20);
        }
    }
    thread_local!(static LAST: RefCell<Option<AllocatesLast>> = const { RefCell::new(None) });
    b.iter(|| thread::spawn(|| LAST.set(Some(AllocatesLast))).join());
}

#[benchmark]
fn parallel(b: &mut B) {
    b.set_parallelism(3);
    b.run_parallel(|pb| {
        while pb.next() {
            allocate(24);
        }
    });
}

#[benchmark]
fn par_iter(b: &mut B) {
    b.iter(|| (0..50).into_par_iter().for_each(|_| drop(allocate(10))));
}

#[benchmark]
fn nested_parallel(b: &mut B) {
    b.run_parallel(|pb| {
        while pb.next() {
            (0..1000).into_par_iter().for_each(|_| drop(allocate(10)));
        }
    });
}

#[benchmark]
fn realloc(b: &mut B) {
    b.iter(|| {
        let mut bytes = allocate(7);
        bytes.reserve_exact(100);
        bytes
    });
}

#[benchmark]
fn paused(b: &mut B) {
    while b.looping() {
        b.stop_timer();
        allocate(1000);
        b.start_timer();
        black_box(vec![0_u8; 3]);
    }
}

#[benchmark]
fn harness_calls(b: &mut B) {
    b.log(format_args!("N={}", b.n()));
    b.cleanup(|_| drop(allocate(1)));
    b.report_metric(1.0, "things");
    b.run_parallel(|pb| while pb.next() {});
    black_box((testing_b::short(), b.elapsed()));
}

#[benchmark]
fn optimised_away(b: &mut B) {
    b.iter(|| *Box::new(black_box(1_u64)));
}

#[benchmark]
fn batched(b: &mut B) {
    b.iter_with(|| allocate(1000), |input| (input, allocate(16)));
}

#[benchmark]
fn leaks_in_batches(b: &mut B) {
    b.iter_with(
        || allocate(1000),
        |input| {
            std::mem::forget(allocate(8));
            (input, allocate(16))
        },
    );
}

#[benchmark]
fn huge_inputs(b: &mut B) {
    static LIVE: AtomicUsize = AtomicUsize::new(0);
    struct Input(#[expect(dead_code, reason = "it is there to take up memory")] Vec<u8>);
    impl Drop for Input {
        fn drop(&mut self) {
            LIVE.fetch_sub(1, SeqCst);
        }
    }
    let mut most = 0;
    let make = || {
        most = most.max(LIVE.fetch_add(1, SeqCst) + 1);
        Input(allocate(16 << 20))
    };
    b.iter_with(make, |input| input);
    b.report_metric(most as f64, "inputs");
}

#[benchmark]
fn sometimes(b: &mut B) {
    for i in 0..b.n() {
        black_box((i % 10 != 0).then(|| allocate(10)));
    }
}

#[benchmark]
fn seldom(b: &mut B) {
    for i in 0..b.n() {
        black_box((i % 50 == 0).then(|| allocate(10)));
    }
}

#[benchmark]
fn peak(b: &mut B) {
    let _setup = allocate(1 << 20);
    while b.looping() {
        b.stop_timer();
        let input = allocate(1 << 16);
        b.start_timer();
        drop((allocate(3000), allocate(2000)));
        allocate(4000);
        drop(input);
    }
}

testing_b::main!();
