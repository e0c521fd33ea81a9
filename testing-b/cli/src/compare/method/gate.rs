//! From a unit's change to its verdict, and to whether that fails the command.

use super::units::Estimate;
use crate::model::threshold::{self, Threshold};
use crate::model::{Both, Interval, Row, Verdict};

/// A change of this many percent is worth more rounds, and so is one this far past the threshold.
const RESOLUTION: f64 = 1.0;
/// However loose the threshold, an interval that reaches past this many percent is not "the same".
const WIDEST_SAME: f64 = 10.0;

/// One unit of one benchmark.
#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub(crate) unit: String,
    pub(crate) values: Both<f64>,
    /// In percent of the base. Infinite if that is zero.
    pub(crate) change: Interval,
    pub(crate) verdict: Verdict,
    pub(crate) threshold: f64,
    pub(crate) fails_gate: bool,
    /// The interval is narrow enough, or far enough out, to settle the gate and back the verdict.
    pub(crate) is_decided: bool,
    /// It is decided, and no change worth seeing can hide in the interval either.
    pub(super) is_precise: bool,
    /// It comes from a clock, or may.
    pub(super) is_timed: bool,
    /// The unit is the time over again, such as MB/s with the same bytes on both sides.
    pub(crate) mirrors_time: bool,
    /// Short rounds agreed with long ones, so the figure does not depend on N.
    pub(crate) is_steady: bool,
}

impl From<Comparison> for Row {
    fn from(judged: Comparison) -> Self {
        Self {
            unit: judged.unit,
            values: judged.values,
            change: judged.change,
            verdict: judged.verdict,
            threshold: judged.threshold,
            fails_gate: judged.fails_gate,
            is_decided: judged.is_decided,
            mirrors_time: judged.mirrors_time,
            is_steady: judged.is_steady,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Gate {
    pub(crate) thresholds: Vec<Threshold>,
    /// Units that are better when higher, besides those that end in `/s` or `/sec`.
    pub(crate) higher: Vec<String>,
}

impl Gate {
    /// `name` is the benchmark's, as in a result line.
    pub(super) fn judge(&self, name: &str, estimate: Estimate) -> Comparison {
        let Estimate {
            unit,
            values,
            change,
            least,
            mirrors_time,
        } = estimate;
        let is_higher_better =
            unit.ends_with("/s") || unit.ends_with("/sec") || self.higher.contains(&unit);
        let harm = if is_higher_better {
            change.map(|c| -c)
        } else {
            change
        };
        let verdict = if harm.low > 0.0 && harm.center >= least {
            Verdict::Worse
        } else if harm.high < 0.0 && harm.center <= -least {
            Verdict::Better
        } else {
            Verdict::Same
        };
        let threshold = threshold::percent(&self.thresholds, name, &unit);
        let fails_gate = verdict == Verdict::Worse && harm.low > threshold;
        let hidden_change = match verdict {
            Verdict::Same => harm.high.max(-harm.low),
            _ => 0.0,
        };
        let may_hide_failure = !fails_gate && harm.high > threshold + RESOLUTION;
        let widest_same = threshold.clamp(threshold::DEFAULT, WIDEST_SAME) + RESOLUTION;
        let is_decided = !may_hide_failure && hidden_change <= widest_same;
        Comparison {
            unit,
            values,
            change,
            verdict,
            threshold,
            fails_gate,
            is_decided,
            is_precise: is_decided && hidden_change <= RESOLUTION,
            is_timed: least > 0.0,
            mirrors_time,
            is_steady: false,
        }
    }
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

    fn comparison(gate: &Gate, unit: &str, low: f64, high: f64) -> Comparison {
        let center = low.midpoint(high);
        let estimate = Estimate {
            unit: unit.to_owned(),
            values: Both::new(1.0, 1.0),
            change: Interval { low, center, high },
            least: 0.3,
            mirrors_time: false,
        };
        gate.judge("BenchmarkA", estimate)
    }

    fn judged(gate: &Gate, unit: &str, low: f64, high: f64) -> (Verdict, bool) {
        let comparison = comparison(gate, unit, low, high);
        (comparison.verdict, comparison.fails_gate)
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
            let comparison = comparison(&gate(&[threshold]), "ns/op", low, high);
            assert_eq!(comparison.is_decided, is_decided, "{low} to {high}");
        }
    }
}
