//! The parts of a benchmark's name, such as `Sort/size=8/stable-4`.

use std::collections::{HashMap, HashSet};

/// What a result line has before the name.
pub(crate) const PREFIX: &str = "Benchmark";
/// The key that stands for the `-4`.
pub(crate) const PROCS_KEY: &str = "/gomaxprocs";

/// Splits off the CPU count: `Sort/size=8` and `4`.
pub(crate) fn split_procs(name: &str) -> (&str, Option<&str>) {
    let rest = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match rest.strip_suffix('-') {
        Some(stem) if rest.len() < name.len() => (stem, Some(&name[rest.len()..])),
        _ => (name, None),
    }
}

/// Those of one run's `names`, such as `sha-256`, whose last number is probably no CPU count.
///
/// A run on one CPU adds no suffix. A real count, unlike such a number, is on every benchmark.
pub(crate) fn false_cpu_counts<'a>(names: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    const RARE_CPUS: u64 = 128;
    let names = HashSet::<&str>::from_iter(names);
    let (mut counted, mut stems_by_count) = (HashSet::new(), HashMap::<&str, usize>::new());
    for (stem, procs) in names.iter().map(|name| split_procs(name)) {
        if let Some(procs) = procs {
            counted.insert(stem);
            *stems_by_count.entry(procs).or_default() += 1;
        }
    }
    let is_uncounted = |name: &&str| split_procs(name).1.is_none() && !counted.contains(name);
    let ran_on_one_cpu = names.iter().any(is_uncounted);
    let is_false = |name: &&str| match split_procs(name) {
        (stem, Some(procs)) if !names.contains(stem) => {
            let is_shared = counted.len() > 1 && stems_by_count[procs] == counted.len();
            let is_common = procs.parse().is_ok_and(|cpus: u64| cpus < RARE_CPUS);
            ran_on_one_cpu || !(is_shared || is_common)
        }
        _ => false,
    };
    names.iter().copied().filter(is_false).collect()
}

/// The top-level benchmark: `Sort`.
pub(crate) fn base(name: &str) -> &str {
    name.split_once('/')
        .map_or_else(|| split_procs(name).0, |(base, _)| base)
}

/// The value of a key such as `/size`, or nothing if the name lacks it.
pub(crate) fn value<'a>(name: &'a str, key: &str) -> &'a str {
    let (stem, procs) = split_procs(name);
    procs
        .filter(|_| key == PROCS_KEY)
        .or_else(|| {
            stem.split('/')
                .skip(1)
                .find_map(|level| level_value(level, key))
        })
        .unwrap_or_default()
}

/// The name less the given keys. `.name` leaves a `*` in its place.
pub(crate) fn without(name: &str, keys: &[String]) -> String {
    let drops = |key: &str| keys.iter().any(|dropped| dropped == key);
    let (stem, procs) = split_procs(name);
    let mut levels = stem.split('/');
    let base = levels.next().unwrap_or_default();
    let mut kept = String::from(if drops(".name") { "*" } else { base });
    for level in levels.filter(|level| keys.iter().all(|key| level_value(level, key).is_none())) {
        kept.extend(["/", level]);
    }
    if let Some(procs) = procs.filter(|_| !drops(PROCS_KEY)) {
        kept.extend(["-", procs]);
    }
    kept
}

fn level_value<'a>(level: &'a str, key: &str) -> Option<&'a str> {
    level
        .strip_prefix(key.strip_prefix('/')?)?
        .strip_prefix('=')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_part() {
        let name = "Sort/size=8/stable/sizes=9-4";
        assert_eq!(base(name), "Sort");
        assert_eq!(base("Sort-4"), "Sort");
        assert_eq!(value(name, "/size"), "8");
        assert_eq!(value(name, "/sizes"), "9");
        assert_eq!(value(name, "/stable"), "");
        assert_eq!(value(name, PROCS_KEY), "4");
        assert_eq!(split_procs("Sort-"), ("Sort-", None));
        assert_eq!(split_procs("Utf8"), ("Utf8", None));
    }

    #[test]
    fn a_real_cpu_count_is_on_every_benchmark() {
        for (names, expected) in [
            ("Hash/sha-256 Hash/sha-512", "Hash/sha-256 Hash/sha-512"),
            ("Sum Utf-8", "Utf-8"),
            ("Sum Sum-2 Sort Sort-2", ""),
            ("Sum-256 Sort-256", ""),
            ("Sum-2 Sum-4 Hash/sha-256-2", ""),
        ] {
            let found = false_cpu_counts(names.split(' '));
            assert_eq!(found, expected.split_whitespace().collect(), "{names}");
        }
    }

    #[test]
    fn drops_keys() {
        let keys = [".name", "/size", PROCS_KEY].map(String::from);
        assert_eq!(without("Sort/size=8/stable-4", &keys), "*/stable");
        assert_eq!(
            without("Sort/size=8/stable-4", &keys[1..2]),
            "Sort/stable-4"
        );
    }
}
