//! The subjects for `-metrics=latency`: what it adds to an iteration, and a known distribution.

use std::io;
use std::time::{Duration, Instant};

use benches::rounds::median;
use testing_b::{B, Suite, black_box};

use crate::subjects::{each_ns, spin_for};

const BURSTS: usize = 30;

/// Alternates short runs of `form` with the flag and without, and bursts of clock reads.
pub(crate) fn added_by_flag(b: &mut B, form: fn(&mut B)) {
    let burst = |_| {
        let added = ns_per_op(form, "-metrics=latency") - ns_per_op(form, "-metrics=");
        (added, each_ns(|| _ = black_box(Instant::now())))
    };
    let (added, reads): (Vec<_>, Vec<_>) = (0..BURSTS).map(burst).unzip();
    b.report_metric(median(&added), "added-ns");
    b.report_metric(median(&reads), "read-ns");
}

fn ns_per_op(form: fn(&mut B), flag: &str) -> f64 {
    let mut ns = 0.0;
    let code = Suite::new("benches")
        .benchmark("BenchmarkForm", |b| {
            form(b);
            ns = b.elapsed().as_nanos() as f64 / b.n() as f64;
        })
        .args(["-bench=.", "-benchtime=30000x", "-cpu=1", flag])
        .stdout(io::sink())
        .stderr(io::sink())
        .run();
    assert_eq!(code, 0);
    ns
}

/// Takes each of 1 to 100 µs once in a hundred iterations, in mixed order.
pub(crate) fn spread(b: &mut B) {
    let mut percents = (0..100).map(|index| index * 37 % 100 + 1).cycle();
    b.iter(|| {
        percents
            .next()
            .map(|percent| spin_for(spread_percentile(percent)))
    });
}

pub(crate) fn spread_percentile(percent: u64) -> Duration {
    Duration::from_micros(percent)
}
