//! Puts other harnesses' results beside the same benchmarks in Go's format.
//!
//! Their text has no `pkg:` or `cpu:` line and no CPU count, so by benchstat's rules an old file
//! would share no table and no row with a new run. What a result leaves unsaid is taken from its
//! namesake.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::collector::{Cells, Place, Position};
use crate::results::benchfmt::name;
use crate::results::query::{Grouping, KeyId};

/// How a row's name holds a foreign one. The first is the likeliest to be the same benchmark.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// `Sha-2-2` for `Sha-2`. In that run on two CPUs, the row `Sha-2` is the benchmark `Sha`.
    RepeatedCount,
    /// `Sum` for `Sum`.
    Whole,
    /// `Sum-4` for `Sum`.
    WithCount,
}

/// Moves each foreign cell to its namesake's table and row, unless several tables have one.
pub(super) fn join(grouping: &Grouping, cells: &mut Cells) {
    let places = |is_foreign: bool| {
        let of_kind = (cells.iter()).filter(move |(_, cell)| cell.is_foreign == is_foreign);
        of_kind.map(|(place, _)| *place)
    };
    if places(true).next().is_none() {
        return;
    }
    // The rows that a name may stand for, each with how loosely it fits.
    let mut homes: HashMap<Vec<&str>, Vec<(Fit, Position)>> = HashMap::new();
    let positions: IndexSet<Position> = places(false).map(|at| (at.table, at.row)).collect();
    for position @ (_, row) in positions {
        let (stem, procs) = grouping.row.values_and_procs(row);
        let repeats = |name: &&str| name::split_procs(name).1 == Some(procs);
        let fit = if stem.iter().any(repeats) {
            Fit::RepeatedCount
        } else {
            Fit::WithCount
        };
        for (name, fit) in [(grouping.row.values(row), Fit::Whole), (stem, fit)] {
            homes.entry(name).or_default().push((fit, position));
        }
    }
    let home = |place: Place| {
        let homes = homes.get(&grouping.row.values(place.row))?;
        let (_, home) = *homes.iter().min_by_key(|(fit, _)| *fit)?;
        if homes.iter().any(|(_, (table, _))| *table != home.0) {
            return None;
        }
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
