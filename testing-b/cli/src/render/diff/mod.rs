//! The report of `cargo testb diff` in each format, and the words that the formats share.

pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod markdown;
pub(crate) mod text;

use super::number::{Scale, brief, signed_percent};
use crate::benchfmt::unit::Unit;
use crate::diff::{Comparison, Report, Verdict};

const HEADINGS: [&str; 8] = [
    "benchmark",
    "unit",
    "base",
    "head",
    "change",
    "99% interval",
    "rounds",
    "verdict",
];

/// One line of the table, for people to read.
struct Row<'a> {
    /// Under [`HEADINGS`].
    cells: [String; 8],
    comparison: &'a Comparison,
}

/// Leaves out the units that are zero on both sides.
fn rows(report: &Report) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for (name, measured) in &report.benchmarks {
        for comparison in measured.units.iter().filter(|unit| unit.values != [0.0; 2]) {
            let unit = Unit::new(&comparison.unit);
            let values = comparison.values.map(|value| value * unit.factor);
            let scale = Scale::common(values, &unit.base);
            let change = comparison.change;
            let (low, high) = (percent(change.low), percent(change.high));
            let remark = match comparison {
                Comparison {
                    fails_gate: true, ..
                } => ", fails the gate",
                Comparison {
                    is_decided: false, ..
                } => ", imprecise",
                _ => "",
            };
            let cells = [
                name.clone(),
                unit.base,
                scale.format(values[0]),
                scale.format(values[1]),
                percent(change.center),
                if change.high - change.low > 1e-9 {
                    format!("{low} to {high}")
                } else {
                    "exact".to_owned()
                },
                measured.rounds.to_string(),
                format!("{}{remark}", comparison.verdict.word()),
            ];
            rows.push(Row { cells, comparison });
        }
    }
    rows
}

fn percent(change: f64) -> String {
    match change {
        f64::INFINITY => "+∞%".to_owned(),
        f64::NEG_INFINITY => "-∞%".to_owned(),
        _ => signed_percent(change),
    }
}

fn title(report: &Report) -> String {
    let [base, head] = &report.labels;
    format!("{head} against {base}")
}

/// What the table does not show, one sentence each.
fn notes(report: &Report) -> Vec<String> {
    let lists = [
        ("Added", &report.added),
        ("Removed", &report.removed),
        ("Skipped", &report.skipped),
    ];
    let mut notes: Vec<String> = (lists.iter())
        .flat_map(|(heading, names)| names.iter().map(move |name| format!("{heading}: {name}")))
        .collect();
    for (name, measured) in &report.benchmarks {
        notes.extend(measured.left_out.iter().map(|unit| {
            format!("Not compared: {unit} of {name}, which one side lacks or which is not finite")
        }));
    }
    if report.comparisons().any(|(_, unit)| !unit.is_decided) {
        notes.push("An imprecise verdict may change with a larger -budget.".to_owned());
    }
    notes.extend(report.regressions().map(|(name, comparison)| {
        format!(
            "Regression: {name} changed by {} in {}, past the threshold of {}%",
            percent(comparison.change.center),
            comparison.unit,
            brief(comparison.threshold, 6)
        )
    }));
    notes
}

/// Counts benchmarks by the worst that any of their units shows.
fn conclusion(report: &Report) -> String {
    let (mut worse, mut better, mut same) = (0, 0, 0);
    for (_, measured) in &report.benchmarks {
        let has = |verdict| measured.units.iter().any(|unit| unit.verdict == verdict);
        match (has(Verdict::Worse), has(Verdict::Better)) {
            (true, _) => worse += 1,
            (false, true) => better += 1,
            (false, false) => same += 1,
        }
    }
    let counts = format!("{worse} worse, {better} better, {same} the same");
    match (report.errors.len(), report.regressions().next()) {
        (0, None) => format!("PASS: {counts}"),
        (0, Some(_)) => format!("FAIL: {counts}"),
        (errors, _) => format!("FAIL: {counts}, {errors} not judged"),
    }
}
