//! Filters, such as `.name:/^Sort/ -/size:(8 OR 16) .unit:ns/op`.

use anyhow::Result;
use regex::Regex;

use super::key::Key;
use super::scanner::Scanner;
use crate::results::benchfmt::{BenchResult, Measurement};

/// Parsing and matching recurse, so this bounds their stack.
const MAX_NESTING: usize = 100;

#[derive(Debug)]
pub(crate) struct Filter(Node);

#[derive(Debug)]
enum Node {
    All(Vec<Node>),
    Any(Vec<Node>),
    Not(Box<Node>),
    Key(Key, Vec<Pattern>),
    Unit(Vec<Pattern>),
}

#[derive(Debug)]
enum Pattern {
    Literal(String),
    Regex(Regex),
}

impl Filter {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut scanner = Scanner::new(text);
        let root = alternatives(&mut scanner, 0)?;
        match scanner.peek() {
            None => Ok(Self(root)),
            Some(stray) => Err(scanner.error(&format!("unexpected \"{stray}\""))),
        }
    }

    pub(crate) fn keeps(&self, result: &BenchResult, measurement: &Measurement) -> bool {
        self.0.matches(result, measurement)
    }

    /// Whether it looks at a part of the benchmarks' names.
    pub(crate) fn splits_names(&self) -> bool {
        self.0.splits_names()
    }
}

impl Node {
    fn splits_names(&self) -> bool {
        match self {
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().any(Self::splits_names),
            Self::Not(node) => node.splits_names(),
            Self::Key(key, _) => key.is_part_of_name(),
            Self::Unit(_) => false,
        }
    }

    fn matches(&self, result: &BenchResult, measurement: &Measurement) -> bool {
        match self {
            Self::All(nodes) => nodes.iter().all(|node| node.matches(result, measurement)),
            Self::Any(nodes) => nodes.iter().any(|node| node.matches(result, measurement)),
            Self::Not(node) => !node.matches(result, measurement),
            Self::Key(key, patterns) => any_matches(patterns, key.value(result)),
            Self::Unit(patterns) => {
                any_matches(patterns, measurement.unit())
                    || any_matches(patterns, measurement.written_unit())
            }
        }
    }
}

fn any_matches(patterns: &[Pattern], value: &str) -> bool {
    patterns.iter().any(|pattern| match pattern {
        Pattern::Literal(literal) => literal == value,
        Pattern::Regex(regex) => regex.is_match(value),
    })
}

fn alternatives(scanner: &mut Scanner, depth: usize) -> Result<Node> {
    let mut nodes = vec![conjunction(scanner, depth)?];
    while scanner.eat_keyword("OR") {
        nodes.push(conjunction(scanner, depth)?);
    }
    Ok(Node::Any(nodes))
}

fn conjunction(scanner: &mut Scanner, depth: usize) -> Result<Node> {
    let mut nodes = vec![term(scanner, depth)?];
    while !matches!(scanner.peek(), None | Some(')')) && !scanner.at_keyword("OR") {
        if !scanner.eat_keyword("AND") {
            nodes.push(term(scanner, depth)?);
        }
    }
    Ok(Node::All(nodes))
}

fn term(scanner: &mut Scanner, depth: usize) -> Result<Node> {
    if depth > MAX_NESTING {
        return Err(scanner.error(&format!("nested deeper than the limit of {MAX_NESTING}")));
    }
    if scanner.eat('*') {
        return Ok(Node::All(Vec::new()));
    }
    if scanner.eat('-') {
        return Ok(Node::Not(Box::new(term(scanner, depth + 1)?)));
    }
    if scanner.eat('(') {
        let inner = alternatives(scanner, depth + 1)?;
        return if scanner.eat(')') {
            Ok(inner)
        } else {
            Err(scanner.error("missing \")\""))
        };
    }
    let start = scanner.position();
    let key = scanner.key("expected key:value or subexpression")?;
    if !scanner.eat(':') {
        return Err(scanner.error_at(start, "expected key:value"));
    }
    let patterns = patterns(scanner)?;
    match key.as_str() {
        ".config" => Err(scanner.error_at(start, ".config is only allowed in projections")),
        ".unit" => Ok(Node::Unit(patterns)),
        _ => Ok(Node::Key(Key::named(&key), patterns)),
    }
}

/// One value, or `(a OR b)`.
fn patterns(scanner: &mut Scanner) -> Result<Vec<Pattern>> {
    let is_list = scanner.eat('(');
    let mut patterns = Vec::new();
    loop {
        patterns.push(match scanner.peek() {
            Some('/') => Pattern::Regex(scanner.regex()?),
            _ => Pattern::Literal(scanner.word("expected value")?),
        });
        if !is_list || scanner.eat(')') {
            return Ok(patterns);
        }
        if !scanner.eat_keyword("OR") {
            return Err(scanner.error("value list must be separated by OR"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::benchfmt::{Input, Reader, Record};
    use proptest::prelude::*;

    fn kept(filter: &str) -> String {
        let text = "os: a b\nBenchmarkA/n=1-2 1 1 ns/op 1 B/op\nos: c\nBenchmarkAB/n=2 1 1 ns/op";
        let filter = Filter::parse(filter).unwrap();
        let input = Input {
            label: "f".into(),
            path: "f".into(),
        };
        let mut kept = Vec::new();
        let visit = |record: Record| {
            let Record::Result(result) = record else {
                panic!("malformed")
            };
            let measurements = result
                .measurements
                .iter()
                .filter(|m| filter.keeps(result, m));
            kept.extend(measurements.map(|m| format!("{} {}", result.name, m.unit())));
        };
        Reader::default()
            .read(&input, text.as_bytes(), visit)
            .unwrap();
        kept.join(", ")
    }

    #[test]
    fn selects_by_key_and_by_unit() {
        let (time, bytes, other) = ("A/n=1-2 sec/op", "A/n=1-2 B/op", "AB/n=2 sec/op");
        for (filter, expected) in [
            ("*", vec![time, bytes, other]),
            (".name:A", vec![time, bytes]),
            (".name:/B$/", vec![other]),
            (r#"os:"a\x20b" AND -.unit:ns/op"#, vec![bytes]),
            (
                "/n:(2 OR 3) OR /gomaxprocs:2 .unit:sec/op",
                vec![time, other],
            ),
            (
                r#"-(/gomaxprocs:"" OR .fullname:/[/]x/) .file:f"#,
                vec![time, bytes],
            ),
        ] {
            assert_eq!(kept(filter), expected.join(", "), "{filter}");
        }
    }

    #[test]
    fn an_error_points_at_its_place() {
        let error = Filter::parse("é:b oops").unwrap_err().to_string();
        assert_eq!(
            error,
            "syntax error: expected key:value\n\té:b oops\n\t    ^"
        );
    }

    #[test]
    fn nesting_is_limited() {
        assert!(Filter::parse(&format!("{}*{}", "(".repeat(100), ")".repeat(100))).is_ok());
        for opener in ["(", "-"] {
            let error = Filter::parse(&opener.repeat(100_000))
                .unwrap_err()
                .to_string();
            assert!(
                error.contains("limit of 100") && error.len() < 300,
                "{error}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_filter_panics(text in r#"(a:|[-*():@, "/\\\[\]éxu0]|AND|OR|\.unit){0,16}"#) {
            let _ = Filter::parse(&text);
        }
    }
}
