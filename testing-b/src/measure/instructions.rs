//! The harness's part in `-metrics=instructions`. `cargo testb` does the counting, under callgrind.

use std::{env, fs};

use testing_b_protocol::instructions::{COUNTED, COUNTS_FILE, count_in};

/// What the command has asked of this process.
pub(crate) struct Request {
    counted: Option<String>,
    counts: String,
}

/// What that means for one result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Instructions {
    /// It runs under callgrind, which must be told when the timer starts, stops and is reset.
    BeingCounted,
    /// They have been counted, and are a column of the result.
    Known(f64),
}

impl Request {
    pub(crate) fn from_environment() -> Self {
        let counts = env::var_os(COUNTS_FILE).and_then(|path| fs::read_to_string(path).ok());
        Self {
            counted: env::var(COUNTED).ok(),
            counts: counts.unwrap_or_default(),
        }
    }

    pub(crate) fn is_counting(&self) -> bool {
        self.counted.is_some()
    }

    pub(crate) fn of(&self, name: &str, cpu: usize) -> Option<Instructions> {
        match self.counted.as_deref() == Some(name) {
            true => Some(Instructions::BeingCounted),
            false => count_in(&self.counts, name, cpu).map(Instructions::Known),
        }
    }
}
