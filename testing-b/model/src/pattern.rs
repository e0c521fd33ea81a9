//! What `-threshold` and `-accept` choose benchmarks by: a pattern, or a name from a report.

use std::str::FromStr;

use regex::Regex;
use testing_b_protocol::Suggestion;

const PREFIX: &str = "Benchmark";

/// A pattern as `-bench` takes it: alternatives, each with an expression for each level of a name.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    /// Empty for a name that is no valid pattern.
    alternatives: Vec<Vec<Regex>>,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("the pattern is empty; `.` matches every benchmark".to_owned());
        }
        let levels = |alternative| split_outside_brackets(alternative, '/').map(Regex::new);
        let alternatives = split_outside_brackets(text, '|').map(|a| levels(a).collect());
        let alternatives = match alternatives.collect() {
            Ok(alternatives) => alternatives,
            Err(_) if without_target(text).starts_with(PREFIX) => Vec::new(),
            Err(error) => return Err(format!("invalid pattern: {error}")),
        };
        let text = text.to_owned();
        Ok(Self { text, alternatives })
    }
}

impl Pattern {
    /// Whether it matches whatever the benchmarks are called, as `.` does.
    pub fn matches_all(&self) -> bool {
        self.matches(PREFIX) && self.matches("BenchmarkAny/name")
    }

    /// `name` is as in a report. It matches with or without its target and its `-N`.
    pub fn matches(&self, name: &str) -> bool {
        let with_and_without_cpus = |name| [name, without_cpus(name)];
        let own = with_and_without_cpus(without_target(name));
        let is_named = |name: &&str| {
            (name.strip_prefix(&self.text))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_matched = |name: &&str| {
            self.alternatives.iter().any(|levels| {
                let mut parts = name.split('/');
                (levels.iter()).all(|level| parts.next().is_some_and(|part| level.is_match(part)))
            })
        };
        own.iter().chain(&with_and_without_cpus(name)).any(is_named) || own.iter().any(is_matched)
    }
}

/// Without the `package/target:` in front, if there is one.
fn without_target(name: &str) -> &str {
    match name.split_once(":Benchmark") {
        Some((target, _)) if !name.starts_with(PREFIX) => &name[target.len() + 1..],
        _ => name,
    }
}

fn without_cpus(name: &str) -> &str {
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit());
    bare.strip_suffix('-').unwrap_or(name)
}

/// The name that is most like `text`.
pub fn nearest<'a>(text: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    fn plain(name: &str) -> &str {
        without_cpus(without_target(name))
    }
    let likeness = |name| Some((Suggestion::likeness(plain(text), plain(name))?, name));
    let best = names
        .filter_map(likeness)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| name)
}

fn split_outside_brackets(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_escaped) = (0, false);
    text.split(move |c| {
        let was_escaped = std::mem::take(&mut is_escaped);
        match c {
            _ if was_escaped => {}
            '\\' => is_escaped = true,
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => return c == separator && depth == 0,
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_a_report_matches_its_benchmark() {
        for (text, name, matches) in [
            ("BenchmarkU64[0]/itoa-2", "BenchmarkU64[0]/itoa-2", true),
            ("BenchmarkU64[0]/itoa", "BenchmarkU64[0]/itoa-2", true),
            ("BenchmarkU64[0]", "BenchmarkU64[0]/itoa-2", true),
            ("BenchmarkU64[0]/itoa-2", "BenchmarkU64[0]/fmt-2", false),
            ("BenchmarkOpen(", "app/work:BenchmarkOpen(-2", true),
            ("app/work:BenchmarkA-2", "app/work:BenchmarkA-2", true),
            ("app/work:BenchmarkA-2", "app/other:BenchmarkA-2", false),
            ("work", "app/work:BenchmarkA-2", false),
        ] {
            let pattern: Pattern = text.parse().unwrap();
            assert_eq!(pattern.matches(name), matches, "{text} {name}");
        }
        assert!("Open(".parse::<Pattern>().is_err() && "".parse::<Pattern>().is_err());
    }

    #[test]
    fn the_nearest_name_has_something_in_common() {
        let names = || ["BenchmarkParse/json-2", "BenchmarkSort-2"].into_iter();
        assert_eq!(nearest("parse/jsn", names()), Some("BenchmarkParse/json-2"));
        assert_eq!(nearest("BenchmarkZzz", names()), None);
    }
}
