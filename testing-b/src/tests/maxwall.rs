use super::*;

type Form = fn(&mut B, &FakeClock, u64);

/// Each does 10 ns of timed work an iteration, beside the given untimed work.
const FORMS: [Form; 4] = [
    |b, clock, untimed_ns| {
        for _ in 0..b.n() {
            clock.pause(b, untimed_ns);
            clock.sleep(10);
        }
    },
    |b, clock, untimed_ns| {
        clock.work(b, untimed_ns);
        b.reset_timer();
        clock.work(b, 10);
    },
    |b, clock, untimed_ns| {
        while b.looping() {
            clock.pause(b, untimed_ns);
            clock.sleep(10);
        }
    },
    |b, clock, untimed_ns| b.iter_with(|| clock.sleep(untimed_ns), |()| clock.sleep(10)),
];

/// Also returns the seconds that the run took.
fn run_on_wall(args: &str, mut body: impl FnMut(&mut B, &FakeClock) + Send) -> (Run, f64) {
    let clock = FakeClock::default();
    let suite = Suite::new("tests").wall_clock(clock.clone());
    let run = Run::of(suite.benchmark("BenchmarkA", |b| body(b, &clock)), args);
    (run, clock.now().as_secs_f64())
}

#[test]
fn untimed_work_is_bounded_in_every_form() {
    for form in FORMS {
        for (args, untimed_ns, seconds) in [
            ("-benchtime=100ms", 300 * US, 1.0..2.1),
            ("-benchtime=1s", 300 * US, 3.0..10.1),
            ("-maxwall=500ms", 20 * MS, 0.25..0.56),
            ("-benchtime=100ms", SECOND, 2.0..6.1),
        ] {
            let (run, took) = run_on_wall(&format!("-bench=. {args}"), |b, clock| {
                form(b, clock, untimed_ns)
            });
            assert!(
                seconds.contains(&took),
                "{args} with {untimed_ns} ns took {took} s"
            );
            assert!(run.lines()[0].ends_with(" 10.00 ns/op"), "{run:?}");
            assert!(
                run.stderr.starts_with("Note: BenchmarkA had its N cut"),
                "{run:?}"
            );
        }
    }
}

#[test]
fn zero_a_fixed_count_and_an_injected_clock_are_never_cut() {
    for form in FORMS {
        let body = |b: &mut B, clock: &FakeClock| form(b, clock, SECOND);
        for run in [
            run_on_wall("-bench=. -benchtime=10us -maxwall=0", body).0,
            run_on_wall("-bench=. -benchtime=1200x", body).0,
            run("-bench=. -benchtime=10us", body),
        ] {
            assert_eq!((run.n(), &*run.stderr), (1200, ""));
        }
    }
}

#[test]
fn one_off_setup_never_cuts_n_however_slow_or_uneven() {
    let setups: [fn(&mut B, &FakeClock, u64); 3] = [
        |b, clock, ns| {
            clock.sleep(ns);
            b.reset_timer();
        },
        |b, clock, ns| clock.pause(b, ns),
        |b, clock, ns| (0..20).for_each(|_| clock.pause(b, ns)),
    ];
    for setup in setups {
        for form in [FORMS[0], FORMS[2], FORMS[3]] {
            let mut seconds = [60, 75, 58, 80].into_iter().cycle();
            let (run, _) = run_on_wall("-bench=. -benchtime=100us", |b, clock| {
                setup(b, clock, seconds.next().unwrap() * SECOND);
                form(b, clock, 0);
            });
            assert!(run.n() >= 10_000 && run.stderr.is_empty(), "{run:?}");
        }
    }
}

#[test]
fn one_long_pause_inside_a_loop_never_cuts_n() {
    for slow_iteration in [0, 1, 50, 5000] {
        let (run, _) = run_on_wall("-bench=. -benchtime=1ms", |b, clock| {
            let mut iteration = 0;
            while b.looping() {
                clock.pause(
                    b,
                    if iteration == slow_iteration {
                        60 * SECOND
                    } else {
                        100
                    },
                );
                clock.sleep(10);
                iteration += 1;
            }
        });
        assert!(run.n() >= 100_000 && run.stderr.is_empty(), "{run:?}");
    }
}

#[test]
fn setup_that_is_slow_only_after_the_first_round_never_cuts_n() {
    for milliseconds in [[0, 2200, 0, 0], [500, 2500, 2500, 2600], [1, 2, 9000, 1]] {
        let mut setups = milliseconds
            .into_iter()
            .chain(std::iter::repeat(milliseconds[3]));
        let (run, _) = run_on_wall("-bench=. -benchtime=100ms", |b, clock| {
            clock.sleep(setups.next().unwrap() * MS);
            b.reset_timer();
            clock.work(b, 10);
        });
        assert!(run.n() >= 10_000_000 && run.stderr.is_empty(), "{run:?}");
    }
}

#[test]
fn a_loop_ends_in_time_whenever_its_pauses_come() {
    let bodies: [fn(&mut B, &FakeClock, u64); 4] = [
        |b, clock, i| clock.pause(b, if i % 16_384 == 0 { 200 * MS } else { 0 }),
        |b, clock, i| clock.pause(b, if i > 0 { 100 * MS } else { 0 }),
        |b, clock, _| {
            b.stop_timer();
            clock.sleep(300 * US);
            b.reset_timer();
            b.start_timer();
        },
        |b, clock, _| {
            clock.sleep(300 * US);
            b.reset_timer();
        },
    ];
    for body in bodies {
        let (run, took) = run_on_wall("-bench=. -benchtime=100ms", |b, clock| {
            let mut done = 0;
            while b.looping() {
                body(b, clock, done);
                clock.sleep(10);
                done += 1;
            }
            assert_eq!(done, b.n() as u64);
        });
        assert!((2.0..2.3).contains(&took), "{took} s: {run:?}");
        assert!(run.stderr.contains("had its N cut"), "{run:?}");
    }
}
