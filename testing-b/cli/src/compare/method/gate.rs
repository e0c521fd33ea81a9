//! From a unit's change to its verdict, and to whether that fails the command.

use super::units::Estimate;
use crate::model::threshold::{self, Threshold};
use crate::model::{Interval, Row, Verdict};

/// A change of this many percent is worth more rounds, and so is one this far past the threshold.
const RESOLUTION: f64 = 1.0;
/// However loose the threshold, an interval that reaches past this many percent is not "the same".
const WIDEST_SAME: f64 = 10.0;

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Gate {
    pub(crate) thresholds: Vec<Threshold>,
    /// Units that are better when higher, besides those that end in `/s` or `/sec`.
    pub(crate) higher: Vec<String>,
}

impl Gate {
    /// `name` is the benchmark's, as in a result line.
    pub(super) fn judge(&self, name: &str, estimate: Estimate) -> Row {
        let Estimate {
            unit,
            values,
            change,
            least,
            mirrors_time,
            is_steady,
            is_exact,
        } = estimate;
        let harm = self.harm(&unit, values.base, change);
        let verdict = if harm.low > 0.0 && harm.center >= least {
            Verdict::Worse
        } else if harm.high < 0.0 && harm.center <= -least {
            Verdict::Better
        } else {
            Verdict::Same
        };
        let threshold = threshold::percent(&self.thresholds, name, &unit);
        let fails_gate = verdict == Verdict::Worse && harm.low > threshold;
        let may_hide_failure = !fails_gate && harm.high > threshold + RESOLUTION;
        let widest_same = threshold.clamp(threshold::DEFAULT, WIDEST_SAME) + RESOLUTION;
        let mut row = Row {
            unit,
            values,
            change,
            verdict,
            threshold,
            fails_gate,
            mirrors_time,
            is_steady,
            is_exact,
            worst_case: harm.high,
            ..Row::default()
        };
        row.is_decided = !may_hide_failure && hidden_change(&row) <= widest_same;

        row
    }

    /// The change, turned so that more is worse.
    fn harm(&self, unit: &str, base: f64, change: Interval) -> Interval {
        let is_higher_better = unit.ends_with("/s")
            || unit.ends_with("/sec")
            || self.higher.iter().any(|it| it == unit);
        // A negative figure that grows in size gets lower.
        match is_higher_better != (base < 0.0) {
            true => change.map(|percent| -percent),
            false => change,
        }
    }
}

/// The largest change, in percent, that could hide behind the verdict `same`.
fn hidden_change(row: &Row) -> f64 {
    match row.verdict {
        Verdict::Same => row.change.high.max(-row.change.low),
        Verdict::Better | Verdict::Worse => 0.0,
    }
}

/// Whether no change that is worth seeing can hide in the interval.
pub(super) fn is_precise(row: &Row) -> bool {
    hidden_change(row) <= RESOLUTION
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
            change: Interval { low, center, high },
            least: 0.3,
            ..Estimate::new(unit, 1.0, Interval::around(1.0, 0.0))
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
        for unit in ["MB/s", "rows/sec", "hits"] {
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
