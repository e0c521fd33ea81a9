//! What the method needs of two workers. Tests supply simulated ones.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use crate::diff::Both;

pub(crate) trait Rig {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;
    /// Starts a fresh process for each side.
    fn start(&mut self, start: Start) -> Result<()>;
    /// Runs `n` iterations on one side, while the other waits.
    fn slice(&mut self, side: usize, n: u64) -> Result<Slice>;
    /// Ends one side's process.
    fn finish(&mut self, side: usize) -> Result<Summary>;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Start {
    pub(crate) order: Both<usize>,
    /// Chooses the core that both share. `None` leaves them all cores.
    pub(crate) core: Option<usize>,
    /// How far both move their stack and heap.
    pub(crate) shift: u8,
}

/// Values from `report_metric`, by unit.
pub(crate) type Metrics = BTreeMap<String, f64>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Form {
    /// The function is called once, and loops through all slices.
    #[default]
    Loop,
    /// Each slice is a call of the function, setup included.
    Call,
    /// A call that used `run_parallel` on several threads.
    Parallel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counts {
    pub(crate) allocs: f64,
    pub(crate) bytes: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Slice {
    pub(crate) form: Form,
    pub(crate) timed_ns: f64,
    pub(crate) allocated: Counts,
    /// The CPU time of the benchmark's thread.
    pub(crate) own_cpu_ns: f64,
    /// The CPU time of other threads and of child processes.
    pub(crate) other_cpu_ns: f64,
    /// Empty for a loop, which reports them when it ends.
    pub(crate) metrics: Metrics,
}

/// What is known once the function has returned for the last time.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Summary {
    /// From `set_bytes`.
    pub(crate) bytes: i64,
    pub(crate) counts_allocations: bool,
    pub(crate) metrics: Metrics,
}
