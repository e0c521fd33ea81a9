//! What only criterion 0.3 has, written as it was then.

#![allow(deprecated)]

#[macro_use]
extern crate criterion;

use std::time::Duration;

use criterion::{
    black_box, Bencher, Benchmark, Criterion, Fun, ParameterizedBenchmark, Throughput,
};

fn microsecond(b: &mut Bencher) {
    b.iter_custom(Duration::from_micros);
}

fn allocate(b: &mut Bencher, size: &usize) {
    b.iter(|| Vec::<u8>::with_capacity(black_box(*size)));
}

fn builders(c: &mut Criterion) {
    let pair = Benchmark::new("first", microsecond).with_function("second", microsecond);
    c.bench(
        "pair",
        pair.throughput(Throughput::Bytes(32)).sample_size(10),
    );
    c.bench("alone", Benchmark::new("alone", microsecond));

    let by_text = |b: &mut Bencher, _: &&str| microsecond(b);
    let texts = ParameterizedBenchmark::new("length", by_text, vec!["a", "bcd"]);
    c.bench(
        "texts",
        texts.throughput(|text| Throughput::Bytes(text.len() as u64)),
    );
    c.bench(
        "one",
        ParameterizedBenchmark::new("size", allocate, Some(4)),
    );

    c.bench_function_over_inputs("over", allocate, vec![1, 2]);
    let functions = vec![Fun::new("left", allocate), Fun::new("right", allocate)];
    c.bench_functions("functions", functions, 3);
    c.bench_function("large_setup", |b| {
        b.iter_with_large_setup(|| vec![0_u8; 1000], |input| input[..5].to_vec());
    });
}

/// Compiles only if there are no other variants.
fn _amount(throughput: Throughput) -> u64 {
    match throughput {
        Throughput::Bytes(amount) | Throughput::Elements(amount) => amount,
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().retain_baseline("base".into());
    targets = builders
}
criterion_main!(benches);
