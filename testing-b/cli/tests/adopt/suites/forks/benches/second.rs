//! What criterion2 adds. B/op is 1 for the routine, and more if anything else was timed.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use modern::{Dropped, allocate};

fn routine() -> Dropped {
    allocate(1);
    Dropped(10)
}

fn added(c: &mut Criterion) {
    c.bench_function("wrapper", |b| {
        b.iter_with_setup_wrapper(|runner| {
            allocate(1000);
            let input = Dropped(100);
            runner.run(|| (&input, routine()));
        });
    });
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    c.bench_function("async_setup", |b| {
        let setup = || async { allocate(1000) };
        let routine = |()| async { routine() };
        (b.to_async(&runtime)).iter_batched_async_setup(setup, routine, BatchSize::SmallInput);
    });
}

criterion_group!(group, added);
criterion_main!(group);
