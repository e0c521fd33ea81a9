//! Projections, such as `.name,/size@num`: they map a result to a table, a row or a column.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::key::Key;
use super::order::Order;
use super::scanner::Scanner;
use crate::benchfmt::{BenchResult, name};

const ALL_CONFIG: &str = ".config";
const FULL_NAME: &str = ".fullname";
/// Ends each value of a stored key. UTF-8 never holds this byte.
const VALUE_END: u8 = 0xff;

/// Numbers the distinct combinations of values that a projection has met.
pub(crate) type KeyId = usize;

/// The projections that together decide which cell a result belongs to.
pub(crate) struct Grouping {
    pub(crate) table: Projection,
    pub(crate) row: Projection,
    pub(crate) column: Projection,
    /// What no projection names and `-ignore` does not excuse. It should not vary within a cell.
    pub(crate) rest: Projection,
    required: Vec<(Key, Vec<String>)>,
}

impl Grouping {
    pub(crate) fn parse(table: &str, row: &str, column: &str, ignore: &str) -> Result<Self> {
        let parse = |flag: &str, text| parse_terms(text).with_context(|| format!("parsing {flag}"));
        let (table, row) = (parse("-table", table)?, parse("-row", row)?);
        let (column, ignore) = (parse("-col", column)?, parse("-ignore", ignore)?);
        let all = || [&table, &row, &column, &ignore].into_iter().flatten();
        let named: Vec<String> = all().map(|term| term.key.clone()).collect();
        let rest: Vec<Term> = [ALL_CONFIG, FULL_NAME]
            .into_iter()
            .filter(|key| !named.iter().any(|name| name == key))
            .map(|key| Term {
                key: key.to_owned(),
                order: Order::FirstSeen,
            })
            .collect();
        let required = all().filter_map(|term| match &term.order {
            Order::Listed(values) => Some((Key::named(&term.key), values.clone())),
            _ => None,
        });
        Ok(Self {
            table: Projection::new(&table, &named),
            row: Projection::new(&row, &named),
            column: Projection::new(&column, &named),
            rest: Projection::new(&rest, &named),
            required: required.collect(),
        })
    }

    /// Whether the result has one of the listed values for every `key@(a b)`.
    pub(crate) fn admits(&self, result: &BenchResult) -> bool {
        (self.required.iter()).all(|(key, values)| values.iter().any(|v| v == key.value(result)))
    }
}

struct Term {
    key: String,
    order: Order,
}

fn parse_terms(text: &str) -> Result<Vec<Term>> {
    let mut scanner = Scanner::new(text);
    let mut terms = Vec::new();
    while scanner.peek().is_some() {
        if !terms.is_empty() {
            scanner.eat(',');
        }
        let start = scanner.position();
        let key = scanner.key("expected key")?;
        let order = if scanner.eat('@') {
            parse_order(&mut scanner)?
        } else {
            Order::FirstSeen
        };
        match (key.as_str(), &order) {
            (".unit", _) => return Err(scanner.error_at(start, ".unit is only allowed in filters")),
            (ALL_CONFIG, Order::Listed(_)) => {
                return Err(scanner.error_at(start, "fixed order not allowed for .config"));
            }
            _ => terms.push(Term { key, order }),
        }
    }
    Ok(terms)
}

fn parse_order(scanner: &mut Scanner) -> Result<Order> {
    if scanner.eat('(') {
        let mut values = vec![scanner.word("nothing to match")?];
        while !scanner.eat(')') {
            values.push(scanner.word("missing )")?);
        }
        return Ok(Order::Listed(values));
    }
    let start = scanner.position();
    match scanner
        .word("expected named sort order or parenthesized list")?
        .as_str()
    {
        "first" => Ok(Order::FirstSeen),
        "alpha" => Ok(Order::Alphabetic),
        "num" => Ok(Order::Numeric),
        other => {
            Err(scanner.error_at(start, &format!("unknown order {other:?}: use alpha or num")))
        }
    }
}

struct Field {
    name: String,
    key: Key,
    order: Order,
    /// The position of the term that it comes from. `.config` gives a field for each key.
    term: usize,
}

pub(crate) struct Projection {
    /// Only grows, so that keys stored earlier stay valid.
    fields: Vec<Field>,
    /// The position and order of each `.config` term.
    config_terms: Vec<(usize, Order)>,
    /// Configuration keys that have a field already, here or in another projection.
    placed: HashSet<String>,
    config_revision: u64,
    /// The parts of a name that have a field of their own, and so leave `.fullname`.
    name_keys: Vec<String>,
    keys: IndexSet<Box<[u8]>, RandomState>,
    scratch: Vec<u8>,
}

impl Projection {
    fn new(terms: &[Term], named: &[String]) -> Self {
        let (mut fields, mut config_terms) = (Vec::new(), Vec::new());
        for (term, Term { key, order }) in terms.iter().enumerate() {
            match (key.as_str(), order.clone()) {
                // benchstat sorts whole configurations by value, though it documents otherwise.
                (ALL_CONFIG, Order::FirstSeen) => config_terms.push((term, Order::Alphabetic)),
                (ALL_CONFIG, order) => config_terms.push((term, order)),
                (_, order) => fields.push(Field {
                    name: key.clone(),
                    key: Key::named(key),
                    order,
                    term,
                }),
            }
        }
        let is_in_name = |key: &&String| matches!(Key::named(key), Key::BaseName | Key::Level(_));
        Self {
            fields,
            config_terms,
            placed: named.iter().cloned().collect(),
            config_revision: 0,
            name_keys: named.iter().filter(is_in_name).cloned().collect(),
            keys: IndexSet::default(),
            scratch: Vec::new(),
        }
    }

    pub(crate) fn project(&mut self, result: &BenchResult) -> KeyId {
        self.add_config_fields(result);
        self.scratch.clear();
        for field in &self.fields {
            let value = match field.key {
                Key::FullName if !self.name_keys.is_empty() => {
                    Cow::Owned(name::without(result.name, &self.name_keys))
                }
                _ => Cow::Borrowed(field.key.value(result)),
            };
            self.scratch.extend_from_slice(value.as_bytes());
            self.scratch.push(VALUE_END);
        }
        // An unset last field must not tell this key from one stored before the field existed.
        while self.scratch.pop_if(|byte| *byte == VALUE_END).is_some() {}
        match self.keys.get_index_of(self.scratch.as_slice()) {
            Some(id) => id,
            None => self.keys.insert_full(self.scratch.as_slice().into()).0,
        }
    }

    fn add_config_fields(&mut self, result: &BenchResult) {
        if self.config_terms.is_empty() || self.config_revision == result.config.revision() {
            return;
        }
        self.config_revision = result.config.revision();
        for name in result
            .config
            .keys()
            .filter(|key| self.placed.insert((*key).to_owned()))
        {
            self.fields
                .extend(self.config_terms.iter().map(|(term, order)| Field {
                    name: name.to_owned(),
                    key: Key::Config(name.to_owned()),
                    order: order.clone(),
                    term: *term,
                }));
        }
    }

    /// The names of the fields, as the user ordered them.
    pub(crate) fn names(&self) -> Vec<&str> {
        self.display_order()
            .map(|index| self.fields[index].name.as_str())
            .collect()
    }

    /// Whether the field is here only through `.config`, so that `-ignore` would remove it.
    pub(crate) fn is_implied(&self, name: &str) -> bool {
        let is_from_config =
            |field: &Field| self.config_terms.iter().any(|(t, _)| *t == field.term);
        self.fields
            .iter()
            .any(|field| field.name == name && is_from_config(field))
    }

    /// The values of a key, to go with [`Self::names`].
    pub(crate) fn values(&self, id: KeyId) -> Vec<&str> {
        let stored: Vec<&[u8]> = self.keys[id].split(|byte| *byte == VALUE_END).collect();
        let text = |bytes| str::from_utf8(bytes).expect("keys are built from strings");
        self.display_order()
            .map(|index| stored.get(index).map_or("", |v| text(v)))
            .collect()
    }

    /// For each key, its place when all are sorted field by field.
    pub(crate) fn ranks(&self) -> Vec<usize> {
        let keys: Vec<Vec<&str>> = (0..self.keys.len()).map(|id| self.values(id)).collect();
        let mut places: Vec<Vec<usize>> = vec![Vec::new(); keys.len()];
        for (position, index) in self.display_order().enumerate() {
            let distinct: IndexSet<&str> = keys.iter().map(|values| values[position]).collect();
            let mut sorted = Vec::from_iter(distinct);
            self.fields[index].order.sort(&mut sorted);
            let place_of: HashMap<&str, usize> = sorted.into_iter().zip(0..).collect();
            for (values, places) in keys.iter().zip(&mut places) {
                places.push(place_of[values[position]]);
            }
        }
        let mut ids: Vec<KeyId> = (0..keys.len()).collect();
        ids.sort_by_key(|id| &places[*id]);
        let mut ranks = vec![0; ids.len()];
        for (rank, id) in ids.into_iter().enumerate() {
            ranks[id] = rank;
        }
        ranks
    }

    fn display_order(&self) -> impl Iterator<Item = usize> {
        let mut indices: Vec<usize> = (0..self.fields.len()).collect();
        indices.sort_by_key(|index| self.fields[*index].term);
        indices.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_bad_projection_names_its_flag_and_fault() {
        for (text, fault) in [
            ("a@size", "unknown order \"size\""),
            ("a@()", "nothing to match"),
            ("a@(b", "missing )"),
            (",a", "expected key"),
            (".unit", ".unit is only allowed in filters"),
            (".config@(a)", "fixed order not allowed"),
        ] {
            let error = format!("{:#}", Grouping::parse("", "", text, "").err().unwrap());
            assert!(
                error.starts_with("parsing -col") && error.contains(fault),
                "{error}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_projection_panics(text in r#"([-*():@, "/\\éa]|num|\.config){0,16}"#) {
            let _ = parse_terms(&text);
        }
    }
}
