//! Three implementations of each workload, for `versus`: `more` does 2% more than `first` and `twin`.

mod work;

use testing_b::{B, benchmark};

#[benchmark]
fn compute(b: &mut B) {
    b.run("impl=first", |b| b.iter(|| work::compute(100)));
    b.run("impl=twin", |b| b.iter(|| work::compute(100)));
    b.run("impl=more", |b| b.iter(|| work::compute(102)));
}

#[benchmark]
fn allocate(b: &mut B) {
    b.run("impl=first", |b| b.iter(|| work::allocate(100)));
    b.run("impl=twin", |b| b.iter(|| work::allocate(100)));
    b.run("impl=more", |b| b.iter(|| work::allocate(102)));
}

testing_b::main!();
