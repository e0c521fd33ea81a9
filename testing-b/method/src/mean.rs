//! From samples to one figure with an interval, and the looks at which that may be done.

use statrs::distribution::{ContinuousCDF, StudentsT};
use testing_b_model::{Interval, threshold};

/// The numbers of rounds at which an interval is made.
pub(super) const LOOKS: [usize; 12] = [3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256];
/// The chance that the interval of one look misses. Over all looks that makes about 1%, so a study
/// may stop at any of them, for any reason.
const ALPHA: f64 = 0.001;
/// The share that is trimmed from each end of the samples, once there are enough to spare two.
const TRIMMED: f64 = 0.2;
/// From this many samples on, their scatter is known, and one that stands out is seldom missed.
pub(super) const ENOUGH_SAMPLES: usize = 8;
/// Two ways of reading a change agree if they are within this fraction.
pub(super) const NEGLIGIBLE: f64 = 0.01;
/// The log ratio that one process's luck and one link order seldom reach.
pub(super) const USUAL_LUCK: f64 = 0.1;
/// Beside a figure, what is under this share of it alters no verdict.
pub(super) const MINOR_SHARE: f64 = 0.1;

/// The middle of some readings, and how well it is known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mean {
    pub(super) center: f64,
    /// The standard error of `center`. Infinite for a single reading.
    pub(super) error: f64,
    freedom: usize,
}

impl Mean {
    /// A figure whose error is known beforehand.
    pub(super) fn known(center: f64, error: f64) -> Self {
        Self {
            center,
            error,
            freedom: usize::MAX,
        }
    }

    /// Of samples, each of which is the readings of the rounds in one link order. `None` before the first look.
    ///
    /// Wild rounds and wild samples are trimmed, unless they matter: they may hold a cost that only
    /// some processes pay, such as a bad hash seed's. A few link orders that are wild in every process
    /// hold no such cost, and can be several times slower by placement alone.
    pub(super) fn of_samples(samples: &[Vec<f64>]) -> Option<Self> {
        if samples.len() < LOOKS[0] {
            return None;
        }
        let trimmed = Self::trimmed(samples.iter().map(|rounds| broad_median(rounds.clone())));
        let is_misplaced = |rounds: &&Vec<f64>| {
            rounds.len() > 1 && (rounds.iter()).all(|it| (it - trimmed.center).abs() > USUAL_LUCK)
        };
        let are_few =
            samples.iter().filter(is_misplaced).count() as f64 <= TRIMMED * samples.len() as f64;
        let kept = samples.iter().filter(|it| !(are_few && is_misplaced(it)));
        let whole = Self::cut(kept.map(|rounds| average(rounds)).collect(), 0);
        let harmless = (threshold::DEFAULT / 100.0).max(MINOR_SHARE * trimmed.center.abs());
        Some(match (whole.center - trimmed.center).abs() <= harmless {
            true => trimmed,
            false => whole,
        })
    }

    /// The trimmed mean of `values`, which are not empty.
    pub(super) fn trimmed(values: impl IntoIterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        let cut = (values.len() as f64 * TRIMMED) as usize;
        Self::cut(values, if cut < 2 { 0 } else { cut })
    }

    /// Leaves out `cut` values at each end. The error is Tukey and McLaughlin's, which is Student's
    /// if none is left out.
    fn cut(mut values: Vec<f64>, cut: usize) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let kept = &values[cut..values.len() - cut];
        let freedom = kept.len() - 1;
        let winsorized = Vec::from_iter(values.iter().map(|v| v.clamp(kept[0], kept[freedom])));
        let middle = average(&winsorized);
        let squares: f64 = winsorized.iter().map(|v| (v - middle).powi(2)).sum();
        Self {
            center: average(kept),
            error: match freedom {
                0 => f64::INFINITY,
                _ => (squares / (kept.len() * freedom) as f64).sqrt(),
            },
            freedom,
        }
    }

    /// The standard deviation of one reading, if it is the mean of `count`.
    pub(super) fn scatter(self, count: usize) -> f64 {
        self.error * (count as f64).sqrt()
    }

    /// The sum of two figures that were measured apart.
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            center: self.center + other.center,
            error: self.error.hypot(other.error),
            freedom: self.freedom.min(other.freedom),
        }
    }

    pub(super) fn minus(self, other: Self) -> Self {
        self.plus(Self {
            center: -other.center,
            ..other
        })
    }

    /// One figure from two readings of it. The more precise counts for more.
    pub(super) fn pooled(self, other: Self) -> Self {
        let weight = 1.0 / (1.0 + (self.error / other.error.max(f64::MIN_POSITIVE)).powi(2));
        let center = other.center + weight * (self.center - other.center);
        Self::known(center, other.error * (1.0 - weight).sqrt())
    }

    /// The interval of one look.
    pub(super) fn interval(self) -> Interval {
        let tail = ALPHA / 2.0;
        let arm = match StudentsT::new(0.0, 1.0, self.freedom as f64) {
            _ if self.error == 0.0 => 0.0,
            Ok(student) => self.error * student.inverse_cdf(1.0 - tail),
            Err(_) => f64::INFINITY,
        };
        Interval::around(self.center, arm)
    }
}

/// The factor by which the error of a mean grows if each of `values` is like the one before, as when
/// a process is given the pages that the last one freed.
pub(super) fn lingering(values: &[f64]) -> f64 {
    let likeness = (covariance(values, 1) / covariance(values, 0)).max(0.0);
    ((1.0 + likeness) / (1.0 - likeness)).sqrt()
}

/// The spread of the level around which `values` scatter, if that moves. One wild value is no move.
pub(super) fn wandering(values: &[f64]) -> f64 {
    let levels = Vec::from_iter(values.chunks(3).map(|it| broad_median(it.to_vec())));
    match levels.len() {
        ..ENOUGH_SAMPLES => 0.0,
        _ => covariance(&levels, 1).max(0.0).sqrt(),
    }
}

/// That of each value and the one `lag` places later.
fn covariance(values: &[f64], lag: usize) -> f64 {
    let middle = average(values);
    let products = (values.iter().zip(&values[lag..])).map(|(a, b)| (a - middle) * (b - middle));
    products.sum::<f64>() / values.len() as f64
}

/// Summed from the first value, so that equal values give exactly that value.
pub(super) fn average(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|v| v - values[0]).sum::<f64>() / values.len() as f64
}

/// The mean of the middle fifth. Where the values form two clusters, the median jumps between them.
pub(super) fn broad_median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let cut = values.len() * 2 / 5;
    average(&values[cut..values.len() - cut])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl IntoIterator<Item = f64>) -> Option<Mean> {
        Mean::of_samples(&Vec::from_iter(values.into_iter().map(|v| vec![v])))
    }

    #[test]
    fn a_look_misses_once_in_a_thousand() {
        // With two degrees of freedom, Student's distribution has a closed form.
        let t = Mean::trimmed([-1.0, 0.0, 1.0]).interval().high * 3.0_f64.sqrt();
        let miss = 1.0 - t / (2.0 + t * t).sqrt();
        assert!((miss - 0.001).abs() < 1e-7, "{miss}");
    }

    #[test]
    fn equal_values_give_an_exact_answer_from_the_first_look_on() {
        assert!(of([0.1; 2]).is_none());
        let interval = of([0.1; 17]).unwrap().interval();
        assert_eq!(interval, Interval::around(0.1, 0.0));
    }

    #[test]
    fn wild_samples_move_nothing_until_they_matter() {
        let with = |wild: f64| {
            let usual = (0..18).map(|i| f64::from(i) * 1e-4);
            of(usual.chain([wild, wild])).unwrap().interval()
        };
        assert_eq!(with(0.1).center, with(0.01).center);
        assert!(with(1.0).center > 0.1);
    }
}
