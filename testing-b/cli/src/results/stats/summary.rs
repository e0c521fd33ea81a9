//! What one sample says, and how two compare.

use std::collections::HashMap;

use super::Cell;
use super::float::exact_choose;
use super::mann_whitney::MannWhitney;
use super::median::interval_ranks;
use crate::model::median::{median, order};

/// How sure an interval and a verdict must be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Levels {
    pub(crate) confidence: f64,
    pub(crate) alpha: f64,
}

/// A reason to doubt a figure.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Warning {
    TooFewForInterval {
        needed: SampleSize,
        confidence: f64,
    },
    TooFewToCompare {
        needed: SampleSize,
        alpha: f64,
    },
    AllEqual,
    /// See [`Runs::Few`].
    TooFewRuns {
        needed: SampleSize,
    },
    NotExact {
        low: f64,
        high: f64,
    },
    /// The results in one cell differ in these keys.
    Mixed(Vec<String>),
    DifferentBenchmarks,
    NonPositiveSummaries,
    NonPositiveRatios,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SampleSize {
    AtLeast(usize),
    MoreThan(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Summary {
    /// The median, or the commonest value of an exact unit.
    pub(crate) center: f64,
    /// Infinite when there are too few samples.
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) warnings: Vec<Warning>,
}

/// How the samples of a cell came about. Those of one run of criterion follow each other within
/// seconds, so they share whatever made that run fast or slow.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Runs {
    /// Each is a result of its own.
    Separate,
    /// There are enough runs for a test. These are their medians, sorted.
    Medians(Vec<f64>),
    /// There are not, so the test takes the samples, and is surer than it should be.
    Few,
}

impl Runs {
    /// What to test of a cell that has these samples.
    pub(super) fn tested<'a>(&'a self, samples: &'a [f64]) -> &'a [f64] {
        match self {
            Self::Medians(medians) => medians,
            Self::Separate | Self::Few => samples,
        }
    }
}

/// The longer arm of an interval, relative to its center.
pub(crate) enum Spread {
    Percent(f64),
    Unbounded,
    /// The interval reaches zero, so a percentage would mislead.
    Undefined,
}

impl Summary {
    pub(crate) fn spread(&self) -> Spread {
        let sign = |value: f64| value.partial_cmp(&0.0);
        let shares_sign = |bound| sign(bound).is_some() && sign(bound) == sign(self.center);
        if self.low.is_infinite() || self.high.is_infinite() {
            Spread::Unbounded
        } else if !shares_sign(self.low) || !shares_sign(self.high) {
            Spread::Undefined
        } else if self.center == 0.0 {
            Spread::Percent(0.0)
        } else {
            let (above, below) = (self.high / self.center - 1.0, 1.0 - self.low / self.center);
            Spread::Percent(100.0 * above.max(below))
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub(crate) change: Change,
    /// Zero for an exact unit, which needs no test.
    pub(crate) p: f64,
    pub(crate) base_samples: usize,
    pub(crate) samples: usize,
    /// The samples are so few that the largest change would look like noise.
    pub(crate) is_powerless: bool,
    pub(crate) warning: Option<Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    /// The test cannot tell the samples apart.
    Noise,
    Equal,
    FromZero,
    Percent(f64),
}

/// Summarises and compares sorted samples.
pub(super) struct Analyst {
    levels: Levels,
    needed_for_interval: SampleSize,
    needed_to_compare: SampleSize,
    ranks: HashMap<usize, (usize, usize)>,
    test: MannWhitney,
}

impl Analyst {
    pub(super) fn new(levels: Levels) -> Self {
        let is_bounded = |n: &usize| {
            let (low, high) = interval_ranks(*n, levels.confidence);
            low > 0 && high <= *n
        };
        // The smallest p-value comes from samples that do not overlap.
        let can_differ = |n: &usize| 2.0 / exact_choose(2 * n, *n) <= levels.alpha;
        Self {
            levels,
            needed_for_interval: (2..=50)
                .find(is_bounded)
                .map_or(SampleSize::MoreThan(50), SampleSize::AtLeast),
            needed_to_compare: (1..10)
                .find(can_differ)
                .map_or(SampleSize::MoreThan(10), SampleSize::AtLeast),
            ranks: HashMap::new(),
            test: MannWhitney::default(),
        }
    }

    pub(super) fn summarize(&mut self, sorted: &[f64], is_exact: bool) -> Summary {
        if is_exact {
            return summarize_exact(sorted);
        }
        let (n, confidence) = (sorted.len(), self.levels.confidence);
        let (low, high) = *self
            .ranks
            .entry(n)
            .or_insert_with(|| interval_ranks(n, confidence));
        let low = low
            .checked_sub(1)
            .map_or(f64::NEG_INFINITY, |index| sorted[index]);
        let high = sorted.get(high - 1).copied().unwrap_or(f64::INFINITY);
        let warning =
            (low.is_infinite() || high.is_infinite()).then_some(Warning::TooFewForInterval {
                needed: self.needed_for_interval,
                confidence,
            });
        Summary {
            center: median(sorted.iter().copied()).expect("a cell has samples"),
            low,
            high,
            warnings: Vec::from_iter(warning),
        }
    }

    /// `repeats` are the indices of the `samples` that belong to the same run as the one before.
    pub(super) fn runs(&self, samples: &[f64], repeats: &[usize]) -> Runs {
        let (SampleSize::AtLeast(enough) | SampleSize::MoreThan(enough)) = self.needed_to_compare;
        if repeats.is_empty() {
            return Runs::Separate;
        } else if samples.len() - repeats.len() < enough {
            return Runs::Few;
        }
        let numbered = Vec::from_iter(samples.iter().copied().enumerate());
        let runs = numbered.chunk_by(|_, (next, _)| repeats.binary_search(next).is_ok());
        let medians = runs.filter_map(|run| median(run.iter().map(|(_, sample)| *sample)));
        let mut medians = Vec::from_iter(medians);
        medians.sort_unstable_by(order);
        Runs::Medians(medians)
    }

    pub(super) fn compare(&mut self, base: &Cell, cell: &Cell, is_exact: bool) -> Comparison {
        let has_few_runs = [&base.runs, &cell.runs].contains(&&Runs::Few);
        let (base_center, center) = (base.summary.center, cell.summary.center);
        let [base, sample] = [base, cell].map(|cell| cell.runs.tested(&cell.samples));
        let (alpha, needed) = (self.levels.alpha, self.needed_to_compare);
        let (SampleSize::AtLeast(enough) | SampleSize::MoreThan(enough)) = needed;
        let tested = if is_exact {
            Some(0.0)
        } else {
            self.test.p_value(base, sample)
        };
        let p = tested.unwrap_or(1.0);
        let warning = match tested {
            None => Some(Warning::AllEqual),
            Some(_) if has_few_runs && p <= alpha => Some(Warning::TooFewRuns { needed }),
            Some(_) => (p > alpha && base.len().max(sample.len()) < enough)
                .then_some(Warning::TooFewToCompare { needed, alpha }),
        };
        let change = if p > alpha {
            Change::Noise
        } else if center == base_center {
            Change::Equal
        } else if base_center == 0.0 {
            Change::FromZero
        } else {
            Change::Percent((center / base_center - 1.0) * 100.0)
        };
        // Samples that do not overlap are two splits of all.
        let (fewer, all) = (base.len().min(sample.len()), base.len() + sample.len());
        Comparison {
            is_powerless: p > alpha && 2.0 / exact_choose(all, fewer.min(50)) > alpha,
            change,
            p,
            base_samples: base.len(),
            samples: sample.len(),
            warning,
        }
    }
}

fn summarize_exact(sorted: &[f64]) -> Summary {
    let (low, high) = (sorted[0], sorted[sorted.len() - 1]);
    // Reversed, so that the smallest of equally common values wins.
    let commonest = sorted
        .chunk_by(|a, b| a == b)
        .rev()
        .max_by_key(|run| run.len());
    let commonest = commonest.expect("a cell has samples");
    let warning = (commonest.len() < sorted.len()).then_some(Warning::NotExact { low, high });
    Summary {
        center: commonest[0],
        low,
        high,
        warnings: Vec::from_iter(warning),
    }
}
