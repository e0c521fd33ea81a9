//! From rounds to a change in each unit.

use super::interval::Interval;
use super::rig::Counts;
use super::round::{Reading, Round};
use crate::diff::{BASE, Both, HEAD};

pub(super) const TIME: &str = "ns/op";
pub(super) const THROUGHPUT: &str = "MB/s";
const BYTES: &str = "B/op";
const ALLOCS: &str = "allocs/op";

/// A timed change under this many percent is within what two equal builds can differ by.
const LEAST_TIMED_CHANGE: f64 = 0.3;
/// Smaller counts for one iteration are amortised growth, or happen once.
const LEAST_ALLOCS: f64 = 0.005;
const LEAST_BYTES: f64 = 0.5;
/// How far, as a log ratio, total time must be from typical time to be believed instead.
const RARE_COST_GAP: f64 = 0.01;

/// A unit's change, not yet judged.
pub(super) struct Estimate {
    pub(super) unit: String,
    pub(super) values: Both<f64>,
    /// In percent of the base. Infinite if that is zero.
    pub(super) change: Interval,
    /// The least change, in percent, that deserves a verdict.
    pub(super) least: f64,
}

/// The units that both sides have in every round, in the order of a result line. Then the others.
pub(super) fn estimates(rounds: &[Round], alpha: f64) -> (Vec<Estimate>, Vec<String>) {
    let mut units = vec![TIME, THROUGHPUT];
    for reading in rounds.iter().flat_map(|round| &round.sides) {
        for unit in reading.metrics.keys() {
            if !units.contains(&unit.as_str()) && ![BYTES, ALLOCS].contains(&unit.as_str()) {
                units.push(unit);
            }
        }
    }
    units.extend([BYTES, ALLOCS]);

    let (mut compared, mut left_out) = (Vec::new(), Vec::new());
    for unit in units {
        let readings = || rounds.iter().flat_map(|round| &round.sides);
        if !readings().any(|reading| value(reading, unit).is_some()) {
            continue;
        }
        let pair = |round: &Round| {
            let [base, head] = round.sides.each_ref().map(|reading| value(reading, unit));
            Some([base?, head?]).filter(|pair| pair.iter().all(|value| value.is_finite()))
        };
        let Some(pairs) = rounds.iter().map(pair).collect::<Option<Vec<_>>>() else {
            left_out.push(unit.to_owned());
            continue;
        };
        let is_custom = readings().any(|reading| reading.metrics.contains_key(unit));
        compared.push(match unit {
            TIME | THROUGHPUT if !is_custom => timed(unit, rounds, alpha),
            BYTES => counted(unit, &pairs, LEAST_BYTES, alpha),
            ALLOCS => counted(unit, &pairs, LEAST_ALLOCS, alpha),
            _ => custom(unit, &pairs, alpha),
        });
    }
    (compared, left_out)
}

fn value(reading: &Reading, unit: &str) -> Option<f64> {
    let allocated = |count: fn(Counts) -> f64| reading.allocated.map(count);
    match (unit, reading.metrics.get(unit)) {
        // As in a result line, zero hides these two.
        (TIME | THROUGHPUT, Some(0.0)) => None,
        (_, Some(&reported)) => Some(reported),
        (TIME, None) => Some(reading.typical_ns),
        (THROUGHPUT, None) => (reading.bytes > 0 && reading.typical_ns > 0.0)
            .then(|| reading.bytes as f64 * 1e3 / reading.typical_ns),
        (BYTES, None) => allocated(|counts| counts.bytes),
        (ALLOCS, None) => allocated(|counts| counts.allocs),
        (_, None) => None,
    }
}

fn timed(unit: &str, rounds: &[Round], alpha: f64) -> Estimate {
    let in_unit = |round: &Round, log_time: f64| match unit {
        TIME => log_time,
        _ => (round.sides[HEAD].bytes as f64 / round.sides[BASE].bytes as f64).ln() - log_time,
    };
    let typical = Interval::of(rounds.iter().map(|r| in_unit(r, r.typical)), alpha);
    let total = Interval::of(rounds.iter().map(|r| in_unit(r, r.total)), alpha);
    // Typical pairs miss a cost that few slices pay. Noise pulls totals towards zero, so they are
    // believed only when they show more of a change.
    let has_rare_cost = total.low > typical.high.max(0.0) + RARE_COST_GAP
        || total.high < typical.low.min(0.0) - RARE_COST_GAP;
    let log_ratio = if has_rare_cost { total } else { typical };
    let bases = rounds.iter().filter_map(|r| value(&r.sides[BASE], unit));
    let base = Interval::of(bases, alpha).center;
    Estimate {
        unit: unit.to_owned(),
        // The paired ratio is far more precise than a ratio of two separate figures.
        values: [base, base * log_ratio.center.exp()],
        change: log_ratio.map(|log| log.exp_m1() * 100.0),
        least: LEAST_TIMED_CHANGE,
    }
}

/// Both sides ran the same iterations, so a count that does not vary has an interval of no width.
fn counted(unit: &str, pairs: &[Both<f64>], least: f64, alpha: f64) -> Estimate {
    let snap = |count: f64| if count.abs() < least { 0.0 } else { count };
    let values =
        [BASE, HEAD].map(|side| snap(Interval::of(pairs.iter().map(|p| p[side]), alpha).center));
    let difference = Interval::of(pairs.iter().map(|[base, head]| snap(head - base)), alpha);
    Estimate {
        unit: unit.to_owned(),
        values,
        change: difference.map(|difference| match difference {
            0.0 => 0.0,
            _ => difference / values[BASE].abs() * 100.0,
        }),
        least: 0.0,
    }
}

/// A metric that varies may well come from a clock.
fn custom(unit: &str, pairs: &[Both<f64>], alpha: f64) -> Estimate {
    let estimate = counted(unit, pairs, 0.0, alpha);
    let varies = estimate.change.low < estimate.change.high;
    Estimate {
        least: if varies { LEAST_TIMED_CHANGE } else { 0.0 },
        ..estimate
    }
}
