//! The words of the domain, as plain data. Nothing here runs or prints anything.
//!
//! A comparison has two [`Side`]s and ends in a [`Report`]. That has a [`Row`] for each unit of each
//! [`Benchmark`], a [`Problem`] for whatever could not be judged, and [`Note`]s for the reader. Its
//! [`Outcome`] is the exit code.

mod fault;
mod flame_graph;
mod interval;
pub mod median;
pub mod names;
pub mod note;
mod outcome;
pub mod pasted;
pub mod pattern;
mod problem;
pub mod program;
mod report;
mod row;
mod shard;
mod side;
pub mod threshold;
pub mod unit;

pub use self::fault::{Fault, Output, RunError};
pub use self::flame_graph::{FlameGraph, Frame};
pub use self::interval::Interval;
pub use self::note::Note;
pub use self::outcome::{Gap, Outcome};
pub use self::problem::{Problem, Unusable};
pub use self::report::{Benchmark, Report, Route, Sources, Version};
pub use self::row::{
    ALLOCS, BYTE_RATE, BYTES, Call, Cause, Code, Dependency, Edit, LEAK, PEAK, Row, TIME,
    TOLERATED_DOUBT, Verdict,
};
pub use self::shard::Shard;
pub use self::side::{Both, Side};

/// Settings that make a property test quick and repeatable.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
