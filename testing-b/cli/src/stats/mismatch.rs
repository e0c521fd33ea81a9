//! Explains why two files with the same benchmarks end up in different tables or rows.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::collector::Place;
use crate::benchfmt::name::{PROCS_KEY, split_procs};
use crate::query::{Grouping, KeyId};

/// Keys that a harness writes by itself. A difference in the user's own is probably meant.
const AUTOMATIC_KEYS: [&str; 5] = ["goos", "goarch", "pkg", "cpu", PROCS_KEY];

/// The table and the row of a benchmark.
type Position = (KeyId, KeyId);

/// A key, with its value in the base file and in the other.
type Difference<'a> = (&'a str, &'a str, &'a str);

/// A message for each file that shares no benchmark with the first but for such a key.
pub(super) fn explain<'a>(
    grouping: &Grouping,
    cells: impl Iterator<Item = &'a Place>,
    ignored: &str,
) -> Vec<String> {
    let Some(file_field) = grouping
        .column
        .names()
        .iter()
        .position(|name| *name == ".file")
    else {
        return Vec::new();
    };
    let mut labels = HashMap::new();
    let mut files: IndexMap<&str, IndexSet<Position>> = IndexMap::new();
    for place in cells {
        let label = labels.entry(place.column);
        let label = label.or_insert_with(|| grouping.column.values(place.column)[file_field]);
        files
            .entry(label)
            .or_default()
            .insert((place.table, place.row));
    }
    let mut files = files.iter();
    let Some((base_label, base)) = files.next() else {
        return Vec::new();
    };
    let message = |(label, positions): (&&str, &IndexSet<Position>)| {
        let differences = closest_differences(grouping, base, positions)?;
        let causes = differences.iter().map(|(key, base, other)| match *key {
            PROCS_KEY => format!(
                "the -N suffix differs ({} and {})",
                suffix(base),
                suffix(other)
            ),
            _ => format!("`{key}:` differs ({base:?} and {other:?})"),
        });
        let keys = [ignored]
            .into_iter()
            .chain(differences.iter().map(|(key, ..)| *key));
        Some(format!(
            "{base_label} and {label} share no benchmark, because {}. To compare them, use -ignore {}",
            causes.collect::<Vec<_>>().join(" and "),
            keys.flat_map(|keys| keys.split([',', ' ']))
                .filter(|key| !key.is_empty())
                .collect::<Vec<_>>()
                .join(","),
        ))
    };
    files
        .filter(|(_, positions)| positions.is_disjoint(base))
        .filter_map(message)
        .collect()
}

fn suffix(procs: &str) -> String {
    if procs.is_empty() {
        "none".to_owned()
    } else {
        format!("-{procs}")
    }
}

/// What sets apart the two most alike benchmarks, if `-ignore` would cure it.
fn closest_differences<'a>(
    grouping: &'a Grouping,
    base: &IndexSet<Position>,
    other: &IndexSet<Position>,
) -> Option<Vec<Difference<'a>>> {
    let name_field = grouping
        .row
        .names()
        .iter()
        .position(|name| *name == ".fullname");
    let split_row = |row: KeyId| {
        let mut values = grouping.row.values(row);
        let procs = name_field.and_then(|field| {
            let (stem, procs) = split_procs(values[field]);
            values[field] = stem;
            procs
        });
        (values, procs.unwrap_or_default())
    };
    let mut namesakes = HashMap::new();
    for &(table, row) in base {
        let (stem, procs) = split_row(row);
        namesakes.entry(stem).or_insert((table, procs));
    }
    let mut tried = HashSet::new();
    let names = grouping.table.names();
    let differences = |&(table, row): &Position| {
        let (stem, procs) = split_row(row);
        let &(base_table, base_procs) = namesakes.get(&stem)?;
        tried
            .insert((base_table, base_procs, table, procs))
            .then_some(())?;
        let values = grouping
            .table
            .values(base_table)
            .into_iter()
            .zip(grouping.table.values(table));
        let found: Vec<Difference> = (names.iter().zip(values))
            .map(|(key, (base, other))| (*key, base, other))
            .chain([(PROCS_KEY, base_procs, procs)])
            .filter(|(_, base, other)| base != other)
            .collect();
        let keys = || found.iter().map(|(key, ..)| *key);
        let is_curable = keys().all(|key| key == PROCS_KEY || grouping.table.is_implied(key));
        (is_curable && keys().any(|key| AUTOMATIC_KEYS.contains(&key))).then_some(found)
    };
    other.iter().filter_map(differences).min_by_key(Vec::len)
}
