//! The median's distribution-free confidence interval.
//!
//! The number of samples below the true median is binomial with p = ½. An interval between two
//! order statistics covers the median as often as that count falls between their ranks.

use super::float::{choose, normal_cdf};

/// Above this, the normal distribution stands in for the binomial.
const MAX_EXACT_SAMPLES: usize = 30;

/// The ranks, from 1, that bound the interval for `n` samples. 0 and `n + 1` stand for no bound.
pub(super) fn interval_ranks(n: usize, confidence: f64) -> (usize, usize) {
    if confidence >= 1.0 {
        (0, n + 1)
    } else if n <= MAX_EXACT_SAMPLES {
        binomial_ranks(n, confidence)
    } else {
        normal_ranks(n, confidence)
    }
}

/// Widens the interval by its likelier neighbour, the lower on a tie, until it covers enough.
fn binomial_ranks(n: usize, confidence: f64) -> (usize, usize) {
    let chance = |count: usize| choose(n, count) / 2_f64.powi(n as i32);
    let (mut low, mut high) = (n / 2, n / 2 + 1);
    let mut covered = chance(low);
    while covered < confidence && (low > 0 || high <= n) {
        if high > n || (low > 0 && chance(low - 1) >= chance(high)) {
            low -= 1;
            covered += chance(low);
        } else {
            covered += chance(high);
            high += 1;
        }
    }
    (low, high)
}

/// The narrowest symmetric interval that covers enough, less its top rank if that can be spared.
fn normal_ranks(n: usize, confidence: f64) -> (usize, usize) {
    let size = n as f64;
    let below = |rank: f64| normal_cdf((rank - 0.5 - size / 2.0) / (size.sqrt() / 2.0));
    let mut low = ((size + 1.0) / 2.0).floor();
    while below(low) > (1.0 - confidence) / 2.0 {
        low -= 1.0;
    }
    let mut high = size + 1.0 - low;
    if below(high - 1.0) - below(low) >= confidence {
        high -= 1.0;
    }
    (low.max(0.0) as usize, (high as usize).min(n + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_match_the_sign_tests_tables() {
        assert_eq!(interval_ranks(5, 0.95), (0, 5));
        assert_eq!(interval_ranks(6, 0.95), (1, 6));
        assert_eq!(interval_ranks(10, 0.95), (2, 9));
        assert_eq!(interval_ranks(20, 0.95), (6, 15));
        assert_eq!(interval_ranks(100, 0.95), (40, 60));
        assert_eq!(interval_ranks(100, 1.0), (0, 101));
    }
}
