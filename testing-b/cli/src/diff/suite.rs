//! Pairs up the benchmarks of the two sides, and measures each pair.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::process::{self, Leaf, Listing, Processes, Program, Skipped};
use super::progress::Progress;
use super::{BASE, Both, HEAD, Options, Report, SIDE_NAMES, method};

/// `-shard=K/N`: every Nth benchmark, from the Kth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    number: usize,
    of: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/');
        match numbers.map(|(number, of)| (number.parse(), of.parse())) {
            Some((Ok(number), Ok(of))) if (1..=of).contains(&number) => Ok(Self { number, of }),
            _ => Err("write K/N with K from 1 to N, as in 2/4"),
        }
    }
}

impl Shard {
    fn share<T>(self, items: Vec<T>) -> Vec<T> {
        (items.into_iter().skip(self.number - 1).step_by(self.of)).collect()
    }
}

type Listed<'a> = Vec<(&'a Program, Listing)>;
/// Each side's copy of a benchmark, by the name that the report gives it.
type Pairs<'a> = Vec<(String, Both<Option<(&'a Program, &'a Leaf)>>)>;

/// An error here leaves nothing to report. One benchmark's error is part of the report.
pub(crate) fn compare(programs: &Both<Vec<Program>>, options: &Options) -> Result<Report> {
    let progress = Progress::new();
    let mut report = Report::default();
    let mut listed: Both<Listed<'_>> = Default::default();
    for side in [BASE, HEAD] {
        for program in &programs[side] {
            let listing = program.list(options, |name| progress.show(format!("listing {name}")));
            let listing = listing.context(SIDE_NAMES[side])?;
            // A parent fails with its sub-benchmark, and has nothing to add.
            for (name, log) in &listing.failed {
                let has_failed_sub =
                    (listing.failed.iter()).any(|(sub, _)| sub != name && is_within(sub, name));
                if !log.is_empty() || !has_failed_sub {
                    let failure = process::failure(log);
                    (report.errors).push(format!("{name}: {}: {failure}", SIDE_NAMES[side]));
                }
            }
            listed[side].push((program, listing));
        }
    }

    let mut common = Vec::new();
    for (name, sides) in pair_up(&listed) {
        let (leaf, absent, list) = match sides {
            [Some((base, leaf)), Some((head, _))] => {
                common.push((name, [base, head], leaf));
                continue;
            }
            [None, Some((_, leaf))] => (leaf, BASE, &mut report.added),
            [Some((_, leaf)), None] => (leaf, HEAD, &mut report.removed),
            [None, None] => continue,
        };
        let mut others = listed[absent].iter().map(|(_, listing)| listing);
        let covers = |other: &String| is_within(&leaf.name, other);
        if others.clone().any(|l| l.skipped.iter().any(covers)) {
            report.skipped.push(name);
        } else if !others.any(|l| l.failed.iter().any(|(other, _)| covers(other))) {
            list.push(name);
        }
    }
    if common.is_empty() && report.errors.is_empty() {
        if report.added.is_empty() && report.removed.is_empty() && report.skipped.is_empty() {
            bail!("no benchmark matches");
        }
        (report.errors).push("no benchmark that matches is in both base and head".to_owned());
    }
    for list in [&mut report.added, &mut report.removed, &mut report.skipped] {
        *list = options.shard.share(std::mem::take(list));
    }

    let common = options.shard.share(common);
    let (count, mut random) = (common.len(), fastrand::Rng::new());
    for (number, (name, programs, leaf)) in (1..).zip(common) {
        let show = |round| progress.show(format!("[{number}/{count}] {name}, round {round}"));
        show(0);
        let mut rig = Processes::new(programs, leaf, options)?;
        match method::measure(&mut rig, options.budget, &options.gate, &mut random, show) {
            Ok(measured) => report.benchmarks.push((name, measured)),
            Err(error) if error.is::<Skipped>() => report.skipped.push(name),
            Err(error) => report.errors.push(format!("{name}: {error:#}")),
        }
    }
    if count > 0 && report.benchmarks.is_empty() && report.errors.is_empty() {
        report.errors.push("every benchmark was skipped".to_owned());
    }
    Ok(report)
}

fn is_within(name: &str, parent: &str) -> bool {
    (name.strip_prefix(parent)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Benchmarks pair by name, so that one may move to another target. A name that several targets
/// have gets its package and target in front.
fn pair_up<'a>(listed: &'a Both<Listed<'a>>) -> Pairs<'a> {
    let leaves = |side: usize| {
        (listed[side].iter())
            .flat_map(|(program, listing)| listing.leaves.iter().map(|leaf| (*program, leaf)))
    };
    let mut ambiguous = HashSet::new();
    for side in [BASE, HEAD] {
        let mut owners = HashMap::new();
        for (program, leaf) in leaves(side) {
            if !std::ptr::eq(*owners.entry(&leaf.name).or_insert(program), program) {
                ambiguous.insert(&leaf.name);
            }
        }
    }
    let mut pairs = IndexMap::<_, Both<_>>::new();
    for side in [HEAD, BASE] {
        for (program, leaf) in leaves(side) {
            let binary = &program.binary;
            let place = (ambiguous.contains(&leaf.name))
                .then(|| format!("{}/{}:", binary.package, binary.target));
            let key = (place.unwrap_or_default() + &leaf.name, leaf.cpu);
            pairs.entry(key).or_default()[side] = Some((program, leaf));
        }
    }
    let label = |(name, cpu)| {
        if cpu == 1 {
            name
        } else {
            format!("{name}-{cpu}")
        }
    };
    pairs
        .into_iter()
        .map(|(key, sides)| (label(key), sides))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn shards_take_each_benchmark_once() {
        let share = |text: &str| text.parse::<Shard>().unwrap().share((0..5).collect());
        assert_eq!(
            ["1/3", "2/3", "3/3"].map(share),
            [vec![0, 3], vec![1, 4], vec![2]]
        );
        for text in ["0/2", "3/2", "1/0", "1", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_shard_is_refused_or_works(text in r"(/|[0-9]{1,21}|\PC){0,4}") {
            if let Ok(shard) = text.parse::<Shard>() {
                shard.share(vec![1, 2, 3]);
            }
        }
    }
}
