//! The top of the report: what got worse and better, over all packages and units.

use indexmap::{IndexMap, IndexSet};

use super::{Group, THROUGHPUT, TIME};
use crate::render::html::parts::{self, Finding};
use crate::render::phrases::row_scale;
use crate::results::stats::{Cell, Row, Table, Trend};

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
            Self::Moved(trend) => parts::class(Some(trend)),
            Self::TooFewSamples => "with too few samples to tell",
            Self::Same => "with no significant change",
            Self::Unpaired => "on one side only",
        }
    }
}

/// Nothing if no table compares anything.
pub(super) fn of(groups: &[Group]) -> String {
    let tables = || groups.iter().flat_map(|group| group.tables);
    let labels = |table: &Table| Vec::from_iter(table.columns.iter().map(|column| column.label()));
    let pairs: IndexSet<String> = (tables().map(labels))
        .filter(|labels| labels.len() > 1)
        .map(|labels| format!("{} against {}", labels[1..].join(", "), labels[0]))
        .collect();
    if pairs.is_empty() {
        return String::new();
    }
    let names_columns = pairs.len() > 1 || tables().any(|table| table.columns.len() > 2);
    let (mut outcomes, mut findings) = (Vec::new(), Vec::new());
    for group in groups {
        outcomes.extend(outcomes_in(group));
        findings.extend(findings_in(group, names_columns));
    }
    outcomes.sort_unstable();
    let count = |alike: &[Outcome]| format!("{} {}", alike.len(), alike[0].words());
    let counts = Vec::from_iter(outcomes.chunk_by(|a, b| a == b).map(count));
    let trend = findings.iter().map(|finding| finding.trend).min();
    let compared = Vec::from_iter(pairs.into_iter().take(3)).join("; ");
    parts::banner(trend, &counts.join(", "), &compared) + &parts::findings(findings)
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

fn findings_in(group: &Group, names_columns: bool) -> Vec<Finding> {
    let mut found = Vec::new();
    for (table_index, table) in group.tables.iter().enumerate() {
        for (row_index, row) in table.rows.iter().enumerate() {
            for cell in &row.cells {
                let Some(shift) = table.shift(row, cell) else {
                    continue;
                };
                let (scale, column) = (row_scale(row, &table.unit), &table.columns[cell.column]);
                let [base, new] = [&row.cells[0], cell].map(|c| scale.format(c.summary.center));
                let mut detail = vec![format!("{base} → {new} {}", table.unit)];
                detail.extend(names_columns.then(|| column.label()));
                let settings = group.settings.iter().filter(|(_, value)| !value.is_empty());
                detail.extend(settings.map(|(_, value)| (*value).to_owned()));
                let finding = Finding {
                    benchmark: row.label.clone(),
                    target: group.row_id(table_index, row_index),
                    trend: shift.trend,
                    change: shift.percent,
                    detail: detail.join(" · "),
                };
                found.push((
                    &table.unit,
                    (&row.label, &column.values, shift.trend),
                    finding,
                ));
            }
        }
    }
    let timed = found.iter().filter(|(unit, ..)| *unit == TIME);
    let timed: IndexSet<_> = timed.map(|(_, change, _)| *change).collect();
    found.retain(|(unit, change, _)| *unit != THROUGHPUT || !timed.contains(change));
    found.into_iter().map(|(.., finding)| finding).collect()
}
