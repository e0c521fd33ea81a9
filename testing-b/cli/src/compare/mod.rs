//! The core of every comparison: two sides take turns, and each benchmark gets verdicts.
//!
//! `suite` pairs up the benchmarks of two built sides, and `schedule` interleaves the rounds
//! of all pairs. `method` decides what those rounds are and what they show, and `process` runs them.
//! `explain` then profiles what changed. `docs/comparing.md` explains the method to users.

mod explain;
mod method;
mod process;
mod progress;
#[allow(dead_code, reason = "the schedule is yet to ask it")]
mod reach;
mod schedule;
mod suite;
mod versus;

use std::collections::HashMap;
use std::time::Duration;

pub(crate) use self::explain::Explain;
pub(crate) use self::method::{Gate, Horizon, Settings};
pub(crate) use self::process::{Pair, Program, clean_up_after_parent};
pub(crate) use self::progress::{Progress, rounded};
use self::schedule::Replay;
pub(crate) use self::suite::{compare, pairs};
pub(crate) use self::versus::versus;
use crate::model::{Report, Shard};

/// A report, with the means to run its benchmarks again for as long as their binaries last.
#[derive(Default)]
pub(crate) struct Comparison {
    pub(crate) report: Report,
    /// By the benchmark's name.
    replays: HashMap<String, Replay>,
}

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

/// Reads a flag's time.
pub(crate) fn parse_time(text: &str) -> Result<Duration, &'static str> {
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
    let time = humantime::parse_duration(text).ok();
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or("write a time above zero and up to 24h, as in 500ms or 2s")
}
