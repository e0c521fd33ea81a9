//! Verdicts, and which of them fail the command.

use std::str::FromStr;

use super::interval::Interval;
use super::units::{Estimate, THROUGHPUT, TIME};
use crate::diff::Both;

const DEFAULT_THRESHOLD: f64 = 2.0;
/// Measuring goes on while a change of this many percent could hide in the interval.
const RESOLUTION: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Same,
    Better,
    Worse,
}

impl Verdict {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Better => "better",
            Self::Worse => "worse",
        }
    }
}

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
    /// The interval is narrow enough, or far enough out, that more rounds would change nothing.
    pub(crate) is_decided: bool,
}

/// One item of `-threshold`: `5`, `5%`, `allocs/op=0` or `B/op=off`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Threshold {
    pub(crate) unit: Option<String>,
    percent: f64,
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (unit, number) = match text.trim().rsplit_once('=') {
            Some((unit, number)) => (Some(unit.to_owned()), number),
            None => (None, text.trim()),
        };
        let percent = match number {
            "off" => Ok(f64::INFINITY),
            _ => number.strip_suffix('%').unwrap_or(number).parse(),
        };
        match percent {
            Ok(percent) if percent >= 0.0 => Ok(Self { unit, percent }),
            _ => Err("write a percentage or `off`, as in 5, 5%, allocs/op=0 or B/op=off"),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Gate {
    pub(crate) thresholds: Vec<Threshold>,
    /// Units that are better when higher, besides those that end in `/s` or `/sec`.
    pub(crate) higher: Vec<String>,
}

impl Gate {
    fn threshold(&self, unit: &str) -> f64 {
        let given = |unit| self.thresholds.iter().rfind(|t| t.unit.as_deref() == unit);
        // MB/s is the time over again, and would otherwise undo a looser threshold for it.
        let of_time = given(Some(TIME)).filter(|_| unit == THROUGHPUT);
        (given(Some(unit)).or(of_time).or(given(None))).map_or(DEFAULT_THRESHOLD, |t| t.percent)
    }

    pub(super) fn judge(&self, estimate: Estimate) -> Comparison {
        let Estimate {
            unit,
            values,
            change,
            least,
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
        let threshold = self.threshold(&unit);
        let fails_gate = verdict == Verdict::Worse && harm.low > threshold;
        let may_hide_change = verdict == Verdict::Same && harm.high.max(-harm.low) > RESOLUTION;
        let may_hide_failure = !fails_gate && harm.high > threshold + RESOLUTION;
        Comparison {
            unit,
            values,
            change,
            verdict,
            threshold,
            fails_gate,
            is_decided: !may_hide_change && !may_hide_failure,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn gate(thresholds: &[&str]) -> Gate {
        Gate {
            thresholds: thresholds.iter().map(|t| t.parse().unwrap()).collect(),
            higher: vec!["hits".to_owned()],
        }
    }

    fn judged(gate: &Gate, unit: &str, low: f64, high: f64) -> (Verdict, bool) {
        let center = low.midpoint(high);
        let comparison = gate.judge(Estimate {
            unit: unit.to_owned(),
            values: [1.0, 1.0],
            change: Interval { low, center, high },
            least: 0.3,
        });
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
    fn a_unit_has_its_own_threshold() {
        let gate = gate(&["ns/op=10%", "B/op=off", "7", "5"]);
        let thresholds = ["ns/op", "MB/s", "allocs/op"].map(|unit| gate.threshold(unit));
        assert_eq!(thresholds, [10.0, 10.0, 5.0]);
        let endless = f64::INFINITY;
        assert_eq!(
            judged(&gate, "B/op", endless, endless),
            (Verdict::Worse, false)
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_threshold_is_refused_or_not_negative(text in r"(=|%|-|off|nan|[0-9.]|\PC){0,6}") {
            prop_assert!(text.parse::<Threshold>().map_or(true, |t| t.percent >= 0.0));
        }
    }
}
