//! The stand-ins' way into the harness: one run for the process, to which benchmarks are offered
//! as the suite's own `main` comes upon them.

#![allow(dead_code, reason = "each stand-in needs only some of this")]

use std::fmt::Display;
use std::{env, process, thread};

use regex_lite::Regex;
use testing_b::__private::adopt::{self, Terms};
use testing_b::__private::outline::Code;
use testing_b::B;

/// Held while a suite's own code runs, so that a panic in its setup does not end in `PASS`.
pub(crate) struct Running(());

impl Running {
    /// Starts the run, unless it has begun. A bad flag ends the process here.
    pub(crate) fn begin() -> Self {
        // Read at run time, since at compile time it names the crate that this one stands in for.
        adopt::begin(&env::var("CARGO_PKG_NAME").unwrap_or_default());
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if thread::panicking() {
            adopt::abandon();
        }
    }
}

/// Runs a suite's `main`, and exits with the harness's code.
pub(crate) fn main(suite: impl FnOnce()) -> ! {
    let _running = Running::begin();
    suite();
    process::exit(adopt::finish().into());
}

/// Runs a benchmark if the flags select it. Even if no later one can run, this returns, so that the
/// suite cleans up after itself.
pub(crate) fn offer(name: &str, terms: &'static Terms, code: Code, mut body: impl FnMut(&mut B)) {
    if adopt::wants_more() {
        adopt::offer(name, terms, code, &mut body);
    }
}

/// A pattern with which the suite's own code chooses benchmarks.
pub(crate) fn filter(pattern: impl Display) -> Regex {
    Regex::new(&pattern.to_string())
        .unwrap_or_else(|error| panic!("cannot use the suite's filter `{pattern}`: {error}"))
}

/// Adds a column in `unit` to a benchmark whose loop has ended, for `count` things an iteration.
pub(crate) fn report_rate(b: &mut B, count: f64, unit: &str) {
    let seconds = b.elapsed().as_secs_f64();
    if seconds > 0.0 {
        b.report_metric(count * b.n() as f64 / seconds, unit);
    }
}

/// Counts the timing loops in one call of a benchmark.
#[derive(Clone, Copy)]
pub(crate) struct Loops {
    begun: u64,
    /// Which to measure, counted from 1. The others run once.
    measured: Option<u64>,
    /// The heap's level when the latest loop began.
    live_before: i64,
}

impl Loops {
    /// Measures the last loop of a benchmark, which is the one that its own harness reports. `call`
    /// calls the benchmark, and gives back what it was given. Returns whether there was any loop.
    ///
    /// Only a whole call shows which is last. So the first is measured, and if there were more the
    /// benchmark is called again. A comparison cannot take its readings back, and counts beforehand.
    pub(crate) fn measure_last(b: &mut B, mut call: impl FnMut(&mut B, Self) -> Self) -> bool {
        let loops = |measured| Self {
            begun: 0,
            measured,
            live_before: 0,
        };
        let guess = (!adopt::is_compared()).then_some(1);
        let counted = call(b, loops(guess));
        let last = counted.begun;
        if last > 0 && guess != Some(last) {
            adopt::start_over(b, counted.live_before);
            if call(b, loops(Some(last))).begun != last {
                b.fatal("the number of timing loops changes from call to call");
            }
        }
        last > 0
    }

    /// Counts a loop, and says whether it is the one to measure.
    pub(crate) fn measures_next(&mut self) -> bool {
        self.begun += 1;
        self.live_before = adopt::live_bytes();
        self.measured == Some(self.begun)
    }
}
