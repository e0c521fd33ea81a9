//! A benchmark's cost, summed by function or by line.

use std::collections::BTreeMap;

use super::{Benchmark, Place, Profile};

/// Sums are floats, since a file's values may add up to more than any integer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cost {
    /// Of the samples that end here.
    pub(crate) own: f64,
    /// With the callees'. A recursive call counts once.
    pub(crate) total: f64,
}

/// The cost of all of a benchmark's samples.
pub(crate) fn whole(benchmark: &Benchmark, metric: usize) -> f64 {
    let values = benchmark.samples.iter().map(|it| it.values[metric] as f64);
    values.sum()
}

pub(crate) fn by_function<'a>(
    profile: &'a Profile,
    benchmark: &'a Benchmark,
    metric: usize,
) -> BTreeMap<&'a str, Cost> {
    sum_by(profile, benchmark, metric, |place| Some(&*place.function))
}

/// The lines of one function, by file and number.
pub(crate) fn by_line<'a>(
    profile: &'a Profile,
    benchmark: &'a Benchmark,
    metric: usize,
    function: &str,
) -> BTreeMap<(&'a str, u32), Cost> {
    sum_by(profile, benchmark, metric, |place| {
        (&*place.function == function).then_some((&*place.file, place.line))
    })
}

fn sum_by<'a, K: Ord>(
    profile: &'a Profile,
    benchmark: &'a Benchmark,
    metric: usize,
    key_of: impl Fn(&'a Place) -> Option<K>,
) -> BTreeMap<K, Cost> {
    // Beside each cost stands the last sample that its total has.
    let mut sums: BTreeMap<K, (Cost, Option<usize>)> = BTreeMap::new();
    let samples = benchmark.samples.iter().filter(|it| it.values[metric] > 0);
    for (number, sample) in samples.enumerate() {
        let value = sample.values[metric] as f64;
        for (depth, place) in profile.stack_of(sample).enumerate() {
            let Some(key) = key_of(place) else { continue };
            let (cost, last_sample) = sums.entry(key).or_default();
            if depth == 0 {
                cost.own += value;
            }
            if last_sample.replace(number) != Some(number) {
                cost.total += value;
            }
        }
    }
    (sums.into_iter().map(|(key, (cost, _))| (key, cost))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recursive_function_counts_once_in_its_total() {
        let stacks = [
            ("app::a:1 app::b:5 app::b:5 app::b:6", 3),
            ("app::a:1 app::b:7 memcpy:0", 4),
            ("app::a:2", 2),
        ];
        let profile = Profile::of_stacks(1, &stacks);
        let benchmark = &profile.benchmarks[0];
        let functions = by_function(&profile, benchmark, 0).into_iter();
        assert_eq!(
            Vec::from_iter(functions.map(|(name, cost)| (name, cost.own, cost.total))),
            [("app::a", 2., 9.), ("app::b", 3., 7.), ("memcpy", 4., 4.)]
        );
        let lines = by_line(&profile, benchmark, 0, "app::b").into_iter();
        assert_eq!(
            Vec::from_iter(lines.map(|((_, line), cost)| (line, cost.own, cost.total))),
            [(5, 0., 3.), (6, 3., 3.), (7, 0., 4.)]
        );
    }
}
