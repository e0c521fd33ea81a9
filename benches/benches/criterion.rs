//! The demo benchmarks under criterion: same functions, same inputs, same allocator.

use criterion::{Criterion, criterion_group, criterion_main};
use tikv_jemallocator::Jemalloc;

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

fn baselines(criterion: &mut Criterion) {
    for workload in benches::workloads() {
        criterion.bench_function(workload.name, |b| b.iter(&workload.call));
    }
}

criterion_group!(group, baselines);
criterion_main!(group);
