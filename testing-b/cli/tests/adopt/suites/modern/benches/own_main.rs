//! A hand-written `main`, with its own allocator, measurement, profiler and filter.

use std::alloc::System;
use std::env;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use criterion::measurement::{Measurement, ValueFormatter, WallTime};
use criterion::profiler::Profiler;
use criterion::{BatchSize, BenchmarkFilter, Criterion, Throughput};

#[global_allocator]
static ALLOCATOR: System = System;

static TICKS: AtomicU64 = AtomicU64::new(0);

fn tick(count: u64) {
    TICKS.fetch_add(count, Relaxed);
}

struct Ticks;

impl Measurement for Ticks {
    type Intermediate = u64;
    type Value = u64;

    fn start(&self) -> u64 {
        TICKS.load(Relaxed)
    }
    fn end(&self, started: u64) -> u64 {
        self.start() - started
    }
    fn add(&self, a: &u64, b: &u64) -> u64 {
        a + b
    }
    fn zero(&self) -> u64 {
        0
    }
    fn to_f64(&self, ticks: &u64) -> f64 {
        *ticks as f64
    }
    fn formatter(&self) -> &dyn ValueFormatter {
        self
    }
}

impl ValueFormatter for Ticks {
    fn scale_values(&self, _: f64, _: &mut [f64]) -> &'static str {
        "ticks"
    }
    fn scale_throughputs(&self, _: f64, throughput: &Throughput, _: &mut [f64]) -> &'static str {
        match throughput {
            Throughput::Bits(_) | Throughput::Bytes(_) | Throughput::BytesDecimal(_) => "ticks/B",
            Throughput::Elements(_) | Throughput::ElementsAndBytes { .. } => "ticks/element",
        }
    }
    fn scale_for_machines(&self, values: &mut [f64]) -> &'static str {
        values.iter_mut().for_each(|value| *value *= 2.0);
        "half ticks"
    }
}

struct Unused;

impl Profiler for Unused {
    fn start_profiling(&mut self, _: &str, _: &Path) {
        unreachable!("only --profile-time starts a profiler");
    }
    fn stop_profiling(&mut self, _: &str, _: &Path) {}
}

fn main() {
    let trouble = env::var("TROUBLE").unwrap_or_default();
    let work = || modern::allocate(8);

    let mut c = Criterion::default()
        .with_profiler(Unused)
        .configure_from_args();
    c.bench_function("first", |b| {
        assert_ne!(trouble, "benchmark");
        if let Ok(threads) = env::var("RAYON_NUM_THREADS") {
            eprintln!("rayon would start {threads}");
        }
        b.iter(work);
    });
    c.final_summary();
    assert_ne!(trouble, "setup");

    let mut c = c.with_measurement(Ticks).with_filter("^ticks/");
    c.bench_function("ticks/iter", |b| b.iter(|| tick(3)));
    c.bench_function("ticks/batched", |b| {
        b.iter_batched(|| tick(100), |()| tick(5), BatchSize::SmallInput);
    });
    c.bench_function("ticks/custom", |b| b.iter_custom(|count| count));
    c.bench_function("filtered", |b| b.iter(work));
    let exact = BenchmarkFilter::Exact("exact".into());
    let mut c = c.with_measurement(WallTime).with_benchmark_filter(exact);
    c.bench_function("exact", |b| b.iter(work));
    c.bench_function("exactly", |b| b.iter(work));
}
