//! Scaling with threads: `cargo run --release --example threads -- -bench=. -cpu=1,2,4`

use std::sync::Mutex;

use rayon::prelude::*;
use testing_b::{B, benchmark};

#[benchmark]
fn contended_mutex(b: &mut B) {
    let counter = Mutex::new(0_usize);
    b.run_parallel(|pb| {
        while pb.next() {
            *counter.lock().unwrap() += 1;
        }
    });
    assert_eq!(counter.into_inner().unwrap(), b.n());
}

#[benchmark]
fn parallel_sort(b: &mut B) {
    let scrambled: Vec<u64> = (0..200_000)
        .map(|i: u64| i.wrapping_mul(0x9e37_79b9_7f4a_7c15))
        .collect();
    b.iter_with(
        || scrambled.clone(),
        |mut numbers| {
            numbers.par_sort_unstable();
            numbers
        },
    );
}

testing_b::main!();
