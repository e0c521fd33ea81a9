//! Why a result is on one side only.
//!
//! Saved results do not say that a benchmark was deleted. One counts as deleted only where nothing
//! else explains its absence: its package ran, every run came to its end, and it was not skipped.

use std::collections::{HashMap, HashSet};

use super::collector::{Collected, Source};
use super::judgement::Finding;
use super::table::label;
use super::{Row, Table, configs};
use crate::results::benchfmt::name::split_procs;
use crate::results::benchfmt::{Ending, Health};

/// Which benchmarks each column has, in any table.
pub(super) struct Presence<'a> {
    /// The first is the base.
    columns: Vec<Contents<'a>>,
    /// The index of each column, by its values.
    indices: HashMap<&'a [String], usize>,
}

struct Contents<'a> {
    source: &'a Source,
    files: Vec<&'a Health>,
    /// Each row, with its group of tables.
    rows: HashSet<(usize, &'a str)>,
    /// The names in each package, with and without their CPU counts.
    names: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Presence<'a> {
    pub(super) fn new(collected: &'a Collected, files: &'a [Health]) -> Self {
        let contents = |source: &'a Source| Contents {
            source,
            files: Vec::from_iter(files.iter().filter(|it| source.files.contains(&it.label))),
            rows: HashSet::new(),
            names: HashMap::new(),
        };
        let mut columns = Vec::from_iter(collected.sources.iter().map(contents));
        let values = collected.sources.iter().map(|it| it.values.as_slice());
        let indices: HashMap<_, usize> = values.zip(0..).collect();
        let mut group = 0;
        let Ok(()) = configs(&collected.tables, |config, tables| {
            let package = config.get("pkg").copied().unwrap_or_default();
            for (table, row) in tables
                .iter()
                .flat_map(|t| t.rows.iter().map(move |r| (t, r)))
            {
                for cell in &row.cells {
                    let column = &mut columns[indices[&*table.columns[cell.column].values]];
                    column.rows.insert((group, row.label.as_str()));
                    let names = column.names.entry(package).or_default();
                    names.extend([row.label.as_str(), split_procs(&row.label).0]);
                }
            }
            group += 1;
            Ok::<(), std::convert::Infallible>(())
        });
        Self { columns, indices }
    }

    /// A finding for each column that lacks the row while the base has it, or the other way round.
    /// It comes with the column's label.
    pub(super) fn gaps(
        &self,
        group: usize,
        package: &str,
        table: &Table,
        row: &Row,
    ) -> Vec<(String, Finding)> {
        let filled = row.cells.iter().map(|cell| &table.columns[cell.column]);
        let filled: HashSet<usize> = filled.map(|it| self.indices[&*it.values]).collect();
        let (base, name) = (&self.columns[0], row.label.as_str());
        let in_base = filled.contains(&0);
        let finding = |column: &Contents| match in_base {
            true if column.rows.contains(&(group, name)) => Finding::UnitLost,
            true if base.marks_ends() && column.has_deleted(package, name) => Finding::Removed,
            true => Finding::Lost,
            false if base.rows.contains(&(group, name)) => Finding::UnitAdded,
            false => Finding::Added,
        };
        (self.columns.iter().enumerate())
            .filter(|(index, _)| filled.contains(index) != in_base)
            .map(|(_, column)| (label(&column.source.values), finding(column)))
            .collect()
    }
}

impl Contents<'_> {
    /// A run that marks no end can also fail and leave no trace, beside others that ended well.
    fn marks_ends(&self) -> bool {
        self.files.iter().all(|file| file.ending != Ending::Unknown)
    }

    fn has_deleted(&self, package: &str, name: &str) -> bool {
        let is_whole = |file: &&Health| file.ending == Ending::Finished && !file.skips(name);
        // Under another CPU count or other settings, it is still there.
        let lacks = |names: &HashSet<&str>| !names.contains(split_procs(name).0);
        self.files.iter().all(is_whole) && self.names.get(package).is_some_and(lacks)
    }
}
