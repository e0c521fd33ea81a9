//! The words of the domain, as plain data. Nothing here runs or prints anything.
//!
//! A comparison has two [`Side`]s and ends in a [`Report`]. That has a [`Row`] for each unit of each
//! [`Benchmark`], a [`Problem`] for whatever could not be judged, and [`Note`]s for the reader. Its
//! [`Outcome`] is the exit code.

mod fault;
mod flame_graph;
mod interval;
pub(crate) mod note;
mod outcome;
pub(crate) mod pasted;
pub(crate) mod pattern;
mod problem;
pub(crate) mod program;
mod report;
mod row;
mod shard;
mod side;
pub(crate) mod threshold;
pub(crate) mod unit;

pub(crate) use self::fault::{Fault, Output, RunError};
pub(crate) use self::flame_graph::{FlameGraph, Frame};
pub(crate) use self::interval::Interval;
pub(crate) use self::note::Note;
pub(crate) use self::outcome::{Gap, Outcome};
pub(crate) use self::problem::{Problem, Unusable};
pub(crate) use self::report::{Benchmark, Report, Route, Sources, Version};
pub(crate) use self::row::{
    ALLOCS, BYTES, Call, Cause, Code, Dependency, Edit, LEAK, PEAK, Row, TIME, TOLERATED_DOUBT,
    Verdict,
};
pub(crate) use self::shard::Shard;
pub(crate) use self::side::{Both, Side};
