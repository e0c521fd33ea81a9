//! The one result that a search follows: a unit of a benchmark, read from real comparisons.

use std::collections::HashMap;

use anyhow::Result;

use super::narrow::{Effort, Measurer, Step};
use crate::compare::{Explain, Options};
use crate::model::{Both, Interval, Report, Row, TIME};
use crate::search::Comparer;

/// A quick reading has this part of the budget.
const QUICK_BUDGET_DIVISOR: u32 = 4;
/// The log of a ratio stays finite, even if one side took no time.
const LARGEST_LOG: f64 = 30.0;

/// A result that is worse at the range's end than at its start.
#[derive(Clone)]
pub(super) struct Trail {
    pub(super) name: String,
    /// The comparison of the ends.
    pub(super) ends: Row,
}

impl Trail {
    /// The change between the ends, as the search counts it.
    pub(super) fn whole(&self) -> Interval {
        self.additive(&self.ends)
    }

    /// The trail's change in `report`, as the search counts it.
    pub(super) fn change_in(&self, report: &Report) -> Option<Interval> {
        self.row_in(report).map(|row| self.additive(row))
    }

    pub(super) fn row_in<'a>(&self, report: &'a Report) -> Option<&'a Row> {
        let mut rows = report.rows();
        rows.find_map(|(name, row)| {
            (name == self.name && row.unit == self.ends.unit).then_some(row)
        })
    }

    /// Puts a change on a scale where steps add up, and worse is above zero. For a time that is the log
    /// of the ratio. Any other unit may be zero, so it is the difference, as a part of the larger end.
    fn additive(&self, row: &Row) -> Interval {
        let direction = self.ends.change.center.signum();
        if self.ends.unit == TIME {
            let log = |percent: f64| (percent / 100.0).ln_1p().clamp(-LARGEST_LOG, LARGEST_LOG);
            return row.change.map(|percent| direction * log(percent));
        }
        let scale = self.ends.values.base.abs().max(self.ends.values.head.abs());
        let difference = |percent: f64| match percent.is_finite() {
            true => row.values.base.abs() * percent / 100.0,
            false => row.values.head,
        };
        row.change
            .map(|percent| direction * difference(percent) / scale)
    }
}

/// Measures a trail for the search.
pub(super) struct Follower<'a, 'b> {
    pub(super) comparer: &'a mut Comparer<'b>,
    pub(super) trail: &'a Trail,
    /// Every benchmark that is worse at the end. A step's report has them all.
    pub(super) worse: &'a [String],
    pub(super) explain: Explain,
    /// The latest final reading of each two commits.
    pub(super) reports: HashMap<[String; 2], Report>,
}

impl Follower<'_, '_> {
    fn options(&self, effort: Effort) -> Options {
        let mut options = self.comparer.options.clone();
        let thresholds = &mut options.settings.gate.thresholds;
        // What matters is whether the trail changed at all. Other gates would only ask for more rounds.
        let own = format!(".:{}=0", self.trail.ends.unit);
        let items = match effort {
            Effort::Quick => vec!["off"],
            Effort::Full => vec!["off", &own],
            Effort::Final => vec![own.as_str()],
        };
        if effort != Effort::Final {
            thresholds.clear();
        }
        thresholds.extend(items.iter().filter_map(|item| item.parse().ok()));
        if effort == Effort::Final {
            options.explain = self.explain;
        }
        if effort == Effort::Quick {
            options.settings.budget /= QUICK_BUDGET_DIVISOR;
            options.settings.relinks = false;
        }
        options
    }
}

impl Measurer for Follower<'_, '_> {
    fn builds(&mut self, commit: &str) -> bool {
        self.comparer.build(commit)
    }

    fn branches(&mut self, parent: &str, commit: &str) -> Result<Vec<Vec<String>>> {
        self.comparer.commits.branches(parent, commit)
    }

    fn lines_taken_back(&mut self, earlier: &Step, later: &Step) -> Result<usize> {
        let edits = |step: &Step| self.comparer.commits.edits(&step.base, step.head());
        let ([removed, added], [now_removed, now_added]) = (edits(earlier)?, edits(later)?);
        Ok(removed.intersection(&now_added).count() + added.intersection(&now_removed).count())
    }

    fn measure(
        &mut self,
        base: &str,
        head: &str,
        effort: Effort,
        left: usize,
    ) -> Result<Option<Interval>> {
        let options = self.options(effort);
        let wanted = match effort {
            Effort::Final => self.worse,
            _ => std::slice::from_ref(&self.trail.name),
        };
        let comparison = self
            .comparer
            .compare(Both::new(base, head), wanted, &options, left)?;
        let report = &comparison.report;
        let Some(row) = self.trail.row_in(report) else {
            for error in &report.errors {
                say!("Note: {error}");
            }
            return Ok(None);
        };
        let (change, interval) = (self.trail.additive(row), row.change);
        say!(
            "  {:+.2}% ({:+.2}% to {:+.2}%)",
            interval.center,
            interval.low,
            interval.high
        );
        if effort == Effort::Final {
            self.reports
                .insert([base, head].map(str::to_owned), comparison.report);
        }
        Ok(Some(change))
    }
}
