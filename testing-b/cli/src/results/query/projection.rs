//! Projections, such as `.name,/size@num`: they map a result to a table, a row or a column.
//!
//! A projection has a field for each key that it names, and for `.config` one for each `key: value`
//! line that no flag names. The values of all fields together are a result's key in the projection.

use std::cmp::Ordering;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::key::Key;
use super::order::Order;
use super::snapshots::{Snapshot, Snapshots, UNSET};
use crate::results::benchfmt::{BenchResult, name};

pub(super) const ALL_CONFIG: &str = ".config";
pub(super) const FULL_NAME: &str = ".fullname";

/// Numbers the distinct combinations of values that a projection has met.
pub(crate) type KeyId = usize;

/// One item of a flag's list, such as `/size@num`.
#[derive(Clone)]
pub(super) struct Term {
    pub(super) key: String,
    pub(super) order: Order,
}

/// A field in which two keys differ.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference<'a> {
    pub(crate) name: &'a str,
    pub(crate) values: [&'a str; 2],
    /// The field is here only through `.config`, so `-ignore` would remove it.
    pub(crate) is_implied: bool,
}

/// A term, with the values that it has met in their first order.
enum Part {
    Named(Key, IndexSet<Box<str>, RandomState>),
    AllConfig,
}

pub(crate) struct Projection {
    terms: Vec<(Term, Part)>,
    snapshots: Snapshots,
    /// The parts of a name that have a field of their own, and so leave `.fullname`.
    name_keys: Vec<String>,
    /// For each term, the index of its value or the snapshot.
    keys: IndexSet<Box<[usize]>, RandomState>,
    scratch: Vec<usize>,
}

impl Projection {
    /// `named` lists the keys of all the flags.
    pub(super) fn new(terms: &[Term], named: &[String]) -> Self {
        let part = |term: &Term| match term.key.as_str() {
            ALL_CONFIG => Part::AllConfig,
            key => Part::Named(Key::named(key), IndexSet::default()),
        };
        let is_in_name = |key: &&String| Key::named(key).is_part_of_name();
        Self {
            terms: Vec::from_iter(terms.iter().map(|term| (term.clone(), part(term)))),
            snapshots: Snapshots::new(named),
            name_keys: named.iter().filter(is_in_name).cloned().collect(),
            keys: IndexSet::default(),
            scratch: Vec::new(),
        }
    }

    pub(crate) fn project(&mut self, result: &BenchResult) -> KeyId {
        self.scratch.clear();
        for (_, part) in &mut self.terms {
            self.scratch.push(match part {
                Part::AllConfig => self.snapshots.take(result.config),
                Part::Named(Key::FullName, values) if !self.name_keys.is_empty() => {
                    intern(values, &*name::without(result.name, &self.name_keys))
                }
                Part::Named(key, values) => intern(values, key.value(result)),
            });
        }
        intern(&mut self.keys, self.scratch.as_slice())
    }

    /// How many keys there are. Their ids run from 0.
    pub(crate) fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether any flag names a part of the benchmarks' names.
    pub(crate) fn splits_names(&self) -> bool {
        !self.name_keys.is_empty()
    }

    /// The names of the fields, as the user ordered them.
    pub(crate) fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (term, part) in &self.terms {
            match part {
                Part::Named(..) => names.push(term.key.as_str()),
                Part::AllConfig => names.extend(self.snapshots.keys().iter().map(|key| &**key)),
            }
        }
        names
    }

    /// The values of a key, to go with [`Self::names`].
    pub(crate) fn values(&self, id: KeyId) -> Vec<&str> {
        let mut values = Vec::new();
        for ((_, part), &index) in self.terms.iter().zip(&self.keys[id]) {
            match part {
                Part::Named(_, met) => values.push(&*met[index]),
                Part::AllConfig => {
                    let first = values.len();
                    values.resize(first + self.snapshots.keys().len(), "");
                    for (key, [_, value]) in self.snapshots.differences([UNSET, index]) {
                        values[first + key] = value;
                    }
                }
            }
        }
        values
    }

    /// The values of a key with the CPU count cut from `.fullname`, and that count or nothing.
    pub(crate) fn values_and_procs(&self, id: KeyId) -> (Vec<&str>, &str) {
        let mut values = self.values(id);
        let Some(field) = self.names().iter().position(|name| *name == FULL_NAME) else {
            return (values, "");
        };
        let (stem, procs) = name::split_procs(values[field]);
        values[field] = stem;
        (values, procs.unwrap_or_default())
    }

    /// The fields in which two keys differ. It takes no longer for the fields in which they agree.
    pub(crate) fn differences(&self, ids: [KeyId; 2]) -> Vec<Difference<'_>> {
        let mut found = Vec::new();
        for (position, (term, part)) in self.terms.iter().enumerate() {
            let pair = ids.map(|id| self.keys[id][position]);
            match part {
                Part::Named(_, met) => {
                    found.extend((pair[0] != pair[1]).then(|| Difference {
                        name: &term.key,
                        values: pair.map(|index| &*met[index]),
                        is_implied: false,
                    }));
                }
                Part::AllConfig => {
                    let differences = self.snapshots.differences(pair);
                    found.extend(differences.map(|(key, values)| Difference {
                        name: &self.snapshots.keys()[key],
                        values,
                        is_implied: true,
                    }));
                }
            }
        }
        found
    }

    /// For each key, its place when all are sorted field by field.
    pub(crate) fn ranks(&self) -> Vec<usize> {
        let of_values = |(term, part): &(Term, Part)| match part {
            Part::Named(_, met) => places(met.len(), |a, b| term.order.compare(&met[a], &met[b])),
            Part::AllConfig => Vec::new(),
        };
        let value_places: Vec<Vec<usize>> = self.terms.iter().map(of_values).collect();
        places(self.keys.len(), |a, b| {
            let by_term = self.terms.iter().enumerate().map(|(at, (term, part))| {
                let [a, b] = [a, b].map(|id| self.keys[id][at]);
                match part {
                    Part::Named(..) => value_places[at][a].cmp(&value_places[at][b]),
                    Part::AllConfig => self.compare_configs([a, b], &term.order),
                }
            });
            by_term.fold(Ordering::Equal, Ordering::then)
        })
    }

    fn compare_configs(&self, pair: [Snapshot; 2], order: &Order) -> Ordering {
        let first = self.snapshots.differences(pair).next();
        // benchstat sorts configurations by value even without an order, though it documents otherwise.
        first.map_or(Ordering::Equal, |(_, [a, b])| {
            order.compare(a, b).then(a.cmp(b))
        })
    }
}

fn intern<T>(set: &mut IndexSet<Box<T>, RandomState>, value: &T) -> usize
where
    T: ?Sized + Eq + std::hash::Hash,
    for<'a> Box<T>: From<&'a T>,
{
    (set.get_index_of(value)).unwrap_or_else(|| set.insert_full(value.into()).0)
}

/// For each of `count` items, its place in a stable sort.
fn places(count: usize, compare: impl Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sorted = Vec::from_iter(0..count);
    sorted.sort_by(|a, b| compare(*a, *b));
    let mut places = vec![0; count];
    for (place, item) in sorted.into_iter().enumerate() {
        places[item] = place;
    }
    places
}
