//! What a comparison found, and whether that passes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Both, Note, Problem, Row, TIME};

/// What the base or the head is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    /// For a heading.
    pub(crate) label: String,
    /// As the user wrote it. The working tree and a given binary have none.
    pub(crate) revision: Option<String>,
    /// The full id.
    pub(crate) commit: Option<String>,
}

impl Version {
    /// One that is no commit.
    pub(crate) fn named(label: impl ToString) -> Self {
        Self {
            label: label.to_string(),
            ..Self::default()
        }
    }
}

/// A benchmark that was measured on both sides.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Benchmark {
    /// As in a result line, with its target in front if several have that name.
    pub(crate) name: String,
    /// N: the figures are for this many iterations from a fresh start.
    pub(crate) iterations: u64,
    pub(crate) rows: Vec<Row>,
    /// A `-budget` that should settle the rows that are undecided.
    pub(crate) settling_budget: Duration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) sides: Both<Version>,
    pub(crate) benchmarks: Vec<Benchmark>,
    pub(crate) added: Vec<String>,
    pub(crate) removed: Vec<String>,
    pub(crate) skipped: Vec<String>,
    /// Those of `skipped` that the base ran.
    pub(crate) newly_skipped: Vec<String>,
    pub(crate) errors: Vec<Problem>,
    pub(crate) notes: Vec<Note>,
    /// `-strict`: a doubt does not pass.
    pub(crate) is_strict: bool,
    /// Several benchmarks were compared with the same one, as `versus` does with rivals.
    pub(crate) has_rivals: bool,
}

/// The values are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Pass = 0,
    Fail = 1,
    Incomplete = 2,
}

/// Why `-strict` does not let a benchmark pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    Undecided,
    Removed,
    NewlySkipped,
}

impl Report {
    /// Every row of every benchmark, with the benchmark's name.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (&str, &Row)> {
        (self.benchmarks.iter())
            .flat_map(|benchmark| benchmark.rows.iter().map(|row| (&*benchmark.name, row)))
    }

    /// Adds a note, unless it is there already.
    pub(crate) fn note(&mut self, note: impl Into<Note>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The benchmarks that `-strict` does not let pass.
    pub(crate) fn doubts(&self) -> Vec<(&str, Doubt)> {
        let is_doubtful = |row: &Row| !row.is_decided && row.threshold.is_finite();
        let undecided = (self.benchmarks.iter())
            .filter(|benchmark| benchmark.rows.iter().any(is_doubtful))
            .map(|benchmark| (&*benchmark.name, Doubt::Undecided));
        let removed = self.removed.iter().map(|name| (&**name, Doubt::Removed));
        let skipped = (self.newly_skipped.iter()).map(|name| (&**name, Doubt::NewlySkipped));
        undecided.chain(removed).chain(skipped).collect()
    }

    pub(crate) fn outcome(&self) -> Outcome {
        if !self.errors.is_empty() {
            Outcome::Incomplete
        } else if self.rows().any(|(_, row)| row.fails_gate) {
            Outcome::Fail
        } else if self.is_strict && !self.doubts().is_empty() {
            Outcome::Incomplete
        } else {
            Outcome::Pass
        }
    }

    /// The geometric mean of the changes in time, in percent, if there are several. Rivals of one
    /// implementation have none, since only one of them would be used.
    pub(crate) fn geomean(&self) -> Option<f64> {
        let times = self.rows().filter(|(_, row)| row.unit == TIME);
        let logs = times.map(|(_, time)| (time.change.center / 100.0).ln_1p());
        let logs: Vec<f64> = logs.filter(|log| log.is_finite()).collect();
        (logs.len() > 1 && !self.has_rivals)
            .then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp_m1() * 100.0)
    }
}
