//! The command line: Go's flags, ours, and what cargo and nextest add.

mod parse;
mod selection;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsString;

use crate::go::ramp::BenchTime;
use crate::measure::profile_flags::ProfileFlags;
use crate::measure::timer::Metrics;

pub(crate) const VARIABLE: &str = "TESTING_B_FLAGS";
pub(crate) const USAGE: &str = include_str!("usage.txt");

pub(crate) fn from_environment() -> Vec<OsString> {
    let flags = std::env::var_os(VARIABLE).unwrap_or_default();
    flags
        .to_string_lossy()
        .split_whitespace()
        .map(OsString::from)
        .collect()
}

/// Why nothing will run, and the exit code that Go has for it.
#[derive(Debug, PartialEq)]
pub(crate) struct RunError {
    pub(crate) message: String,
    pub(crate) code: u8,
}

impl RunError {
    pub(crate) fn usage(message: String) -> Self {
        Self {
            message: format!("{message}\nRun with -h to list the flags."),
            code: 2,
        }
    }

    pub(crate) fn failure(message: String) -> Self {
        Self {
            message: format!("testing: {message}"),
            code: 1,
        }
    }
}

/// The flags as given. Those that Go checks late, with another exit code, are still text.
#[derive(Debug)]
pub(crate) struct Flags {
    pub(crate) help: bool,
    pub(crate) list: String,
    pub(crate) benchtime: BenchTime,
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
    /// The newest protocol version of the `cargo testb diff` that started this process.
    pub(crate) worker: Option<u64>,
    bench: String,
    skips: Vec<String>,
    cpu: String,
    shuffle: String,
}

/// What cargo and nextest pass, since they take every target for a libtest one.
#[derive(Debug, Default)]
pub(crate) struct LibtestFlags {
    pub(crate) list: bool,
    pub(crate) ignored: bool,
    bench: bool,
    test: bool,
    exact: bool,
    has_skip: bool,
    words: Vec<String>,
}

impl Default for Flags {
    fn default() -> Self {
        Self {
            help: false,
            list: String::new(),
            benchtime: BenchTime::Nanoseconds(1_000_000_000),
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
            worker: None,
            bench: String::new(),
            skips: Vec::new(),
            cpu: String::new(),
            shuffle: "off".to_owned(),
        }
    }
}
