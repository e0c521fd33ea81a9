//! testing-b and criterion, driven by one fake clock, report the same time for an iteration.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use compat_tests::clock::FakeClock;
use compat_tests::in_process;
use criterion::measurement::{Measurement, ValueFormatter, WallTime};
use criterion::{BatchSize, Bencher, Criterion};
use testing_b::{B, Clock, Suite};

/// Each has at most the four figures that a result line keeps below a microsecond.
const COSTS_NS: [i64; 4] = [7, 137, 48_271, 2_500_000];
const SETUP_NS: i64 = 1_000_003;

struct FakeTime(Arc<FakeClock>);

impl Measurement for FakeTime {
    type Intermediate = Duration;
    type Value = Duration;

    fn start(&self) -> Duration {
        self.0.now()
    }

    fn end(&self, start: Duration) -> Duration {
        self.0.now() - start
    }

    fn add(&self, first: &Duration, second: &Duration) -> Duration {
        *first + *second
    }

    fn zero(&self) -> Duration {
        Duration::ZERO
    }

    fn to_f64(&self, value: &Duration) -> f64 {
        value.as_nanos() as f64
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        WallTime.formatter()
    }
}

/// Criterion sizes its samples by real time, but every size gives the same estimate here.
fn criterion_ns(clock: &Arc<FakeClock>, body: impl FnMut(&mut Bencher<'_, FakeTime>)) -> f64 {
    let dir = tempfile::tempdir().unwrap();
    Criterion::default()
        .with_measurement(FakeTime(clock.clone()))
        .output_directory(dir.path())
        .without_plots()
        .warm_up_time(Duration::from_millis(1))
        .measurement_time(Duration::from_millis(5))
        .sample_size(10)
        .nresamples(1001)
        .bench_function("fake", body);
    let estimates = fs::read(dir.path().join("fake/new/estimates.json")).unwrap();
    let estimates: serde_json::Value = serde_json::from_slice(&estimates).unwrap();
    let point = |kind: &str| estimates[kind]["point_estimate"].as_f64();
    point("slope").or(point("mean")).unwrap()
}

fn testing_b_ns(clock: &Arc<FakeClock>, cost: i64, body: impl FnMut(&mut B) + Send) -> f64 {
    let suite = Suite::new("fake")
        .args([
            "-bench=.".to_owned(),
            format!("-benchtime={}ns", 500 * cost),
        ])
        .clock(clock.clone())
        .benchmark("BenchmarkFake", body);
    let output = in_process::run(suite).stdout;
    let (before_unit, _) = output.split_once(" ns/op").expect(&output);
    before_unit
        .rsplit([' ', '\t'])
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

/// Gives each harness the same `setup` and `work`, at each cost.
fn assert_agree(
    ours: impl Fn(&mut B, &dyn Fn(), &dyn Fn()) + Sync,
    theirs: impl Fn(&mut Bencher<'_, FakeTime>, &dyn Fn(), &dyn Fn()),
) {
    let clock = Arc::new(FakeClock::default());
    for cost in COSTS_NS {
        let (setup, work) = (|| clock.sleep(SETUP_NS), || clock.sleep(cost));
        let ours = testing_b_ns(&clock, cost, |b| ours(b, &setup, &work));
        let theirs = criterion_ns(&clock, |b| theirs(b, &setup, &work));
        assert_eq!(ours, cost as f64);
        assert!((ours / theirs - 1.0).abs() < 1e-9, "{ours} and {theirs}");
    }
}

fn setup_once(b: &mut Bencher<'_, FakeTime>, setup: &dyn Fn(), work: &dyn Fn()) {
    setup();
    b.iter(work);
}

fn setup_each_time(b: &mut Bencher<'_, FakeTime>, setup: &dyn Fn(), work: &dyn Fn()) {
    b.iter_batched(setup, |()| work(), BatchSize::SmallInput);
}

#[test]
fn the_classic_loop_agrees() {
    assert_agree(
        |b, _, work| (0..b.n()).for_each(|_| work()),
        |b, _, work| b.iter(work),
    );
}

#[test]
fn setup_before_reset_timer_is_untimed_in_both() {
    let ours = |b: &mut B, setup: &dyn Fn(), work: &dyn Fn()| {
        setup();
        b.reset_timer();
        (0..b.n()).for_each(|_| work());
    };
    assert_agree(ours, setup_once);
}

#[test]
fn setup_before_iter_is_untimed_in_both() {
    let ours = |b: &mut B, setup: &dyn Fn(), work: &dyn Fn()| {
        setup();
        b.iter(work);
    };
    assert_agree(ours, setup_once);
}

#[test]
fn setup_in_a_pause_is_untimed_in_both() {
    let ours = |b: &mut B, setup: &dyn Fn(), work: &dyn Fn()| {
        while b.looping() {
            b.stop_timer();
            setup();
            b.start_timer();
            work();
        }
    };
    assert_agree(ours, setup_each_time);
}
