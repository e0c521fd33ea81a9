//! The core of every comparison: two sides take turns, and each benchmark gets verdicts.
//!
//! `suite` pairs up the benchmarks of two built sides, and `schedule` interleaves the rounds
//! of all pairs. `method` decides what those rounds are and what they show, and `process` runs them.
//! The outcome is a [`Report`]. `docs/comparing.md` explains the method to users.

mod explain;
mod method;
mod process;
mod progress;
mod report;
mod schedule;
mod suite;
mod versus;

use std::time::Duration;

pub(crate) use self::explain::{Explain, explain};
pub(crate) use self::method::{
    Comparison, Gate, Horizon, Interval, Relinks, Settings, TIME, Verdict,
};
pub(crate) use self::process::{Pair, Program, clean_up_after_parent};
pub(crate) use self::progress::{Progress, rounded};
pub(crate) use self::report::{Benchmark, Outcome, Report, Side};
pub(crate) use self::schedule::measure;
pub(crate) use self::suite::{Shard, compare, pairs};
pub(crate) use self::versus::versus;

/// One value for the base and one for the head, in that order.
pub(crate) type Both<T> = [T; 2];
pub(crate) const BASE: usize = 0;
pub(crate) const HEAD: usize = 1;
const SIDE_NAMES: Both<&str> = ["base", "head"];

#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// The harness's flags, for every worker.
    pub(crate) arguments: Vec<String>,
    pub(crate) settings: Settings,
    /// The longest wait for one reply.
    pub(crate) timeout: Duration,
    pub(crate) shard: Shard,
    /// How many single-threaded benchmarks are measured at once.
    pub(crate) jobs: usize,
    /// What the progress line starts with, when this comparison is a step of something larger.
    pub(crate) step: String,
}

/// A function whose cost changed.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub(crate) struct Cause {
    pub(crate) function: String,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u64>,
    /// The function's cost on each side, in the unit of the result.
    pub(crate) base: f64,
    pub(crate) head: f64,
}

/// Reads a flag's time.
pub(crate) fn parse_time(text: &str) -> Result<Duration, &'static str> {
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
    let time = humantime::parse_duration(text).ok();
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or("write a time above zero and up to 24h, as in 500ms or 2s")
}
