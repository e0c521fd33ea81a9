//! A part of a comparison, and putting the parts together again.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `-shard=K/N`: every Nth benchmark, from the Kth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) number: usize,
    pub(crate) of: usize,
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
    pub(crate) const ALL: Self = Self { number: 1, of: 1 };

    pub(crate) fn share<T>(self, items: Vec<T>) -> Vec<T> {
        (items.into_iter().skip(self.number - 1).step_by(self.of)).collect()
    }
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
