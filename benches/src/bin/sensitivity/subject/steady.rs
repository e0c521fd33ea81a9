//! Benchmarks whose iterations all cost the same. `edit.rs` differs between base and head.

mod edit;
mod work;

use testing_b::{B, benchmark};

#[benchmark]
fn compute(b: &mut B) {
    for copy in 0..25 {
        b.run(copy, |b| {
            b.iter(|| {
                edit::extra();
                work::compute(edit::STEPS)
            })
        });
    }
}

#[benchmark]
fn allocate(b: &mut B) {
    for copy in 0..25 {
        b.run(copy, |b| b.iter(|| work::allocate(edit::STEPS)));
    }
}

testing_b::main!();
