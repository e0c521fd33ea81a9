//! `stat -threshold`: which significant changes are too large to pass.

use indexmap::IndexSet;

use super::{Table, Trend, configs};
use crate::model::threshold::{self, Threshold};
use crate::results::benchfmt::name::PREFIX;

/// Keeps 100 against 110, which comes out a little over 10%, within a threshold of 10.
const ROUNDING: f64 = 1e-9;

/// What the gate makes of some tables.
#[derive(Default)]
pub(crate) struct Gate<'a> {
    pub(crate) regressions: Vec<Regression<'a>>,
    /// How many cells were tested against a base.
    pub(crate) compared: usize,
    /// How many of them have too few samples for any change to be significant.
    pub(crate) powerless: usize,
    /// The benchmarks with a result that has nothing to be tested against.
    pub(crate) unpaired: IndexSet<&'a str>,
}

pub(crate) struct Regression<'a> {
    pub(crate) package: &'a str,
    pub(crate) benchmark: &'a str,
    pub(crate) column: String,
    pub(crate) unit: &'a str,
    /// In percent, as is the threshold.
    pub(crate) change: f64,
    pub(crate) threshold: f64,
}

impl<'a> Gate<'a> {
    pub(crate) fn judge(tables: &'a [Table], thresholds: &[Threshold]) -> Self {
        // A table says `sec/op` where a result line says `ns/op`, and the flag takes either.
        let mut thresholds = thresholds.to_vec();
        for unit in thresholds.iter_mut().filter_map(|item| item.unit.as_mut()) {
            if let Some(table) = tables.iter().find(|table| table.unit == *unit) {
                unit.clone_from(&table.written_unit);
            }
        }
        let mut gate = Self::default();
        let Ok(()) = configs(tables, |config, tables| {
            let package = config.get("pkg").copied().unwrap_or_default();
            for table in tables {
                gate.add(table, package, &thresholds);
            }
            Ok::<(), std::convert::Infallible>(())
        });
        gate
    }

    fn add(&mut self, table: &'a Table, package: &'a str, thresholds: &[Threshold]) {
        for row in &table.rows {
            let name = format!("{PREFIX}{}", row.label);
            let threshold = threshold::percent(thresholds, &name, &table.written_unit);
            if threshold.is_finite() && row.cells.iter().all(|cell| cell.comparison.is_none()) {
                self.unpaired.insert(&row.label);
            }
            for cell in &row.cells {
                let Some(comparison) = &cell.comparison else {
                    continue;
                };
                self.compared += 1;
                self.powerless += usize::from(comparison.is_powerless);
                let Some(shift) = table.shift(row, cell) else {
                    continue;
                };
                // As in `diff`, a unit without a direction is better when lower.
                let is_harm = match shift.trend {
                    Trend::Changed => cell.summary.center > row.cells[0].summary.center,
                    trend => trend == Trend::Worse,
                };
                if is_harm && shift.percent.abs() > threshold * (1.0 + ROUNDING) {
                    self.regressions.push(Regression {
                        package,
                        benchmark: &row.label,
                        column: table.columns[cell.column].label(),
                        unit: &table.unit,
                        change: shift.percent,
                        threshold,
                    });
                }
            }
        }
    }
}
