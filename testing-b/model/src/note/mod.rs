//! What a reader of the verdicts should know. `render::words` has the sentence for each.

mod build;
mod explain;
mod reach;
mod results;
mod search;
mod worker;

use serde::{Deserialize, Serialize};

pub use self::build::{BuildNote, FileList, LeftOut, Origin, TargetId};
pub use self::explain::ExplainNote;
pub use self::reach::Obstacle;
pub use self::results::{Cure, KeyChange, ResultsNote};
pub use self::search::{CommitNote, SearchNote, Shortfall};
pub use self::worker::WorkerNote;
use super::Both;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note {
    Build(BuildNote),
    Explain(ExplainNote),
    Search(SearchNote),
    Worker(#[serde(with = "worker")] WorkerNote),
    /// Another program's words.
    Quoted(String),
    JobsLowered {
        cores: usize,
    },
    /// A small change could not be checked in other link orders.
    MayBePlacement,
    /// Its sides failed or read otherwise while both were alive.
    SidesCollide {
        benchmark: String,
    },
    /// Another hardware thread was at work on the core while a time was measured.
    SharedCore,
    OwnAllocator {
        target: String,
    },
    /// One side lacks the unit, or it is not finite.
    UnitNotCompared {
        benchmark: String,
        unit: String,
    },
    /// What a change reaches could not be worked out.
    AllMeasured(Obstacle),
    /// The head's source of the benchmark fails on the base's code.
    HeadSourceDoesNotRun {
        benchmark: String,
    },
    /// Each side's name for what is taken to be one benchmark.
    Renamed(Both<String>),
    /// So many results come from a run that was stopped.
    Resumed {
        benchmarks: usize,
    },
    /// The settings in Cargo.toml let more pass than the base's do. A value is as TOML writes it.
    SettingLoosened {
        key: String,
        values: Both<Option<String>>,
    },
    /// Its `main` ended before it came to its benchmarks.
    TargetReturned {
        target: String,
    },
    /// The crates whose size in a binary changed most, with the bytes that each gained.
    SizeByCrate {
        benchmark: String,
        crates: Vec<(String, i64)>,
    },
    /// The base has none of the benchmarks.
    AllAdded,
    /// In `versus`, it has a rival's name, but the other rival lacks it.
    NoCounterpart {
        benchmark: String,
    },
    /// In `versus`, it might have had rivals below it.
    ParentFailed {
        benchmark: String,
    },
}

impl From<BuildNote> for Note {
    fn from(note: BuildNote) -> Self {
        Self::Build(note)
    }
}

impl From<ExplainNote> for Note {
    fn from(note: ExplainNote) -> Self {
        Self::Explain(note)
    }
}

impl From<SearchNote> for Note {
    fn from(note: SearchNote) -> Self {
        Self::Search(note)
    }
}
