//! What `stat -threshold` makes of saved results, and whether that passes.

use crate::model::Outcome;

#[derive(Debug, Default)]
pub(crate) struct Judgement {
    /// How many results were tested against a base.
    pub(crate) compared: usize,
    /// Each with the label of its file.
    pub(crate) faults: Vec<(String, RunFault)>,
    /// A result that is known to be within its threshold has none, nor has one that is `off`.
    pub(crate) findings: Vec<(Subject, Finding)>,
    /// The items of `-threshold` that apply to no result.
    pub(crate) unmatched: Vec<String>,
}

/// Why a file may lack results.
#[derive(Debug)]
pub(crate) enum RunFault {
    /// With the benchmarks that it names as failed.
    Failed(Vec<String>),
    CutShort,
    /// So many results could not be read, or not be told apart.
    Unread(usize),
    FilteredOut,
}

/// One unit of one benchmark in one column.
#[derive(Debug)]
pub(crate) struct Subject {
    /// Empty if the file names none.
    pub(crate) package: String,
    pub(crate) benchmark: String,
    pub(crate) unit: String,
    pub(crate) column: String,
    pub(crate) threshold: f64,
}

/// Changes are in percent of the base. A bound is how much worse the result may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Finding {
    Regression {
        change: f64,
    },
    /// The column lacks the benchmark, which need not have been deleted.
    Lost,
    /// The column has the benchmark, but not in this unit.
    UnitLost,
    /// The largest change would look like noise.
    TooFewSamples,
    /// The samples come from so few runs that another run could change the verdict.
    TooFewRuns,
    /// Both sides hold the very same samples of criterion's.
    SameRun,
    NotFinite,
    /// It fell by more than its threshold, and nothing says whether that is good or bad.
    NoDirection,
    Doubt {
        bound: f64,
    },
    SmallDoubt {
        bound: f64,
    },
    Removed,
    Added,
    UnitAdded,
}

impl Finding {
    pub(crate) fn outcome(self) -> Outcome {
        match self {
            Self::Regression { .. } => Outcome::Fail,
            Self::SmallDoubt { .. } | Self::Removed | Self::Added | Self::UnitAdded => {
                Outcome::Pass
            }
            _ => Outcome::Incomplete,
        }
    }
}

impl Judgement {
    pub(crate) fn outcome(&self) -> Outcome {
        let has = |outcome| self.findings.iter().any(|(_, it)| it.outcome() == outcome);
        if has(Outcome::Fail) {
            Outcome::Fail
        } else if has(Outcome::Incomplete) || !self.faults.is_empty() || self.compared == 0 {
            Outcome::Incomplete
        } else {
            Outcome::Pass
        }
    }
}
