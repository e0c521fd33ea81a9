//! Summaries and comparisons of samples, and the tables that hold them.
//!
//! Where a method leaves a choice open, these make benchstat's, so that both print the same digits.

mod collector;
mod float;
mod mann_whitney;
mod median;
mod mismatch;
mod summary;
mod table;

pub(crate) use collector::Collector;
pub(crate) use median::median;
pub(crate) use summary::{Change, Comparison, Levels, SampleSize, Spread, Summary, Warning};
pub(crate) use table::{Cell, Column, Row, Table};
