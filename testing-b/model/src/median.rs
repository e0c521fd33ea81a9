//! The middle of some samples.

use std::cmp::Ordering;

/// The order of samples: NaN comes first, and equals itself.
pub fn order(a: &f64, b: &f64) -> Ordering {
    a.partial_cmp(b)
        .unwrap_or_else(|| b.is_nan().cmp(&a.is_nan()))
}

/// The middle of `values`, which may come in any order, or `None` if there are none.
///
/// It is worked out as Hyndman and Fan's quantile of type 8, which rounds as benchstat does.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    const THIRD: f64 = 1.0 / 3.0;
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(order);
    let rank = THIRD + 0.5 * (sorted.len() as f64 + THIRD);
    let below = (rank as usize).max(1);
    let low = *sorted.get(below - 1)?;
    Some(match sorted.get(below) {
        Some(high) => low + rank.fract() * (high - low),
        None => low,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle() {
        assert_eq!(median([]), None);
        assert_eq!(median([3.0]), Some(3.0));
        assert_eq!(median([9.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median([4.0, 2.0, 1.0, 9.0]), Some(3.0));
    }
}
