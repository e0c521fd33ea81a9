//! What the method needs of two workers. `process` supplies real ones, and tests simulated ones.

use std::time::Duration;

use testing_b_model::{Both, RunError, Side};
use testing_b_protocol::Summary;

use super::slice::Slice;

/// Rounds go through this many link orders, and then through the same ones again: each is a link.
pub const LINK_ORDERS: u32 = 64;

pub(super) type Result<T> = std::result::Result<T, RunError>;

pub trait Rig {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;
    /// Brings one side to the benchmark's start.
    fn enter(&mut self, side: Side, start: Start) -> Result<()>;
    /// Runs `n` iterations on one side, while the other waits.
    fn slice(&mut self, side: Side, n: u64) -> Result<Slice>;
    /// Runs `n` iterations on both sides over the same stretch of time. On one core, each has half
    /// of it throughout. On all, they are stopped in turn, and a slice leaves that time out.
    fn slices_at_once(&mut self, order: [Side; 2], n: u64) -> Result<Both<Slice>>;
    /// Ends the benchmark on one side.
    fn finish(&mut self, side: Side) -> Result<Summary>;
    /// Says that the round has its reading, so that the workers may go on or end.
    fn leave(&mut self) -> Result<()>;
    /// Starts to count a side's [`Usage`] from here.
    fn watch(&mut self, side: Side);
    /// `None` if the system does not tell.
    fn usage(&mut self, side: Side) -> Option<Usage>;
    fn room(&self) -> Room;
    /// Whether a new process takes long to reach the benchmark.
    fn is_slow_to_reach(&self) -> bool;
    /// Whether the round's one core has no other hardware thread at work just now. True if that is
    /// not known.
    fn has_core_to_itself(&mut self) -> bool;
}

/// How a round starts. Rounds of several benchmarks can share workers if this is equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Start {
    pub errand: Errand,
    /// Chooses the link order, the seeds, and the side that goes first.
    pub number: u32,
    pub history: History,
    pub cores: Cores,
    /// Each side's process ends before the other's starts.
    pub is_alone: bool,
    /// No other benchmark may run meanwhile.
    pub needs_machine: bool,
}

impl Start {
    /// 0 is the order in which the sides were built.
    pub fn link_order(self) -> u32 {
        self.number % LINK_ORDERS
    }

    /// For whatever is random in the round. The first probes and the pass have 0.
    pub fn seed(self) -> u64 {
        let kind: u64 = match self.errand {
            Errand::Probe(_) | Errand::Long => 0,
            Errand::Short => 1,
            Errand::Memory => 2,
        };
        kind << 32 | u64::from(self.number)
    }

    /// Goes up by one from round to round, whether they have new link orders or not.
    fn turn(self) -> u32 {
        match self.number / LINK_ORDERS {
            0 => self.number,
            later => later,
        }
    }

    /// Both sides go first equally often, in a pattern that cannot fall in step with anything periodic.
    pub(super) fn order(self) -> [Side; 2] {
        let first = Side::BOTH[self.turn().count_ones() as usize % 2];
        [first, first.other()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Errand {
    Probe(Side),
    Long,
    Short,
    /// The workers report `peak-B`, which slows them.
    Memory,
}

/// What a worker runs of the suite's earlier benchmarks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum History {
    /// Nothing, as when `-bench` selects only this one.
    None,
    /// An iteration of each of the nearest.
    Brief,
    /// Those that may leave state for this one run as far as in a long round.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cores {
    /// Both sides share one core, and so its changes of speed.
    One,
    /// The side that runs has every core. The other is stopped, or its threads would work ahead.
    All,
}

/// A worker's memory since it was first watched, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The pages that it has read or written.
    pub touched: f64,
    /// The most that it has held at once.
    pub held: f64,
}

/// What both sides of a round may use together, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The cache that one core has to itself.
    pub own_cache: f64,
    /// Its share of the last cache and of the memory, while every other core is at work too.
    pub shared_cache: f64,
    pub memory: f64,
}

impl Room {
    /// Whether such a round could disturb those on other cores, or they it.
    pub(super) fn is_exceeded_by(self, usage: Usage) -> bool {
        usage.touched > self.shared_cache || usage.held > self.memory
    }
}

impl Usage {
    pub(super) fn of_both(usages: Both<Option<Self>>) -> Option<Self> {
        let (base, head) = usages.base.zip(usages.head)?;
        Some(Self {
            touched: base.touched + head.touched,
            held: base.held + head.held,
        })
    }
}
