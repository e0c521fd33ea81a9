//! `stat`'s tables in a document, for its Markdown and for the page of `report`.

use super::phrases::{self, Footnotes};
use crate::render::document::{self, Block, Column, Document, Kind, Text};
use crate::render::number::{percent, scaled};
use crate::results::stats::{Cell, Row, Spread, Table};

pub(super) fn document(tables: &[Table]) -> Document {
    let blocks = |it: &Table| {
        let settings = Block::Settings(it.changed_config.clone());
        [settings, Block::Table(table(it))]
    };
    Document {
        blocks: tables.iter().flat_map(blocks).collect(),
        ..Document::default()
    }
}

/// The names under the unit, and then each column's value and change.
pub(in crate::render) fn table(table: &Table) -> document::Table {
    let mut footnotes = Footnotes::default();
    let name = Column::new(table.unit.as_str(), Kind::Name);
    let columns = line(table, name, |column| {
        let value = Column::new(table.columns[column].label(), Kind::Number);
        [value, Column::new("vs base", Kind::Change)]
    });
    let rows = table.rows.iter().map(|row| {
        document::Row::new(line(table, Text::name(&row.label), |column| {
            let cell = row.cell(column);
            cell.map_or_else(Default::default, |it| cells(table, row, it, &mut footnotes))
        }))
    });
    document::Table {
        caption: None,
        columns,
        rows: rows.collect(),
        total: (table.rows.len() > 1).then(|| geomeans(table, &mut footnotes)),
        footnotes: footnotes.lines().collect(),
    }
}

/// A name, and a value and a change for each column. The base has no change.
fn line<T>(table: &Table, name: T, mut pair: impl FnMut(usize) -> [T; 2]) -> Vec<T> {
    let pairs = (0..table.columns.len()).flat_map(|at| pair(at).into_iter().take(at + 1));
    [name].into_iter().chain(pairs).collect()
}

fn cells(table: &Table, row: &Row, cell: &Cell, footnotes: &mut Footnotes) -> [Text; 2] {
    let (scale, summary) = (phrases::row_scale(row, &table.unit), &cell.summary);
    let [low, center, high] =
        [summary.low, summary.center, summary.high].map(|it| scale.format(it));
    let spread = match summary.spread() {
        Spread::Undefined => format!("({low} to {high})"),
        _ => format!("± {}", phrases::spread(summary)),
    };
    let value =
        Text::from(center).aside(format!("{spread} {}", footnotes.marks(&summary.warnings)));
    let change = cell.comparison.as_ref().map(|comparison| {
        let change = match table.shift(row, cell) {
            Some(shift) => Text::strong(percent(shift.percent)).toned(shift.trend.into()),
            None => phrases::change(comparison).into(),
        };
        let marks = footnotes.marks(&comparison.warning);
        change.aside(format!("({}) {marks}", phrases::evidence(comparison)))
    });
    [value, change.unwrap_or_default()]
}

fn geomeans(table: &Table, footnotes: &mut Footnotes) -> document::Row {
    document::Row::new(line(table, phrases::GEOMEAN.into(), |column| {
        let column = &table.columns[column];
        let mean = (column.geomean).map_or("–".to_owned(), |mean| scaled(mean, &table.unit));
        let change = match column.geomean_change {
            Some(change) => Text::from(percent(change)).aside(""),
            None => Text::from("–").aside("a row has no ratio"),
        };
        let marks = footnotes.marks(&column.warnings);
        [Text::from(mean).aside(marks), change]
    }))
}
