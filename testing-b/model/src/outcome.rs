//! Whether a report passes. A pass says that everything was judged, and that nothing is past its
//! threshold.

use serde::{Deserialize, Serialize};

use super::{Report, Row};

/// The values are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass = 0,
    Fail = 1,
    Incomplete = 2,
}

/// Something that keeps a report from passing, though it is no regression. Most name a benchmark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap<'a> {
    /// The report has this many errors.
    Errors(usize),
    /// The comparison was stopped before this many benchmarks had their verdicts.
    Unmeasured(usize),
    NothingCompared,
    /// One side skips it, or it is gone although its source is not.
    Lost(&'a str),
    InDoubt(&'a str),
    /// Only under `-strict`.
    Undecided(&'a str),
    /// Only under `-strict`.
    Removed(&'a str),
}

impl Report {
    pub fn outcome(&self) -> Outcome {
        if self.rows().any(|(_, row)| row.fails_gate) {
            Outcome::Fail
        } else if self.gaps().is_empty() {
            Outcome::Pass
        } else {
            Outcome::Incomplete
        }
    }

    /// The gravest first.
    pub fn gaps(&self) -> Vec<Gap<'_>> {
        let (errors, unmeasured) = (self.errors.len(), self.unmeasured.len());
        let mut gaps = Vec::from_iter((errors > 0).then_some(Gap::Errors(errors)));
        gaps.extend((unmeasured > 0).then_some(Gap::Unmeasured(unmeasured)));
        let may_be_empty = self.is_empty_shard || self.is_base_excused;
        if gaps.is_empty() && self.rows().next().is_none() && !may_be_empty {
            gaps.push(Gap::NothingCompared);
        }
        gaps.extend(self.lost.iter().map(|name| Gap::Lost(name)));
        for benchmark in &self.benchmarks {
            if benchmark.rows.iter().any(Row::is_in_doubt) {
                gaps.push(Gap::InDoubt(&benchmark.name));
            } else if self.is_strict && benchmark.rows.iter().any(Row::is_open) {
                gaps.push(Gap::Undecided(&benchmark.name));
            }
        }
        let removed = self.removed.iter().filter(|_| self.is_strict);
        gaps.extend(removed.map(|name| Gap::Removed(name)));
        gaps
    }

    /// The most, in percent, by which an undecided row may be worse. `None` if none may be.
    pub fn largest_bound(&self) -> Option<f64> {
        let open = self.rows().filter(|(_, row)| row.is_open());
        (open.map(|(_, row)| row.worst_case).reduce(f64::max)).filter(|bound| *bound > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::{Benchmark, Problem, Shard};

    /// What became of a benchmark, as the test knows it.
    #[derive(Clone, Copy, Debug)]
    enum Fate {
        Decided {
            fails: bool,
        },
        /// Its interval ends this many points past the threshold.
        Undecided(f64),
        Failed,
        SkippedOnOneSide,
        Stopped,
        Added,
        Removed,
    }

    fn fate() -> impl Strategy<Value = Fate> {
        prop_oneof![
            12 => Just(Fate::Decided { fails: false }),
            1 => Just(Fate::Decided { fails: true }),
            4 => (-2.0..14.0).prop_map(Fate::Undecided),
            1 => prop::sample::select(vec![Fate::Failed, Fate::SkippedOnOneSide, Fate::Stopped]),
            2 => prop::sample::select(vec![Fate::Added, Fate::Removed]),
        ]
    }

    fn add(report: &mut Report, name: String, fate: Fate, threshold: f64) {
        let row = |is_decided, fails_gate, past: f64| Row {
            is_decided,
            fails_gate,
            threshold,
            worst_case: threshold + past,
            ..Row::default()
        };
        let rows = match fate {
            Fate::Decided { fails } => vec![row(true, false, -1.0), row(true, fails, 0.5)],
            Fate::Undecided(past) => vec![row(true, false, -1.0), row(false, false, past)],
            Fate::Failed => return report.errors.push(Problem::Error(name)),
            Fate::SkippedOnOneSide => return report.lost.push(name),
            Fate::Stopped => return report.unmeasured.push(name),
            Fate::Added => return report.added.push(name),
            Fate::Removed => return report.removed.push(name),
        };
        report.benchmarks.push(Benchmark {
            name,
            rows,
            ..Benchmark::default()
        });
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 2000, ..crate::seeded() })]

        #[test]
        fn a_pass_means_that_everything_was_judged_and_nothing_is_past_its_threshold(
            fates in vec((fate(), prop::bool::weighted(0.1), 0.0..20.0), 0..6),
            shards in 1..4_usize,
            is_one_missing in prop::bool::weighted(0.1),
        ) {
            let part = |number| Report { shard: Some(Shard { number, of: shards }), ..Report::default() };
            let mut parts = Vec::from_iter((1..=shards).map(part));
            for (index, &(fate, is_accepted, threshold)) in fates.iter().enumerate() {
                let name = format!("Benchmark{}{index}", if is_accepted { "Accepted" } else { "" });
                add(&mut parts[index % shards], name, fate, threshold);
            }
            parts.truncate(shards - usize::from(is_one_missing));
            let mut report = Report::merged(parts);
            report.accept(&"Accepted".parse().unwrap());

            let mut is_worse = false;
            let (mut is_compared, mut is_all_judged) = (false, !is_one_missing);
            let seen = fates.iter().enumerate().filter(|(at, _)| !is_one_missing || at % shards < shards - 1);
            for (_, &(fate, is_accepted, _)) in seen {
                is_compared |= matches!(fate, Fate::Decided { .. } | Fate::Undecided(_));
                match fate {
                    Fate::Decided { fails } => is_worse |= fails && !is_accepted,
                    Fate::Undecided(past) => is_all_judged &= past <= 8.0 || is_accepted,
                    Fate::SkippedOnOneSide => is_all_judged &= is_accepted,
                    Fate::Failed | Fate::Stopped => is_all_judged = false,
                    Fate::Added | Fate::Removed => {}
                }
            }
            let expected = match (is_worse, is_compared && is_all_judged) {
                (true, _) => Outcome::Fail,
                (false, true) => Outcome::Pass,
                (false, false) => Outcome::Incomplete,
            };
            prop_assert_eq!(report.outcome(), expected);
        }
    }

    #[test]
    fn only_an_empty_shard_passes_with_nothing_compared() {
        let empty = |is_empty_shard| Report {
            is_empty_shard,
            ..Report::default()
        };
        assert_eq!(empty(true).outcome(), Outcome::Pass);
        assert_eq!(empty(false).gaps(), [Gap::NothingCompared]);
        assert_eq!(
            Report::merged(vec![empty(true)]).gaps(),
            [Gap::NothingCompared]
        );
    }
}
