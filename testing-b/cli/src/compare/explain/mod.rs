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
//! `docs/profiles.md#causes` explains the method to users.

mod causes;
mod code;
mod counted;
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

pub(super) use self::counted::from_counts;
use self::edits::Edits;
use self::finding::{Finding, Sources};
use self::rounds::{Replay, Rounds};
#[cfg(test)]
pub(crate) use self::tests::explained_row;
use super::method::Study;
use super::process::Lane;
use super::{Options, Task};
use crate::model::note::ExplainNote;
use crate::model::{ALLOCS, BYTES, Benchmark, Route, Row, RunError, TIME, Verdict};
use crate::profile::source::Source;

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
    /// `is_accepted` says that the row's benchmark may be worse.
    pub(super) fn wants(self, row: &Row, is_accepted: bool) -> bool {
        match self {
            Self::Failed => row.fails_gate && !is_accepted,
            Self::Changed => row.verdict != Verdict::Same,
            Self::None => false,
        }
    }

    /// Of the results of a study, other units have no profile.
    pub(super) fn selects(self, row: &Row, is_accepted: bool) -> bool {
        self.wants(row, is_accepted)
            && [TIME, "cpu-ns/op", BYTES, ALLOCS].contains(&row.unit.as_str())
    }
}

/// Fills in the causes of those results of `benchmark` that `options` select. It changes no verdict:
/// whatever goes wrong here becomes a note.
pub(super) fn explain(
    benchmark: &mut Benchmark,
    task: &Task,
    study: &Study,
    lane: &Lane,
    options: &Options,
    is_accepted: bool,
) -> Vec<ExplainNote> {
    let (replay, mut notes) = (Replay { task, study, lane }, Vec::new());
    for units in [[TIME, "cpu-ns/op"], [BYTES, ALLOCS]] {
        let is_wanted =
            |row: &Row| options.explain.selects(row, is_accepted) && units.contains(&&*row.unit);
        let rows =
            Vec::from_iter((0..benchmark.rows.len()).filter(|&it| is_wanted(&benchmark.rows[it])));
        if !rows.is_empty() && task.pair.launches().is_some() {
            // A program that sees one core may do other work.
            let _ = lane.release(&[]);
            notes.extend(from_counts(benchmark, task, &rows, options));
        } else if !rows.is_empty() {
            let remarks = explain_rows(benchmark, &replay, &rows, options);
            notes.extend(
                remarks.unwrap_or_else(|it| vec![rounds::failure_note(&benchmark.name, it)]),
            );
        }
    }
    notes
}

/// Explains rows that one kind of profile serves. Returns notes.
fn explain_rows(
    benchmark: &mut Benchmark,
    replay: &Replay<'_>,
    rows: &[usize],
    options: &Options,
) -> Result<Vec<ExplainNote>, RunError> {
    let units = Vec::from_iter(rows.iter().map(|&row| &benchmark.rows[row]));
    let mut rounds = Rounds::new(benchmark, replay, &units, options)?;
    let metrics = Vec::from_iter(units.iter().map(|row| rounds.metric(row)));
    loop {
        rounds.run_to_next_look()?;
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
        roots: sides.map(|side| side.binary.source_root.as_path()),
        differing: &replay.task.files,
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
