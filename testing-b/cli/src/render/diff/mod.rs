//! A comparison's report in each format. This module has the rows and words that the formats share.

mod causes;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod markdown;
pub(crate) mod text;

use super::colour::Tone;
use super::number::{Scale, brief, signed_percent};
use crate::compare::rounded;
use crate::model::{Benchmark, Both, Doubt, Outcome, Report, Row as Comparison, TIME, Verdict};
use crate::results::benchfmt::unit::Unit;

const HEADINGS: [&str; 8] = [
    "benchmark",
    "unit",
    "base",
    "head",
    "change",
    "99% interval",
    "N",
    "verdict",
];

/// What a reader needs to know of a result, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Fails,
    Undecided,
    Worse,
    Better,
    Same,
}

impl Standing {
    fn of(comparison: &Comparison) -> Self {
        match comparison.verdict {
            _ if comparison.fails_gate => Self::Fails,
            _ if !comparison.is_decided => Self::Undecided,
            Verdict::Worse => Self::Worse,
            Verdict::Better => Self::Better,
            Verdict::Same => Self::Same,
        }
    }

    /// That of the benchmark's most urgent unit.
    fn of_benchmark(benchmark: &Benchmark) -> Self {
        (benchmark.rows.iter().map(Self::of).min()).unwrap_or(Self::Same)
    }

    fn tone(self) -> Tone {
        match self {
            Self::Fails => Tone::Bad,
            Self::Undecided | Self::Worse => Tone::Notable,
            Self::Better => Tone::Good,
            Self::Same => Tone::Plain,
        }
    }
}

/// One line of the table, for people to read.
struct Row<'a> {
    /// Under [`HEADINGS`].
    cells: [String; 8],
    comparison: &'a Comparison,
    standing: Standing,
}

/// The table's rows. A benchmark's units stay together, and the most urgent benchmarks come first.
fn rows(report: &Report) -> Vec<Row<'_>> {
    let mut benchmarks: Vec<&Benchmark> = report.benchmarks.iter().collect();
    benchmarks.sort_by_key(|benchmark| Standing::of_benchmark(benchmark));
    let rows = (benchmarks.into_iter())
        .flat_map(|benchmark| shown_units(benchmark).map(move |unit| row(benchmark, unit)));
    rows.collect()
}

/// Leaves out units that are zero on both sides, and those that only repeat the time.
fn shown_units(benchmark: &Benchmark) -> impl Iterator<Item = &Comparison> {
    let units = &benchmark.rows;
    let time = units.iter().find(|unit| unit.unit == TIME);
    units.iter().filter(move |unit| {
        let repeats =
            |time: &Comparison| unit.mirrors_time && (time.fails_gate || !unit.fails_gate);
        unit.values != Both::default() && !time.is_some_and(repeats)
    })
}

fn row<'a>(benchmark: &Benchmark, comparison: &'a Comparison) -> Row<'a> {
    let unit = Unit::new(&comparison.unit);
    let values = comparison.values.map(|value| value * unit.factor);
    let scale = Scale::common(values, &unit.base);
    let (change, word) = (comparison.change, comparison.verdict.word());
    let standing = Standing::of(comparison);
    let cells = [
        benchmark.name.clone(),
        unit.base,
        scale.format(values.base),
        scale.format(values.head),
        percent(change.center),
        match change.is_exact() {
            true => "exact".to_owned(),
            false => format!("{} to {}", percent(change.low), percent(change.high)),
        },
        benchmark.iterations.to_string(),
        match (standing, comparison.verdict) {
            (Standing::Fails, _) => format!("{word}, fails the gate"),
            (Standing::Undecided, Verdict::Same) => "undecided".to_owned(),
            (Standing::Undecided, _) => format!("{word}, gate undecided"),
            _ => word.to_owned(),
        },
    ];
    Row {
        cells,
        comparison,
        standing,
    }
}

/// The table's last line, if several benchmarks have a time.
fn geomean_cells(report: &Report) -> Option<[String; 8]> {
    let change = percent(report.geomean()?);
    Some(["geomean", "sec/op", "", "", &change, "", "", ""].map(str::to_owned))
}

pub(crate) fn percent(change: f64) -> String {
    match change {
        f64::INFINITY => "+∞%".to_owned(),
        f64::NEG_INFINITY => "-∞%".to_owned(),
        _ => signed_percent(change),
    }
}

fn title(report: &Report) -> String {
    let Both { base, head } = &report.sides;
    format!("{} against {}", head.label, base.label)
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
    notes.extend(remarks(report));
    for benchmark in &report.benchmarks {
        notes.extend(
            shown_units(benchmark)
                .filter(|unit| unit.fails_gate)
                .map(|unit| {
                    format!(
                        "Regression: {} changed by {} in {}, past the threshold of {}%",
                        benchmark.name,
                        percent(unit.change.center),
                        unit.unit,
                        brief(unit.threshold, 6)
                    )
                }),
        );
    }
    notes
}

/// The notes that no other key of the JSON repeats.
fn remarks(report: &Report) -> Vec<String> {
    let mut remarks = Vec::from_iter(report.notes.iter().map(super::words::note));
    let undecided = (report.benchmarks.iter())
        .filter(|benchmark| benchmark.rows.iter().any(|unit| !unit.is_decided));
    if let Some(budget) = undecided.map(|b| b.settling_budget).max() {
        remarks.push(format!(
            "An undecided result was too noisy to judge. A quieter machine or -budget={} may settle it.",
            rounded(budget)
        ));
    }
    if report.is_strict {
        let doubts = report.doubts().into_iter();
        remarks.extend(doubts.map(|(name, doubt)| {
            let why = match doubt {
                Doubt::Undecided => "is undecided",
                Doubt::Removed => "was removed",
                Doubt::NewlySkipped => "is newly skipped",
            };
            format!("Not passed under -strict: {name} {why}")
        }));
    }
    remarks
}

/// `PASS` or `FAIL`.
fn outcome_word(report: &Report) -> &'static str {
    match report.outcome() {
        Outcome::Pass => "PASS",
        Outcome::Fail | Outcome::Incomplete => "FAIL",
    }
}

/// Counts benchmarks by the most urgent of their units.
fn counts(report: &Report) -> String {
    let count = |standings: &[Standing]| {
        let all = report.benchmarks.iter().map(Standing::of_benchmark);
        all.filter(|standing| standings.contains(standing)).count()
    };
    let mut counts = format!(
        "{} worse, {} better, {} the same",
        count(&[Standing::Fails, Standing::Worse]),
        count(&[Standing::Better]),
        count(&[Standing::Same])
    );
    for (number, what) in [
        (count(&[Standing::Undecided]), "undecided"),
        (report.errors.len(), "not judged"),
    ] {
        if number > 0 {
            counts += &format!(", {number} {what}");
        }
    }
    counts
}

fn conclusion(report: &Report) -> String {
    format!("{}: {}", outcome_word(report), counts(report))
}
