//! The document of a comparison.

mod causes;
pub(super) mod json;

use super::colour::Tone;
use super::document::{self, Block, Document, Kind, Link, Table, Text};
use super::figures::guide;
use super::figures::intervals::Intervals;
use super::format::{self, Printable};
use super::number::{Scale, brief, percent};
use crate::compare::rounded;
use crate::model::{Benchmark, Both, Gap, Interval, Outcome, Report, Row, TIME, Verdict};
use crate::results::benchfmt::unit::Unit;

const COLUMNS: [(&str, Kind); 8] = [
    ("benchmark", Kind::Name),
    ("unit", Kind::Words),
    ("base", Kind::Number),
    ("head", Kind::Number),
    ("change", Kind::Change),
    ("99% interval", Kind::Number),
    ("N", Kind::Number),
    ("verdict", Kind::Words),
];

impl Printable for Report {
    fn document(&self) -> Document {
        Document {
            title: title(self),
            conclusion: Some(conclusion(self)),
            blocks: blocks(self, "causes"),
        }
    }

    fn json(&self) -> String {
        format::json(&json::Object::new(self))
    }
}

/// The errors, the table, the causes and the notes. The ids in them start with `prefix`.
pub(super) fn blocks(report: &Report, prefix: &str) -> Vec<Block> {
    let results = results(report);
    let intervals = Intervals::new(results.iter().map(|(_, row)| row.change));
    let (mut table, mut causes) = (Table::new(COLUMNS, []), Vec::new());
    for (index, (benchmark, row)) in results.into_iter().enumerate() {
        let id = format!("{prefix}-{index}");
        let section = causes::section(&benchmark.name, row, id.clone());
        let link = section.as_ref().map(|_| Link::Anchor(id));
        causes.extend(section);
        table.rows.push(document::Row {
            fails: row.fails_gate,
            plot: Some(intervals.plot(row.change, Standing::of(row).tone())),
            ..document::Row::new(cells(benchmark, row, link))
        });
    }
    table.total = report.geomean().map(|change| {
        document::Row::new(["geomean", "sec/op", "", "", &percent(change), "", "", ""])
    });
    let mut blocks = Vec::from_iter(report.errors.iter().map(|it| Block::Error(it.to_string())));
    if !table.rows.is_empty() {
        blocks.extend([Block::Table(table), guide(&intervals.guide())]);
    }
    blocks.extend(causes);
    blocks.push(Block::list(notes(report)));
    blocks
}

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
    fn of(row: &Row) -> Self {
        match row.verdict {
            _ if row.fails_gate => Self::Fails,
            _ if !row.is_decided => Self::Undecided,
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

/// A benchmark's units stay together, and the most urgent benchmarks come first.
fn results(report: &Report) -> Vec<(&Benchmark, &Row)> {
    let mut benchmarks = Vec::from_iter(&report.benchmarks);
    benchmarks.sort_by_key(|benchmark| Standing::of_benchmark(benchmark));
    let rows = |benchmark| shown_units(benchmark).map(move |row| (benchmark, row));
    benchmarks.into_iter().flat_map(rows).collect()
}

/// Leaves out units that are zero on both sides, and those that only repeat the time.
fn shown_units(benchmark: &Benchmark) -> impl Iterator<Item = &Row> {
    let units = &benchmark.rows;
    let time = units.iter().find(|unit| unit.unit == TIME);
    units.iter().filter(move |unit| {
        let repeats = |time: &Row| unit.mirrors_time && (time.fails_gate || !unit.fails_gate);
        unit.values != Both::default() && !time.is_some_and(repeats)
    })
}

/// Under [`COLUMNS`].
fn cells(benchmark: &Benchmark, row: &Row, link: Option<Link>) -> [Text; 8] {
    let unit = Unit::new(&row.unit);
    let values = row.values.map(|value| value * unit.factor);
    let scale = Scale::common(values, &unit.base);
    let (standing, word) = (Standing::of(row), row.verdict.word());
    let verdict = match (standing, row.verdict) {
        (Standing::Fails, _) => Text::strong(format!("{word}, fails the gate")),
        (Standing::Undecided, Verdict::Same) => Text::strong("undecided"),
        (Standing::Undecided, _) => Text::strong(format!("{word}, gate undecided")),
        (Standing::Same, _) => word.into(),
        _ => Text::strong(word),
    };
    [
        Text::name(&benchmark.name).linked(link),
        unit.base.into(),
        scale.format(values.base).into(),
        scale.format(values.head).into(),
        Text::from(percent(row.change.center)).toned(standing.tone()),
        interval(row.change).into(),
        benchmark.iterations.to_string().into(),
        verdict.toned(standing.tone()),
    ]
}

pub(super) fn interval(change: Interval) -> String {
    match change.is_exact() {
        true => "exact".to_owned(),
        false => format!("{} to {}", percent(change.low), percent(change.high)),
    }
}

pub(super) fn title(report: &Report) -> String {
    let Both { base, head } = &report.sides;
    format!("Comparing {} against {}", head.label, base.label)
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
    remarks.extend(report.gaps().into_iter().filter_map(|gap| match gap {
        Gap::Undecided(name) => Some(format!("Not passed under -strict: {name} is undecided")),
        Gap::Removed(name) => Some(format!("Not passed under -strict: {name} was removed")),
        _ => None,
    }));
    remarks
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

pub(super) fn conclusion(report: &Report) -> Text {
    let (word, tone) = match report.outcome() {
        Outcome::Pass if report.rows().all(|(_, row)| row.is_decided) => ("PASS", Tone::Good),
        Outcome::Pass => ("PASS", Tone::Notable),
        Outcome::Fail => ("FAIL", Tone::Bad),
        Outcome::Incomplete => ("INCOMPLETE", Tone::Notable),
    };
    Text::from(word).toned(tone) + ": " + counts(report)
}
