//! The two-sided Mann-Whitney U test.
//!
//! U counts the pairs in which the first sample's value is the larger, and half of each tied pair.
//! It is kept doubled here, to stay whole. The p-value is the share of all ways to split the pooled
//! values whose U lies at least as far from the middle as the observed one.

use std::collections::HashMap;
use std::rc::Rc;

use super::float::{exact_choose, normal_cdf};
use crate::model::median::order;

const MAX_EXACT_SAMPLES: usize = 50;
/// For tied samples of equal size, this is where benchstat starts to approximate.
const MAX_EXACT_TIED_SAMPLES: usize = 25;
/// Ties make U lopsided when the sizes differ, which the normal curve cannot follow. So these are
/// counted for as long as that is quick.
const MAX_EXACT_UNEQUAL_PAIRS: usize = 2500;
/// An interval takes every pair of samples, so more than this are thinned, which widens it.
const MAX_SHIFT_SAMPLES: usize = 200;

/// Keeps the distributions that it has worked out, since a table needs the same few many times.
#[derive(Default)]
pub(super) struct MannWhitney {
    untied: HashMap<(usize, usize), Rc<[f64]>>,
}

impl MannWhitney {
    /// The p-value for two sorted samples, or `None` if all of their values are equal.
    pub(super) fn p_value(&mut self, first: &[f64], second: &[f64]) -> Option<f64> {
        let (n, m) = (first.len(), second.len());
        let (twice_u, mut groups) = rank(first, second);
        if groups.len() == 1 {
            return None;
        }
        let tail = twice_u.min(2 * n * m - twice_u);
        let is_tied = groups.len() < n + m;
        Some(if tail == n * m {
            1.0
        } else if !is_tied && n.max(m) <= MAX_EXACT_SAMPLES {
            2.0 * self.untied_distribution(n, m)[..=tail / 2]
                .iter()
                .sum::<f64>()
        } else if is_tied && n == m && n <= MAX_EXACT_TIED_SAMPLES {
            2.0 * tied_arrangements(&groups, n, tail) / exact_choose(n + m, n)
        } else if is_tied && n != m && n * m <= MAX_EXACT_UNEQUAL_PAIRS {
            // The two tails differ. The upper one is the lower one of the values in reverse.
            let smaller = n.min(m);
            let lower = tied_arrangements(&groups, smaller, tail);
            groups.reverse();
            (lower + tied_arrangements(&groups, smaller, tail)) / exact_choose(n + m, smaller)
        } else {
            normal_approximation(n as f64, m as f64, &groups, twice_u as f64 / 2.0)
        })
    }

    /// The interval for how much larger `second` is than `first`: the shifts that the test would
    /// not reject at `alpha` (Hodges and Lehmann). With too few samples it rejects none.
    pub(super) fn shift(&mut self, first: &[f64], second: &[f64], alpha: f64) -> Option<[f64; 2]> {
        let thinned = |sorted: &[f64]| {
            let step = sorted.len().div_ceil(MAX_SHIFT_SAMPLES);
            Vec::from_iter(sorted.iter().copied().skip(step / 2).step_by(step))
        };
        let (first, second) = (thinned(first), thinned(second));
        let (n, m) = (first.len(), second.len());
        let is_rare = |chance: &f64| 2.0 * chance <= alpha;
        // So many of the differences lie outside the interval or on its end, at each end.
        let outside = if n.max(m) <= MAX_EXACT_SAMPLES {
            let chances = self.untied_distribution(n, m);
            let tails = chances.iter().scan(0.0, |sum, chance| {
                *sum += chance;
                Some(*sum)
            });
            tails.take_while(is_rare).count()
        } else {
            let tail = |u: usize| normal_approximation(n as f64, m as f64, &[], u as f64) / 2.0;
            (0..n * m / 2).map(tail).take_while(is_rare).count()
        };
        let rank = outside.checked_sub(1)?;
        let pairs = first.iter().flat_map(|a| second.iter().map(move |b| b - a));
        let mut differences = Vec::from_iter(pairs);
        let mut at = |rank: usize| *differences.select_nth_unstable_by(rank, order).1;
        Some([at(rank), at(n * m - 1 - rank)])
    }

    /// The chance of each U, by Mann and Whitney's recurrence on who holds the largest value.
    fn untied_distribution(&mut self, n: usize, m: usize) -> Rc<[f64]> {
        let (n, m) = (n.min(m), n.max(m));
        if n == 0 {
            return Rc::new([1.0]);
        }
        if let Some(known) = self.untied.get(&(n, m)) {
            return Rc::clone(known);
        }
        let first_holds = self.untied_distribution(n - 1, m);
        let second_holds = self.untied_distribution(n, m - 1);
        let chance = |u: usize| {
            let by_first = u.checked_sub(m).map_or(0.0, |u| first_holds[u]);
            let by_second = second_holds.get(u).copied().unwrap_or(0.0);
            (n as f64 * by_first + m as f64 * by_second) / (n + m) as f64
        };
        let distribution: Rc<[f64]> = (0..=n * m).map(chance).collect();
        self.untied.insert((n, m), Rc::clone(&distribution));
        distribution
    }
}

/// Twice U, and the sizes of the groups of equal values in rising order.
fn rank(mut first: &[f64], mut second: &[f64]) -> (usize, Vec<usize>) {
    let (mut twice_u, mut second_below) = (0, 0);
    let mut groups = Vec::new();
    let smallest = |a: &[f64], b: &[f64]| {
        a.first()
            .into_iter()
            .chain(b.first())
            .copied()
            .min_by(order)
    };
    while let Some(value) = smallest(first, second) {
        let take_equal = |sample: &mut &[f64]| {
            let count = sample
                .iter()
                .take_while(|v| order(v, &value).is_eq())
                .count();
            *sample = &sample[count..];
            count
        };
        let (of_first, of_second) = (take_equal(&mut first), take_equal(&mut second));
        twice_u += of_first * (2 * second_below + of_second);
        second_below += of_second;
        groups.push(of_first + of_second);
    }
    (twice_u, groups)
}

/// In how many ways `n` of the pooled values can form a first sample whose doubled U is at most `limit`.
fn tied_arrangements(groups: &[usize], n: usize, limit: usize) -> f64 {
    let total: usize = groups.iter().sum();
    // ways[taken][u]: arrangements of the groups so far. A value given to the second sample is
    // charged at once for all of the first's that are still to come, so `u` passes the limit early.
    let width = limit + 1;
    let mut ways = vec![0.0; (n + 1) * width];
    ways[0] = 1.0;
    let mut next = ways.clone();
    let mut placed = 0_usize;
    for &size in groups {
        next.fill(0.0);
        for taken in placed.saturating_sub(total - n)..=placed.min(n) {
            for joining in 0..=size.min(n - taken) {
                let gain = (size - joining) * (2 * (n - taken - joining) + joining);
                let choices = exact_choose(size, joining);
                let from = &ways[taken * width..][..width];
                let to = next[(taken + joining) * width..][..width]
                    .iter_mut()
                    .skip(gain);
                to.zip(from).for_each(|(to, from)| *to += choices * from);
            }
        }
        placed += size;
        std::mem::swap(&mut ways, &mut next);
    }
    ways[n * width..].iter().sum()
}

/// With the corrections for ties and for continuity.
fn normal_approximation(n: f64, m: f64, groups: &[usize], u: f64) -> f64 {
    let total = n + m;
    let ties: f64 = groups
        .iter()
        .map(|&size| (size as f64).powi(3) - size as f64)
        .sum();
    let deviation = (n * m * (total + 1.0 - ties / (total * (total - 1.0))) / 12.0).sqrt();
    let distance = u - n * m / 2.0;
    let below = normal_cdf((distance - 0.5_f64.copysign(distance)) / deviation);
    2.0 * below.min(1.0 - below)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn p(first: &[f64], second: &[f64]) -> Option<f64> {
        MannWhitney::default().p_value(first, second)
    }

    /// The definition: try every way to split the pooled values in two samples of these sizes.
    fn by_enumeration(first: &[f64], second: &[f64]) -> f64 {
        let pooled = [first, second].concat();
        let distance = |mask: u32| {
            let side = |bit| {
                pooled
                    .iter()
                    .zip(0..)
                    .filter(move |(_, i)| mask >> i & 1 == bit)
            };
            let signs = side(1).flat_map(|(a, _)| side(0).map(move |(b, _)| a.total_cmp(b) as i32));
            signs.sum::<i32>().abs()
        };
        let observed = distance((1 << first.len()) - 1);
        let splits = (0..1_u32 << pooled.len()).filter(|m| m.count_ones() as usize == first.len());
        let (extreme, all) = splits.fold((0, 0), |(e, a), m| {
            (e + i32::from(distance(m) >= observed), a + 1)
        });
        f64::from(extreme) / f64::from(all)
    }

    #[test]
    fn known_values() {
        assert!((p(&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0]).unwrap() - 0.1).abs() < 1e-15);
        assert_eq!(p(&[1.0, 1.0], &[1.0]), None);
        assert_eq!(p(&[f64::NAN, 2.0], &[f64::NAN, 2.0]), Some(1.0));
        // U = 1250 against a mean of 1800 and a deviation of 190.49.
        let first: Vec<f64> = (0..60).map(f64::from).collect();
        let second: Vec<f64> = (10..70).map(f64::from).collect();
        assert!((p(&first, &second).unwrap() - 0.00392).abs() < 1e-5);
    }

    #[test]
    fn the_interval_ends_where_the_test_changes_its_mind() {
        for (n, m) in [(4, 4), (6, 6), (10, 7), (60, 80)] {
            let mut random = fastrand::Rng::with_seed(1);
            let [first, second] = [n, m].map(|size| {
                let mut values = Vec::from_iter((0..size).map(|_| random.f64()));
                values.sort_by(order);
                values
            });
            let rejects = |shift: f64| {
                let shifted = Vec::from_iter(first.iter().map(|value| value + shift));
                p(&shifted, &second).unwrap() <= 0.05
            };
            let [low, high] = MannWhitney::default().shift(&first, &second, 0.05).unwrap();
            let around = [low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9];
            assert_eq!(around.map(rejects), [true, false, false, true], "{n}, {m}");
        }
        let three = [1.0, 2.0, 3.0];
        assert_eq!(MannWhitney::default().shift(&three, &three, 0.05), None);
    }

    #[test]
    fn ties_in_unequal_samples_are_exact() {
        let one_low = [10.0, 11.0, 11.0, 11.0, 11.0, 11.0];
        for (first, second, expected) in [
            (&[11.0; 7][..], &one_low[..], 6.0 / 13.0),
            (&[12.0; 3], &[11.0; 5], 1.0 / 56.0),
            (&[11.0; 300], &one_low, 6.0 / 306.0),
        ] {
            for found in [p(first, second), p(second, first)] {
                assert!((found.unwrap() - expected).abs() < 1e-12, "{found:?}");
            }
        }
    }

    /// Sorted samples of up to `distinct` values.
    fn sample(distinct: u8) -> impl Strategy<Value = Vec<f64>> {
        prop::collection::vec(0..distinct, 1..7).prop_map(|mut values| {
            values.sort_unstable();
            values.into_iter().map(f64::from).collect()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn small_samples_are_exact(
            (first, second) in prop::sample::select(vec![2, 3, 5, 40])
                .prop_flat_map(|distinct| (sample(distinct), sample(distinct)))
        ) {
            let expected = by_enumeration(&first, &second);
            prop_assert!((p(&first, &second).unwrap_or(1.0) - expected).abs() < 1e-12);
        }
    }
}
