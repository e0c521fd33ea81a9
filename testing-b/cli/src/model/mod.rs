//! The words of the domain, as plain data. Nothing here runs or prints anything.
//!
//! A comparison has two [`Side`]s and ends in a [`Report`]. That has a [`Row`] for each unit of each
//! [`Benchmark`], a [`Problem`] for whatever could not be judged, and [`Note`]s for the reader.

mod fault;
mod flame_graph;
mod interval;
pub(crate) mod note;
pub(crate) mod pasted;
mod problem;
mod report;
mod row;
mod side;
pub(crate) mod threshold;

pub(crate) use self::fault::{Fault, Output, RunError};
pub(crate) use self::flame_graph::{FlameGraph, Frame};
pub(crate) use self::interval::Interval;
pub(crate) use self::note::Note;
pub(crate) use self::problem::{Problem, Unusable};
pub(crate) use self::report::{Benchmark, Doubt, Outcome, Report, Version};
pub(crate) use self::row::{ALLOCS, BYTES, Cause, Row, TIME, Verdict};
pub(crate) use self::side::{Both, Side};
