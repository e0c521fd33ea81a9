//! A comparison as JSON, for programs and for `report`. It only ever gains keys, so a key that the
//! first version lacks has a default. JSON has no infinity, so that is `null`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{
    Benchmark, Both, Cause, Interval, Note, Outcome, Problem, Report, Route, Row, Shard, Sources,
    Verdict, Version, threshold,
};

/// One comparison. `bisect` and `history` print it within their own objects.
#[derive(Serialize, Deserialize)]
pub(crate) struct Object {
    base: Version,
    head: Version,
    pub(crate) passed: bool,
    pub(crate) outcome: Option<Outcome>,
    results: Vec<Entry>,
    geomean: Option<f64>,
    /// N, by the benchmark's name.
    #[serde(default)]
    iterations: BTreeMap<String, u64>,
    added: Vec<String>,
    removed: Vec<String>,
    skipped: Vec<String>,
    lost: Option<Vec<String>>,
    #[serde(default)]
    unmeasured: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rough: Vec<Entry>,
    pub(crate) errors: Vec<String>,
    #[serde(default)]
    pub(crate) notes: Vec<String>,
    shard: Option<Shard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sharded: Option<String>,
    #[serde(default)]
    empty_shard: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    base_excused: bool,
    strict: Option<bool>,
    #[serde(default)]
    repeat: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    unit: String,
    base: f64,
    head: f64,
    change: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    verdict: Verdict,
    decided: bool,
    fails: bool,
    #[serde(default)]
    causes: Vec<Cause>,
    #[serde(flatten)]
    details: Details,
}

/// The keys of an entry that the first version lacks.
#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Details {
    unchanged: bool,
    accepted: bool,
    reached_by: Option<Route>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reached_through: Option<String>,
    benches: Sources,
    against: Option<String>,
    threshold: Option<f64>,
    worst_case: Option<f64>,
    exact: bool,
    repeats_time: bool,
    /// In seconds, if it is undecided.
    settling_budget: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_others: bool,
}

impl Default for Details {
    fn default() -> Self {
        Self {
            unchanged: false,
            accepted: false,
            reached_by: Some(Route::Unknown),
            reached_through: None,
            benches: Sources::Same,
            against: None,
            threshold: Some(threshold::DEFAULT),
            worst_case: None,
            exact: false,
            repeats_time: false,
            settling_budget: None,
            needs_others: false,
        }
    }
}

impl Object {
    pub(crate) fn new(report: &Report) -> Self {
        let (benchmarks, outcome) = (report.benchmarks.iter(), report.outcome());
        let entries = |all: &[Benchmark]| {
            let entries = all
                .iter()
                .flat_map(|it| it.rows.iter().map(|row| Entry::new(it, row)));
            entries.collect()
        };
        Self {
            base: report.sides.base.clone(),
            head: report.sides.head.clone(),
            passed: outcome == Outcome::Pass,
            outcome: Some(outcome),
            results: entries(&report.benchmarks),
            rough: entries(&report.rough),
            geomean: report.geomean(),
            iterations: benchmarks
                .map(|it| (it.name.clone(), it.iterations))
                .collect(),
            added: report.added.clone(),
            removed: report.removed.clone(),
            skipped: report.skipped.clone(),
            lost: Some(report.lost.clone()),
            unmeasured: report.unmeasured.clone(),
            errors: report.errors.iter().map(ToString::to_string).collect(),
            notes: super::remarks(report),
            shard: report.shard,
            sharded: report.sharded.clone(),
            empty_shard: report.is_empty_shard,
            base_excused: report.is_base_excused,
            strict: Some(report.is_strict),
            repeat: report.repeat.clone(),
        }
    }

    pub(crate) fn into_report(self) -> Report {
        let is_one_benchmark =
            |a: &Entry, b: &Entry| (&a.name, a.details.benches) == (&b.name, b.details.benches);
        let benchmark = |entries: &[Entry]| {
            let Entry { name, details, .. } = &entries[0];
            let budgets = entries.iter().filter_map(|it| it.details.settling_budget);
            Benchmark {
                name: name.clone(),
                base_name: details.against.clone(),
                sources: details.benches,
                reached_by: details.reached_by,
                reached_through: details.reached_through.clone(),
                is_unchanged: details.unchanged,
                needs_others: details.needs_others,
                iterations: self.iterations.get(name).copied().unwrap_or(0),
                rows: entries.iter().map(Entry::row).collect(),
                settling_budget: (budgets.flat_map(Duration::try_from_secs_f64).max())
                    .unwrap_or_default(),
            }
        };
        let benchmarks = |all: &[Entry]| all.chunk_by(is_one_benchmark).map(benchmark).collect();
        let mut report = Report {
            sides: Both::new(self.base, self.head).map(labelled),
            benchmarks: benchmarks(&self.results),
            rough: benchmarks(&self.rough),
            added: self.added,
            removed: self.removed,
            lost: self.lost.unwrap_or_else(|| self.skipped.clone()),
            skipped: self.skipped,
            unmeasured: self.unmeasured,
            errors: self.errors.into_iter().map(Problem::Error).collect(),
            shard: self.shard,
            sharded: self.sharded,
            is_empty_shard: self.empty_shard,
            is_base_excused: self.base_excused,
            is_versus: self.results.iter().any(|it| it.details.against.is_some()),
            has_rivals: self.geomean.is_none(),
            repeat: self.repeat,
            ..Report::default()
        };
        report.has_rivals &= report.is_versus;
        // In the first version, only `-strict` kept such a report from passing.
        report.is_strict = self
            .strict
            .unwrap_or(!self.passed && report.outcome() == Outcome::Pass);
        let derived = super::remarks(&report);
        let own = self
            .notes
            .into_iter()
            .filter(|note| !derived.contains(note));
        report.notes = own.map(Note::Quoted).collect();
        report
    }
}

fn labelled(mut version: Version) -> Version {
    if version.label.is_empty() {
        version.label = version
            .revision
            .clone()
            .unwrap_or("the working tree".to_owned());
    }
    version
}

impl Entry {
    fn new(benchmark: &Benchmark, row: &Row) -> Self {
        Self {
            name: benchmark.name.clone(),
            unit: row.unit.clone(),
            base: row.values.base,
            head: row.values.head,
            change: Some(row.change.center),
            low: Some(row.change.low),
            high: Some(row.change.high),
            verdict: row.verdict,
            decided: row.is_decided,
            fails: row.fails_gate,
            causes: row.causes.clone(),
            details: Details {
                unchanged: benchmark.is_unchanged,
                accepted: row.is_accepted,
                reached_by: benchmark.reached_by,
                reached_through: benchmark.reached_through.clone(),
                benches: benchmark.sources,
                against: benchmark.base_name.clone(),
                threshold: Some(row.threshold),
                worst_case: Some(row.worst_case),
                exact: row.is_exact,
                needs_others: benchmark.needs_others,
                repeats_time: row.mirrors_time,
                settling_budget: (!row.is_decided)
                    .then_some(benchmark.settling_budget.as_secs_f64()),
            },
        }
    }

    fn row(&self) -> Row {
        let center = self.change.unwrap_or(f64::INFINITY.copysign(self.head));
        let is_endless = center.is_infinite() && self.decided;
        let end =
            |end: Option<f64>, endless| end.unwrap_or(if is_endless { center } else { endless });
        let (low, high) = (
            end(self.low, f64::NEG_INFINITY),
            end(self.high, f64::INFINITY),
        );
        Row {
            unit: self.unit.clone(),
            values: Both::new(self.base, self.head),
            change: Interval { low, center, high },
            verdict: self.verdict,
            threshold: self.details.threshold.unwrap_or(f64::INFINITY),
            fails_gate: self.fails,
            is_accepted: self.details.accepted,
            // Which way is worse was not kept at first, so either may be.
            worst_case: self.details.worst_case.unwrap_or(high.max(-low)),
            is_exact: self.details.exact,
            is_decided: self.decided,
            mirrors_time: self.details.repeats_time,
            causes: self.causes.clone(),
            ..Row::default()
        }
    }
}
