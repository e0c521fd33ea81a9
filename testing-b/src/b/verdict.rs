//! The methods of [`B`] that log, fail and skip. They take `&self`, so that parallel workers can.

use std::fmt::Display;
use std::panic::Location;

use super::B;
use crate::measure::alloc::Scope;
use crate::run::panics::{self, Ending};
use crate::run::record;

impl B {
    /// Adds a line to the log, with the caller's file and line.
    ///
    /// The log is printed under the result, cut to ten lines, or in full after a failure. With
    /// `-v` each line is printed at once.
    ///
    /// ```
    /// fn ramp(b: &mut testing_b::B) {
    ///     b.log(format_args!("N={}", b.n()));
    /// }
    /// ```
    #[doc(alias("Log", "Logf"))]
    #[track_caller]
    pub fn log(&self, msg: impl Display) {
        let _harness = Scope::uncounted();
        let place = Location::caller();
        self.record.log(
            &self.context.output,
            &record::entry(place.file(), place.line(), msg),
        );
    }

    /// Logs `msg` and marks the benchmark as failed. The function goes on.
    #[doc(alias("Error", "Errorf"))]
    #[track_caller]
    pub fn error(&self, msg: impl Display) {
        self.log(msg);
        self.fail();
    }

    /// Logs `msg`, then [fails and leaves](Self::fail_now) the benchmark.
    ///
    /// ```
    /// fn count_lines(b: &mut testing_b::B) {
    ///     let text = std::fs::read_to_string("input.txt").unwrap_or_else(|error| b.fatal(error));
    ///     b.iter(|| text.lines().count());
    /// }
    /// ```
    #[doc(alias("Fatal", "Fatalf"))]
    #[track_caller]
    pub fn fatal(&self, msg: impl Display) -> ! {
        self.log(msg);
        self.fail_now()
    }

    /// Logs `msg`, then [skips](Self::skip_now) the benchmark.
    #[doc(alias("Skip", "Skipf"))]
    #[track_caller]
    pub fn skip(&self, msg: impl Display) -> ! {
        self.log(msg);
        self.skip_now()
    }

    /// Marks the benchmark, and so its parents, as failed. The function goes on.
    #[doc(alias = "Fail")]
    pub fn fail(&self) {
        self.record.fail();
    }

    /// Marks the benchmark as failed and leaves it by unwinding. Destructors, cleanups and later
    /// benchmarks run. In a parallel worker, it ends that worker only.
    #[doc(alias = "FailNow")]
    pub fn fail_now(&self) -> ! {
        self.fail();
        panics::exit_benchmark()
    }

    /// Leaves the benchmark by unwinding, with no result. Only `-v` shows that it was skipped.
    #[doc(alias = "SkipNow")]
    pub fn skip_now(&self) -> ! {
        self.record.skip();
        panics::exit_benchmark()
    }

    /// Whether the benchmark, or one of its sub-benchmarks, has failed.
    #[doc(alias = "Failed")]
    pub fn failed(&self) -> bool {
        self.record.failed()
    }

    /// Whether the benchmark was skipped.
    #[doc(alias = "Skipped")]
    pub fn skipped(&self) -> bool {
        self.record.skipped()
    }

    /// Fails the benchmark if its code ended in a panic.
    pub(super) fn record_ending(&self, ending: &Ending) {
        if let Ending::Panicked(entry) = ending {
            self.record.log(&self.context.output, entry);
            self.fail();
        }
    }
}
