//! A finished table: everything that an output format shows, as data.

use indexmap::IndexMap;

use super::float::geomean;
use super::{Change, Comparison, Runs, Summary, Warning};
use crate::results::benchfmt::unit::Better;

/// The results in one unit under one configuration.
#[derive(Debug)]
pub(crate) struct Table {
    /// The keys of `-table` whose values differ from the table before. The first table has all.
    pub(crate) changed_config: Vec<(String, String)>,
    /// A base unit, such as `sec/op`.
    pub(crate) unit: String,
    /// As the first result wrote it: `ns/op`.
    pub(crate) written_unit: String,
    pub(crate) better: Option<Better>,
    /// The keys of `-col`.
    pub(crate) column_keys: Vec<String>,
    /// The first is the base that the others are compared with.
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Row>,
}

#[derive(Debug)]
pub(crate) struct Column {
    /// One for each of the table's column keys.
    pub(crate) values: Vec<String>,
    pub(crate) geomean: Option<f64>,
    /// The geomean of the rows' ratios to the base, as a change in percent.
    pub(crate) geomean_change: Option<f64>,
    pub(crate) warnings: Vec<Warning>,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) label: String,
    /// In column order. A column without results has no cell.
    pub(crate) cells: Vec<Cell>,
}

#[derive(Debug)]
pub(crate) struct Cell {
    pub(crate) column: usize,
    /// Sorted.
    pub(crate) samples: Vec<f64>,
    pub(crate) runs: Runs,
    pub(crate) summary: Summary,
    pub(crate) comparison: Option<Comparison>,
}

/// What a significant change means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Trend {
    Worse,
    Better,
    /// Neither, as far as is known.
    Changed,
}

/// A significant change of a cell from its row's base.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    /// Infinite from a base of zero.
    pub(crate) percent: f64,
    pub(crate) trend: Trend,
}

impl Table {
    /// Which way the unit improves: as declared, or else as any rate or time does.
    pub(crate) fn direction(&self) -> Option<Better> {
        self.better.or_else(|| Better::of_kind(&self.unit))
    }

    /// How `cell` of `row` changed, if it did so significantly.
    pub(crate) fn shift(&self, row: &Row, cell: &Cell) -> Option<Shift> {
        let center = cell.summary.center;
        let percent = match cell.comparison.as_ref()?.change {
            Change::Noise | Change::Equal => return None,
            Change::FromZero => f64::INFINITY.copysign(center),
            Change::Percent(percent) => percent,
        };
        let rises = center > row.cell(0)?.summary.center;
        let trend = match self.direction() {
            None => Trend::Changed,
            Some(better) if rises == (better == Better::Higher) => Trend::Better,
            Some(_) => Trend::Worse,
        };
        Some(Shift { percent, trend })
    }
}

/// Visits each run of tables that share their keys' values, with all of those values.
pub(crate) fn configs<'a, E>(
    tables: &'a [Table],
    mut visit: impl FnMut(&IndexMap<&'a str, &'a str>, &'a [Table]) -> Result<(), E>,
) -> Result<(), E> {
    let mut config = IndexMap::new();
    for run in tables.chunk_by(|_, next| next.changed_config.is_empty()) {
        let changes = run[0].changed_config.iter();
        config.extend(changes.map(|(key, value)| (key.as_str(), value.as_str())));
        visit(&config, run)?;
    }
    Ok(())
}

impl Row {
    pub(crate) fn cell(&self, column: usize) -> Option<&Cell> {
        let index = self.cells.binary_search_by_key(&column, |cell| cell.column);
        index.ok().map(|index| &self.cells[index])
    }
}

impl Column {
    pub(crate) fn label(&self) -> String {
        label(&self.values)
    }

    /// Sums up the cells of column `index`.
    pub(super) fn new(values: Vec<String>, index: usize, rows: &[Row]) -> Self {
        let center = |row: &Row, column| Some(row.cell(column)?.summary.center);
        let centers: Vec<f64> = rows.iter().filter_map(|row| center(row, index)).collect();
        let pairs: Vec<(f64, f64)> = rows
            .iter()
            .filter_map(|row| center(row, 0).zip(center(row, index)))
            .collect();
        let mut column = Self {
            values,
            geomean: geomean(&centers),
            geomean_change: None,
            warnings: Vec::new(),
        };
        if pairs.len() < rows.iter().filter(|row| row.cell(0).is_some()).count() {
            column.warnings.push(Warning::DifferentBenchmarks);
        }
        if column.geomean.is_none() {
            column.warnings.push(Warning::NonPositiveSummaries);
        }
        let grows_from_zero = pairs.iter().any(|&(base, new)| base == 0.0 && new != 0.0);
        if index > 0 && !grows_from_zero {
            let ratio = |&(base, new): &(f64, f64)| if base == new { 1.0 } else { new / base };
            match geomean(&pairs.iter().map(ratio).collect::<Vec<_>>()) {
                Some(ratio) => column.geomean_change = Some((ratio - 1.0) * 100.0),
                None => column.warnings.push(Warning::NonPositiveRatios),
            }
        }
        column
    }
}

/// The values of a key that are set, as one string.
pub(super) fn label(values: &[impl AsRef<str>]) -> String {
    let set = values
        .iter()
        .map(AsRef::as_ref)
        .filter(|value| !value.is_empty());
    set.collect::<Vec<_>>().join(" ")
}
