//! The stand-ins' way into the harness: one run for the process, to which benchmarks are offered
//! as the suite's own `main` comes upon them.

use std::{env, process, thread};

use testing_b::__private::adopt;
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
pub(crate) fn main(suite: impl FnOnce()) {
    let _running = Running::begin();
    suite();
    process::exit(adopt::finish().into());
}

/// Runs a benchmark if the flags select it. Even if no later one can run, this returns, so that the
/// suite cleans up after itself.
pub(crate) fn offer(name: &str, mut body: impl FnMut(&mut B)) {
    if adopt::wants_more() {
        adopt::offer(name, &mut body);
    }
}

/// Counts the timing loops in one call of a benchmark. The other harnesses allow several and
/// report the last, but testing-b has measured the first before it can know of a second.
#[derive(Default)]
pub(crate) struct Loops(u32);

impl Loops {
    /// Counts a loop, and says whether it is the one to measure.
    pub(crate) fn measures_next(&mut self, b: &B) -> bool {
        self.0 = self.0.saturating_add(1);
        if self.0 == 2 {
            adopt::note(adopt::Note::SeveralLoops(b.name().to_owned()));
        }
        self.0 == 1
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0 == 0
    }
}
