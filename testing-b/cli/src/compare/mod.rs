//! The core of every comparison: two sides take turns, and each benchmark gets verdicts.
//!
//! `suite` pairs up the benchmarks of two built sides, and `reach` says which pairs the change can
//! reach. Each pair is a `task`, and a `job` while it is measured. `method` decides what a job's rounds
//! are and what they show, `process` runs them, and `schedule` shares them out among the cores.
//! `programs` adds commands, sizes and instructions.
//! `explain` profiles what changed, and `comparison` gathers the results.

mod comparison;
mod explain;
mod job;
mod process;
pub(crate) mod programs;
mod progress;
mod reach;
mod renames;
mod schedule;
mod suite;
mod task;
mod versus;

use std::path::PathBuf;
use std::time::Duration;

use testing_b_method as method;

pub(crate) use self::comparison::{Built, Comparison, compare};
pub(crate) use self::explain::Explain;
#[cfg(test)]
pub(crate) use self::explain::explained_row;
pub(crate) use self::method::{Gate, Horizon, Settings};
pub(crate) use self::process::{Pair, clean_up_after_parent};
pub(crate) use self::progress::{Progress, rounded};
pub(crate) use self::suite::tasks;
pub(crate) use self::task::Task;
pub(crate) use self::versus::versus;
use crate::model::pattern::Pattern;
use crate::model::{Benchmark, Shard};

#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// The harness's flags, for every worker.
    pub(crate) arguments: Vec<String>,
    pub(crate) settings: Settings,
    /// The longest wait for one reply.
    pub(crate) timeout: Duration,
    pub(crate) shard: Shard,
    /// The most benchmarks that are measured at once. `None` for one on each core.
    pub(crate) jobs: Option<usize>,
    /// Which results get their causes, as soon as they are known.
    pub(crate) explain: Explain,
    /// Benchmarks that may be worse.
    pub(crate) accepted: Vec<Pattern>,
    /// `-failfast`: the first failure ends the comparison, once it is explained.
    pub(crate) fails_fast: bool,
    /// What the progress line starts with, when this comparison is a step of something larger.
    pub(crate) step: String,
    /// `-full`: what no change reaches is studied too.
    pub(crate) is_full: bool,
    /// `-metrics=instructions`.
    pub(crate) counts_instructions: bool,
    /// Where the results so far are kept if the command is stopped.
    pub(crate) journal: Option<PathBuf>,
    /// Words a verdict for standard error, if each is to be said as it comes.
    pub(crate) announce: Option<fn(&Benchmark) -> String>,
}
