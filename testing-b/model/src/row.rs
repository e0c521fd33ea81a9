//! The result for one unit of one benchmark.

use serde::{Deserialize, Serialize};

use super::{Both, FlameGraph, Interval};

pub const TIME: &str = "ns/op";
pub const BYTE_RATE: &str = "MB/s";
pub const BYTES: &str = "B/op";
pub const ALLOCS: &str = "allocs/op";
pub const PEAK: &str = "peak-B";
/// The bytes that each iteration leaves live.
pub const LEAK: &str = "leak-B/op";
/// An undecided row passes if it ends no more than this many points past its threshold.
pub const TOLERATED_DOUBT: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Same,
    Better,
    Worse,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Better => "better",
            Self::Worse => "worse",
        }
    }
}

/// One unit of one benchmark, on both sides.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub unit: String,
    pub values: Both<f64>,
    /// In percent of the base. Infinite if that is zero.
    pub change: Interval,
    pub verdict: Verdict,
    /// The percent by which it may get worse. Infinite for `off`.
    pub threshold: f64,
    pub fails_gate: bool,
    /// It would fail the gate, or might, but the user has let it be worse.
    pub is_accepted: bool,
    /// The most, in percent, by which the interval lets it be worse.
    pub worst_case: f64,
    /// Every round gave the same two values.
    pub is_exact: bool,
    /// The interval is narrow enough, or far enough out, to settle the gate and back the verdict.
    pub is_decided: bool,
    /// The unit is the time over again, such as MB/s with the same bytes on both sides.
    pub mirrors_time: bool,
    /// Early iterations cost what later ones do, so the figure does not depend on N.
    pub is_steady: bool,
    /// The functions whose cost changed, the largest rise first. Empty until it is explained.
    pub causes: Vec<Cause>,
    /// Each side's profile, once it is explained.
    #[serde(skip)]
    pub graphs: Option<Box<Both<FlameGraph>>>,
}

impl Row {
    /// Whether it is undecided, and that matters to the gate.
    pub fn is_open(&self) -> bool {
        !self.is_decided && !self.is_accepted && self.threshold.is_finite()
    }

    /// Whether it is undecided, and may be too far past its threshold to pass.
    pub fn is_in_doubt(&self) -> bool {
        self.is_open() && self.worst_case > self.threshold + TOLERATED_DOUBT
    }
}

/// What the change did to a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Code {
    /// Its source differs.
    Edited,
    /// Its source is the same, and its machine code is not.
    Recompiled,
    /// Both are the same, so it is called more or runs slower.
    Same,
    #[default]
    Unknown,
}

/// A function whose cost changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub function: String,
    /// From the top of the repository, if it lies there.
    pub file: Option<String>,
    pub line: Option<u64>,
    /// The function's cost on each side, in the unit of the row. A row's causes together differ by no
    /// more than the row does.
    pub base: f64,
    pub head: f64,
    #[serde(default)]
    pub code: Code,
    /// If it was not edited itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited_caller: Option<Call>,
    /// The edit behind its change, if the profiles point to one. Several functions may share it.
    #[serde(default)]
    pub edit: Option<Edit>,
}

/// A run of lines that differ between the sides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    /// From the top of the repository.
    pub file: String,
    /// The line to look at, and the first of the run. They are the head's, unless it lacks the function.
    pub line: u64,
    pub start: u64,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// How many more lines it has.
    pub omitted: usize,
    /// Set for an edit of a lockfile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependency: Option<Dependency>,
    /// Other edits that fit the profiles nearly as well, as `file:line`.
    pub rivals: Vec<String>,
}

/// A package, and its version on each side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    pub name: String,
    pub base: String,
    pub head: String,
}

/// A function, and the place in the head's source where it calls another, directly or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub function: String,
    pub file: String,
    pub line: u64,
}
