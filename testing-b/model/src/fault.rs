//! Why a benchmark's process did not give what it was asked for.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use testing_b_protocol::{ProfileNeed, VERSION};
use thiserror::Error;

use super::Side;
use super::program::CountFault;

/// What ended a round.
#[derive(Clone, Debug, Error, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[error("{}{fault}", side.map_or(String::new(), |it| format!("{it}: ")))]
pub struct RunError {
    /// `None` if it was neither side's doing.
    pub side: Option<Side>,
    pub fault: Fault,
}

#[derive(Clone, Debug, Error, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fault {
    /// The benchmark chose to skip.
    #[error("skipped")]
    Skipped,
    #[error("failed{}", format!("\n{log}").trim_end())]
    Failed { log: String },
    #[error("hung: no reply within {timeout:?} (-timeout){output}")]
    Hung { timeout: Duration, output: Output },
    /// With its exit status, as the system words that.
    #[error("ended early ({status}){output}")]
    Crashed { status: String, output: Output },
    #[error("returned from `main` before it came to its benchmarks")]
    Returned,
    /// It happened in a benchmark that was run first, for the state that it leaves.
    #[error("{benchmark}, which runs before it, {fault}")]
    Earlier {
        benchmark: String,
        fault: Box<Fault>,
    },
    #[error("was not found again; its name must be the same in every run")]
    NotFoundAgain,
    #[error("a profile needs {0}")]
    CannotProfile(#[serde(with = "SavedNeed")] ProfileNeed),
    #[error(
        "was built with a testing-b that is too old for this cargo-testb; run `cargo update -p \
         testing-b`, and build it again"
    )]
    TooOld,
    #[error(
        "speaks version {version} of the worker protocol, and this cargo-testb speaks version \
         {VERSION}; update cargo-testb"
    )]
    TooNew { version: u64 },
    /// With the reply, which is malformed or out of turn.
    #[error("sent a reply that makes no sense: {0}")]
    BadReply(String),
    #[error("{0}")]
    Count(CountFault),
    #[error("the comparison was stopped")]
    Stopped,
    /// The system's words for why a process, a copy or a link could not be made.
    #[error("{0}")]
    System(String),
}

impl Fault {
    pub fn of(self, side: Side) -> RunError {
        let (side, fault) = (Some(side), self);
        RunError { side, fault }
    }
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Self {
        Self::System(format!("{error:#}"))
    }
}

impl From<anyhow::Error> for RunError {
    fn from(error: anyhow::Error) -> Self {
        let (side, fault) = (None, error.into());
        Self { side, fault }
    }
}

/// The last that a process printed. It is shown indented, below the fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Output(pub String);

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.lines()).try_for_each(|line| write!(f, "\n    {line}"))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ProfileNeed")]
pub(super) enum SavedNeed {
    Platform,
    Feature,
    Allocator,
}
