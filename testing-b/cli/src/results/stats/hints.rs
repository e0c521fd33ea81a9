//! Notes on tables that are benchstat's, but probably not what the user meant.
//!
//! A line that a benchmark prints can scatter its samples, two files can miss each other over one
//! key, and the end of a name can pass for a CPU count. Each note names the cause and the cure.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::collector::{Cells, Position};
use crate::model::Both;
use crate::model::note::{Cure, KeyChange, ResultsNote};
use crate::results::benchfmt::HEADER_KEYS;
use crate::results::benchfmt::name::{PROCS_KEY, false_cpu_counts, split_procs};
use crate::results::query::{Difference, Grouping, KeyId};

/// A cure lists this many keys at most.
const MOST_IGNORED: usize = 9;
/// In how many tables a benchmark must stand with one sample before that looks like an accident.
const SCATTERED_TABLES: usize = 3;

/// The benchmark names in each file, by its label and whether they are another harness's.
pub(super) type Names = IndexMap<(String, bool), IndexSet<String>>;

pub(super) struct Hints<'a> {
    pub(super) grouping: &'a Grouping,
    pub(super) cells: &'a Cells,
    pub(super) names: &'a Names,
    /// Whether a flag looks at a part of the names, and so at where the CPU count starts.
    pub(super) splits_names: bool,
    /// The value of `-ignore`, which a cure must repeat.
    pub(super) ignored: &'a str,
}

impl<'a> Hints<'a> {
    pub(super) fn notes(&self) -> Vec<ResultsNote> {
        let scattering = self.scattering_keys();
        let misread = self.misread_names();
        let mut notes = Vec::new();
        if !scattering.is_empty() {
            notes.push(ResultsNote::Scattered {
                keys: scattering.iter().map(|key| (*key).to_owned()).collect(),
                cure: self.cure(scattering.iter().copied()),
            });
        }
        notes.extend(self.misses(&scattering, &misread));
        notes.extend(misread.first().map(|name| ResultsNote::FalseCpuCount {
            benchmark: (*name).to_owned(),
            count: split_procs(name).1.unwrap_or_default().to_owned(),
        }));
        notes
    }

    /// How to make `keys` count for nothing.
    fn cure(&self, keys: impl ExactSizeIterator<Item = &'a str>) -> Cure {
        if keys.len() > MOST_IGNORED {
            return Cure::TablePerPackage;
        }
        let given = self.ignored.split([',', ' ']).filter(|key| !key.is_empty());
        Cure::Ignore(given.chain(keys).map(str::to_owned).collect())
    }

    /// The keys of the user's own that give one file's samples of a benchmark a table each.
    fn scattering_keys(&self) -> IndexSet<&'a str> {
        let mut tables: IndexMap<(KeyId, KeyId), IndexSet<KeyId>> = IndexMap::new();
        if self.grouping.table.len() >= SCATTERED_TABLES {
            for (place, _) in self.cells.iter().filter(|(_, cell)| cell.values.len() == 1) {
                let of_benchmark = tables.entry((place.column, place.row)).or_default();
                of_benchmark.insert(place.table);
            }
        }
        let is_own = |field: &Difference| field.is_implied && !HEADER_KEYS.contains(&field.name);
        (tables.values())
            .filter(|tables| tables.len() >= SCATTERED_TABLES)
            .flat_map(|tables| tables.iter().zip(tables.iter().skip(1)))
            .map(|(a, b)| self.grouping.table.differences([*a, *b]))
            .filter(|differences| differences.iter().all(is_own))
            .flat_map(|differences| differences.into_iter().map(|field| field.name))
            .collect()
    }

    /// The names whose last number is wrongly taken for a CPU count, where that changes a table.
    fn misread_names(&self) -> IndexSet<&'a str> {
        let is_in_all = |name: &str| self.names.values().all(|names| names.contains(name));
        let all = || self.names.values().flatten().map(String::as_str);
        let stems: HashSet<&str> = (all().map(split_procs))
            .filter_map(|(stem, procs)| procs.and(split_procs(stem).1).map(|_| stem))
            .collect();
        let mut misread = IndexSet::new();
        for ((_, is_foreign), names) in self.names {
            let names = || names.iter().map(String::as_str);
            let doubted = false_cpu_counts(names());
            misread.extend(names().filter(|name| match is_foreign {
                true => self.splits_names && split_procs(name).1.is_some(),
                false => {
                    (doubted.contains(name) || stems.contains(name))
                        && (self.splits_names || !is_in_all(name))
                }
            }));
        }
        misread
    }

    /// A note for each file with benchmarks that the first file has too, but in another place.
    fn misses(&self, scattering: &IndexSet<&str>, misread: &IndexSet<&str>) -> Vec<ResultsNote> {
        let files = self.positions_by_file();
        let Some((base_label, base)) = files.first() else {
            return Vec::new();
        };
        let note = |(label, other): (&&str, &IndexSet<Position>)| {
            let shares_none = other.is_disjoint(base);
            let is_curable = |field: &Difference| match field.name {
                PROCS_KEY => shares_none && misread.is_empty(),
                // Among files that do compare, another package's namesake is another benchmark.
                key => field.is_implied && (shares_none || !HEADER_KEYS.contains(&key)),
            };
            let fields = self.closest_differences(base, other, is_curable)?;
            let mut keys: IndexSet<&str> = fields.iter().map(|field| field.name).collect();
            keys.iter().find(|key| !scattering.contains(**key))?;
            keys.extend(scattering);
            Some(ResultsNote::Missed {
                files: Both::new(*base_label, *label).map(str::to_owned),
                shares_none,
                causes: fields.iter().map(cause).collect(),
                cure: self.cure(keys.into_iter()),
            })
        };
        files.iter().skip(1).filter_map(note).collect()
    }

    /// Nothing, unless the files have a column each.
    fn positions_by_file(&self) -> IndexMap<&'a str, IndexSet<Position>> {
        let columns = &self.grouping.column;
        let mut files: IndexMap<&str, IndexSet<Position>> = IndexMap::new();
        if let Some(field) = columns.names().iter().position(|name| *name == ".file") {
            let labels = Vec::from_iter((0..columns.len()).map(|id| columns.values(id)[field]));
            for place in self.cells.keys() {
                let positions = files.entry(labels[place.column]).or_default();
                positions.insert((place.table, place.row));
            }
        }
        files
    }

    /// What sets apart the two most alike of the benchmarks that found no partner.
    fn closest_differences(
        &self,
        base: &IndexSet<Position>,
        other: &IndexSet<Position>,
        is_curable: impl Fn(&Difference) -> bool,
    ) -> Option<Vec<Difference<'a>>> {
        let grouping = self.grouping;
        let mut namesakes = HashMap::new();
        for &(table, row) in base.difference(other) {
            let (stem, procs) = grouping.row.values_and_procs(row);
            namesakes.entry(stem).or_insert((table, procs));
        }
        let mut tried = HashSet::new();
        let differences = |&(table, row): &Position| {
            let (stem, procs) = grouping.row.values_and_procs(row);
            let &(base_table, base_procs) = namesakes.get(&stem)?;
            tried
                .insert((base_table, base_procs, table, procs))
                .then_some(())?;
            let mut fields = grouping.table.differences([base_table, table]);
            fields.extend((base_procs != procs).then_some(Difference {
                name: PROCS_KEY,
                values: [base_procs, procs],
                is_implied: true,
            }));
            (fields.iter().all(&is_curable) && fields.iter().any(looks_unmeant)).then_some(fields)
        };
        // A file may have thousands of tables, and the first few tell as much as all.
        let candidates = other.difference(base).filter_map(differences).take(100);
        candidates.min_by_key(Vec::len)
    }
}

/// A harness wrote the key, or its value has a number in it, as a seed or a time has. Words of the
/// user's own, such as `note: cache on`, are probably meant to keep results apart.
fn looks_unmeant(field: &Difference) -> bool {
    let has_number = |value: &&str| value.contains(|c: char| c.is_ascii_digit());
    HEADER_KEYS.contains(&field.name) || field.values.iter().any(has_number)
}

fn cause(field: &Difference) -> KeyChange {
    let [base, other] = field.values.map(str::to_owned);
    KeyChange {
        key: (field.name != PROCS_KEY).then(|| field.name.to_owned()),
        values: Both::new(base, other),
    }
}
