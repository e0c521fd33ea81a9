//! Every way to declare, name and configure a benchmark.

use std::rc::Rc;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::*;

/// Takes exactly a microsecond an iteration.
fn microsecond(b: &mut Bencher) {
    b.iter_custom(Duration::from_micros);
}

fn ids(c: &mut Criterion) {
    // Neither `Send` nor `'static`.
    let text = Rc::new(String::from("some text"));
    c.bench_function("plain id", |b| b.iter(|| text.to_uppercase()))
        .bench_with_input(BenchmarkId::new("input", 8), &8, |b, &size| {
            b.iter(|| modern::allocate(size));
        });

    let mut group: BenchmarkGroup<'_, WallTime> = c.benchmark_group(format!("group{}", 1));
    group.bench_function(String::from("owned"), microsecond);
    group.bench_function(BenchmarkId::from_parameter(16), microsecond);
    group.bench_with_input(BenchmarkId::new("unsized", "x"), "text", |b, text: &str| {
        b.iter(|| text.to_owned());
    });
    group.finish();
}

mod nested {
    use super::*;

    pub fn throughput(c: &mut Criterion) {
        let mut group = c.benchmark_group("rate");
        group
            .sample_size(10)
            .sampling_mode(SamplingMode::Flat)
            .measurement_time(Duration::from_secs(3600))
            .plot_config(PlotConfiguration::default().summary_scale(AxisScale::Logarithmic));
        let (elements, bytes) = (4, 64);
        for (name, throughput) in [
            ("bytes", Throughput::Bytes(bytes)),
            ("decimal", Throughput::BytesDecimal(bytes)),
            ("bits", Throughput::Bits(8)),
            ("elements", Throughput::Elements(elements)),
            ("both", Throughput::ElementsAndBytes { elements, bytes }),
        ] {
            group
                .throughput(throughput)
                .bench_function(name, microsecond);
        }
    }
}

fn configured() -> Criterion {
    Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_secs(3600))
        .measurement_time(Duration::from_secs(3600))
        .nresamples(2000)
        .noise_threshold(0.05)
        .confidence_level(0.9)
        .significance_level(0.1)
        .without_plots()
        .with_output_color(false)
        .save_baseline("saved".into())
        .retain_baseline("saved".into(), false)
}

criterion_group!(short_form, ids,);
criterion_group! {
    name = long_form;
    config = configured();
    targets = nested::throughput
}
criterion_main!(short_form, long_form,);
