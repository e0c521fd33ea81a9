//! What can be wrong with saved results.

use std::fmt;
use std::io;

use thiserror::Error;

/// Why an input cannot be read at all.
#[derive(Debug, Error)]
pub(crate) enum ReadError {
    #[error("cannot open {path}")]
    Open { path: String, source: io::Error },
    #[error("cannot read {path}")]
    Read { path: String, source: io::Error },
    #[error("{path}:{line}: the line is longer than the limit of 1 MiB")]
    LongLine { path: String, line: usize },
    #[error(
        "{} has no benchmark results: no line reads like `BenchmarkName 100 12.3 ns/op`, or like a \
         result of libtest, criterion, divan, iai, gungraun or hyperfine",
        if path == "-" { "standard input" } else { path }
    )]
    NoResults { path: String },
    #[error("{path} is a folder, and holds no results of criterion")]
    NoBaselines { path: String },
    #[error("{path} has no baseline {wanted}. Write {path}@NAME, with one of: {}", saved.join(", "))]
    NoSuchBaseline {
        path: String,
        wanted: String,
        saved: Vec<String>,
    },
}

/// What is wrong with a part of an input. The rest is still used.
#[derive(Debug, Error)]
pub(crate) enum Flaw {
    // The first ten have benchstat's words.
    #[error("missing iteration count")]
    NoIterations,
    #[error("parsing iteration count: invalid syntax")]
    BadIterations,
    #[error("parsing iteration count: value out of range")]
    TooManyIterations,
    #[error("missing measurements")]
    NoMeasurements,
    #[error("parsing measurement: invalid syntax")]
    BadMeasurement,
    #[error("parsing measurement: value out of range")]
    HugeMeasurement,
    #[error("missing units")]
    NoUnit,
    #[error("missing unit")]
    NoUnitToDescribe,
    #[error("expected key=value")]
    BadSetting,
    #[error("metadata {key} of unit {unit} already set to {old}")]
    SettingChanged {
        key: String,
        unit: String,
        old: String,
    },
    #[error("malformed JSON event")]
    BadEvent,
    #[error("not read, though it looks like a result")]
    UnknownFormat,
    #[error("not read: {unit} is none of {harness}'s own units")]
    UnknownUnit { unit: String, harness: &'static str },
    #[error("not read: perf's counts, of which gungraun shows only a summary")]
    PerfCounts,
    #[error("not read: version {0} of gungraun's JSON. Save its text, or use version 6 or 7")]
    GungraunVersion(String),
    #[error("not read: it needs samples, each with a time and a number of iterations")]
    UnevenSamples,
    /// It has the message of the library that decodes the data.
    #[error("not read: {0}")]
    BadData(String),
    #[error(
        "{name} of {target} is pooled with that of {other}. If they are two benchmarks, save each \
         in a file of its own"
    )]
    Pooled {
        name: String,
        target: String,
        other: String,
    },
}

impl Flaw {
    /// Whether a result is missing or wrong for it. A line of prose that starts with `Benchmark`
    /// has no iteration count.
    pub(super) fn spoils_a_result(&self) -> bool {
        !matches!(
            self,
            Self::NoIterations
                | Self::BadIterations
                | Self::NoUnitToDescribe
                | Self::BadSetting
                | Self::SettingChanged { .. }
        )
    }
}

impl From<serde_json::Error> for Flaw {
    fn from(error: serde_json::Error) -> Self {
        Self::BadData(error.to_string())
    }
}

/// Where a flaw is. A file in a folder is read whole, and has no line.
#[derive(Clone, Copy)]
pub(crate) struct Location<'a> {
    pub(super) path: &'a str,
    pub(super) line: Option<usize>,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
