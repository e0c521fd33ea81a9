//! Sorts results into cells as they are read, and turns the cells into tables.

use std::collections::{BTreeMap, HashSet};

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::hints::{Hints, Names};
use super::summary::Analyst;
use super::table::label;
use super::{Cell, Column, Levels, Row, Table, Warning, namesakes};
use crate::model::median::order;
use crate::model::note::ResultsNote;
use crate::results::benchfmt::unit::Metadata;
use crate::results::benchfmt::{BenchResult, Origin};
use crate::results::query::{Filter, Grouping, KeyId, Projection};

pub(crate) struct Collector {
    filter: Filter,
    grouping: Grouping,
    /// Each base unit, and how it was first written.
    units: IndexMap<String, String, RandomState>,
    cells: Cells,
    names: Names,
    /// The file and the name of the last result.
    last: (String, String),
    /// Each column, with the label of each file that has results in it.
    sources: IndexSet<(KeyId, String), RandomState>,
}

/// What all the results come to.
pub(crate) struct Collected {
    pub(crate) tables: Vec<Table>,
    /// On what looks like an accident in the tables.
    pub(crate) notes: Vec<ResultsNote>,
    /// The columns of all tables together, in order.
    pub(super) sources: Vec<Source>,
}

/// A column, and where its results came from.
pub(super) struct Source {
    pub(super) values: Vec<String>,
    /// Their labels.
    pub(super) files: Vec<String>,
}

pub(super) type Cells = IndexMap<Place, Samples, RandomState>;

/// The table and the row of a benchmark.
pub(super) type Position = (KeyId, KeyId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) table: KeyId,
    pub(super) unit: usize,
    pub(super) row: KeyId,
    pub(super) column: KeyId,
}

#[derive(Default)]
pub(super) struct Samples {
    pub(super) values: Vec<f64>,
    /// From another harness.
    pub(super) is_foreign: bool,
    /// The indices of the values that are of the same run as the one before.
    repeats: Vec<usize>,
    /// The results' keys in [`Grouping::rest`], without neighbouring repeats.
    rest: Vec<KeyId>,
}

impl Collector {
    pub(crate) fn new(filter: Filter, grouping: Grouping) -> Self {
        Self {
            filter,
            grouping,
            units: IndexMap::default(),
            cells: IndexMap::default(),
            names: Names::default(),
            last: Default::default(),
            sources: IndexSet::default(),
        }
    }

    pub(crate) fn add(&mut self, result: &BenchResult) {
        let is_foreign = result.origin != Origin::Native;
        if (result.file_label, result.name) != (&self.last.0, &self.last.1) {
            self.last = (result.file_label.to_owned(), result.name.to_owned());
            let names = self.names.entry((self.last.0.clone(), is_foreign));
            names.or_default().insert(self.last.1.clone());
        }
        let mut kept = result
            .measurements
            .iter()
            .filter(|m| self.filter.keeps(result, m))
            .peekable();
        if kept.peek().is_none() || !self.grouping.admits(result) {
            return;
        }
        let Grouping {
            table,
            row,
            column,
            rest,
            ..
        } = &mut self.grouping;
        let [table, row, column, rest] = [table, row, column, rest].map(|p| p.project(result));
        let is_known = |(id, file): &(KeyId, String)| *id == column && file == result.file_label;
        if !self.sources.last().is_some_and(is_known) {
            self.sources.insert((column, result.file_label.to_owned()));
        }
        for measurement in kept {
            let unit = (self.units.get_index_of(measurement.unit())).unwrap_or_else(|| {
                let written = measurement.written_unit().to_owned();
                (self
                    .units
                    .insert_full(measurement.unit().to_owned(), written))
                .0
            });
            let samples = self
                .cells
                .entry(Place {
                    table,
                    unit,
                    row,
                    column,
                })
                .or_default();
            if result.origin == Origin::SameRun && !samples.values.is_empty() {
                samples.repeats.push(samples.values.len());
            }
            samples.values.push(measurement.value());
            samples.is_foreign = is_foreign;
            if samples.rest.last() != Some(&rest) {
                samples.rest.push(rest);
            }
        }
    }

    /// `ignored` is `-ignore`'s value.
    pub(crate) fn finish(
        mut self,
        levels: Levels,
        metadata: &Metadata,
        ignored: &str,
    ) -> Collected {
        namesakes::join(&self.grouping, &mut self.cells);
        let hints = Hints {
            grouping: &self.grouping,
            cells: &self.cells,
            names: &std::mem::take(&mut self.names),
            splits_names: self.grouping.row.splits_names() || self.filter.splits_names(),
            ignored,
        };
        let notes = hints.notes();
        let ranks = self.grouping.column.ranks();
        let mut sources = BTreeMap::new();
        for (column, file) in self.sources.drain(..) {
            let source = sources.entry(ranks[column]).or_insert_with(|| Source {
                values: owned(self.grouping.column.values(column)),
                files: Vec::new(),
            });
            source.files.push(file);
        }
        Collected {
            tables: self.into_tables(levels, metadata),
            notes,
            sources: sources.into_values().collect(),
        }
    }

    fn into_tables(self, levels: Levels, metadata: &Metadata) -> Vec<Table> {
        let Grouping {
            table, row, column, ..
        } = &self.grouping;
        let (table_ranks, row_ranks, column_ranks) = (table.ranks(), row.ranks(), column.ranks());
        let mut cells = Vec::from_iter(self.cells);
        cells.sort_by_cached_key(|(at, _)| {
            (
                table_ranks[at.table],
                at.unit,
                row_ranks[at.row],
                column_ranks[at.column],
            )
        });
        let mut analyst = Analyst::new(levels);
        let mut previous = None;
        let to_table = |cells: &mut [(Place, Samples)]| {
            let first = cells[0].0;
            let (unit, written_unit) = self.units.get_index(first.unit).expect("added with it");
            let mut columns: IndexSet<KeyId> = cells.iter().map(|(at, _)| at.column).collect();
            columns.sort_by_key(|id| column_ranks[*id]);
            let mut rows = RowMaker {
                grouping: &self.grouping,
                columns: &columns,
                is_exact: metadata.is_exact(unit),
                analyst: &mut analyst,
            };
            let by_row = cells.chunk_by_mut(|(a, _), (b, _)| a.row == b.row);
            let rows: Vec<Row> = by_row.map(|cells| rows.make(cells)).collect();
            Table {
                changed_config: changed_config(table, previous.replace(first.table), first.table),
                unit: unit.clone(),
                written_unit: written_unit.clone(),
                better: metadata.better(unit),
                column_keys: owned(column.names()),
                columns: (columns.iter().enumerate())
                    .map(|(index, id)| Column::new(owned(column.values(*id)), index, &rows))
                    .collect(),
                rows,
            }
        };
        let by_table = cells.chunk_by_mut(|(a, _), (b, _)| (a.table, a.unit) == (b.table, b.unit));
        by_table.map(to_table).collect()
    }
}

struct RowMaker<'a> {
    grouping: &'a Grouping,
    columns: &'a IndexSet<KeyId>,
    is_exact: bool,
    analyst: &'a mut Analyst,
}

impl RowMaker<'_> {
    fn make(&mut self, collected: &mut [(Place, Samples)]) -> Row {
        let label = label(&self.grouping.row.values(collected[0].0.row));
        let mut row = Row {
            label,
            cells: Vec::with_capacity(collected.len()),
        };
        for (place, samples) in collected {
            let Samples {
                values: mut samples,
                repeats,
                rest,
                ..
            } = std::mem::take(samples);
            let runs = self.analyst.runs(&samples, &repeats);
            samples.sort_unstable_by(order);
            let mut summary = self.analyst.summarize(&samples, self.is_exact);
            if let Some(mixed) = mixed_keys(&self.grouping.rest, rest) {
                summary.warnings.insert(0, mixed);
            }
            let column = self
                .columns
                .get_index_of(&place.column)
                .expect("gathered from the cells");
            let mut cell = Cell {
                column,
                samples,
                runs,
                summary,
                comparison: None,
            };
            let base = row.cell(0);
            cell.comparison = base.map(|base| self.analyst.compare(base, &cell, self.is_exact));
            row.cells.push(cell);
        }
        row
    }
}

fn changed_config(
    tables: &Projection,
    previous: Option<KeyId>,
    id: KeyId,
) -> Vec<(String, String)> {
    let Some(previous) = previous else {
        return (owned(tables.names()).into_iter())
            .zip(owned(tables.values(id)))
            .collect();
    };
    (tables.differences([previous, id]).iter())
        .map(|field| (field.name.to_owned(), field.values[1].to_owned()))
        .collect()
}

fn mixed_keys(rest: &Projection, mut ids: Vec<KeyId>) -> Option<Warning> {
    ids.sort_unstable();
    ids.dedup();
    if ids.len() < 2 {
        return None;
    }
    let varying: HashSet<&str> = (ids.windows(2))
        .flat_map(|pair| rest.differences([pair[0], pair[1]]))
        .map(|field| field.name)
        .collect();
    let mut names = rest.names();
    names.retain(|name| varying.contains(name));
    Some(Warning::Mixed(owned(names)))
}

fn owned(strings: Vec<&str>) -> Vec<String> {
    strings.into_iter().map(str::to_owned).collect()
}
