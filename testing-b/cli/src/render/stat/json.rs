//! Tables as one JSON document, with unrounded numbers. A number that is not finite is `null`.

use std::io::{self, Write};

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::phrases;
use crate::results::benchfmt::unit::Better;
use crate::results::stats::{Cell, Change, Row, Table, Warning, configs};

#[derive(Serialize)]
struct Document<'a> {
    #[serde(serialize_with = "one_at_a_time")]
    tables: &'a [Table],
}

#[derive(Serialize)]
struct TableView<'a> {
    #[serde(serialize_with = "as_object")]
    config: Vec<(&'a str, &'a str)>,
    unit: &'a str,
    better: Option<Better>,
    columns: Vec<ColumnView<'a>>,
    rows: Vec<RowView<'a>>,
}

#[derive(Serialize)]
struct ColumnView<'a> {
    name: String,
    #[serde(serialize_with = "as_object")]
    keys: Vec<(&'a String, &'a String)>,
    geomean: Option<f64>,
    change: Option<f64>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct RowView<'a> {
    name: &'a str,
    cells: Vec<Option<CellView<'a>>>,
}

#[derive(Serialize)]
struct CellView<'a> {
    center: f64,
    low: f64,
    high: f64,
    samples: &'a [f64],
    comparison: Option<ComparisonView>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct ComparisonView {
    change: f64,
    p: f64,
    significant: bool,
}

pub(super) fn write(tables: &[Table], out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &Document { tables })?;
    writeln!(out)
}

/// Each table repeats every key, so all of them together could outgrow the memory.
fn one_at_a_time<S: Serializer>(tables: &[Table], to: S) -> Result<S::Ok, S::Error> {
    let mut list = to.serialize_seq(Some(tables.len()))?;
    configs(tables, |config, tables| {
        tables.iter().try_for_each(|table| {
            let config = config.iter().map(|(key, value)| (*key, *value));
            list.serialize_element(&table_view(table, config.collect()))
        })
    })?;
    list.end()
}

fn table_view<'a>(table: &'a Table, config: Vec<(&'a str, &'a str)>) -> TableView<'a> {
    let columns = table.columns.iter().map(|column| ColumnView {
        name: column.label(),
        keys: table.column_keys.iter().zip(&column.values).collect(),
        geomean: column.geomean,
        change: column.geomean_change,
        warnings: sentences(&column.warnings),
    });
    let rows = table.rows.iter().map(|row| RowView {
        name: &row.label,
        cells: (0..table.columns.len())
            .map(|column| Some(cell_view(row, row.cell(column)?)))
            .collect(),
    });
    TableView {
        config,
        unit: &table.unit,
        better: table.better,
        columns: columns.collect(),
        rows: rows.collect(),
    }
}

fn cell_view<'a>(row: &Row, cell: &'a Cell) -> CellView<'a> {
    let (base, center) = (row.cells[0].summary.center, cell.summary.center);
    let of_comparison = cell
        .comparison
        .iter()
        .flat_map(|comparison| &comparison.warning);
    CellView {
        center,
        low: cell.summary.low,
        high: cell.summary.high,
        samples: &cell.samples,
        comparison: cell.comparison.as_ref().map(|comparison| ComparisonView {
            change: if center == base {
                0.0
            } else {
                (center / base - 1.0) * 100.0
            },
            p: comparison.p,
            significant: !matches!(comparison.change, Change::Noise | Change::Equal),
        }),
        warnings: sentences(cell.summary.warnings.iter().chain(of_comparison)),
    }
}

fn sentences<'a>(warnings: impl IntoIterator<Item = &'a Warning>) -> Vec<String> {
    warnings.into_iter().map(phrases::warning).collect()
}

fn as_object<S: Serializer>(
    pairs: &[(impl Serialize, impl Serialize)],
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
