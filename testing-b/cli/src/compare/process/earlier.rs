//! The earlier benchmarks that a worker runs on its way to the one that it measures.
//!
//! A benchmark must meet the state that they leave in a plain run. Those that can leave any for it,
//! its *sources*, run in full before a long round. A few of the nearest others run one iteration, which
//! leaves the allocator much as a plain run does. Before any other round, only the nearest sources run,
//! and only for one iteration.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use testing_b_protocol::Target;

use crate::compare::method::History;

/// What the single iterations may take in all, before a long round and before any other.
const BEFORE_LONG: Duration = Duration::from_millis(50);
const BEFORE_OTHERS: Duration = Duration::from_millis(5);

/// A suite, and what is known of the benchmarks in it.
pub(super) struct Way<'a> {
    pub(super) targets: &'a [Target],
    pub(super) first_iterations: &'a HashMap<usize, Option<Duration>>,
    /// `None` if any benchmark may be one.
    pub(super) sources: Option<&'a HashSet<&'a str>>,
    /// The setup around a benchmark runs whether the benchmark does or not.
    pub(super) is_adopted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extent {
    OneIteration,
    Full,
}

impl Way<'_> {
    /// The places of the benchmarks to run, from `from` up to the one at `to`, in order. One that has
    /// never run is among them, so that its cost is known next time.
    pub(super) fn choose(&self, from: usize, to: usize, history: History) -> Vec<(usize, Extent)> {
        let mut left = match history {
            History::None => return Vec::new(),
            History::Brief => BEFORE_OTHERS,
            History::Full => BEFORE_LONG,
        };
        let mut chosen = Vec::new();
        for place in (from..to)
            .rev()
            .filter(|&it| self.targets[it].cpu == self.targets[to].cpu)
        {
            let is_source = (self.sources).is_none_or(|it| it.contains(&*self.targets[place].name));
            let extent = match self.first_iterations.get(&place) {
                Some(None) => continue,
                _ if is_source && history == History::Full => Extent::Full,
                None => Extent::OneIteration,
                Some(_) if !is_source && history == History::Brief => continue,
                Some(Some(own)) => match left.checked_sub(*own + self.parents(place, to)) {
                    Some(rest) => {
                        left = rest;
                        Extent::OneIteration
                    }
                    None => continue,
                },
            };
            chosen.push((place, extent));
        }
        chosen.reverse();
        chosen
    }

    /// What the parents of the benchmark at `place` take, unless they run anyway. The first benchmark
    /// below them has paid for that.
    fn parents(&self, place: usize, to: usize) -> Duration {
        let top = |place: usize| self.targets[place].name.split('/').next();
        let siblings = (0..place).rev().take_while(|&it| top(it) == top(place));
        match self.is_adopted || top(place) == top(to) {
            true => Duration::ZERO,
            false => (siblings
                .last()
                .and_then(|it| *self.first_iterations.get(&it)?))
            .unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a name, a colon, and the milliseconds of its first iteration, `?` or `broken`.
    /// The way leads to the last. In the answer, `!` marks those that run in full.
    fn chosen(suite: &str, sources: Option<&[&str]>, history: History) -> String {
        let words = Vec::from_iter(suite.split(' ').flat_map(|word| word.split_once(':')));
        let target = |&(name, _): &(&str, _)| Target {
            name: name.to_owned(),
            cpu: 1,
            shift: 0,
        };
        let known = words
            .iter()
            .enumerate()
            .filter(|(_, (_, cost))| *cost != "?");
        let costs = known.map(|(at, (_, cost))| (at, cost.parse().ok().map(Duration::from_millis)));
        let sources = sources.map(|names| HashSet::from_iter(names.iter().copied()));
        let way = Way {
            targets: &Vec::from_iter(words.iter().map(target)),
            first_iterations: &costs.collect(),
            sources: sources.as_ref(),
            is_adopted: false,
        };
        let chosen = way.choose(0, words.len() - 1, history).into_iter();
        let word = |(at, extent): (usize, _)| {
            words[at].0.to_owned() + if extent == Extent::Full { "!" } else { "" }
        };
        Vec::from_iter(chosen.map(word)).join(" ")
    }

    #[test]
    fn sources_run_in_full_before_a_long_round_and_the_nearest_briefly_before_others() {
        let suite = "Fill:900 Far:30 Near:30 Bad:broken Put:1 Get:1";
        let sources = Some(&["Fill", "Bad", "Put"][..]);
        assert_eq!(chosen(suite, sources, History::Full), "Fill! Near Put!");
        assert_eq!(chosen(suite, sources, History::Brief), "Put");
        assert_eq!(chosen(suite, None, History::Full), "Fill! Far! Near! Put!");
        assert_eq!(chosen(suite, None, History::None), "");
    }

    #[test]
    fn an_unknown_cost_is_measured_and_a_slow_parent_is_not_run_for_a_quick_child() {
        assert_eq!(chosen("A:? B:1 C:1", Some(&[]), History::Brief), "A");
        assert_eq!(
            chosen("A/1:900 A/2:1 B/1:900 B/2:1 B/3:1", None, History::Brief),
            "B/2"
        );
    }
}
