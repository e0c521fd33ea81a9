//! From the readings of several rounds to one figure with an interval.
//!
//! The figure is a trimmed mean, and the interval is Tukey and McLaughlin's.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Fewer rounds than this cannot spare any.
const MIN_TO_TRIM: usize = 10;
/// This many rounds in a row have seen both start orders on two cores.
const BATCH: usize = 4;

/// The middle of some readings, and how well it is known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) count: usize,
    pub(super) center: f64,
    /// The mean of all readings, none trimmed.
    pub(super) mean: f64,
    /// The standard error of `center`. Infinite for a single reading.
    pub(super) error: f64,
    pub(super) freedom: usize,
}

impl Sample {
    /// `readings` are in the order in which they were taken, and not empty.
    pub(super) fn of(readings: impl IntoIterator<Item = f64>) -> Self {
        let readings: Vec<f64> = readings.into_iter().collect();
        let mut sorted = readings.clone();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len();
        let cut = if count < MIN_TO_TRIM { 0 } else { count / 5 };
        let kept = &sorted[cut..count - cut];
        let (least, most) = (kept[0], kept[kept.len() - 1]);
        let winsorized: Vec<f64> = readings.iter().map(|v| v.clamp(least, most)).collect();
        let mut squares = sum_of_squares(&winsorized);
        // Rounds that are close in time share the machine's state. Then the means of batches
        // scatter more than independent rounds would let them.
        let batches: Vec<f64> = winsorized.chunks_exact(BATCH).map(mean).collect();
        if batches.len() >= BATCH {
            let variance = sum_of_squares(&batches) / (batches.len() - 1) as f64;
            squares = squares.max(variance * (BATCH * (count - 1)) as f64);
        }
        let freedom = kept.len() - 1;
        Self {
            count,
            center: mean(kept),
            mean: mean(&readings),
            error: match freedom {
                0 => f64::INFINITY,
                _ => (squares / (kept.len() * freedom) as f64).sqrt(),
            },
            freedom,
        }
    }

    /// How far one reading strays.
    pub(super) fn deviation(self) -> f64 {
        self.error * (self.count as f64).sqrt()
    }

    /// Half the width of an interval that misses the true value with probability `alpha`.
    pub(super) fn arm(self, alpha: f64) -> f64 {
        let student = StudentsT::new(0.0, 1.0, self.freedom as f64);
        student.map_or(f64::INFINITY, |t| {
            self.error * t.inverse_cdf(1.0 - alpha / 2.0)
        })
    }
}

/// Summed from the first value, so that equal values give exactly that value.
fn mean(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|v| v - values[0]).sum::<f64>() / values.len() as f64
}

fn sum_of_squares(values: &[f64]) -> f64 {
    let middle = mean(values);
    values.iter().map(|value| (value - middle).powi(2)).sum()
}

/// The mean of the middle fifth. Where the values form two clusters, the median jumps between them.
pub(super) fn broad_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let cut = values.len() * 2 / 5;
    (!values.is_empty()).then(|| mean(&values[cut..values.len() - cut]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_those_of_the_tables() {
        for (alpha, freedom, t) in [
            (0.05, 1, 12.706),
            (0.05, 2, 4.303),
            (0.01, 5, 4.032),
            (0.001, 20, 3.850),
            (0.01, 120, 2.617),
        ] {
            let sample = Sample {
                count: freedom + 1,
                center: 0.0,
                mean: 0.0,
                error: 1.0,
                freedom,
            };
            assert!((sample.arm(alpha) - t).abs() < 1e-3, "{freedom}");
        }
    }

    #[test]
    fn equal_values_give_an_exact_answer() {
        let sample = Sample::of([0.1; 17]);
        assert_eq!([sample.center, sample.arm(0.01)], [0.1, 0.0]);
    }

    #[test]
    fn wild_rounds_move_nothing() {
        let with = |wild: f64| {
            let sample = Sample::of((0..18).map(f64::from).chain([wild, wild]));
            (sample.center, sample.error)
        };
        assert_eq!(with(1e9), with(20.0));
    }

    #[test]
    fn readings_that_drift_count_for_less_than_the_same_ones_mixed() {
        let drifting = Sample::of((0..40).map(f64::from));
        let mixed = Sample::of((0..40).map(|i| f64::from(i * 11 % 40)));
        assert_eq!(drifting.center, mixed.center);
        assert!(drifting.error > 1.9 * mixed.error);
    }
}
