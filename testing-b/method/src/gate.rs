//! From a unit's change to its verdict, and to whether that fails the command.

use testing_b_model::threshold::{self, Threshold};
use testing_b_model::unit::{Better, are_same};
use testing_b_model::{BYTES, Both, Interval, Row, TOLERATED_DOUBT, Verdict};

/// An interval that ends no more than this many points past the threshold passes.
pub(super) const RESOLUTION: f64 = 1.0;
/// This many more bytes for an iteration do not fail, unless a threshold is given for the unit.
const FEW_BYTES: f64 = 8.0;

/// A unit's change, not yet judged.
pub(super) struct Estimate {
    pub(super) unit: String,
    pub(super) base: f64,
    pub(super) head: Interval,
    /// A smaller difference between the sides is none.
    pub(super) floor: f64,
    /// The least change, in percent, that deserves a verdict. Zero for a count.
    pub(super) least: f64,
    pub(super) mirrors_time: bool,
    pub(super) is_steady: bool,
    pub(super) is_exact: bool,
}

impl Estimate {
    pub(super) fn new(unit: &str, base: f64, head: Interval) -> Self {
        Self {
            unit: unit.to_owned(),
            base,
            head,
            floor: 0.0,
            least: 0.0,
            mirrors_time: false,
            is_steady: false,
            is_exact: false,
        }
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Gate {
    pub thresholds: Vec<Threshold>,
    /// Units that are better when higher, besides rates.
    pub higher: Vec<String>,
}

impl Gate {
    /// Whether the benchmark's time has a threshold that is not `off`.
    pub fn judges_time(&self, name: &str) -> bool {
        threshold::percent(&self.thresholds, name, testing_b_model::TIME).is_finite()
    }

    /// For a figure that no study has measured. A change under `least` percent is the same.
    pub fn judge_count(
        &self,
        name: &str,
        unit: &str,
        base: f64,
        head: Interval,
        least: f64,
    ) -> Row {
        let is_exact = head.low == head.high;
        self.judge(
            name,
            Estimate {
                least,
                is_exact,
                ..Estimate::new(unit, base, head)
            },
        )
    }

    /// `name` is the benchmark's, as in a result line.
    pub(super) fn judge(&self, name: &str, estimate: Estimate) -> Row {
        let Estimate {
            unit,
            base,
            head,
            floor,
            least,
            mirrors_time,
            is_steady,
            is_exact,
        } = estimate;
        let percent = |head: f64| {
            if head == base {
                0.0
            } else {
                100.0 * (head - base) / base
            }
        };
        let past_floor = head.map(|head| {
            if (head - base).abs() < floor {
                base
            } else {
                head
            }
        });
        let harm = self.harm(&unit, base, past_floor.map(percent));
        let verdict = if harm.low > 0.0 && harm.center >= least {
            Verdict::Worse
        } else if harm.high < 0.0 && harm.center <= -least {
            Verdict::Better
        } else {
            Verdict::Same
        };
        let threshold = threshold::percent(&self.thresholds, name, &unit);
        let is_tolerated = |head: f64| {
            unit == BYTES
                && head - base <= FEW_BYTES
                && !threshold::names(&self.thresholds, name, BYTES)
        };
        let fails_gate =
            verdict == Verdict::Worse && harm.low > threshold && !is_tolerated(head.low);
        let may_hide_failure =
            !fails_gate && harm.high > threshold + RESOLUTION && !is_tolerated(head.high);
        let may_hide_change = verdict == Verdict::Same
            && harm.high.max(-harm.low) > widest_same(threshold)
            && !is_tolerated(head.high.max(2.0 * base - head.low));
        Row {
            values: Both::new(base, head.center),
            change: head.map(percent),
            is_decided: !may_hide_failure && !may_hide_change,
            worst_case: harm.high,
            unit,
            verdict,
            threshold,
            fails_gate,
            mirrors_time,
            is_steady,
            is_exact,
            ..Row::default()
        }
    }

    /// The change, turned so that more is worse.
    fn harm(&self, unit: &str, base: f64, change: Interval) -> Interval {
        let is_higher_better = Better::of_kind(unit) == Some(Better::Higher)
            || self.higher.iter().any(|it| are_same(it, unit));
        // A negative figure that grows in size gets lower.
        match is_higher_better != (base < 0.0) {
            true => change.map(|percent| -percent),
            false => change,
        }
    }
}

/// The most, in percent, that may hide behind the verdict `same`. However loose the threshold, that is
/// no more than would leave a result in doubt by default.
pub(super) fn widest_same(threshold: f64) -> f64 {
    threshold.clamp(threshold::DEFAULT, threshold::DEFAULT + TOLERATED_DOUBT) + RESOLUTION
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gate(thresholds: &[&str]) -> Gate {
        Gate {
            thresholds: thresholds.iter().map(|t| t.parse().unwrap()).collect(),
            higher: vec!["hits".to_owned()],
        }
    }

    fn row(gate: &Gate, unit: &str, low: f64, high: f64) -> Row {
        let center = low.midpoint(high);
        let estimate = Estimate {
            least: 0.3,
            ..Estimate::new(
                unit,
                1e4,
                Interval { low, center, high }.map(|it| 1e4 + 100.0 * it),
            )
        };
        gate.judge("BenchmarkA", estimate)
    }

    fn judged(gate: &Gate, unit: &str, low: f64, high: f64) -> (Verdict, bool) {
        let row = row(gate, unit, low, high);
        (row.verdict, row.fails_gate)
    }

    #[test]
    fn the_whole_interval_must_be_past_the_threshold() {
        let gate = gate(&[]);
        assert_eq!(judged(&gate, "ns/op", -1.0, 9.0), (Verdict::Same, false));
        assert_eq!(judged(&gate, "ns/op", 0.1, 0.2), (Verdict::Same, false));
        assert_eq!(judged(&gate, "ns/op", 1.9, 9.0), (Verdict::Worse, false));
        assert_eq!(judged(&gate, "ns/op", 2.1, 2.2), (Verdict::Worse, true));
        assert_eq!(judged(&gate, "ns/op", -9.0, -8.0), (Verdict::Better, false));
    }

    #[test]
    fn rates_and_named_units_are_better_when_higher() {
        for unit in ["MB/s", "rows/sec", "ops/ms", "qps", "hits"] {
            assert_eq!(judged(&gate(&[]), unit, 8.0, 9.0), (Verdict::Better, false));
            assert_eq!(judged(&gate(&[]), unit, -9.0, -8.0), (Verdict::Worse, true));
        }
    }

    #[test]
    fn a_unit_that_is_off_never_fails() {
        let endless = f64::INFINITY;
        assert_eq!(
            judged(&gate(&["B/op=off"]), "B/op", endless, endless),
            (Verdict::Worse, false)
        );
    }

    #[test]
    fn a_few_more_bytes_fail_only_a_threshold_for_bytes() {
        let fails = |thresholds: &[&str], head| {
            let estimate = Estimate::new(BYTES, 43.0, Interval::around(head, 0.0));
            let row = gate(thresholds).judge("BenchmarkA", estimate);
            assert!(row.is_decided && row.verdict == Verdict::Worse);
            row.fails_gate
        };
        assert!(!fails(&[], 44.0) && !fails(&["1"], 51.0) && !fails(&["Other:B/op=0"], 44.0));
        assert!(fails(&[], 52.0) && fails(&["B/op=2"], 44.0) && fails(&["A:B/op=0"], 44.0));
    }

    #[test]
    fn a_difference_under_the_floor_is_shown_and_is_no_change() {
        let estimate = Estimate {
            floor: 256.0,
            ..Estimate::new("peak-B", 880.0, Interval::around(1024.0, 0.0))
        };
        let row = gate(&[]).judge("BenchmarkA", estimate);
        assert_eq!((row.values.head, row.verdict), (1024.0, Verdict::Same));
        assert!(row.is_decided);
    }

    #[test]
    fn a_wide_interval_is_undecided_unless_it_settles_the_gate() {
        for (threshold, low, high, is_decided) in [
            ("2", -57.0, 155.0, false),
            ("off", -57.0, 155.0, false),
            ("2", -20.0, 1.0, false),
            ("2", 1.0, 9.0, false),
            ("2", -2.0, 2.0, true),
            ("10", -6.0, 6.0, true),
            ("2", 20.0, 155.0, true),
            ("2", -57.0, -5.0, true),
        ] {
            let row = row(&gate(&[threshold]), "ns/op", low, high);
            assert_eq!(row.is_decided, is_decided, "{low} to {high}");
        }
    }

    #[test]
    fn doubt_is_an_undecided_interval_that_ends_far_on_the_worse_side() {
        for (unit, low, high, is_in_doubt) in [
            ("ns/op", -9.0, 9.9, false),
            ("ns/op", 1.0, 10.1, true),
            ("ns/op", 3.0, 90.0, false),
            ("ns/op", -90.0, 5.0, false),
            ("MB/s", -90.0, 5.0, true),
        ] {
            assert_eq!(row(&gate(&[]), unit, low, high).is_in_doubt(), is_in_doubt);
        }
    }
}
