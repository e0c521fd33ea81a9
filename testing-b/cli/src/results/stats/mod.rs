//! Summaries and comparisons of samples, and the tables that hold them.
//!
//! The `collector` sorts results into cells by table, row and column. Each cell's samples get a median
//! with its interval, and each cell after a row's first is tested against that first one.
//!
//! Where a method leaves a choice open, these make benchstat's, so that both print the same digits.

mod collector;
mod float;
mod gate;
mod hints;
mod judgement;
mod mann_whitney;
mod median;
mod missing;
mod namesakes;
mod summary;
mod table;

pub(crate) use collector::{Collected, Collector};
pub(crate) use gate::judge;
pub(crate) use judgement::{Finding, Judgement, RunFault, Subject};
pub(crate) use summary::{Change, Comparison, Levels, Runs, SampleSize, Spread, Summary, Warning};
pub(crate) use table::{Cell, Column, Row, Shift, Table, Trend, configs};
