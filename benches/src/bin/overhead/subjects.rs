//! The benchmarks that the checks run, each in a process of its own.

use std::process::ExitCode;
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{io, thread};

use benches::peers::brief_criterion;
use benches::rounds::median;
use criterion::{BatchSize, Bencher, Criterion};
use testing_b::{B, Suite, black_box};

use crate::build::usage;
use crate::{counting, latency};

/// Runs the harness that the first argument names, if it names one.
pub(crate) fn run_if_asked(args: &[String]) -> Option<ExitCode> {
    match args.split_first()? {
        (harness, flags) if harness == "--testing-b" => {
            return Some(suite().args(flags).run().into());
        }
        (harness, [name]) if harness == "--criterion" => under_criterion(name),
        (harness, []) if harness == "--divan" => divan::Divan::default().run_benches(),
        _ => return None,
    }
    Some(ExitCode::SUCCESS)
}

fn suite() -> Suite<'static> {
    let mut suite = Suite::new("benches")
        .benchmark("BenchmarkPause", pause)
        .benchmark("BenchmarkPauseAmongThreads", pause_among_threads)
        .benchmark("BenchmarkIter", |b| b.iter(trivial))
        .benchmark("BenchmarkBare", bare)
        .benchmark("BenchmarkLooping", looping)
        .benchmark("BenchmarkNext", next)
        .benchmark("BenchmarkCounting", counting::compare)
        .benchmark("BenchmarkSort", |b| b.iter_with(unsorted, sort))
        .benchmark("BenchmarkPageByValue", |b| b.iter_with(page, read_page))
        .benchmark("BenchmarkPageByRef", |b| {
            b.iter_with_ref(page, read_borrowed_page)
        })
        .benchmark("BenchmarkLatency_iter", |b| {
            latency::added_by_flag(b, |b| b.iter(trivial))
        })
        .benchmark("BenchmarkLatency_iter_with", |b| {
            latency::added_by_flag(b, |b| b.iter_with(trivial, black_box));
        })
        .benchmark("BenchmarkLatency_run_parallel", |b| {
            latency::added_by_flag(b, next)
        })
        .benchmark("BenchmarkArithmetic", |b| b.iter(arithmetic))
        .benchmark("BenchmarkBox", |b| {
            b.iter(|| Box::new(black_box([0_u8; 32])))
        })
        .benchmark("BenchmarkKiB", |b| {
            b.iter(|| Vec::<u8>::with_capacity(black_box(1024)))
        })
        .benchmark("BenchmarkSpread", latency::spread)
        .benchmark("BenchmarkLongPauses", long_pauses)
        .benchmark("BenchmarkSpin", |b| (0..b.n()).for_each(|_| spin()));
    for (names, are_equal) in [("distinct", false), ("equal", true)] {
        for count in [1000, 10_000] {
            suite = suite.benchmark(format!("BenchmarkSubs_{names}_{count}"), move |b| {
                subs(b, count, are_equal)
            });
        }
    }
    suite
}

fn under_criterion(name: &str) {
    let mut brief = brief_criterion(Duration::from_millis(20));
    let sorting = |size| move |b: &mut Bencher<'_>| b.iter_batched(unsorted, sort, size);
    match name {
        "Iter" => _ = brief.bench_function(name, |b| b.iter(trivial)),
        "Sort" => _ = brief.bench_function(name, sorting(BatchSize::NumIterations(1000))),
        "SortInTenths" => _ = brief.bench_function(name, sorting(BatchSize::SmallInput)),
        "PageByValue" => {
            brief.bench_function(name, |b| {
                b.iter_batched(page, read_page, BatchSize::SmallInput)
            });
        }
        "PageByRef" => {
            brief.bench_function(name, |b| {
                b.iter_batched_ref(page, read_borrowed_page, BatchSize::SmallInput)
            });
        }
        _ => _ = Criterion::default().bench_function(name, |b| b.iter(spin)),
    }
}

fn trivial() -> u64 {
    1
}

fn arithmetic() -> u64 {
    let step = |state: u64, step| (state ^ (state >> 7)).wrapping_mul(31).wrapping_add(step);
    (0..black_box(100)).fold(0, step)
}

fn bare(b: &mut B) {
    let mut f = trivial;
    for _ in 0..b.n() {
        black_box(black_box(&mut f)());
    }
}

fn looping(b: &mut B) {
    while b.looping() {
        black_box(());
    }
}

fn next(b: &mut B) {
    b.run_parallel(|pb| {
        while pb.next() {
            black_box(());
        }
    });
}

fn unsorted() -> Vec<u64> {
    black_box([5, 3, 8, 1, 7, 2, 6, 4]).to_vec()
}

/// Not inlined, so that both harnesses time one copy.
#[inline(never)]
fn sort(mut numbers: Vec<u64>) -> Vec<u64> {
    numbers.sort();
    numbers
}

type Page = [u8; 4096];

fn page() -> Page {
    [black_box(1); 4096]
}

fn read_page(mut page: Page) -> u8 {
    read_borrowed_page(&mut page)
}

fn read_borrowed_page(page: &mut Page) -> u8 {
    black_box(page)[7]
}

#[divan::bench]
fn spin() {
    spin_for(Duration::from_micros(5));
}

pub(crate) fn spin_for(time: Duration) {
    let began = Instant::now();
    while began.elapsed() < time {}
}

fn long_pauses(b: &mut B) {
    for _ in 0..b.n() {
        b.stop_timer();
        thread::sleep(Duration::from_micros(300));
        b.start_timer();
        black_box((0..black_box(10_u64)).map(black_box).sum::<u64>());
    }
}

/// The wall time of one call of `step`, over a burst of them.
#[inline(always)]
pub(crate) fn each_ns(mut step: impl FnMut()) -> f64 {
    const BURST: u32 = 10_000;
    let began = Instant::now();
    for _ in 0..BURST {
        step();
    }
    began.elapsed().as_nanos() as f64 / f64::from(BURST)
}

fn pause(b: &mut B) {
    let burst = |_| {
        let pause = each_ns(|| {
            b.stop_timer();
            b.start_timer();
        });
        (pause, each_ns(|| _ = black_box(Instant::now())))
    };
    let (pauses, reads): (Vec<_>, Vec<_>) = (0..50).map(burst).unzip();
    b.report_metric(median(&pauses), "pause-ns");
    b.report_metric(median(&reads), "read-ns");
}

fn pause_among_threads(b: &mut B) {
    const THREADS: usize = 64;
    let everyone = Barrier::new(THREADS + 1);
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                black_box(Box::new(0));
                everyone.wait();
                everyone.wait();
            });
        }
        everyone.wait();
        pause(b);
        everyone.wait();
    });
}

/// Runs a whole suite of sub-benchmarks, and reports its time and the process's peak memory.
fn subs(b: &mut B, count: usize, are_equal: bool) {
    let began = Instant::now();
    let code = Suite::new("benches")
        .benchmark("BenchmarkParent", |b| {
            for index in 0..count {
                b.run(if are_equal { 0 } else { index }, |b| b.iter(trivial));
            }
        })
        .args(["-bench=.", "-benchtime=1x", "-cpu=1"])
        .stdout(io::sink())
        .run();
    assert_eq!(code, 0);
    b.report_metric(began.elapsed().as_micros() as f64, "us");
    b.report_metric(usage(libc::RUSAGE_SELF).ru_maxrss as f64, "KiB");
}
