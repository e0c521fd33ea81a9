//! `bisect`: from "the end is worse than the start" to the commits that made it so.
//!
//! The ends are compared first. Each result that is worse is a `trail`, and `narrow` finds the steps
//! of the largest. Another trail is followed only if those steps do not account for it too.

mod narrow;
#[cfg(test)]
mod tests;
mod trail;

use std::collections::HashMap;

use anyhow::Result;

use self::narrow::Findings;
use self::trail::{Follower, Trail};
use super::{Commit, Comparer, halvings};
use crate::compare::Explain;
use crate::model::note::{SearchNote, Shortfall};
use crate::model::{Both, threshold};
use crate::model::{Outcome, Report, TIME, Verdict};

/// Each trail is a search of its own, so a suite in which everything moved gets no more than these.
const MAX_TRAILS: usize = 3;

pub(crate) struct Bisection {
    /// The range's end against its start.
    pub(crate) ends: Report,
    /// The commits of the range, without those on merged branches.
    pub(crate) length: usize,
    pub(crate) comparisons: usize,
    /// Those of each trail are together, oldest first.
    pub(crate) steps: Vec<Step>,
    /// The place in `steps` of the largest slowdown.
    pub(crate) worst: Option<usize>,
    /// Whether a result was worse at the end, and so was searched for.
    pub(crate) has_searched: bool,
    pub(crate) notes: Vec<SearchNote>,
}

/// A change that was confirmed.
pub(crate) struct Step {
    /// One of these made it. There are several if only the last can be measured.
    pub(crate) suspects: Vec<Commit>,
    /// The last suspect against the parent of the first.
    pub(crate) report: Report,
    /// The benchmark and the unit that led here.
    pub(crate) benchmark: String,
    pub(crate) unit: String,
    /// In percent.
    pub(crate) change: f64,
    pub(crate) is_worse: bool,
    /// A later step took back as much.
    pub(crate) is_undone: bool,
    pub(crate) files: Vec<String>,
}

impl Step {
    pub(crate) fn culprit(&self) -> Option<&Commit> {
        self.suspects.first().filter(|_| self.suspects.len() == 1)
    }
}

impl Bisection {
    pub(crate) fn worst(&self) -> Option<&Step> {
        self.steps.get(self.worst?)
    }

    pub(crate) fn outcome(&self) -> Outcome {
        let is_decided = self
            .ends
            .rows()
            .all(|(_, row)| row.is_decided || row.threshold.is_infinite());
        let may_be_renamed = !self.ends.added.is_empty() && !self.ends.removed.is_empty();
        let is_judged = is_decided && !may_be_renamed && self.ends.errors.is_empty();
        if self.worst.is_some() {
            Outcome::Fail
        } else if self.has_searched || !is_judged {
            Outcome::Incomplete
        } else {
            Outcome::Pass
        }
    }
}

/// Searches `line`, in which each commit is a parent of the next.
pub(crate) fn bisect(
    comparer: &mut Comparer<'_>,
    line: &[String],
    explain: Explain,
) -> Result<Bisection> {
    let (options, length) = (comparer.options.clone(), line.len() - 1);
    let ids = Both::new(&*line[0], &*line[length]);
    comparer.choose_benchmarks(ids);
    let ends = comparer
        .compare(ids, &[], &options, 2 * halvings(length) + 1)?
        .report;
    let trails = trails(&ends, &options.settings.gate.thresholds);
    let worse = indexmap::IndexSet::<_>::from_iter(trails.iter().map(|trail| trail.name.clone()));
    let worse = Vec::from_iter(worse);
    let mut bisection = Bisection {
        ends,
        length,
        comparisons: 0,
        steps: Vec::new(),
        worst: None,
        has_searched: !trails.is_empty(),
        notes: Vec::new(),
    };
    let mut followed = 0;
    for trail in &trails {
        if bisection.accounts_for(trail) {
            continue;
        }
        let is_minor = trail.ends.change.center.abs() <= trail.ends.threshold;
        if followed == MAX_TRAILS || (followed > 0 && is_minor) {
            bisection.notes.push(SearchNote::NotFollowed {
                benchmark: trail.name.clone(),
                unit: trail.ends.unit.clone(),
                change: trail.ends.change.center,
            });
            continue;
        }
        followed += 1;
        say!(
            "Following {} in {}, {:+.2}% over the range",
            trail.name,
            trail.ends.unit,
            trail.ends.change.center
        );
        let mut follower = Follower {
            comparer,
            trail,
            worse: &worse,
            explain,
            reports: HashMap::new(),
        };
        let findings = narrow::narrow(&mut follower, line, trail.whole())?;
        bisection.add(&findings, follower)?;
    }
    bisection.comparisons = comparer.comparisons;
    Ok(bisection)
}

/// The results that are worse: those past their thresholds first, then times, then the largest.
fn trails(ends: &Report, thresholds: &[threshold::Threshold]) -> Vec<Trail> {
    // Whoever asks for a search wants even a small change found, unless they have said otherwise.
    let thresholds = Vec::from_iter("0".parse().into_iter().chain(thresholds.iter().cloned()));
    let mut trails = Vec::new();
    for benchmark in &ends.benchmarks {
        for row in &benchmark.rows {
            let least = threshold::percent(&thresholds, &benchmark.name, &row.unit);
            if row.verdict == Verdict::Worse && !row.mirrors_time && row.change.center.abs() > least
            {
                trails.push(Trail {
                    name: benchmark.name.clone(),
                    ends: row.clone(),
                });
            }
        }
    }
    let rank = |trail: &Trail| (!trail.ends.fails_gate, trail.ends.unit != TIME);
    trails.sort_by(|a, b| {
        rank(a)
            .cmp(&rank(b))
            .then(b.whole().low.total_cmp(&a.whole().low))
    });
    trails
}

impl Bisection {
    /// Whether the steps found so far hold most of the trail's change.
    fn accounts_for(&self, trail: &Trail) -> bool {
        let changes = self
            .steps
            .iter()
            .filter_map(|step| trail.change_in(&step.report));
        changes.map(|change| change.center).sum::<f64>() >= trail.whole().center * 2.0 / 3.0
    }

    fn add(&mut self, findings: &Findings, mut follower: Follower<'_, '_>) -> Result<()> {
        let (trail, commits) = (follower.trail, &follower.comparer.commits);
        for found in &findings.steps {
            let is_known = |step: &Step| {
                step.suspects
                    .last()
                    .is_some_and(|last| last.id == found.head())
            };
            let report = follower
                .reports
                .remove(&[found.base.clone(), found.head().to_owned()]);
            let Some(mut report) = report.filter(|_| !self.steps.iter().any(is_known)) else {
                continue;
            };
            let suspects = found.suspects.iter().map(|id| commits.describe(id));
            let suspects = suspects.collect::<Result<Vec<_>>>()?;
            if let Some(merge) = &found.merged_by {
                let (commit, merge) = (commits.name(found.head()), commits.name(merge));
                report.note(SearchNote::FromBranch { commit, merge });
            }
            if found.has_uncleared_branch {
                report.note(SearchNote::MayBeFromBranch);
            } else if matches!(&suspects[..], [commit] if commit.parents.len() > 1) {
                report.note(SearchNote::FromMergeItself);
            }
            if self.worst.is_none()
                && findings
                    .worst()
                    .is_some_and(|worst| std::ptr::eq(worst, found))
            {
                self.worst = Some(self.steps.len());
            }
            self.steps.push(Step {
                suspects,
                benchmark: trail.name.clone(),
                unit: trail.ends.unit.clone(),
                change: trail
                    .row_in(&report)
                    .expect("it was confirmed")
                    .change
                    .center,
                is_worse: found.change > 0.0,
                is_undone: found.is_undone,
                files: commits.changed_files(&found.base, found.head())?,
                report,
            });
        }
        if let Some(mut reason) = findings.shortfall.clone() {
            if let Shortfall::Noise(spans) = &mut reason {
                (spans.iter_mut().flatten()).for_each(|id| *id = commits.name(id));
            }
            let found = findings.steps.iter().map(|step| step.change).sum::<f64>();
            self.notes.push(SearchNote::StepsFallShort {
                benchmark: trail.name.clone(),
                unit: trail.ends.unit.clone(),
                share: found / trail.whole().center,
                reason,
            });
        }
        Ok(())
    }
}
