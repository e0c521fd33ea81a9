//! What a comparison found.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::{Both, Note, Problem, Row, Shard, TIME};

/// What the base or the head is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// As the user wrote it. The working tree and a given binary have none.
    pub revision: Option<String>,
    /// The full id.
    pub commit: Option<String>,
    /// For a heading.
    #[serde(default)]
    pub label: String,
}

impl Version {
    /// One that is no commit.
    pub fn named(label: impl ToString) -> Self {
        Self {
            label: label.to_string(),
            ..Self::default()
        }
    }
}

/// Whose source of a benchmark the base ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sources {
    /// There was one build of the base.
    #[default]
    Same,
    /// Its own, where that or its profile differs from the head's. A change may be due to those.
    Own,
    /// The head's, in place of its own. A change is the library's.
    Head,
    /// Its own, built with the head's profile. A change is the code's.
    Profile,
}

/// The way by which a change can reach a benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// Code or data that it uses.
    Code,
    Setup,
    /// An earlier benchmark, with which it may share state.
    Earlier,
    File,
    /// A program that it starts, or a library that it loads.
    Program,
    /// A variable of the environment.
    Environment,
    /// None could be ruled out.
    Unknown,
}

/// A benchmark that was measured on both sides. One whose source differs may be in a report twice,
/// once for each of its `sources`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Benchmark {
    /// As in a result line, with its target in front if several have that name.
    pub name: String,
    /// In `versus`, the benchmark that it was compared with.
    pub base_name: Option<String>,
    pub sources: Sources,
    /// `None` if no change reaches it.
    pub reached_by: Option<Route>,
    /// The function, file, variable or benchmark by which the change comes, where that has a name.
    #[serde(default)]
    pub reached_through: Option<String>,
    /// No change reaches it, and a short look agreed. Its figures are rough.
    pub is_unchanged: bool,
    /// N: the figures are for this many iterations from a fresh start.
    pub iterations: u64,
    pub rows: Vec<Row>,
    /// A `-budget` that should settle the rows that are undecided.
    pub settling_budget: Duration,
    /// It fails, and would not if `-bench` chose it alone: it needs earlier ones, or its old name.
    pub needs_others: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub sides: Both<Version>,
    pub benchmarks: Vec<Benchmark>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub skipped: Vec<String>,
    /// Those of `skipped` that one side would run, and those of `removed` whose source the head still
    /// has, unless that was accepted.
    pub lost: Vec<String>,
    /// Those that had no verdict yet when the comparison was stopped.
    pub unmeasured: Vec<String>,
    /// First readings of some of those. They are not verdicts.
    #[serde(default)]
    pub rough: Vec<Benchmark>,
    pub errors: Vec<Problem>,
    pub notes: Vec<Note>,
    /// Set if it covers only a part of the benchmarks.
    pub shard: Option<Shard>,
    /// For a shard, a digest of all the benchmarks that were shared out, and of the changed sources.
    pub sharded: Option<String>,
    /// Other shards have benchmarks to compare, and this one has none.
    pub is_empty_shard: bool,
    /// The base does not build, and every benchmark is accepted.
    #[serde(default)]
    pub is_base_excused: bool,
    /// `-strict`: nothing undecided or removed passes.
    pub is_strict: bool,
    /// The sides are implementations in one build.
    pub is_versus: bool,
    /// Several benchmarks were compared with the same one.
    pub has_rivals: bool,
    /// The arguments of `cargo testb` that repeat it, without those that choose benchmarks or output.
    pub repeat: Vec<String>,
}

impl Report {
    /// That of a comparison which ended in `error`.
    pub fn of_error(error: &anyhow::Error) -> Self {
        Self {
            errors: vec![Problem::Error(format!("{error:#}"))],
            ..Self::default()
        }
    }

    /// Every row of every benchmark, with the benchmark's name.
    pub fn rows(&self) -> impl Iterator<Item = (&str, &Row)> {
        (self.benchmarks.iter())
            .flat_map(|benchmark| benchmark.rows.iter().map(|row| (&*benchmark.name, row)))
    }

    /// Adds a note, unless it is there already.
    pub fn note(&mut self, note: impl Into<Note>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Lets the benchmarks that match be worse, in doubt, or skipped on one side.
    pub fn accept(&mut self, pattern: &Pattern) {
        let matching = (self.benchmarks.iter_mut()).filter(|it| pattern.matches(&it.name));
        for row in matching.flat_map(|benchmark| &mut benchmark.rows) {
            row.is_accepted |= std::mem::take(&mut row.fails_gate) || row.is_open();
        }
        self.lost.retain(|name| !pattern.matches(name));
        self.errors.retain(|problem| match problem {
            Problem::OtherInput { benchmark } => !pattern.matches(benchmark),
            _ => true,
        });
    }

    /// The geometric mean of the changes in time, in percent, if there are several. Rivals of one
    /// implementation have none, since only one of them would be used.
    pub fn geomean(&self) -> Option<f64> {
        let logs = (self
            .benchmarks
            .iter()
            .filter(|it| it.sources != Sources::Own))
        .filter_map(|it| {
            let time = it.rows.iter().find(|row| row.unit == TIME)?;
            let change = if it.is_unchanged {
                0.0
            } else {
                time.change.center
            };
            Some((change / 100.0).ln_1p()).filter(|log| log.is_finite())
        });
        let logs = Vec::from_iter(logs);
        (logs.len() > 1 && !self.has_rivals)
            .then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp_m1() * 100.0)
    }
}
