//! `-explain`: which edit a change comes from, and in which functions it shows.
//!
//! Both sides run again under the profiler, in several [`rounds`] of new processes that take turns.
//! The rest runs nothing, and makes a [`finding`] of their profiles:
//!
//! 1. [`tally`] lays each sample to one of the user's functions.
//! 2. [`noise`] tests each function's change, and [`causes`] picks those worth naming.
//! 3. [`lines`] picks a line in each, and [`code`] tells whether the function was edited.
//! 4. [`edits`] finds the edit behind each.
//! 5. [`fit`] makes their figures add up to the result's.
//!
//! `docs/profiles.md` explains the method to users.

mod causes;
mod code;
mod edits;
mod finding;
mod fit;
mod lines;
mod noise;
mod outline;
mod rounds;
mod tally;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use self::edits::Edits;
use self::finding::{Finding, Sources};
use self::rounds::{Replay, Rounds};
use super::job::Ending;
use super::method::Measured;
use super::{Comparison, Options, Progress, Task, schedule};
use crate::model::note::ExplainNote;
use crate::model::{ALLOCS, BYTES, Benchmark, Both, Route, Row, RunError, TIME, Verdict};
use crate::profile::source::Source;
use crate::system::stop;

/// Causes with this much of the change between them leave no need for more rounds.
const ENOUGH: f64 = 0.8;

/// Which results get their causes.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Explain {
    /// Those that fail the command
    #[default]
    Failed,
    /// Those that are better or worse
    Changed,
    None,
}

impl Explain {
    /// Other units have no profile.
    fn selects(self, row: &Row) -> bool {
        let is_wanted = match self {
            Self::Failed => row.fails_gate,
            Self::Changed => row.verdict != Verdict::Same,
            Self::None => false,
        };
        is_wanted && [TIME, "cpu-ns/op", BYTES, ALLOCS].contains(&row.unit.as_str())
    }
}

impl Comparison {
    /// Fills in the causes of the results that `which` selects. It changes no verdict: whatever goes
    /// wrong here becomes a note.
    pub(crate) fn explain(&mut self, options: &Options, which: Explain) {
        let progress = Progress::new(&options.step);
        let mut selected = Vec::from_iter(self.report.benchmarks.iter_mut().zip(&mut self.origins));
        selected.retain(|(benchmark, _)| benchmark.rows.iter().any(|row| which.selects(row)));
        let (count, mut notes) = (selected.len(), Vec::new());
        for (done, (benchmark, (task, measured))) in selected.into_iter().enumerate() {
            let name = benchmark.name.clone();
            let show = || progress.show(format_args!("{done} of {count} profiled, {name}"));
            if measured.is_none() {
                *measured = study_again(task, options);
            }
            let Some(measured) = measured else { continue };
            let replay = Replay { task, measured };
            for units in [[TIME, "cpu-ns/op"], [BYTES, ALLOCS]] {
                let rows = benchmark.rows.iter().enumerate();
                let rows =
                    rows.filter(|(_, row)| which.selects(row) && units.contains(&&*row.unit));
                let rows = Vec::from_iter(rows.map(|(index, _)| index));
                if !rows.is_empty() && !stop::is_requested() {
                    match explain_rows(benchmark, &replay, &rows, &self.files, options, show) {
                        Ok(remarks) => notes.extend(remarks),
                        Err(_) if stop::is_requested() => {}
                        Err(error) => notes.push(rounds::failure_note(&name, error)),
                    }
                }
            }
        }
        notes.into_iter().for_each(|note| self.report.note(note));
    }
}

/// A verdict that comes from a stopped run has no plan for its rounds, and only a study makes one.
fn study_again(task: &Task, options: &Options) -> Option<Box<Measured>> {
    let options = Options {
        is_full: true,
        announce: None,
        ..options.clone()
    };
    match schedule::run(&[task], &options).ok()?.0.pop()?? {
        Ending::Judged(_, measured) => measured,
        Ending::Failed(_) => None,
    }
}

/// Explains rows that one kind of profile serves. `files` are those that differ. Returns notes.
fn explain_rows(
    benchmark: &mut Benchmark,
    replay: &Replay<'_>,
    rows: &[usize],
    files: &[Both<PathBuf>],
    options: &Options,
    show_progress: impl Fn(),
) -> Result<Vec<ExplainNote>, RunError> {
    let units = Vec::from_iter(rows.iter().map(|&row| &benchmark.rows[row]));
    let mut rounds = Rounds::new(benchmark, replay, &units, options)?;
    let metrics = Vec::from_iter(units.iter().map(|row| rounds.metric(row)));
    loop {
        rounds.run_to_next_look(&show_progress)?;
        let is_explained = |(row, &metric): (&&Row, _)| {
            Finding::new(&rounds.profiles, metric, row.values).explained() >= ENOUGH
        };
        if rounds.are_over() || units.iter().zip(&metrics).all(is_explained) {
            break;
        }
    }
    let profiles = rounds.profiles;

    let sides = replay.task.pair.sides.each_ref();
    let reached = replay.task.reached.as_ref();
    let sources = Sources {
        roots: sides.map(|side| side.program.binary.source_root.as_path()),
        differing: files,
        rebuilt: (reached.filter(|it| it.route != Route::Unknown)).map(|it| &*it.functions),
        read: &|_, path| Source::read(path).unwrap_or_default(),
    };
    let (edits, mut notes) = (Edits::new(&sources, &profiles), Vec::new());
    for (&row, metric) in rows.iter().zip(metrics) {
        let row = &mut benchmark.rows[row];
        let finding = Finding::new(&profiles, metric, row.values);
        notes.extend(finding.notes(&benchmark.name, &row.unit));
        finding.fill(row, &sources, &edits);
    }
    Ok(notes)
}
