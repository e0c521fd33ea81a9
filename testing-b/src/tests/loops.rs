use super::*;

#[test]
fn the_ramp_is_gos() {
    let mut rounds = Vec::new();
    let run = run("-bench=.", |b, clock| {
        rounds.push(b.n());
        clock.work(b, 137);
    });
    assert_eq!(rounds, [1, 100, 10_000, 1_000_000, 8_759_124]);
    assert_eq!(run.lines(), ["BenchmarkA 8759124 137.0 ns/op", "PASS"]);
}

#[test]
fn a_long_benchtime_does_not_overflow_the_ramp() {
    let mut rounds = 0;
    let run = run("-bench=. -benchtime=100s", |b, clock| {
        rounds += 1;
        clock.work(b, 10);
    });
    assert_eq!((rounds, run.n()), (6, 1_000_000_000));
}

#[test]
fn the_three_loops_agree_and_leave_setup_out() {
    type Form = fn(&mut B, &FakeClock);
    let forms: [Form; 3] = [
        |b, clock| {
            while b.looping() {
                clock.sleep(US);
            }
        },
        |b, clock| b.iter(|| clock.sleep(US)),
        |b, clock| b.iter_with(|| clock.sleep(7 * US), |()| clock.sleep(US)),
    ];
    for form in forms {
        for (benchtime, n) in [("3ms", 3600), ("77x", 77)] {
            let mut calls = 0;
            let run = run(&format!("-bench=. -benchtime={benchtime}"), |b, clock| {
                calls += 1;
                clock.sleep(SECOND);
                form(b, clock);
                clock.sleep(SECOND);
                assert_eq!(b.n(), n);
            });
            assert_eq!(run.lines(), [&format!("BenchmarkA {n} 1000 ns/op"), "PASS"]);
            assert_eq!(calls, 1);
        }
    }
}

#[test]
fn iter_with_uses_each_input_once_and_drops_outputs_off_the_clock() {
    struct SlowDrop<'a>(&'a FakeClock);
    impl Drop for SlowDrop<'_> {
        fn drop(&mut self) {
            self.0.sleep(US);
        }
    }
    let mut used = Vec::new();
    let run = run("-bench=. -benchtime=1000x", |b, clock| {
        let mut inputs = 0..;
        b.iter_with(
            || inputs.next().unwrap(),
            |input| {
                used.push(input);
                clock.sleep(15);
                SlowDrop(clock)
            },
        );
        assert_eq!(inputs.next(), Some(1000));
    });
    assert_eq!(run.lines(), ["BenchmarkA 1000 15.00 ns/op", "PASS"]);
    assert!(used.into_iter().eq(0..1000));
}

#[test]
fn iter_with_spreads_the_cost_of_a_pause_over_a_batch() {
    let clock = FakeClock {
        read_ns: 25,
        ..FakeClock::default()
    };
    let suite = suite(&clock).benchmark("BenchmarkA", |b| b.iter_with(|| (), |()| clock.sleep(15)));
    let line = Run::of(suite, "-bench=. -benchtime=100000x")
        .lines()
        .remove(0);
    assert_eq!(line, "BenchmarkA 100000 15.01 ns/op");
}

#[test]
fn metrics_and_throughput_are_columns() {
    let run = run("-bench=. -benchtime=10x", |b, clock| {
        b.set_bytes(500);
        b.report_metric(9.0, "dropped/op");
        b.reset_timer();
        clock.work(b, US);
        b.report_metric(0.25, "hits/op");
    });
    assert_eq!(
        run.lines()[0],
        "BenchmarkA 10 1000 ns/op 500.00 MB/s 0.2500 hits/op"
    );
}

#[test]
fn without_the_counting_allocator_the_memory_columns_are_left_out() {
    let run = run(
        "-bench=. -benchtime=2x -count=2 -benchmem -metrics=peak,exact",
        |b, clock| clock.work(b, US),
    );
    assert_eq!(run.lines()[1], "BenchmarkA 2 1000 ns/op");
    assert_eq!(
        run.stderr
            .matches("counting allocator is not installed")
            .count(),
        1
    );
}

#[test]
#[should_panic(expected = "needs the counting allocator")]
fn allocs_per_run_refuses_to_give_a_false_zero() {
    crate::allocs_per_run(1, || ());
}

#[test]
fn run_benchmark_follows_the_enclosing_flags_and_sums_sub_benchmarks() {
    let run = run("-bench=. -benchtime=1x -short", |_, _| {
        assert!(crate::short() && !crate::verbose());
        let result = crate::run_benchmark(|b| {
            for (ns, bytes) in [(10.0, 1), (20.0, 2)] {
                b.run("part", |b| {
                    assert_eq!(b.n(), 1);
                    b.set_bytes(bytes);
                    b.report_metric(ns, "ns/op");
                });
            }
        });
        assert_eq!((result.n, result.ns_per_op(), result.bytes), (1, 30, 3));
        assert_eq!(result.mem_string(), "");
        assert_eq!(crate::run_benchmark(|b| b.skip_now()).n, 0);
    });
    assert_eq!(run.code, 0, "{run:?}");
}
