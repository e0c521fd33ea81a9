//! The command line: Go's flags, ours, and what cargo and nextest add.
//!
//! The flags are declared in `testing_b_protocol`. [`parse`] fills in [`Flags`], by the grammars in
//! [`values`]. [`selection`] then turns them into what is to run.

mod parse;
mod selection;
#[cfg(test)]
mod tests;
mod usage;
mod values;

pub(super) use self::usage::usage;
#[cfg(not(carried))]
pub(super) use self::values::{benchtime, duration_or_zero};
use super::error::RunError;
use crate::b::host::Pace;
use crate::measure::profile_flags::ProfileFlags;
use crate::measure::timer::Metrics;

/// The flags as given. Those that Go checks late, with another exit code, are still text.
#[derive(Debug)]
pub(crate) struct Flags {
    pub(crate) help: bool,
    pub(crate) list: String,
    /// `-listall`.
    pub(crate) lists_all: bool,
    pub(crate) pace: Pace,
    pub(crate) benchmem: bool,
    pub(crate) count: u64,
    pub(crate) verbose: bool,
    pub(crate) short: bool,
    pub(crate) failfast: bool,
    pub(crate) json: bool,
    pub(crate) timeout_ns: Option<u64>,
    pub(crate) maxwall_ns: Option<u64>,
    pub(crate) metrics: Metrics,
    pub(crate) profiles: ProfileFlags,
    pub(crate) libtest: LibtestFlags,
    /// `-worker`. Its value is the command's version, and the command checks that the two agree.
    pub(crate) is_worker: bool,
    bench: String,
    skips: Vec<Skip>,
    cpu: String,
    shuffle: String,
}

#[derive(Debug)]
struct Skip {
    text: String,
    /// It was spelled `--skip`, which in a test run is libtest's flag and takes plain text.
    has_two_dashes: bool,
}

/// What cargo and nextest pass, since they take every target for a libtest one.
#[derive(Debug, Default)]
pub(crate) struct LibtestFlags {
    pub(crate) list: bool,
    pub(crate) ignored: bool,
    bench: bool,
    test: bool,
    exact: bool,
    words: Vec<String>,
}

impl Default for Flags {
    fn default() -> Self {
        Self {
            help: false,
            list: String::new(),
            lists_all: false,
            pace: Pace::default(),
            benchmem: false,
            count: 1,
            verbose: false,
            short: false,
            failfast: false,
            json: false,
            timeout_ns: None,
            maxwall_ns: None,
            metrics: Metrics::default(),
            profiles: ProfileFlags::default(),
            libtest: LibtestFlags::default(),
            is_worker: false,
            bench: String::new(),
            skips: Vec::new(),
            cpu: String::new(),
            shuffle: "off".to_owned(),
        }
    }
}
