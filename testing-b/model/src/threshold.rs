//! `-threshold`: how much worse a result may get before a command fails. `diff` and `stat` share it.

use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::TIME;
use super::pattern::Pattern;
use super::unit::{Unit, are_same};

/// In percent.
pub const DEFAULT: f64 = 2.0;
const THROUGHPUTS: [&str; 3] = ["B/s", "elems/s", "bits/s"];
const USAGE: &str =
    "write a percentage or `off`, as in 5, 5%, allocs/op=0, B/op=off, Parse:10 or Parse:ns/op=10";

/// One item of the flag: `[PATTERN:][UNIT=]PERCENT`.
#[derive(Clone, Debug)]
pub struct Threshold {
    pub pattern: Option<Pattern>,
    pub unit: Option<String>,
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
            pattern: pattern.map(str::parse).transpose()?,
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
            && are_same(unit, &format!("{}:{own}", pattern.text))
        {
            return Some((false, 2));
        }
        let of_unit = match own_unit {
            None => 0,
            Some(own) if are_same(own, unit) => 2,
            // These are the time over again, and would otherwise undo a looser threshold for it.
            Some(own) if are_same(own, TIME) && THROUGHPUTS.contains(&&*Unit::new(unit).base) => 1,
            Some(_) => return None,
        };
        match &self.pattern {
            Some(pattern) => pattern.matches(name).then_some((true, of_unit)),
            None => Some((false, of_unit)),
        }
    }
}

/// The percent by which `unit` of benchmark `name` may get worse; infinite for `off`. An item with
/// a pattern beats one without, then one with a unit, then the later one.
pub fn percent(thresholds: &[Threshold], name: &str, unit: &str) -> f64 {
    (thresholds.iter())
        .filter_map(|item| Some((item.closeness(name, unit)?, item.percent)))
        .max_by_key(|(closeness, _)| *closeness)
        .map_or(DEFAULT, |(_, percent)| percent)
}

/// Whether an item for `unit` itself applies to benchmark `name`.
pub fn names(thresholds: &[Threshold], name: &str, unit: &str) -> bool {
    (thresholds.iter()).any(|item| item.unit.is_some() && item.closeness(name, unit).is_some())
}

/// The value of one `-threshold`.
#[derive(Clone, Debug)]
pub struct List(pub Vec<Threshold>);

impl FromStr for List {
    type Err = String;

    /// A comma ends an item only after a percentage, since a name may have commas too.
    fn from_str(text: &str) -> Result<Self, String> {
        let (mut items, mut start) = (Vec::new(), 0);
        for (comma, _) in text.match_indices(',') {
            if let Ok(item) = text[start..comma].parse() {
                items.push(item);
                start = comma + 1;
            }
        }
        items.push(text[start..].parse()?);
        Ok(Self(items))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn of(list: &str, name: &str, unit: &str) -> f64 {
        percent(&list.parse::<List>().unwrap().0, name, unit)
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
    fn a_unit_may_be_spelt_as_a_report_prints_it() {
        let of = |unit| of("sec/op=10,B/s=20,cpu-sec/op=30", "BenchmarkA", unit);
        assert_eq!(
            ["ns/op", "elems/s", "MB/s", "cpu-ns/op", "B/op"].map(of),
            [10.0, 10.0, 20.0, 30.0, DEFAULT]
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
        assert_eq!(
            of("1,BenchmarkMap<u8,u8>-2:9", "BenchmarkMap<u8,u8>-2", "B/op"),
            9.0
        );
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
