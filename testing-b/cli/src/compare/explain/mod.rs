//! `-explain`: which functions a change comes from.
//!
//! Once the verdicts stand, both sides run again under the profiler, in several rounds of new
//! processes that take turns. [`tally`] lays each sample to one of the user's functions, [`noise`]
//! tests each function's change, [`causes`] picks those worth naming, [`lines`] a line in each, and
//! [`code`] tells whether it was edited.
//! Only [`rounds`] runs anything. `docs/profiles.md` explains the method to users.

mod causes;
mod code;
mod lines;
mod noise;
mod rounds;
mod tally;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;

use self::rounds::{Replay, Rounds};
use self::tally::{Metric, Tally};
use super::job::Ending;
use super::method::Measured;
use super::{Comparison, Options, Progress, Task, schedule};
use crate::model::note::ExplainNote;
use crate::model::{
    ALLOCS, BYTES, Benchmark, Both, Cause, Code, FlameGraph, Route, Row, RunError, Side, TIME,
    Verdict,
};
use crate::profile::Profile;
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
                    match explain_rows(benchmark, &replay, &rows, options, show) {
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

/// Explains rows that one kind of profile serves. Returns notes.
fn explain_rows(
    benchmark: &mut Benchmark,
    replay: &Replay<'_>,
    rows: &[usize],
    options: &Options,
    show_progress: impl Fn(),
) -> Result<Vec<ExplainNote>, RunError> {
    let sides = replay.task.pair.sides.each_ref();
    let roots = sides.map(|side| side.program.binary.source_root.as_path());
    let reached = replay
        .task
        .reached
        .as_ref()
        .filter(|it| it.route != Route::Unknown);
    let rebuilt = reached.map(|reached| &*reached.functions);
    let units = Vec::from_iter(rows.iter().map(|&row| &benchmark.rows[row]));
    let mut rounds = Rounds::new(benchmark, replay, &units, options)?;
    let findings = loop {
        rounds.run_to_next_look(&show_progress)?;
        let find = |row: &&Row| {
            let read = |_, path: &Path| Source::read(path).unwrap_or_default();
            let metric = rounds.metric(row);
            (
                metric,
                analyse(&rounds.profiles, metric, row.values, roots, rebuilt, read),
            )
        };
        let findings = Vec::from_iter(units.iter().map(find));
        if rounds.are_over() || findings.iter().all(|(_, it)| it.explained >= ENOUGH) {
            break findings;
        }
    };
    let profiles = rounds.profiles;

    let mut notes = Vec::new();
    for (&row, (metric, finding)) in rows.iter().zip(findings) {
        let row = &mut benchmark.rows[row];
        notes.extend(finding.notes(&benchmark.name, &row.unit));
        let Both { base, head } = Both::from_fn(|side| {
            let profiles = profiles.iter().map(|round| &round[side]);
            FlameGraph::merged(&side.to_string(), profiles, metric.name(), finding.scale)
        });
        row.graphs = base
            .zip(head)
            .map(|(base, head)| Box::new(Both::new(base, head)));
        row.causes = finding.causes;
    }
    Ok(notes)
}

/// What the profiles say of one result.
struct Finding {
    causes: Vec<Cause>,
    /// The share of the result's change that the causes account for.
    explained: f64,
    /// From the profiles' costs to the result's.
    scale: f64,
    /// The benchmark waits, and its CPU time did not change as its real time did.
    is_in_waiting: bool,
    has_lines: bool,
}

/// `values` are the result's. `read` gives one side's source file, and `roots` the folders that
/// the files of causes are named from. `rebuilt` are the functions whose machine code differs.
fn analyse(
    rounds: &[Both<Profile>],
    metric: Metric,
    values: Both<f64>,
    roots: Both<&Path>,
    rebuilt: Option<&BTreeSet<String>>,
    read: impl Fn(Side, &Path) -> Source,
) -> Finding {
    let tally = Tally::new(rounds, metric);
    let change = values.head - values.base;
    // The profiler's own cost and several threads both make CPU time exceed the result. One factor
    // for both sides takes that out, and makes no function change that did not.
    let scale = match metric {
        Metric::Time if values.base > 0.0 => (values.base / tally.totals.base).min(1.0),
        _ => 1.0,
    };
    let cause = |changed: causes::Changed<'_>| {
        let place = lines::most_changed(changed.function, changed.series.change(), &read);
        let file = place.map(|(side, (file, _))| {
            let file = Path::new(file);
            let within_root = file.strip_prefix(roots[side]).unwrap_or(file);
            within_root.to_string_lossy().into_owned()
        });
        let files = roots.map(|root| file.as_ref().map(|file| root.join(file)));
        let files = files.each_ref().map(Option::as_deref);
        let code = code::classify(changed.name, files, &changed.function.hosts, rebuilt);
        let is_unedited = matches!(code, Code::Recompiled | Code::Same);
        Cause {
            code,
            edited_caller: is_unedited
                .then(|| code::edited_caller(changed.function, roots))
                .flatten(),
            function: changed.name.to_owned(),
            file,
            line: place.map(|(_, (_, line))| line.into()),
            base: changed.series.mean(Side::Base) * scale,
            head: changed.series.mean(Side::Head) * scale,
        }
    };
    let changed = causes::find(&tally, rounds.len(), change / scale);
    let causes = Vec::from_iter(changed.into_iter().map(cause));
    let waiting = Both::from_fn(|side| values[side] - tally.totals[side] * scale);
    let waits = Side::BOTH.iter().any(|&it| waiting[it] > 0.2 * values[it]);
    Finding {
        explained: causes.iter().map(|it| it.head - it.base).sum::<f64>() / change,
        causes,
        scale,
        is_in_waiting: metric == Metric::Time
            && waits
            && (waiting.head - waiting.base) / change > 0.5,
        has_lines: tally.has_lines,
    }
}

impl Finding {
    fn notes(&self, name: &str, unit: &str) -> Vec<ExplainNote> {
        let (benchmark, unit, share) = (name.to_owned(), unit.to_owned(), self.explained);
        let mut notes = Vec::new();
        if self.causes.is_empty() {
            notes.push(ExplainNote::NoCause { benchmark, unit });
        } else if share < 0.5 {
            notes.push(ExplainNote::PartlyExplained {
                benchmark,
                unit,
                share,
            });
        }
        let benchmark = name.to_owned();
        notes.extend(
            self.is_in_waiting
                .then_some(ExplainNote::InWaiting { benchmark }),
        );
        notes.extend((!self.has_lines).then_some(ExplainNote::NoDebugInfo));
        notes
    }
}
