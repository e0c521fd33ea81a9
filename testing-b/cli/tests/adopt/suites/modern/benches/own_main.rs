//! A hand-written `main`, with its own allocator, measurement, profiler and filter.

use std::alloc::System;
use std::env;
use std::path::Path;

use criterion::measurement::{Measurement, ValueFormatter};
use criterion::profiler::Profiler;
use criterion::{BenchmarkFilter, Criterion, Throughput};

#[global_allocator]
static ALLOCATOR: System = System;

struct Ticks;

impl Measurement for Ticks {
    type Intermediate = ();
    type Value = u64;

    fn start(&self) {}
    fn end(&self, (): ()) -> u64 {
        1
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
    fn scale_for_machines(&self, _: &mut [f64]) -> &'static str {
        "ticks"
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
        if trouble == "loops" {
            b.iter(work);
        }
    });
    c.final_summary();
    assert_ne!(trouble, "setup");

    let mut c = c.with_measurement(Ticks).with_filter("^ticks/");
    c.bench_function("ticks/iter", |b| b.iter(work));
    c.bench_function("ticks/custom", |b| b.iter_custom(|count| count));
    c.bench_function("filtered", |b| b.iter(work));
    let mut c = c.with_benchmark_filter(BenchmarkFilter::Exact("exact".into()));
    c.bench_function("exact", |b| b.iter(work));
    c.bench_function("exactly", |b| b.iter(work));
}
