//! Puts libtest's and criterion's results beside the same benchmarks in Go's format.
//!
//! Their text has no `pkg:` or `cpu:` line and no CPU count, so by benchstat's rules an old file
//! would share no table and no row with a new run. What a result leaves unsaid is taken from its
//! namesake.

use std::collections::{HashMap, HashSet};

use super::collector::{Cells, Place, Position};
use crate::query::{Grouping, KeyId};

/// Moves each foreign cell to its namesake's table and row, unless several tables have one.
pub(super) fn join(grouping: &Grouping, cells: &mut Cells) {
    let places = |is_foreign: bool| {
        let of_kind = (cells.iter()).filter(move |(_, cell)| cell.is_foreign == is_foreign);
        of_kind.map(|(place, _)| *place)
    };
    if places(true).next().is_none() {
        return;
    }
    let mut homes: HashMap<Vec<&str>, Option<Position>> = HashMap::new();
    for Place { table, row, .. } in places(false) {
        for name in [
            grouping.row.values(row),
            grouping.row.values_and_procs(row).0,
        ] {
            let home = homes.entry(name).or_insert(Some((table, row)));
            home.take_if(|home| home.0 != table);
        }
    }
    let home = |place: Place| {
        let home = (*homes.get(&grouping.row.values(place.row))?)?;
        let differences = grouping.table.differences([place.table, home.0]);
        let is_unsaid = differences.iter().all(|field| field.values[0].is_empty());
        is_unsaid.then_some(home)
    };
    let mut joined: HashMap<KeyId, HashSet<KeyId>> = HashMap::new();
    for place in places(true) {
        let tables = joined.entry(place.table).or_default();
        tables.extend(home(place).map(|(table, _)| table));
    }
    let moved = |place: Place| {
        // A benchmark that has since been removed stays with its file's others.
        let siblings = &joined[&place.table];
        let siblings = siblings.iter().next().filter(|_| siblings.len() == 1);
        let (table, row) = home(place).or(siblings.map(|table| (*table, place.row)))?;
        Some((
            place,
            Place {
                table,
                row,
                ..place
            },
        ))
    };
    let mut moves: HashMap<Place, Place> = places(true).filter_map(moved).collect();
    let mut taken: HashSet<Place> = cells.keys().copied().collect();
    *cells = (cells.drain(..))
        .map(|(place, cell)| {
            let free = moves.remove(&place).filter(|to| taken.insert(*to));
            (free.unwrap_or(place), cell)
        })
        .collect();
}
