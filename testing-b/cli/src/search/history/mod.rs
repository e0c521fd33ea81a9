//! `history`: a curve for each benchmark over a list of revisions, and the steps in them.
//!
//! `scan` chooses the comparisons. This module runs them, and keeps each in a journal.

mod scan;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;

use self::scan::Measurer;
pub(crate) use self::scan::{Curve, Key, Scan, Step};
use super::{Commit, Comparer};
use crate::model::note::{CommitNote, SearchNote};
use crate::model::{Both, Note, Report, Row};
use crate::system::journal::Journal;

pub(crate) struct Request<'a> {
    /// At least two commits, oldest first.
    pub(crate) revisions: &'a [String],
    /// How many of them are measured before any is chosen for lying near a step.
    pub(crate) samples: usize,
    /// Where the journal is kept.
    pub(crate) cache: &'a Path,
    /// Whether to forget what earlier runs measured.
    pub(crate) is_fresh: bool,
}

pub(crate) struct History {
    /// Those that were tried, by their places in the list. The curves and steps use the same numbers.
    pub(crate) revisions: BTreeMap<usize, Revision>,
    /// How many the list has.
    pub(crate) length: usize,
    pub(crate) scan: Scan,
    pub(crate) notes: Vec<Note>,
}

impl History {
    /// The id of the newest revision.
    pub(crate) fn end(&self) -> &str {
        &self.revisions[&(self.length - 1)].commit.id
    }

    /// Adds a history that starts at this one's end.
    pub(crate) fn append(&mut self, later: Self) {
        let last = self.length - 1;
        for (place, revision) in later.revisions {
            self.revisions.entry(last + place).or_insert(revision);
        }
        self.scan.append(later.scan, last);
        self.length = last + later.length;
        self.notes.extend(later.notes);
    }

    /// How many revisions have points.
    pub(crate) fn measured(&self) -> usize {
        self.revisions
            .values()
            .filter(|it| it.is_measured())
            .count()
    }
}

pub(crate) struct Revision {
    pub(crate) commit: Commit,
    /// Its comparison with the range's end.
    pub(crate) report: Report,
}

impl Revision {
    /// Whether it has points. If not, its report has the reason.
    pub(crate) fn is_measured(&self) -> bool {
        !self.report.benchmarks.is_empty()
    }
}

pub(crate) fn history(comparer: &mut Comparer<'_>, request: &Request<'_>) -> Result<History> {
    let revisions = request.revisions;
    comparer.choose_benchmarks(Both::new(&revisions[0], &revisions[revisions.len() - 1]));
    let journal = Journal::open(&request.cache.join("history"), comparer.surroundings()?);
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
    ) -> Result<IndexMap<Key, Row>> {
        let ids = Both::new(base, head).map(|place| self.request.revisions[place].as_str());
        // The names are in the report.
        let key = (
            ids,
            ids.map(|id| self.comparer.commits.name(id)),
            benchmarks,
        );
        let report: Report = if let Some(report) = self.journal.read(key.clone()) {
            self.reused += 1;
            report
        } else {
            let mut options = self.comparer.options.clone();
            // The end against itself gives each curve its level, which a glance is too rough for.
            options.is_full |= base == head;
            let report = self
                .comparer
                .compare(ids, benchmarks, &options, left)?
                .report;
            // What failed is tried again next time, since the cause may have been the network or a disk.
            if !report.benchmarks.is_empty() {
                self.journal.write(key, &report)?;
            }
            report
        };
        let rows = rows(&report);
        if benchmarks.is_empty() {
            let commit = self.comparer.commits.describe(ids.head)?;
            self.revisions.insert(head, Revision { commit, report });
        }
        Ok(rows)
    }
}

impl Recorder<'_, '_> {
    /// What several revisions have to say is said once.
    fn notes(&self, scan: &Scan) -> Vec<Note> {
        let mut all = Report::default();
        let mut commits_by_note = IndexMap::<CommitNote, Vec<String>>::new();
        for Revision { commit, report } in self.revisions.values().filter(|it| it.is_measured()) {
            for note in &report.notes {
                match note {
                    // A note on the other side is in that revision's own report.
                    Note::Search(SearchNote::About { commits, note, .. })
                        if !commits.is_empty() =>
                    {
                        if commits.contains(&commit.name) {
                            commits_by_note
                                .entry(note.clone())
                                .or_default()
                                .push(commit.name.clone());
                        }
                    }
                    general => all.note(general.clone()),
                }
            }
            for problem in report.errors.iter().cloned().map(CommitNote::Problem) {
                commits_by_note
                    .entry(problem)
                    .or_default()
                    .push(commit.name.clone());
            }
        }
        for (note, commits) in commits_by_note {
            all.note(self.comparer.about(commits, note));
        }
        for (from, to, Key { benchmark, unit }) in scan.doubts.iter().cloned() {
            let [from, to] = [from, to].map(|place| self.revisions[&place].commit.name.clone());
            all.note(SearchNote::UndecidedStep {
                benchmark,
                unit,
                from,
                to,
            });
        }
        if self.reused > 0 {
            all.note(SearchNote::Reused {
                comparisons: self.reused,
            });
        }
        all.notes
    }
}

/// Leaves out units that only repeat the time.
fn rows(report: &Report) -> IndexMap<Key, Row> {
    let rows = report.rows().filter(|(_, row)| !row.mirrors_time);
    let keyed = rows.map(|(name, row)| {
        let (benchmark, unit) = (name.to_owned(), row.unit.clone());
        (Key { benchmark, unit }, row.clone())
    });
    keyed.collect()
}
