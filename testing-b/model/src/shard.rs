//! A part of a comparison, and putting the parts together again.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Both, Problem, Report};

const MOST_NAMED_AS_MISSING: usize = 20;

/// `-shard=K/N`: every Nth benchmark, from the Kth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shard {
    pub number: usize,
    pub of: usize,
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

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl Shard {
    pub const ALL: Self = Self { number: 1, of: 1 };

    pub fn share<T>(self, items: Vec<T>) -> Vec<T> {
        (items.into_iter().skip(self.number - 1).step_by(self.of)).collect()
    }
}

impl Report {
    /// One report of all that `parts` found. It has an error for each shard that is missing, and for
    /// a part that compared other commits.
    pub fn merged(parts: Vec<Self>) -> Self {
        // Shards of different benchmarks do not complete each other. One that ended in an error does
        // not know its benchmarks.
        let first = parts.iter().find_map(|part| part.sharded.clone());
        let mut sets = BTreeMap::<_, Vec<Shard>>::new();
        for part in &parts {
            let set = sets.entry(part.sharded.clone().or(first.clone()));
            set.or_default().extend(part.shard);
        }
        let mut whole = Self::default();
        for part in parts {
            let commits = |report: &Self| report.sides.clone().map(|version| version.commit);
            // A part that ended in an error does not know its sides.
            if whole.sides == Both::default() {
                (whole.sides, whole.repeat) = (part.sides, part.repeat);
            } else if part.sides != Both::default() && commits(&part) != commits(&whole) {
                whole
                    .errors
                    .push(Problem::OtherCommits(part.sides.map(|it| it.label)));
            }
            whole.benchmarks.extend(part.benchmarks);
            whole.added.extend(part.added);
            whole.removed.extend(part.removed);
            whole.skipped.extend(part.skipped);
            whole.lost.extend(part.lost);
            whole.unmeasured.extend(part.unmeasured);
            whole.rough.extend(part.rough);
            for error in part.errors {
                if !whole.errors.contains(&error) {
                    whole.errors.push(error);
                }
            }
            part.notes.into_iter().for_each(|note| whole.note(note));
            whole.is_base_excused |= part.is_base_excused;
            whole.is_strict |= part.is_strict;
            whole.is_versus |= part.is_versus;
            whole.has_rivals |= part.has_rivals;
        }
        let lacking = sets.values().flat_map(|shards| missing(shards));
        whole.errors.extend(lacking.map(Problem::MissingShard));
        whole
    }
}

/// The first few shards that `given` lacks. Several sets may be there, such as one for each platform,
/// so a shard must come as often as any other of its set.
fn missing(given: &[Shard]) -> impl Iterator<Item = Shard> {
    let count = |shard: Shard| given.iter().filter(|it| **it == shard).count();
    let sizes = BTreeSet::from_iter(given.iter().map(|shard| shard.of));
    let lacking = sizes.into_iter().flat_map(move |of| {
        let most = given
            .iter()
            .filter(|it| it.of == of)
            .map(|it| count(*it))
            .max();
        (1..=of)
            .map(move |number| Shard { number, of })
            .filter(move |it| Some(count(*it)) < most)
    });
    lacking.take(MOST_NAMED_AS_MISSING)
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

    #[test]
    fn a_shard_is_missing_if_its_set_has_more_of_another() {
        for (given, expected) in [
            ("2/2 1/2", ""),
            ("2/3", "1/3 3/3"),
            ("1/2 2/2 1/2", "2/2"),
            ("1/2 2/2 1/3 2/3", "3/3"),
        ] {
            let given = Vec::from_iter(given.split(' ').map(|it| it.parse().unwrap()));
            assert_eq!(
                Vec::from_iter(missing(&given).map(|it| it.to_string())).join(" "),
                expected
            );
        }
    }

    #[test]
    fn shards_of_different_benchmarks_do_not_make_a_whole() {
        let errors = |digests: [Option<&str>; 2]| {
            let parts = digests.into_iter().zip(1..).map(|(digest, number)| Report {
                shard: Some(Shard { number, of: 2 }),
                sharded: digest.map(str::to_owned),
                ..Report::default()
            });
            Report::merged(parts.collect()).errors.len()
        };
        assert_eq!(errors([Some("a"), Some("a")]), 0);
        assert_eq!(errors([None, Some("a")]), 0);
        assert_eq!(errors([Some("a"), Some("b")]), 2);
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
