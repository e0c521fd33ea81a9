//! `-threshold`: how much worse a result may get before a command fails. `diff` and `stat` share it.

use std::hash::{Hash, Hasher};
use std::str::FromStr;

use regex::Regex;

/// In percent.
pub(crate) const DEFAULT: f64 = 2.0;
const USAGE: &str =
    "write a percentage or `off`, as in 5, 5%, allocs/op=0, B/op=off, Parse:10 or Parse:ns/op=10";

/// One item of the flag: `[PATTERN:][UNIT=]PERCENT`.
#[derive(Clone, Debug)]
pub(crate) struct Threshold {
    pub(crate) pattern: Option<Pattern>,
    pub(crate) unit: Option<String>,
    percent: f64,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (pattern, rest) = split_off(text.trim(), ':');
        let (unit, number) = split_off(rest, '=');
        let percent = match number {
            "off" => Ok(f64::INFINITY),
            _ => number.strip_suffix('%').unwrap_or(number).parse(),
        };
        Ok(Self {
            percent: percent.ok().filter(|p| *p >= 0.0).ok_or(USAGE)?,
            pattern: pattern.map(Pattern::new).transpose()?,
            unit: unit.map(str::to_owned),
        })
    }
}

impl Hash for Threshold {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let pattern = self.pattern.as_ref().map(|pattern| &pattern.text);
        (pattern, &self.unit, self.percent.to_bits()).hash(hasher);
    }
}

/// What stands before the last `separator`, if there is one, and the rest.
fn split_off(text: &str, separator: char) -> (Option<&str>, &str) {
    (text.rsplit_once(separator)).map_or((None, text), |(before, rest)| (Some(before), rest))
}

impl Threshold {
    /// How closely this item names a result, if it applies at all.
    fn closeness(&self, name: &str, unit: &str) -> Option<(bool, u8)> {
        let own_unit = self.unit.as_deref();
        // A unit may itself have a colon in it.
        if let (Some(pattern), Some(own)) = (&self.pattern, own_unit)
            && unit.rsplit_once(':') == Some((&pattern.text, own))
        {
            return Some((false, 2));
        }
        let of_unit = match own_unit {
            None => 0,
            // These are the time over again, and would otherwise undo a looser threshold for it.
            Some("ns/op") if matches!(unit, "MB/s" | "elems/s" | "bits/s") => 1,
            Some(own) => (own == unit).then_some(2)?,
        };
        match &self.pattern {
            Some(pattern) => pattern.matches(name).then_some((true, of_unit)),
            None => Some((false, of_unit)),
        }
    }
}

/// The percent by which `unit` of benchmark `name` may get worse; infinite for `off`. An item with
/// a pattern beats one without, then one with a unit, then the later one.
pub(crate) fn percent(thresholds: &[Threshold], name: &str, unit: &str) -> f64 {
    (thresholds.iter())
        .filter_map(|item| Some((item.closeness(name, unit)?, item.percent)))
        .max_by_key(|(closeness, _)| *closeness)
        .map_or(DEFAULT, |(_, percent)| percent)
}

/// A pattern as `-bench` takes it: alternatives, each with an expression for each level of a name.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) text: String,
    alternatives: Vec<Vec<Regex>>,
}

impl Pattern {
    fn new(text: &str) -> Result<Self, String> {
        let levels = |alternative| split_outside_brackets(alternative, '/').map(Regex::new);
        let alternatives = split_outside_brackets(text, '|').map(|a| levels(a).collect());
        Ok(Self {
            text: text.to_owned(),
            alternatives: (alternatives.collect::<Result<_, _>>())
                .map_err(|error| format!("invalid pattern: {error}"))?,
        })
    }

    /// `name` is as in a report. It matches with or without its `-N` for the CPU count, and the
    /// target that may stand in front takes no part.
    pub(crate) fn matches(&self, name: &str) -> bool {
        let name = match name.split_once(":Benchmark") {
            Some((target, _)) if !name.starts_with("Benchmark") => &name[target.len() + 1..],
            _ => name,
        };
        let bare = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut names = [Some(name), bare.strip_suffix('-')].into_iter().flatten();
        names.any(|name| {
            self.alternatives.iter().any(|levels| {
                let mut parts = name.split('/');
                (levels.iter()).all(|level| parts.next().is_some_and(|part| level.is_match(part)))
            })
        })
    }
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
    use proptest::prelude::*;

    use super::*;

    fn of(list: &str, name: &str, unit: &str) -> f64 {
        let thresholds: Vec<_> = list.split(',').map(|t| t.parse().unwrap()).collect();
        percent(&thresholds, name, unit)
    }

    #[test]
    fn a_unit_has_its_own_threshold() {
        let of = |unit| of("ns/op=10%,B/op=off,p99:ns=1,7,5", "BenchmarkA", unit);
        assert_eq!(
            ["ns/op", "MB/s", "bits/s", "allocs/op", "B/op", "p99:ns"].map(of),
            [10.0, 10.0, 10.0, 5.0, f64::INFINITY, 1.0]
        );
    }

    #[test]
    fn a_pattern_reads_as_in_bench_and_beats_the_general_items() {
        let list = "Parse$:allocs/op=0,Parse$:10,Sort/size=(8|9)$|Fmt:ns/op=20,ns/op=5";
        for (name, unit, percent) in [
            ("BenchmarkParse-2", "ns/op", 10.0),
            ("BenchmarkParse/json", "allocs/op", 0.0),
            ("BenchmarkParser", "ns/op", 5.0),
            ("BenchmarkSort/size=8-16", "ns/op", 20.0),
            ("BenchmarkSort/size=8-16", "B/op", DEFAULT),
            ("BenchmarkSort/size=80", "ns/op", 5.0),
            ("BenchmarkSort", "ns/op", 5.0),
            ("BenchmarkFmt", "MB/s", 20.0),
        ] {
            assert_eq!(of(list, name, unit), percent, "{name} {unit}");
        }
        assert!("(:5".parse::<Threshold>().is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_threshold_is_refused_or_not_negative(text in r"(=|:|%|-|off|nan|[0-9.]|\PC){0,6}") {
            prop_assert!(text.parse::<Threshold>().map_or(true, |t| t.percent >= 0.0));
        }
    }
}
