//! Whether a cost changed beyond its noise.
//!
//! Noise has two sources: sampling, which the number of samples gives, and all that differs from one
//! pair of processes to the next. A function's scatter over the rounds shows both, but a few rounds
//! can agree by luck. So a paired t-test takes the larger of that scatter and the one to be expected:
//! sampling's, times as much as the functions usually exceed theirs.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::model::median::median;
use crate::model::{Both, Side};

/// The chance that one look at equal code names any function.
const ALPHA: f64 = 0.01;
/// How many functions' rounds count as evidence of one function's noise, at most. More would let
/// through a function that alone is noisy.
const MAX_POOLED: usize = 3;

/// A cost on each side in each round.
#[derive(Clone, Debug)]
pub(super) struct Series {
    pub(super) costs: Both<Vec<f64>>,
    /// What sampling adds to the variance of one round's difference.
    pub(super) sampling_variance: f64,
}

impl Series {
    pub(super) fn new(rounds: usize) -> Self {
        Self {
            costs: Both::from_fn(|_| vec![0.0; rounds]),
            sampling_variance: 0.0,
        }
    }

    pub(super) fn mean(&self, side: Side) -> f64 {
        self.costs[side].iter().sum::<f64>() / self.costs[side].len() as f64
    }

    pub(super) fn change(&self) -> f64 {
        self.mean(Side::Head) - self.mean(Side::Base)
    }

    /// This series with the change of `other` in it, as if what `other` has more of on one side had
    /// been here.
    pub(super) fn absorbing(&self, other: &Self) -> Self {
        let (more, less) = match other.change() > 0.0 {
            true => (Side::Head, Side::Base),
            false => (Side::Base, Side::Head),
        };
        let mut sum = self.clone();
        for (round, cost) in sum.costs[more].iter_mut().enumerate() {
            *cost += other.costs[more][round] - other.costs[less][round];
        }
        sum.sampling_variance += other.sampling_variance;
        sum
    }

    /// The variance of the rounds' differences.
    fn scatter(&self) -> f64 {
        let (rounds, change) = (self.costs.base.len() as f64, self.change());
        let pairs = self.costs.base.iter().zip(&self.costs.head);
        let squares: f64 = pairs
            .map(|(base, head)| (head - base - change).powi(2))
            .sum();
        squares / (rounds - 1.0)
    }
}

/// What a change must pass to count.
pub(super) struct Bar {
    standard_errors: f64,
    least_change: f64,
    /// The usual ratio of a function's scatter to what sampling explains.
    excess: f64,
}

impl Bar {
    /// The functions share the chance of a false cause. One that costs less than `least_change` on
    /// both sides can never pass, and takes no share. It needs two rounds or more.
    pub(super) fn new<'a>(
        functions: impl Iterator<Item = &'a Series>,
        rounds: usize,
        least_change: f64,
    ) -> Self {
        let tested =
            functions.filter(|it| it.mean(Side::Base).max(it.mean(Side::Head)) >= least_change);
        let tested = Vec::from_iter(tested);
        let sampled = tested.iter().filter(|it| it.sampling_variance > 0.0);
        let excesses = Vec::from_iter(sampled.map(|it| it.scatter() / it.sampling_variance));
        let freedom = (rounds - 1) * excesses.len().clamp(1, MAX_POOLED);
        let student = StudentsT::new(0.0, 1.0, freedom as f64);
        let alpha = ALPHA / tested.len().max(1) as f64;
        Self {
            standard_errors: student.map_or(f64::INFINITY, |t| t.inverse_cdf(1.0 - alpha / 2.0)),
            least_change,
            excess: median(excesses).unwrap_or(1.0).max(1.0),
        }
    }

    pub(super) fn is_passed_by(&self, series: &Series) -> bool {
        let variance = series.scatter().max(self.excess * series.sampling_variance);
        let noise = self.standard_errors * (variance / series.costs.base.len() as f64).sqrt();
        series.change().abs() > noise.max(self.least_change)
    }
}
