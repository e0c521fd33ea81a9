use super::*;

type Body = fn(&mut B, &FakeClock);

/// Standard error, on a clock that takes 25 ns to read.
fn warnings(benchtime: &str, body: Body) -> String {
    let clock = FakeClock {
        read_ns: 25,
        ..FakeClock::default()
    };
    let suite = suite(&clock).benchmark("BenchmarkA", |b| body(b, &clock));
    let run = Run::of(
        suite,
        &format!("-bench=. -count=2 -cpu=1,2 -benchtime={benchtime}"),
    );
    assert_eq!(run.code, 0, "{run:?}");
    run.stderr
}

/// `unsound` draws the warning once, and `sound` draws none, by duration and by count.
#[track_caller]
fn check(start: &str, unsound: Body, sound: Body) {
    for benchtime in ["100us", "10000x"] {
        let stderr = warnings(benchtime, unsound);
        assert!(
            stderr.starts_with(&format!("Warning: BenchmarkA {start}")),
            "{benchtime}: {stderr}"
        );
        assert_eq!(stderr.lines().count(), 1, "{benchtime}: {stderr}");
        assert_eq!(warnings(benchtime, sound), "");
    }
}

#[test]
fn ignoring_n() {
    check(
        "ignores N",
        |_, clock| clock.sleep(US),
        |b, clock| clock.work(b, US),
    );
}

#[test]
fn leaving_the_timer_stopped() {
    check(
        "left the timer stopped",
        |b, clock| {
            b.stop_timer();
            clock.work(b, US);
        },
        |b, clock| {
            clock.work(b, 10);
            b.stop_timer();
            clock.work(b, US);
        },
    );
}

#[test]
fn an_empty_loop() {
    check(
        "is as fast as an empty loop",
        |b, clock| clock.work(b, 0),
        |b, clock| clock.work(b, 1),
    );
}

#[test]
fn a_future_that_is_never_awaited() {
    check(
        "returns a future",
        |b, clock| {
            b.iter(|| {
                clock.sleep(10);
                async {}
            });
        },
        |b, clock| b.iter(|| clock.sleep(10)),
    );
}

#[test]
fn pauses_that_outweigh_the_work() {
    fn pausing(b: &mut B, clock: &FakeClock, work_ns: u64) {
        while b.looping() {
            clock.pause(b, 0);
            clock.sleep(work_ns);
        }
    }
    check(
        "owes much of its measured time to pauses of the timer. Use b.iter_with",
        |b, clock| pausing(b, clock, 15),
        |b, clock| pausing(b, clock, 2 * US),
    );
}

#[test]
fn a_reset_inside_the_loop() {
    fn resetting(b: &mut B, clock: &FakeClock, is_inside: bool) {
        b.reset_timer();
        let mut is_due = is_inside;
        while b.looping() {
            if std::mem::take(&mut is_due) {
                b.reset_timer();
            }
            clock.sleep(US);
        }
    }
    check(
        "calls reset_timer",
        |b, clock| resetting(b, clock, true),
        |b, clock| resetting(b, clock, false),
    );
}

#[test]
fn a_sub_benchmark_that_appears_late() {
    fn parent(b: &mut B, clock: &FakeClock, least_n: usize) {
        clock.work(b, US);
        if b.n() >= least_n {
            b.run("sub", |b| clock.work(b, US));
        }
    }
    check(
        "calls run only after",
        |b, clock| parent(b, clock, 2),
        |b, clock| parent(b, clock, 1),
    );
}

#[test]
fn a_memory_override_that_is_no_number() {
    fn overriding(b: &mut B, clock: &FakeClock, value: f64) {
        clock.work(b, US);
        b.report_metric(value, "B/op");
        b.report_allocs();
    }
    let stderr = warnings("2x", |b, clock| overriding(b, clock, f64::NAN));
    assert!(stderr.contains("that no integer can hold"));
    assert!(!warnings("2x", |b, clock| overriding(b, clock, 1.5)).contains("BenchmarkA"));
}

#[test]
fn a_reset_in_each_classic_iteration() {
    check(
        "calls reset_timer",
        |b, clock| {
            for _ in 0..b.n().min(100) {
                b.reset_timer();
            }
            clock.work(b, US);
        },
        |b, clock| {
            b.reset_timer();
            clock.work(b, US);
        },
    );
}

#[test]
fn batches_too_short_to_hide_their_pauses() {
    check(
        "owes much of its measured time to pauses of the timer, because its inputs",
        |b, clock| b.iter_with(|| clock.sleep(10 * MS), |()| clock.sleep(15)),
        |b, clock| b.iter_with(|| clock.sleep(10 * MS), |()| clock.sleep(US)),
    );
}

#[test]
fn a_metric_that_the_loop_erases() {
    check(
        "lost its metric \"items\"",
        |b, clock| {
            b.report_metric(42.0, "items");
            b.iter(|| clock.sleep(US));
        },
        |b, clock| {
            b.report_metric(0.0, "items");
            b.iter(|| clock.sleep(US));
            b.report_metric(42.0, "items");
        },
    );
}

#[test]
fn a_metric_that_is_not_finite() {
    fn dividing(b: &mut B, clock: &FakeClock, divisor: f64) {
        clock.work(b, US);
        b.report_metric(1.0 / divisor, "hits/op");
    }
    check(
        "reports a metric \"hits/op\" that is not finite",
        |b, clock| dividing(b, clock, 0.0),
        |b, clock| dividing(b, clock, 2.0),
    );
}
