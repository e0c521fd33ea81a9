//! The earlier benchmarks that a worker runs on its way to the one that it measures.
//!
//! A benchmark must meet the state that they leave in a plain run. To run them all in every round
//! would take too long in a large suite. So a round normally has the nearest, for a moment each, and
//! [`arrangement`](super::arrangement) checks that this is enough.

use std::time::Duration;

use testing_b_protocol::Target;

use super::lock;
use super::program::Subject;
use super::survey::{Survey, Visit, are_related};
use crate::model::Side;

const MOST_NEAREST: usize = 32;
/// The nearest one's iterations take this long. The second's take half of it, the third's a third…
const NEAREST_NS: f64 = 2.5e6;
/// What their setups may take in all: of those that are likely to share state with it, and of others.
const LIKELY_SETUPS: Duration = Duration::from_millis(50);
const OTHER_SETUPS: Duration = Duration::from_millis(10);

/// Benchmarks in their order, each with the iterations to run.
pub(super) type Earlier = Vec<(Target, u64)>;

/// All from the place `from` in the listing, as the survey ran them.
pub(super) fn all(survey: &Survey, side: Side, subject: &Subject, from: usize) -> Earlier {
    let with_iterations = |target: &Target| {
        let visit = survey.visit(side, target)?.ok()?;
        Some((target.clone(), visit.iterations()))
    };
    before(subject, from).filter_map(with_iterations).collect()
}

/// The nearest of those. Two sides that have the same benchmarks get the same choice.
pub(super) fn nearest(survey: &Survey, subject: &Subject, from: usize) -> Earlier {
    let (leaf, own) = (&subject.leaf, subject.leaf.target(0));
    let sources = lock(&leaf.suite.state_sources);
    let sources = sources.get(&leaf.index);
    let candidate = |target: &Target| {
        let visits = Side::BOTH
            .into_iter()
            .filter_map(|it| survey.visit(it, target));
        let visits: Vec<&Visit> = visits.collect::<Result<_, _>>().ok()?;
        // An adopted suite's own setups run on the way, whatever is chosen.
        let has_own_parents = !are_related(target, &own) && !subject.program.binary.is_adopted;
        let setup = |it: &&Visit| it.setup + it.parents * u32::from(has_own_parents);
        Some(Candidate {
            target: target.clone(),
            is_likely: sources.is_some() || are_related(target, &own),
            setup: visits.iter().map(setup).max()?,
            iterations: visits.iter().map(|it| it.iterations()).min()?,
            iteration_ns: visits.iter().map(|it| it.iteration_ns).fold(0.0, f64::max),
        })
    };
    let may_share = |target: &&Target| sources.is_none_or(|it| it.contains(&target.name));
    choose(
        before(subject, from)
            .rev()
            .filter(may_share)
            .filter_map(candidate),
    )
}

fn before(subject: &Subject, from: usize) -> impl DoubleEndedIterator<Item = &Target> {
    let leaf = &subject.leaf;
    (leaf.suite.targets()[from..leaf.index].iter()).filter(|target| target.cpu == leaf.cpu)
}

struct Candidate {
    target: Target,
    is_likely: bool,
    setup: Duration,
    iterations: u64,
    iteration_ns: f64,
}

/// `candidates` has the nearest first.
fn choose(candidates: impl Iterator<Item = Candidate>) -> Earlier {
    let (mut for_likely, mut for_others) = (LIKELY_SETUPS, OTHER_SETUPS);
    let mut chosen = Earlier::new();
    for (nearer, candidate) in candidates.take(MOST_NEAREST).enumerate() {
        let time = match candidate.is_likely {
            true => &mut for_likely,
            false => &mut for_others,
        };
        if let Some(left) = time.checked_sub(candidate.setup) {
            *time = left;
            let affordable = NEAREST_NS / (nearer + 1) as f64 / candidate.iteration_ns;
            let iterations = (affordable as u64).clamp(1, candidate.iterations);
            chosen.push((candidate.target, iterations));
        }
    }
    chosen.reverse();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(name: &str, is_likely: bool, setup_ms: u64, iterations: u64) -> Candidate {
        let name = name.to_owned();
        Candidate {
            target: Target {
                name,
                cpu: 1,
                shift: 0,
            },
            is_likely,
            setup: Duration::from_millis(setup_ms),
            iterations,
            iteration_ns: 100.0,
        }
    }

    #[test]
    fn the_nearest_run_longest_and_slow_setups_are_left_out() {
        let chosen = choose(
            [
                candidate("sibling", true, 30, 100_000),
                candidate("slow sibling", true, 30, 100_000),
                candidate("slow stranger", false, 15, 100_000),
                candidate("few inputs", false, 1, 500),
                candidate("stranger", false, 1, 100_000),
            ]
            .into_iter(),
        );
        assert_eq!(
            Vec::from_iter(chosen.iter().map(|(target, n)| (&*target.name, *n))),
            [("stranger", 5000), ("few inputs", 500), ("sibling", 25_000)]
        );
    }

    #[test]
    fn a_large_suite_costs_a_round_about_ten_milliseconds() {
        let chosen = choose((0..2000).map(|_| candidate("", true, 0, 100_000)));
        let total_ns: u64 = chosen.iter().map(|(_, n)| n * 100).sum();
        assert!((10_000_000..10_500_000).contains(&total_ns), "{total_ns}");
    }
}
