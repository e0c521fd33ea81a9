//! JSON for programs. It only ever gains keys. A change from zero has no percentage, and is `null`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{Cause, Outcome, Report};

/// One comparison. `bisect` and `history` print it within their own objects.
#[derive(Serialize)]
pub(crate) struct Object<'a> {
    base: Revision<'a>,
    head: Revision<'a>,
    pub(crate) passed: bool,
    results: Vec<Entry<'a>>,
    geomean: Option<f64>,
    /// N, by the benchmark's name.
    iterations: BTreeMap<&'a str, u64>,
    added: &'a [String],
    removed: &'a [String],
    skipped: &'a [String],
    pub(crate) errors: Vec<String>,
    pub(crate) notes: Vec<String>,
}

#[derive(Serialize)]
struct Revision<'a> {
    revision: Option<&'a str>,
    commit: Option<&'a str>,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    unit: &'a str,
    base: f64,
    head: f64,
    change: f64,
    low: f64,
    high: f64,
    verdict: &'static str,
    decided: bool,
    fails: bool,
    causes: &'a [Cause],
}

impl<'a> Object<'a> {
    pub(crate) fn new(report: &'a Report) -> Self {
        let crate::model::Both { base, head } = report.sides.each_ref().map(|side| Revision {
            revision: side.revision.as_deref(),
            commit: side.commit.as_deref(),
        });
        let results = report.rows().map(|(name, comparison)| Entry {
            name,
            unit: &comparison.unit,
            base: comparison.values.base,
            head: comparison.values.head,
            change: comparison.change.center,
            low: comparison.change.low,
            high: comparison.change.high,
            verdict: comparison.verdict.word(),
            decided: comparison.is_decided,
            fails: comparison.fails_gate,
            causes: &comparison.causes,
        });
        let iterations = (report.benchmarks.iter())
            .map(|benchmark| (benchmark.name.as_str(), benchmark.iterations));
        Self {
            base,
            head,
            passed: report.outcome() == Outcome::Pass,
            results: results.collect(),
            geomean: report.geomean(),
            iterations: iterations.collect(),
            added: &report.added,
            removed: &report.removed,
            skipped: &report.skipped,
            errors: report.errors.iter().map(ToString::to_string).collect(),
            notes: super::remarks(report),
        }
    }
}
