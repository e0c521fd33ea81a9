//! The flags `-table`, `-row`, `-col` and `-ignore`, parsed into projections.

use anyhow::{Context, Result};

use super::key::Key;
use super::order::Order;
use super::projection::{ALL_CONFIG, FULL_NAME, Projection, Term};
use super::scanner::Scanner;
use crate::results::benchfmt::BenchResult;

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
