//! How N grows from one round to the next: Go's `predictN`, which both ways of looping use.

/// How long, or how often, each benchmark runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BenchTime {
    Nanoseconds(u64),
    Iterations(u64),
}

/// No round has more iterations.
pub(crate) const MAX_N: u64 = 1_000_000_000;
/// No round has more than this many times the iterations of the last.
const MAX_GROWTH: u64 = 100;

/// The next N, given that `measured_n` iterations took `measured_ns` in a round that asked for
/// `last`. The integer steps are Go's, in 128 bits so that a long goal cannot overflow.
pub(crate) fn predict_n(goal_ns: u64, measured_n: u64, measured_ns: u64, last: u64) -> u64 {
    let enough = u128::from(goal_ns) * u128::from(measured_n) / u128::from(measured_ns.max(1));
    // Aim a fifth past the goal: falling just short would cost another whole round.
    let aim = u64::try_from(enough + enough / 5).unwrap_or(u64::MAX);
    // A short round is a poor guide, so growth is capped; and it must always get somewhere.
    aim.min(last.saturating_mul(MAX_GROWTH))
        .max(last.saturating_add(1))
        .min(MAX_N)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1_000_000_000;

    #[test]
    fn aims_a_fifth_past_the_goal() {
        assert_eq!(
            predict_n(SECOND, 1_000_000, 137_000_000, 1_000_000),
            8_759_124
        );
    }

    #[test]
    fn grows_by_at_least_one_and_at_most_a_hundredfold() {
        assert_eq!(predict_n(SECOND, 1, SECOND - 1, 1), 2);
        assert_eq!(predict_n(SECOND, 7, 0, 7), 700);
        assert_eq!(predict_n(SECOND, 100_000_000, 0, 100_000_000), MAX_N);
    }

    #[test]
    fn a_long_goal_does_not_overflow() {
        assert_eq!(
            predict_n(100 * SECOND, 100_000_000, SECOND, 100_000_000),
            MAX_N
        );
        assert_eq!(predict_n(i64::MAX as u64, MAX_N - 1, 1, MAX_N - 1), MAX_N);
    }
}
