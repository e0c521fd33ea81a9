//! The top of the report: what got worse and better, over all packages and units.

use indexmap::{IndexMap, IndexSet};

use super::{Group, THROUGHPUT, TIME};
use crate::model::FlameGraph;
use crate::render::colour::Tone;
use crate::render::document::{self, Block, Kind, Link, Text};
use crate::render::number::percent;
use crate::render::stat::phrases::row_scale;
use crate::results::stats::{Cell, Row, Shift, Table, Trend};

/// How many changes a list shows before it folds the rest.
const OPEN_CHANGES: usize = 20;

/// What a benchmark shows in one unit. Of several units, the first in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Moved(Trend),
    TooFewSamples,
    Same,
    Unpaired,
}

impl Outcome {
    fn of(table: &Table, row: &Row, cell: Option<&Cell>) -> Self {
        let Some((cell, comparison)) = cell.and_then(|c| Some((c, c.comparison.as_ref()?))) else {
            return Self::Unpaired;
        };
        match (table.shift(row, cell), comparison.is_powerless) {
            (Some(shift), _) => Self::Moved(shift.trend),
            (None, true) => Self::TooFewSamples,
            (None, false) => Self::Same,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Moved(Trend::Worse) => "worse",
            Self::Moved(Trend::Better) => "better",
            Self::Moved(Trend::Changed) => "changed",
            Self::TooFewSamples => "with too few samples to tell",
            Self::Same => "with no significant change",
            Self::Unpaired => "on one side only",
        }
    }
}

/// Each way in which a table sets columns against its first.
fn pairs(groups: &[Group]) -> IndexSet<String> {
    let labels = |table: &Table| Vec::from_iter(table.columns.iter().map(|column| column.label()));
    (groups.iter().flat_map(|group| group.tables).map(labels))
        .filter(|labels| labels.len() > 1)
        .map(|labels| format!("{} against {}", labels[1..].join(", "), labels[0]))
        .collect()
}

/// Names what is compared, or else the files.
pub(super) fn title(groups: &[Group], graphs: &[FlameGraph]) -> String {
    let mut subjects = pairs(groups);
    if subjects.is_empty() {
        let tables = groups.iter().flat_map(|group| group.tables);
        subjects.extend(tables.flat_map(|it| &it.columns).map(|it| it.label()));
        subjects.extend(graphs.iter().map(|graph| graph.file.clone()));
    }
    let subjects = Vec::from_iter(subjects.into_iter().take(3));
    format!("Benchmark report: {}", subjects.join("; "))
}

/// How many benchmarks had each outcome. Nothing if no table compares anything.
pub(super) fn counts(groups: &[Group]) -> Option<Text> {
    pairs(groups).first()?;
    let mut outcomes = Vec::from_iter(groups.iter().flat_map(outcomes_in));
    outcomes.sort_unstable();
    let count = |alike: &[Outcome]| format!("{} {}", alike.len(), alike[0].words());
    let counts = Vec::from_iter(outcomes.chunk_by(|a, b| a == b).map(count));
    let tone = match outcomes.first()? {
        Outcome::Moved(trend) => Tone::from(*trend),
        _ => Tone::Plain,
    };
    Some(Text::from(counts.join(", ")).toned(tone))
}

/// A table for each trend, the worse first. Each has the times first, and the largest change first.
pub(super) fn changes(groups: &[Group]) -> Block {
    let mut tables = groups.iter().flat_map(|group| group.tables);
    let names_columns = pairs(groups).len() > 1 || tables.any(|table| table.columns.len() > 2);
    let mut findings = Vec::from_iter(groups.iter().flat_map(|it| findings_in(it, names_columns)));
    findings.sort_by(|(_, a, _), (_, b, _)| b.percent.abs().total_cmp(&a.percent.abs()));
    findings.sort_by_key(|(unit, ..)| *unit != TIME);
    let columns = [
        ("benchmark", Kind::Name),
        ("unit", Kind::Words),
        ("medians", Kind::Words),
        ("change", Kind::Change),
    ];
    let (mut open, mut folds) = (Vec::new(), Vec::new());
    for (trend, title) in [
        (Trend::Worse, "Worse"),
        (Trend::Better, "Better"),
        (Trend::Changed, "Changed, in units without a direction"),
    ] {
        let alike = findings.extract_if(.., |(_, shift, _)| shift.trend == trend);
        let mut rows = alike.map(|(.., row)| row);
        let mut first = document::Table::new(columns, rows.by_ref().take(OPEN_CHANGES));
        first.caption = Some(title.into());
        open.push(Block::Table(first));
        let rest = document::Table::new(columns, rows);
        let summary = format!("{title}: {} more", rest.rows.len());
        folds.push(Block::fold(summary, vec![Block::Table(rest)]));
    }
    open.append(&mut folds);
    Block::Beside(open)
}

/// One for each benchmark.
fn outcomes_in(group: &Group) -> impl Iterator<Item = Outcome> {
    let mut outcomes: IndexMap<&str, Outcome> = IndexMap::new();
    for table in group.tables {
        for row in &table.rows {
            let outcome = outcomes.entry(&row.label).or_insert(Outcome::Unpaired);
            for column in 1..table.columns.len() {
                *outcome = Outcome::of(table, row, row.cell(column)).min(*outcome);
            }
        }
    }
    outcomes.into_values()
}

/// Each significant change, with its unit and its row.
fn findings_in<'a>(group: &Group<'a>, names_columns: bool) -> Vec<(&'a str, Shift, document::Row)> {
    let mut found = Vec::new();
    for (table_index, table) in group.tables.iter().enumerate() {
        for (row_index, row) in table.rows.iter().enumerate() {
            for cell in &row.cells {
                let Some(shift) = table.shift(row, cell) else {
                    continue;
                };
                let (scale, column) = (row_scale(row, &table.unit), &table.columns[cell.column]);
                let [base, new] = [&row.cells[0], cell].map(|c| scale.format(c.summary.center));
                let mut detail = vec![format!("{base} → {new}")];
                detail.extend(names_columns.then(|| column.label()));
                let settings = group.settings.iter().filter(|(_, value)| !value.is_empty());
                detail.extend(settings.map(|(_, value)| (*value).to_owned()));
                let link = Link::Anchor(group.row_id(table_index, row_index));
                let cells = [
                    Text::name(&row.label).linked(Some(link)),
                    table.unit.as_str().into(),
                    Text::default().aside(detail.join(" · ")),
                    Text::from(percent(shift.percent)).toned(shift.trend.into()),
                ];
                found.push((
                    &table.unit,
                    (&row.label, &column.values, shift.trend),
                    (table.unit.as_str(), shift, document::Row::new(cells)),
                ));
            }
        }
    }
    let timed = found.iter().filter(|(unit, ..)| *unit == TIME);
    let timed: IndexSet<_> = timed.map(|(_, change, _)| *change).collect();
    found.retain(|(unit, change, _)| *unit != THROUGHPUT || !timed.contains(change));
    found.into_iter().map(|(.., finding)| finding).collect()
}
