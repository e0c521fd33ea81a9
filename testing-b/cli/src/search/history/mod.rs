//! `history`: a curve for each benchmark over a list of revisions, and the steps in them.
//!
//! `scan` chooses the comparisons. This module runs them, and keeps each in the `journal`.

mod journal;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;

use self::journal::{Journal, Record};
pub(crate) use self::scan::Step;
use self::scan::{Key, Measurer, Row, Scan};
use super::{Commit, Comparer};
use crate::compare::{Report, Verdict};

/// A note names this many of the revisions that it is about.
const NAMED_IN_A_NOTE: usize = 3;

pub(crate) struct Request<'a> {
    /// At least two commits, oldest first.
    pub(crate) revisions: &'a [String],
    /// How many of them are measured before any is chosen for lying near a step.
    pub(crate) samples: usize,
    /// Where the journal is kept, and the flags that its entries depend on.
    pub(crate) cache: &'a Path,
    pub(crate) flags: String,
    /// Whether to forget what earlier runs measured.
    pub(crate) is_fresh: bool,
    /// A report as the JSON that is printed for it.
    pub(crate) to_json: fn(&Report) -> serde_json::Value,
}

pub(crate) struct History {
    /// Those that were tried, by their places in the list. The curves and steps use the same numbers.
    pub(crate) revisions: BTreeMap<usize, Revision>,
    /// How many the list has.
    pub(crate) length: usize,
    pub(crate) scan: Scan,
    pub(crate) notes: Vec<String>,
}

impl History {
    /// How many revisions have points.
    pub(crate) fn measured(&self) -> usize {
        self.revisions
            .values()
            .filter(|it| it.problem.is_none())
            .count()
    }
}

pub(crate) struct Revision {
    pub(crate) commit: Commit,
    /// Its comparison with the range's end.
    pub(crate) record: Record,
    /// Why it has no points.
    pub(crate) problem: Option<String>,
}

pub(crate) fn history(comparer: &mut Comparer<'_>, request: &Request<'_>) -> Result<History> {
    let revisions = request.revisions;
    comparer.choose_benchmarks([&revisions[0], &revisions[revisions.len() - 1]]);
    let journal = Journal::open(request.cache, &request.flags, comparer)?;
    if request.is_fresh {
        journal.clear()?;
    }
    let mut recorder = Recorder {
        comparer,
        request,
        journal,
        revisions: BTreeMap::new(),
        reused: 0,
    };
    let mut scan = scan::scan(&mut recorder, request.revisions.len(), request.samples)?;
    scan.curves
        .retain(|_, curve| curve.points.values().any(|point| point.center != 0.0));
    Ok(History {
        notes: recorder.notes(&scan),
        revisions: recorder.revisions,
        length: request.revisions.len(),
        scan,
    })
}

/// Measures for the scan, or finds the answer in the journal.
struct Recorder<'a, 'b> {
    comparer: &'a mut Comparer<'b>,
    request: &'a Request<'a>,
    journal: Journal,
    revisions: BTreeMap<usize, Revision>,
    reused: usize,
}

impl Measurer for Recorder<'_, '_> {
    fn compare(
        &mut self,
        base: usize,
        head: usize,
        benchmarks: &[String],
        left: usize,
    ) -> Result<Vec<Row>> {
        let ids = [base, head].map(|place| self.request.revisions[place].as_str());
        // The names are in the record's notes and JSON.
        let key = (
            ids,
            ids.map(|id| self.comparer.commits.name(id)),
            benchmarks,
        );
        let record = if let Some(record) = self.journal.read(&key) {
            self.reused += 1;
            record
        } else {
            let options = self.comparer.options.clone();
            let report = self.comparer.compare(ids, benchmarks, &options, left)?;
            let record = Record {
                document: (self.request.to_json)(&report),
                rows: rows(&report),
                notes: report.notes,
                errors: report.errors,
            };
            // What failed is tried again next time, since the cause may have been the network or a disk.
            if !record.rows.is_empty() {
                self.journal.write(&key, &record)?;
            }
            record
        };
        let rows = record.rows.clone();
        if benchmarks.is_empty() {
            let problem = self.comparer.problems.get(ids[1]).cloned();
            let revision = Revision {
                commit: self.comparer.commits.describe(ids[1])?,
                problem: (rows.is_empty())
                    .then(|| problem.unwrap_or_else(|| record.errors.join("; "))),
                record,
            };
            self.revisions.insert(head, revision);
        }
        Ok(rows)
    }
}

impl Recorder<'_, '_> {
    /// What several revisions have to say is said once.
    fn notes(&self, scan: &Scan) -> Vec<String> {
        let mut names_by_note = IndexMap::<&str, Vec<&str>>::new();
        let end = &self.request.revisions[self.request.revisions.len() - 1];
        let about_the_end = format!("{}: ", self.comparer.commits.name(end));
        for Revision { commit, record, .. } in
            self.revisions.values().filter(|it| it.problem.is_none())
        {
            for note in &record.notes {
                let own = note.strip_prefix(&format!("{}: ", commit.name));
                if own.is_none() && note.starts_with(&about_the_end) {
                    continue;
                }
                let names = names_by_note.entry(own.unwrap_or(note)).or_default();
                names.extend(own.map(|_| commit.name.as_str()));
            }
            for error in &record.errors {
                names_by_note.entry(error).or_default().push(&commit.name);
            }
        }
        let mut notes =
            Vec::from_iter(
                names_by_note
                    .into_iter()
                    .map(|(note, names)| match names.len() {
                        0 => note.to_owned(),
                        1..=NAMED_IN_A_NOTE => format!("{}: {note}", names.join(", ")),
                        all => format!(
                            "{} and {} more: {note}",
                            names[..NAMED_IN_A_NOTE].join(", "),
                            all - NAMED_IN_A_NOTE
                        ),
                    }),
            );
        for (from, to, Key { benchmark, unit }) in &scan.doubts {
            let [from, to] = [from, to].map(|place| &self.revisions[place].commit.name);
            notes.push(format!(
                "Undecided: {benchmark} may have a step in {unit} in {from}..{to}. A quieter machine or a larger -budget may settle it."
            ));
        }
        if self.reused > 0 {
            notes.push(format!(
                "An earlier run gave {} of the comparisons; -fresh measures them again.",
                self.reused
            ));
        }
        notes
    }
}

/// Leaves out units that only repeat the time.
fn rows(report: &Report) -> Vec<Row> {
    let results = report
        .comparisons()
        .filter(|(_, result)| !result.mirrors_time);
    let rows = results.map(|(name, result)| {
        let percents = [result.change.low, result.change.center, result.change.high];
        Row {
            key: Key {
                benchmark: name.to_owned(),
                unit: result.unit.clone(),
            },
            values: result.values,
            percents: (percents[1].is_finite())
                .then(|| percents.map(|it| it.clamp(f64::MIN, f64::MAX))),
            is_worse: (result.verdict != Verdict::Same).then_some(result.verdict == Verdict::Worse),
            is_decided: result.is_decided,
            threshold: Some(result.threshold).filter(|percent| percent.is_finite()),
        }
    });
    rows.collect()
}
