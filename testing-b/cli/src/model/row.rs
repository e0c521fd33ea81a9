//! The result for one unit of one benchmark.

use serde::{Deserialize, Serialize};

use super::{Both, FlameGraph, Interval};

pub(crate) const TIME: &str = "ns/op";
pub(crate) const BYTES: &str = "B/op";
pub(crate) const ALLOCS: &str = "allocs/op";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    #[default]
    Same,
    Better,
    Worse,
}

impl Verdict {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Better => "better",
            Self::Worse => "worse",
        }
    }
}

/// One unit of one benchmark, on both sides.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) unit: String,
    pub(crate) values: Both<f64>,
    /// In percent of the base. Infinite if that is zero.
    pub(crate) change: Interval,
    pub(crate) verdict: Verdict,
    /// The percent by which it may get worse. Infinite for `off`.
    pub(crate) threshold: f64,
    pub(crate) fails_gate: bool,
    /// The interval is narrow enough, or far enough out, to settle the gate and back the verdict.
    pub(crate) is_decided: bool,
    /// The unit is the time over again, such as MB/s with the same bytes on both sides.
    pub(crate) mirrors_time: bool,
    /// Early iterations cost what later ones do, so the figure does not depend on N.
    pub(crate) is_steady: bool,
    /// The functions whose cost changed, the largest rise first. Empty until it is explained.
    pub(crate) causes: Vec<Cause>,
    /// Each side's profile, once it is explained.
    #[serde(skip)]
    pub(crate) graphs: Option<Box<Both<FlameGraph>>>,
}

/// A function whose cost changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) function: String,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u64>,
    /// The function's cost on each side, in the unit of the row.
    pub(crate) base: f64,
    pub(crate) head: f64,
}
