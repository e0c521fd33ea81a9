//! Why something could not be judged.

use serde::{Deserialize, Serialize};
use thiserror::Error;

use super::{Both, RunError, Shard, Side};

#[derive(Clone, Debug, Error, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Problem {
    /// The benchmark itself failed. `versus` has no side.
    #[error("{benchmark}: {}failed{}", side.map_or(String::new(), |it| format!("{it}: ")), on_own_lines(log))]
    Failed {
        benchmark: String,
        side: Option<Side>,
        log: String,
    },
    /// An error ended its measurement.
    #[error("{benchmark}: {error}")]
    NotMeasured { benchmark: String, error: RunError },
    #[error("{side}: {target} does not build{}", error.as_ref().map_or(String::new(), |it| format!(": {it}")))]
    TargetDoesNotBuild {
        side: Side,
        target: String,
        error: Option<String>,
    },
    #[error(
        "{benchmark} reads better, but the numbers in its name have changed, so its input may be \
         smaller; accept it if that is meant"
    )]
    OtherInput { benchmark: String },
    #[error("shard {0} is missing")]
    MissingShard(Shard),
    /// With the labels of its sides.
    #[error("one part compares other commits: {} against {}", .0.head, .0.base)]
    OtherCommits(Both<String>),
    #[error("no benchmark that matches is in both base and head")]
    NothingInCommon,
    #[error("{commit} {reason}")]
    Unusable { commit: String, reason: Unusable },
    /// The message of an error that ended a whole comparison.
    #[error("{0}")]
    Error(String),
}

/// Why a search cannot measure a commit.
#[derive(Clone, Debug, Error, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unusable {
    #[error("does not build")]
    DoesNotCompile,
    #[error("cannot build the benchmarks of {head}")]
    LacksBenchmarks { head: String },
    /// The error's message.
    #[error("cannot be built: {0}")]
    Error(String),
}

fn on_own_lines(log: &str) -> String {
    format!("\n{log}").trim_end().to_owned()
}
