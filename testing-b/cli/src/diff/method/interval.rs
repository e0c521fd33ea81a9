//! A trimmed mean of the rounds, with Tukey and McLaughlin's confidence interval.

use std::f64::consts::FRAC_PI_2;

/// Fewer rounds than this cannot spare any.
const MIN_TO_TRIM: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub(crate) low: f64,
    pub(crate) center: f64,
    pub(crate) high: f64,
}

impl Interval {
    /// Misses the true value with probability `alpha`. It needs two values or more.
    pub(super) fn of(values: impl IntoIterator<Item = f64>, alpha: f64) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let count = values.len();
        let cut = if count < MIN_TO_TRIM { 0 } else { count / 5 };
        let kept = &values[cut..count - cut];
        let (least, most) = (kept[0], kept[kept.len() - 1]);
        let winsorized: Vec<f64> = values.iter().map(|v| v.clamp(least, most)).collect();
        let middle = mean(&winsorized);
        let squares: f64 = winsorized.iter().map(|v| (v - middle).powi(2)).sum();
        let error = (squares / (kept.len() * (kept.len() - 1)) as f64).sqrt();
        let (center, arm) = (mean(kept), error * student(alpha, kept.len() - 1));
        Self {
            low: center - arm,
            center,
            high: center + arm,
        }
    }

    /// Applies a function that only rises or only falls.
    pub(super) fn map(self, f: impl Fn(f64) -> f64) -> Self {
        let (a, b) = (f(self.low), f(self.high));
        Self {
            low: a.min(b),
            center: f(self.center),
            high: a.max(b),
        }
    }
}

/// Summed from the first value, so that equal values give exactly that value.
fn mean(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|v| v - values[0]).sum::<f64>() / values.len() as f64
}

pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// The mean of the middle fifth. Where the values form two clusters, the median jumps between them.
pub(super) fn broad_median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let cut = values.len() * 2 / 5;
    (!values.is_empty()).then(|| mean(&values[cut..values.len() - cut]))
}

/// The t that Student's distribution exceeds, on either side, with probability `alpha`.
fn student(alpha: f64, freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0_f64, FRAC_PI_2);
    for _ in 0..50 {
        let angle = low.midpoint(high);
        if share_within(angle, freedom) < 1.0 - alpha {
            low = angle;
        } else {
            high = angle;
        }
    }
    low.tan() * (freedom as f64).sqrt()
}

/// P(|T| < √freedom × tan(angle)). In terms of the angle the density is a power of its cosine,
/// whose integral has a recurrence in steps of two.
fn share_within(angle: f64, freedom: usize) -> f64 {
    let (sin, cos) = angle.sin_cos();
    let (mut part, mut whole, first) = match freedom % 2 {
        1 => (angle, FRAC_PI_2, 2),
        _ => (sin, 1.0, 3),
    };
    for power in (first..freedom).step_by(2) {
        let k = power as f64;
        part = (cos.powf(k - 1.0) * sin + (k - 1.0) * part) / k;
        whole *= (k - 1.0) / k;
    }
    part / whole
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
            assert!((student(alpha, freedom) - t).abs() < 1e-3, "{freedom}");
        }
    }

    #[test]
    fn equal_values_give_an_exact_answer() {
        let Interval { low, center, high } = Interval::of([0.1; 7], 0.01);
        assert_eq!([low, center, high], [0.1; 3]);
    }

    #[test]
    fn wild_rounds_move_nothing() {
        let with = |wild: f64| Interval::of((0..18).map(f64::from).chain([wild, wild]), 0.01);
        assert_eq!(with(1e9), with(20.0));
    }
}
