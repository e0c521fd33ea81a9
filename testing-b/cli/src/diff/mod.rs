//! Compares two builds by having them take turns. `docs/comparing.md` explains the method.

mod method;
mod process;
mod progress;
mod suite;

use std::time::Duration;

pub(crate) use method::{Comparison, Gate, Measured, Threshold, Verdict};
pub(crate) use process::Program;
pub(crate) use suite::{Shard, compare};

/// One value for the base and one for the head, in that order.
pub(crate) type Both<T> = [T; 2];
const BASE: usize = 0;
const HEAD: usize = 1;
const SIDE_NAMES: Both<&str> = ["base", "head"];

pub(crate) struct Options {
    /// The harness's flags, for every worker.
    pub(crate) arguments: Vec<String>,
    pub(crate) budget: Duration,
    /// The longest wait for one reply.
    pub(crate) timeout: Duration,
    pub(crate) gate: Gate,
    pub(crate) shard: Shard,
}

#[derive(Default)]
pub(crate) struct Report {
    /// What the base and the head are.
    pub(crate) labels: Both<String>,
    pub(crate) benchmarks: Vec<(String, Measured)>,
    pub(crate) added: Vec<String>,
    pub(crate) removed: Vec<String>,
    pub(crate) skipped: Vec<String>,
    /// Why something could not be judged.
    pub(crate) errors: Vec<String>,
}

impl Report {
    pub(crate) fn comparisons(&self) -> impl Iterator<Item = (&str, &Comparison)> {
        (self.benchmarks.iter())
            .flat_map(|(name, measured)| measured.units.iter().map(|unit| (name.as_str(), unit)))
    }

    pub(crate) fn regressions(&self) -> impl Iterator<Item = (&str, &Comparison)> {
        self.comparisons().filter(|(_, unit)| unit.fails_gate)
    }
}
