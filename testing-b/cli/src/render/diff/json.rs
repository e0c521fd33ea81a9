//! JSON for programs. A change from zero has no percentage, and is `null`.

use std::io::{self, Write};

use serde::Serialize;

use crate::diff::Report;

#[derive(Serialize)]
struct Document<'a> {
    results: Vec<Entry<'a>>,
    added: &'a [String],
    removed: &'a [String],
    skipped: &'a [String],
    errors: &'a [String],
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
}

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let results = report.comparisons().map(|(name, comparison)| Entry {
        name,
        unit: &comparison.unit,
        base: comparison.values[0],
        head: comparison.values[1],
        change: comparison.change.center,
        low: comparison.change.low,
        high: comparison.change.high,
        verdict: comparison.verdict.word(),
    });
    let document = Document {
        results: results.collect(),
        added: &report.added,
        removed: &report.removed,
        skipped: &report.skipped,
        errors: &report.errors,
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}
