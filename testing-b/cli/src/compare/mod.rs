//! The core of every comparison: two sides take turns, and each benchmark gets verdicts.
//!
//! `suite` pairs up the benchmarks of two built sides, `reach` says which pairs the change can
//! reach, and `schedule` puts them in order. Each is a `job`: `method` decides what its rounds are and what they show, and `process` runs them.
//! `comparison` gathers the results, and `explain` profiles what changed. `docs/comparing.md`
//! explains the method to users.

mod comparison;
mod explain;
mod job;
mod method;
mod process;
mod progress;
mod reach;
mod renames;
mod schedule;
mod suite;
mod versus;

use std::path::PathBuf;
use std::time::Duration;

pub(crate) use self::comparison::{Built, Comparison, compare};
pub(crate) use self::explain::Explain;
pub(crate) use self::job::Task;
pub(crate) use self::method::{Gate, Horizon, Settings};
pub(crate) use self::process::{Pair, Program, clean_up_after_parent};
pub(crate) use self::progress::{Progress, rounded};
pub(crate) use self::suite::tasks;
pub(crate) use self::versus::versus;
use crate::model::{Benchmark, Shard};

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
    /// `-full`: what no change reaches is studied too.
    pub(crate) is_full: bool,
    /// Where the results so far are kept if the command is stopped.
    pub(crate) journal: Option<PathBuf>,
    /// Words a verdict for standard error, if each is to be said as it comes.
    pub(crate) announce: Option<fn(&Benchmark) -> String>,
}

/// Reads a flag's time.
pub(crate) fn parse_time(text: &str) -> Result<Duration, &'static str> {
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
    let time = humantime::parse_duration(text).ok();
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or("write a time above zero and up to 24h, as in 500ms or 2s")
}
