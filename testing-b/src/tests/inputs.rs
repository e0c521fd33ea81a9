use std::cell::{Cell, RefCell};

use super::*;

/// Takes time to drop, and counts how many are alive.
struct Tracked<'a>(&'a FakeClock, &'a Cell<i64>);

impl<'a> Tracked<'a> {
    fn new(clock: &'a FakeClock, alive: &'a Cell<i64>) -> Self {
        alive.set(alive.get() + 1);
        Self(clock, alive)
    }
}

impl Drop for Tracked<'_> {
    fn drop(&mut self) {
        self.0.sleep(US);
        self.1.set(self.1.get() - 1);
    }
}

#[test]
fn only_an_input_that_is_moved_in_is_dropped_on_the_clock() {
    for (by_ref, ns) in [(true, "15.00"), (false, "1015")] {
        let run = run("-bench=. -benchtime=1000x", |b, clock| {
            let alive = Cell::new(0);
            let setup = || Tracked::new(clock, &alive);
            match by_ref {
                true => b.iter_with_ref(setup, |_| clock.sleep(15)),
                false => b.iter_with(setup, |_| clock.sleep(15)),
            }
            assert_eq!(alive.get(), 0);
        });
        assert_eq!(
            run.lines(),
            [&format!("BenchmarkA 1000 {ns} ns/op"), "PASS"]
        );
    }
}

#[test]
fn a_panic_in_a_batch_drops_each_input_once() {
    for (by_ref, is_in_setup) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut left_alive = None;
        run("-bench=. -benchtime=1000x", |b, clock| {
            let (alive, steps) = (Cell::new(0), Cell::new(0));
            let step = |is_setup: bool| {
                assert!(is_setup != is_in_setup || steps.replace(steps.get() + 1) < 50);
            };
            let setup = || (step(true), Tracked::new(clock, &alive));
            let looped = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| match by_ref {
                true => b.iter_with_ref(setup, |_| step(false)),
                false => b.iter_with(setup, |input| (step(false), input)),
            }));
            left_alive = looped.is_err().then(|| alive.get());
        });
        assert_eq!(left_alive, Some(0), "{by_ref} {is_in_setup}");
    }
}

/// A setup that refills shared state, and a body that takes 1 µs if there is something to drain.
fn refill_and_drain(one_at_a_time: bool) -> Run {
    run("-bench=. -benchtime=5000x", |b, clock| {
        let is_full = Cell::new(false);
        let setup = || is_full.set(true);
        let drain = |()| clock.sleep(if is_full.take() { US } else { 2 });
        match one_at_a_time {
            true => b.iter_each(setup, drain),
            false => b.iter_with(setup, drain),
        }
    })
}

#[test]
fn shared_state_is_right_under_iter_each_and_warned_of_under_iter_with() {
    let each = refill_and_drain(true);
    assert_eq!(
        (&*each.lines()[0], &*each.stderr),
        ("BenchmarkA 5000 1000 ns/op", "")
    );
    let stderr = refill_and_drain(false).stderr;
    assert!(
        stderr.contains("far more alone") && stderr.contains("b.iter_each"),
        "{stderr}"
    );
}

#[test]
fn a_guard_as_input_is_taken_one_at_a_time() {
    let run = run("-bench=. -benchtime=500x", |b, clock| {
        let count = RefCell::new(0);
        b.iter_with(|| count.borrow_mut(), |guard| (clock.sleep(US), guard));
    });
    assert_eq!(run.lines(), ["BenchmarkA 500 1000 ns/op", "PASS"]);
    assert!(run.stderr.contains("guard as its input") && run.stderr.contains("b.iter_each"));
}

#[test]
fn a_guard_as_result_is_dropped_before_the_next_call() {
    let run = run("-bench=. -benchtime=500x", |b, clock| {
        let count = RefCell::new(0);
        b.iter_with_ref(|| (), |()| (clock.sleep(US), count.borrow_mut()));
    });
    assert_eq!(run.lines(), ["BenchmarkA 500 1000 ns/op", "PASS"]);
    assert!(run.stderr.contains("guard as its input or result"));
}

#[test]
fn a_setup_that_waits_for_an_earlier_input_is_named() {
    let (stderr, clock) = (Captured::default(), FakeClock::default());
    let benchmark = |b: &mut B| {
        let alive = Cell::new(0);
        let setup = || {
            while alive.get() > 0 && !stderr.text().contains("BenchmarkA is stuck in a setup") {
                std::thread::sleep(Duration::from_millis(10));
            }
            Tracked::new(&clock, &alive)
        };
        b.iter_with(setup, drop);
    };
    let suite = suite(&clock).benchmark("BenchmarkA", benchmark);
    let suite = suite.args(["-bench=.", "-benchtime=9x", "-timeout=5m"]);
    assert_eq!(suite.stdout(io::sink()).stderr(stderr.clone()).run(), 0);
    assert_eq!(stderr.text().matches("Use b.iter_each").count(), 1);
}

#[cfg(unix)]
#[test]
fn a_batch_holds_few_open_files() {
    let mut most = 0;
    let run = run("-bench=. -benchtime=5000x", |b, clock| {
        let (alive, free) = (Cell::new(0), FakeClock::default());
        let setup = || {
            most = most.max(alive.get() + 1);
            (
                std::fs::File::open("/dev/null").unwrap(),
                Tracked::new(&free, &alive),
            )
        };
        b.iter_with_ref(setup, |_| clock.sleep(1));
    });
    // Other tests may open or close a few meanwhile.
    assert!(
        run.code == 0 && (16..=128).contains(&most),
        "{most} {run:?}"
    );
}

#[test]
fn moving_a_large_input_is_warned_of() {
    let stderr = |by_ref: bool, work_ns: u64| {
        let run = run("-bench=. -benchtime=100x", |b, clock| match by_ref {
            true => b.iter_with_ref(|| [0_u8; 4096], |_| clock.sleep(work_ns)),
            false => b.iter_with(|| [0_u8; 4096], |_| clock.sleep(work_ns)),
        });
        run.stderr
    };
    assert!(stderr(false, 300).contains("Use b.iter_with_ref"));
    assert_eq!(stderr(false, 20 * US) + &stderr(true, 300), "");
}

#[test]
fn supplied_time_replaces_the_clocks_and_the_rest_is_untimed() {
    let clock = FakeClock::default();
    let custom = |wall_ns: u64| {
        let clock = &clock;
        move |b: &mut B| {
            b.iter_custom(&mut |n| {
                clock.sleep(n * wall_ns);
                Duration::from_nanos(n * 137)
            });
        }
    };
    let run = |wall_ns| {
        let suite = Suite::new("tests").wall_clock(clock.clone());
        Run::of(suite.benchmark("BenchmarkA", custom(wall_ns)), "-bench=.")
    };
    assert_eq!(run(200).lines()[0], "BenchmarkA 8759124 137.0 ns/op");
    let slow = run(MS);
    assert!(
        slow.n() < 50_000 && slow.lines()[0].ends_with(" 137.0 ns/op"),
        "{slow:?}"
    );
    assert!(slow.stderr.contains("-maxwall"));
}
