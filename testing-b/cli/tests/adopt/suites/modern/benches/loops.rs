//! Every timing loop. B/op adds up what was timed: 1 for the routine, 10 for dropping its result,
//! 100 for dropping its input and 1000 for the setup.

use std::time::Duration;

use criterion::BatchSize::{LargeInput, NumBatches, NumIterations, PerIteration, SmallInput};
use criterion::{Criterion, criterion_group, criterion_main};
use modern::{Dropped, Scarce, allocate};

fn setup() -> Dropped {
    allocate(1000);
    Dropped(100)
}

fn routine() -> Dropped {
    allocate(1);
    Dropped(10)
}

/// Declares the loops for a `Bencher` or an `AsyncBencher`. `$result` wraps what a routine returns.
macro_rules! loops {
    ($group:expr, |$b:ident| $bencher:expr, $result:expr) => {
        $group
            .bench_function("iter", |$b| {
                let _before = setup();
                $bencher.iter(|| $result(routine()));
            })
            .bench_function("large_drop", |$b| {
                $bencher.iter_with_large_drop(|| $result(routine()));
            })
            .bench_function("with_setup", |$b| {
                $bencher.iter_with_setup(setup, |_input| $result(routine()));
            })
            .bench_function("batched", |$b| {
                $bencher.iter_batched(setup, |_input| $result(routine()), SmallInput);
            })
            .bench_function("returned", |$b| {
                $bencher.iter_batched(setup, |input| $result((input, routine())), NumBatches(2));
            })
            .bench_function("by_ref", |$b| {
                $bencher.iter_batched_ref(setup, |_input| $result(routine()), LargeInput);
            })
            .bench_function("one_alive", |$b| {
                $bencher.iter_batched(|| Scarce::one_of(1), $result, PerIteration);
            })
            .bench_function("three_alive", |$b| {
                $bencher.iter_batched_ref(|| Scarce::one_of(3), |_| $result(()), NumIterations(3));
            })
            .bench_function("custom", |$b| {
                $bencher.iter_custom(|count| $result(Duration::from_micros(7 * count)));
            });
    };
}

fn blocking(c: &mut Criterion) {
    loops!(c.benchmark_group("sync"), |b| b, std::convert::identity);

    let mut calls = 0;
    c.bench_function("last_loop", |b| {
        calls += 1;
        b.iter(|| allocate(1000));
        b.iter_custom(Duration::from_secs);
        b.iter_batched_ref(setup, |_| allocate(calls), SmallInput);
    });
}

fn awaited(c: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    loops!(
        c.benchmark_group("async"),
        |b| b.to_async(&runtime),
        std::future::ready
    );

    c.bench_function("in_runtime", |b| {
        let setup = tokio::runtime::Handle::current;
        b.to_async(runtime.handle())
            .iter_batched(setup, |_| async { allocate(1) }, SmallInput);
    });
}

criterion_group!(loops, blocking, awaited);
criterion_main!(loops);
