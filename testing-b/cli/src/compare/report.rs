//! What a comparison found, and whether that passes. `render::diff` prints it.

use std::collections::HashSet;

use super::method::{Comparison, Measured, TIME};
use super::{BASE, Both, Pair};

/// What the base or the head is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Side {
    /// For a heading.
    pub(crate) label: String,
    /// As the user wrote it. The working tree and a given binary have none.
    pub(crate) revision: Option<String>,
    /// The full id.
    pub(crate) commit: Option<String>,
}

/// A benchmark that was measured on both sides.
#[derive(Clone)]
pub(crate) struct Benchmark {
    pub(crate) pair: Pair,
    pub(crate) measured: Measured,
}

#[derive(Clone, Default)]
pub(crate) struct Report {
    pub(crate) sides: Both<Side>,
    pub(crate) benchmarks: Vec<Benchmark>,
    pub(crate) added: Vec<String>,
    pub(crate) removed: Vec<String>,
    pub(crate) skipped: Vec<String>,
    /// Those of `skipped` that the base ran.
    pub(crate) newly_skipped: Vec<String>,
    /// Why something could not be judged.
    pub(crate) errors: Vec<String>,
    /// What a reader of the verdicts should know, a sentence each.
    pub(crate) notes: Vec<String>,
    /// `-strict`: a doubt does not pass.
    pub(crate) is_strict: bool,
}

/// The values are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Passed = 0,
    Regressed = 1,
    NotJudged = 2,
}

impl Report {
    /// Every unit of every benchmark, with the benchmark's name.
    pub(crate) fn comparisons(&self) -> impl Iterator<Item = (&str, &Comparison)> {
        self.benchmarks.iter().flat_map(|benchmark| {
            let name = benchmark.pair.name.as_str();
            (benchmark.measured.units.iter()).map(move |unit| (name, unit))
        })
    }

    /// Adds a note, unless it is there already.
    pub(crate) fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The benchmarks that `-strict` does not let pass, each with the reason.
    pub(crate) fn doubts(&self) -> Vec<(&str, &'static str)> {
        let is_doubtful = |unit: &Comparison| !unit.is_decided && unit.threshold.is_finite();
        let undecided = (self.benchmarks.iter())
            .filter(|benchmark| benchmark.measured.units.iter().any(is_doubtful))
            .map(|benchmark| (benchmark.pair.name.as_str(), "is undecided"));
        let removed = self.removed.iter().map(|n| (n.as_str(), "was removed"));
        let skipped = (self.newly_skipped.iter()).map(|n| (n.as_str(), "is newly skipped"));
        undecided.chain(removed).chain(skipped).collect()
    }

    pub(crate) fn outcome(&self) -> Outcome {
        if !self.errors.is_empty() {
            Outcome::NotJudged
        } else if self.comparisons().any(|(_, unit)| unit.fails_gate) {
            Outcome::Regressed
        } else if self.is_strict && !self.doubts().is_empty() {
            Outcome::NotJudged
        } else {
            Outcome::Passed
        }
    }

    /// The geometric mean of the changes in time, in percent, if there are several. Rivals of one
    /// implementation have none, since only one of them would be used.
    pub(crate) fn geomean(&self) -> Option<f64> {
        let mut bases = HashSet::new();
        let mut subjects = self.benchmarks.iter().map(|it| &it.pair.sides[BASE]);
        if !subjects.all(|it| bases.insert((&it.program.binary.executable, it.leaf.to_string()))) {
            return None;
        }
        let times = self.comparisons().filter(|(_, unit)| unit.unit == TIME);
        let logs = times.map(|(_, time)| (time.change.center / 100.0).ln_1p());
        let logs: Vec<f64> = logs.filter(|log| log.is_finite()).collect();
        (logs.len() > 1).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp_m1() * 100.0)
    }
}
