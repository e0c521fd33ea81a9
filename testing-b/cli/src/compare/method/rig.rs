//! What the method needs of two workers. `process` supplies real ones, and tests simulated ones.

use std::collections::BTreeMap;
use std::time::Duration;

use testing_b_protocol::MetricKind;

use crate::model::{Both, RunError, Side};

pub(super) type Result<T> = std::result::Result<T, RunError>;

pub(crate) trait Rig {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;
    /// Brings each side to the benchmark's start.
    fn start(&mut self, start: Start) -> Result<()>;
    /// Whether the sides cannot be alive at once, as when both need one port.
    fn sides_collide(&self) -> bool;
    /// Brings one side to the benchmark's start. It is finished before the other starts.
    fn start_alone(&mut self, side: Side, start: Start) -> Result<()>;
    /// Runs `n` iterations on one side, while the other waits.
    fn slice(&mut self, side: Side, n: u64) -> Result<Slice>;
    /// Runs `n` iterations on both sides over the same stretch of time. On one core, each has half
    /// of it throughout. On all, they are stopped in turn, and a slice leaves that time out.
    fn slices_at_once(&mut self, order: [Side; 2], n: u64) -> Result<Both<Slice>>;
    /// Ends the benchmark on one side.
    fn finish(&mut self, side: Side) -> Result<Summary>;
    /// Whether one core's cache holds all that both sides have touched since this was first asked
    /// in the round. False if that is not known.
    fn fits_in_cache(&mut self) -> bool;
    /// Whether the round's one core has no other hardware thread at work just now. True if that is not known.
    fn has_core_to_itself(&mut self) -> bool;
    /// Links both sides in the order that `seed` names. False if that cannot be done.
    fn relink(&mut self, seed: u32) -> Result<bool>;
    /// Whether a process takes so long to reach the benchmark that rounds should be few.
    fn is_slow_to_start(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Start {
    pub(crate) order: [Side; 2],
    pub(crate) cores: Cores,
    /// How far both move their stack and heap.
    pub(crate) shift: u8,
    /// For whatever is random in the round. Both sides get the same.
    pub(crate) seed: u64,
    /// A seed that [`Rig::relink`] has accepted. `None` runs the binaries as they were built.
    pub(crate) link_order: Option<u32>,
    /// The workers report `peak-B`, which slows them.
    pub(crate) measures_peak: bool,
    /// It is a glance, so the processes may come from another benchmark and go on to the next.
    pub(crate) is_look: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cores {
    /// Both sides share one core, and so its changes of speed.
    One,
    /// The side that runs has every core. The other is stopped, or its threads would work ahead.
    All,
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

/// What a worker says of some iterations.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Slice {
    pub(crate) form: Form,
    pub(crate) timed_ns: f64,
    pub(crate) allocated: Counts,
    /// The CPU time of the benchmark's thread, timed or not.
    pub(crate) own_cpu_ns: f64,
    /// The CPU time of other threads and of child processes.
    pub(crate) other_cpu_ns: f64,
    /// The real time, timed or not.
    pub(crate) wall_ns: f64,
    /// The timer ran on the real clock, and the thread never waited of its own accord. So whatever
    /// `wall_ns` has over `own_cpu_ns` went to other processes.
    pub(crate) only_preempted: bool,
    /// A loop reset its timer in this slice, which then counts from there.
    pub(crate) has_reset: bool,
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
    /// What each metric is. One that is not here came from `report_metric`.
    pub(crate) kinds: BTreeMap<String, MetricKind>,
}
