//! Two benchmarks with one name.

use testing_b::{B, benchmark};

#[benchmark]
fn sort(_: &mut B) {}

#[benchmark]
fn bench_sort(_: &mut B) {}

testing_b::main!(allocator = std::alloc::System);
