use super::*;
use crate::b::host::Pace;
use crate::go::ramp::BenchTime;

/// A loop whose first iteration takes `first_ns`, and the others 1 ms.
fn cold_loop(args: &str, first_ns: u64) -> Run {
    run(&format!("-bench=. {args}"), |b, clock| {
        let mut next_ns = first_ns;
        b.iter(|| clock.sleep(std::mem::replace(&mut next_ns, MS)));
    })
}

#[test]
fn a_first_iteration_that_outweighs_the_rest_is_warned_of_and_cured() {
    for (args, first_ns) in [
        ("", 1100 * MS),
        ("", 500 * MS),
        ("-benchtime=100x", 200 * MS),
    ] {
        let stderr = cold_loop(args, first_ns).stderr;
        assert!(
            stderr.contains("first iteration") && stderr.contains("-warmup"),
            "{stderr}"
        );
        let warm = cold_loop(&format!("{args} -warmup=100ms"), first_ns);
        assert!(
            warm.lines()[0].ends_with(" 1000000 ns/op") && warm.stderr.is_empty(),
            "{warm:?}"
        );
    }
    for (args, first_ns) in [
        ("", 50 * MS),
        ("-benchtime=1x", SECOND),
        ("-benchtime=2x", MS),
    ] {
        assert_eq!(cold_loop(args, first_ns).stderr, "", "{args}");
    }
}

#[test]
fn n_and_elapsed_include_the_warm_up_so_that_rates_are_right() {
    let run = run("-bench=. -benchtime=10x -warmup=100ms", |b, clock| {
        let mut calls = 0;
        b.iter(|| {
            calls += 1;
            clock.sleep(MS);
        });
        assert_eq!(
            (calls, b.n(), b.elapsed()),
            (110, 110, Duration::from_millis(110))
        );
    });
    assert_eq!(run.lines(), ["BenchmarkA 10 1000000 ns/op", "PASS"]);
}

#[test]
fn slow_setups_do_not_stretch_a_warm_up() {
    let mut setups = 0;
    run("-bench=. -benchtime=1x -warmup=100ms", |b, clock| {
        b.iter_each(|| (setups += 1, clock.sleep(10 * MS)), |_| clock.sleep(1));
    });
    assert!((10..=14).contains(&setups), "{setups}");
}

#[test]
fn a_classic_benchmark_warms_up_in_rounds_of_its_own() {
    let mut rounds = Vec::new();
    let run = run("-bench=. -benchtime=7x -warmup=50ms", |b, clock| {
        rounds.push(b.n());
        clock.work(b, MS);
    });
    assert_eq!((rounds, run.n()), (vec![1, 58, 1, 7], 7));
}

#[test]
fn a_flag_wins_over_the_attribute_which_sub_benchmarks_inherit() {
    let iterations = |args: &str| {
        let (clock, mut total) = (FakeClock::default(), 0);
        let defaults = Pace {
            benchtime: Some(BenchTime::Iterations(20)),
            warmup_ns: Some(MS),
        };
        let parent = |b: &mut B| {
            b.run("sub", |b| b.iter(|| (total += 1, clock.sleep(MS))));
        };
        let code = crate::run::outline::Code::of_closure(&parent);
        let suite =
            suite(&clock).paced_benchmark("BenchmarkA".into(), defaults, code, Box::new(parent));
        (Run::of(suite, args).n(), total)
    };
    assert_eq!(iterations("-bench=."), (20, 21));
    assert_eq!(iterations("-bench=. -benchtime=3x"), (3, 4));
    assert_eq!(iterations("-bench=. -warmup=0"), (20, 20));
    assert_eq!(iterations(""), (1, 1));
}
