//! Notes of `bisect` and `history`. Commits go by the names that the report gives them.

use serde::{Deserialize, Serialize};

use super::BuildNote;
use crate::Problem;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SearchNote {
    /// True of each of `commits`, or of all if that is empty. `head` has the benchmarks that count.
    About {
        commits: Vec<String>,
        head: String,
        note: CommitNote,
    },
    /// The end does not descend from the given start, so the range starts at their merge base.
    StartsAtFork {
        given: String,
        end: String,
        fork: String,
    },
    UncommittedChanges,
    /// It is worse at the end by `change` percent, and `bisect` did not search for it.
    NotFollowed {
        benchmark: String,
        unit: String,
        change: f64,
    },
    FromBranch {
        commit: String,
        merge: String,
    },
    /// The step is a merge, whose branch could not all be measured.
    MayBeFromBranch,
    FromMergeItself,
    /// The steps hold only this share of the change.
    StepsFallShort {
        benchmark: String,
        unit: String,
        share: f64,
        reason: Shortfall,
    },
    UndecidedStep {
        benchmark: String,
        unit: String,
        from: String,
        to: String,
    },
    /// So many comparisons came from the journal.
    Reused {
        comparisons: usize,
    },
}

/// What may be true of one commit or of several.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CommitNote {
    Build(BuildNote),
    LacksSomeBenchmarks,
    Problem(Problem),
}

/// Why the steps that `bisect` found do not add up to the change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shortfall {
    /// The readings of these spans, given by their ends, stayed too wide to tell.
    Noise(Vec<[String; 2]>),
    /// Every span was measured in full, and none has a step worth reporting.
    Spread,
    TooManySteps,
}
