//! From rounds to a change in each unit, and whether short and long rounds agree on it.

use super::interval::Sample;
use super::round::{Reading, Round};
use crate::model::{ALLOCS, BYTES, Both, Interval, Side, TIME};

const THROUGHPUT: &str = "MB/s";
/// Those of `-metrics`, which follow the timer's stops and starts.
const HARNESS_METRICS: [&str; 6] = [
    "cpu-ns/op",
    "peak-B",
    "allocs-exact/op",
    "p50-ns",
    "p99-ns",
    "max-ns",
];

/// A timed change under this fraction is within what two equal builds can differ by.
const LEAST_TIMED_CHANGE: f64 = 0.003;
/// Smaller counts for one iteration are amortised growth, or happen once.
const LEAST_ALLOCS: f64 = 0.005;
const LEAST_BYTES: f64 = 0.5;
/// How large a timed change is depends on the machine's state, which outlasts a comparison: on what
/// shares the core and its caches. The interval grows by this part of the change.
const STATE_SHARE: f64 = 0.1;
/// Long rounds agree with short ones if they are this close, and have at most this standard error.
const AGREEMENT: f64 = 0.01;
const AGREEMENT_ERROR: f64 = 0.0125;
/// Trimming may move a mean this far before the interval must allow for it.
const HARMLESS_TRIM: f64 = 0.02;
/// From this many rounds on, their scatter tells their error.
pub(super) const ROUNDS_FOR_SCATTER: usize = 4;
/// A metric follows the timer if it strays from it by less than this fraction.
const FOLLOWS_WITHIN: f64 = 1e-3;

/// A unit's change, not yet judged.
pub(super) struct Estimate {
    pub(super) unit: String,
    pub(super) values: Both<f64>,
    /// In percent of the base. Infinite if that is zero.
    pub(super) change: Interval,
    /// The least change, in percent, that deserves a verdict. Zero for a count.
    pub(super) least: f64,
    pub(super) mirrors_time: bool,
}

/// A unit that both sides have.
pub(super) struct Unit {
    name: String,
    kind: Kind,
    /// From the long rounds.
    values: Both<f64>,
}

#[derive(Clone, Copy)]
enum Kind {
    /// Each side's factor times the time to this power: 1 for a time, and -1 for a rate.
    Timed { factors: Both<f64>, power: i32 },
    /// A difference under `least` is none.
    Counted { least: f64 },
    /// Any other metric.
    Reported,
}

/// The units that both sides have in every long round, in the order of a result line. Then the
/// names of the others.
pub(super) fn units(long: &[Round], short: &[Round]) -> (Vec<Unit>, Vec<String>) {
    let readings = || long.iter().flat_map(|round| round.sides.iter());
    let mut names = vec![TIME, THROUGHPUT];
    for name in readings().flat_map(|reading| reading.metrics.keys()) {
        if !names.contains(&name.as_str()) && ![BYTES, ALLOCS].contains(&name.as_str()) {
            names.push(name);
        }
    }
    names.extend([BYTES, ALLOCS]);
    names.retain(|name| readings().any(|reading| value(reading, name).is_some()));

    let (mut compared, mut left_out) = (Vec::new(), Vec::new());
    for name in names {
        let Some(pairs) = pairs(long, name) else {
            left_out.push(name.to_owned());
            continue;
        };
        let is_reported = readings().any(|reading| reading.metrics.contains_key(name));
        let kind = match name {
            TIME if !is_reported => Kind::Timed {
                factors: Both::new(1.0, 1.0),
                power: 1,
            },
            THROUGHPUT if !is_reported => Kind::Timed {
                factors: long[0].sides.each_ref().map(|side| side.bytes as f64 * 1e3),
                power: -1,
            },
            BYTES => Kind::Counted { least: LEAST_BYTES },
            ALLOCS => Kind::Counted {
                least: LEAST_ALLOCS,
            },
            _ => following_the_timer(name, long, short).unwrap_or(Kind::Reported),
        };
        let values = Both::from_fn(|side| {
            let middle = Sample::of(pairs.iter().map(|pair| pair[side])).center;
            let ns = Sample::of(long.iter().map(|round| round.sides[side].ns)).center;
            match kind {
                Kind::Timed { factors, power } => factors[side] * ns.powi(power),
                Kind::Counted { least } => snap(middle, least),
                Kind::Reported => middle,
            }
        });
        let name = name.to_owned();
        compared.push(Unit { name, kind, values });
    }
    (compared, left_out)
}

fn value(reading: &Reading, unit: &str) -> Option<f64> {
    match (unit, reading.metrics.get(unit)) {
        // As in a result line, zero hides these two.
        (TIME | THROUGHPUT, Some(0.0)) => None,
        (_, Some(&reported)) => Some(reported),
        (TIME, None) => Some(reading.ns),
        (THROUGHPUT, None) => {
            (reading.bytes > 0 && reading.ns > 0.0).then(|| reading.bytes as f64 * 1e3 / reading.ns)
        }
        (BYTES, None) => reading.allocated.map(|counts| counts.bytes),
        (ALLOCS, None) => reading.allocated.map(|counts| counts.allocs),
        (_, None) => None,
    }
}

/// Both sides' values in each round, if every one is there and finite.
fn pairs(rounds: &[Round], unit: &str) -> Option<Vec<Both<f64>>> {
    let pair = |round: &Round| {
        let Both { base, head } = round.sides.each_ref().map(|reading| value(reading, unit));
        Some(Both::new(base?, head?)).filter(|pair| pair.iter().all(|value| value.is_finite()))
    };
    rounds.iter().map(pair).collect()
}

/// Recognises a metric such as `rows/s`, which is the time in another guise. It can then have the
/// time's precision.
fn following_the_timer(name: &str, long: &[Round], short: &[Round]) -> Option<Kind> {
    let factor = |side: Side, power: i32| {
        let readings = long.iter().chain(short).map(|round| &round.sides[side]);
        let mut factors = readings.map(|r| Some(r.metrics.get(name)? / r.timer_ns.powi(power)));
        let first = factors
            .next()?
            .filter(|first| first.is_normal() && *first > 0.0)?;
        let is_near = |other: f64| (other / first - 1.0).abs() < FOLLOWS_WITHIN;
        factors
            .all(|other| other.is_some_and(is_near))
            .then_some(first)
    };
    // A constant follows a timer that never varies.
    if factor(Side::Base, 0).is_some() && factor(Side::Head, 0).is_some() {
        return None;
    }
    [1, -1].into_iter().find_map(|power| {
        let (base, head) = (factor(Side::Base, power)?, factor(Side::Head, power)?);
        let is_equal = (head / base - 1.0).abs() < 2.0 * FOLLOWS_WITHIN;
        let factors = Both::new(base, if is_equal { base } else { head });
        Some(Kind::Timed { factors, power })
    })
}

fn snap(count: f64, least: f64) -> f64 {
    if count.abs() < least { 0.0 } else { count }
}

impl Unit {
    /// The change that `rounds` show: a log ratio for a timed unit, and otherwise a fraction of the
    /// base. `None` if there are no rounds, or one lacks the unit.
    pub(super) fn sample(&self, rounds: &[Round]) -> Option<Sample> {
        let pairs = pairs(rounds, &self.name).filter(|pairs| !pairs.is_empty())?;
        let differences = pairs.iter().map(|pair| pair.head - pair.base);
        Some(match self.kind {
            Kind::Timed { factors, power } => {
                let offset = (factors.head / factors.base).ln();
                Sample::of(
                    rounds
                        .iter()
                        .map(|r| offset + f64::from(power) * r.log_ratio),
                )
            }
            Kind::Counted { least } => {
                Sample::of(differences.map(|d| snap(d, least) / nonzero(self.values.base)))
            }
            // A metric may grow with N, so each kind of round has its own base.
            Kind::Reported => {
                let base = Sample::of(pairs.iter().map(|pair| pair.base)).center;
                Sample::of(differences.map(|difference| difference / nonzero(base)))
            }
        })
    }

    /// Whether the unit could come from the benchmark's own clock, which runs on through the other
    /// side's turns. Such a metric never repeats, so it can take a second long round to tell.
    pub(super) fn may_read_own_clock(&self, long: &[Round]) -> Option<bool> {
        let is_users =
            matches!(self.kind, Kind::Reported) && !HARNESS_METRICS.contains(&self.name.as_str());
        match pairs(long, &self.name).filter(|_| is_users).as_deref() {
            Some([Both { base, head }]) => (base == head).then_some(false),
            Some([first, others @ ..]) => Some(others.iter().any(|other| other != first)),
            _ => Some(false),
        }
    }

    /// The least change that means anything, on the scale of [`sample`](Self::sample).
    fn least(&self, sample: Sample) -> f64 {
        match self.kind {
            Kind::Counted { least } => least / nonzero(self.values.base),
            Kind::Reported if is_exact(sample) => 0.0,
            // A metric that varies may well come from a clock.
            Kind::Timed { .. } | Kind::Reported => LEAST_TIMED_CHANGE,
        }
    }

    /// Whether the long rounds lie so far from the short ones that more of those would be wasted.
    pub(super) fn is_clearly_unsteady(&self, long: &[Round], short: &[Round]) -> bool {
        let is_far = |(total, typical): (Sample, Sample)| {
            let noise = AGREEMENT + typical.deviation() + STATE_SHARE * typical.center.abs();
            (total.center - typical.center).abs() > 3.0 * noise
        };
        self.name == TIME
            && self
                .sample(long)
                .zip(self.sample(short))
                .is_some_and(is_far)
    }

    /// The short rounds' sample, if the long rounds have confirmed it. Being unable to tell the two
    /// apart is not enough: the long ones must be precise enough to have seen a difference.
    pub(super) fn confirmed(&self, long: &[Round], short: &[Round]) -> Option<Sample> {
        let (total, typical) = (self.sample(long)?, self.sample(short)?);
        let gap = (total.center - typical.center).abs();
        let is_count = matches!(self.kind, Kind::Counted { .. });
        let error = if long.len() >= ROUNDS_FOR_SCATTER {
            total.error
        } else if is_exact(typical) {
            0.0
        } else {
            // A process's luck is in a short round's scatter. A long round adds noise of its own.
            let own = |round: &Round| if is_count { 0.0 } else { round.error.powi(2) };
            let variances = long.iter().map(|r| own(r) + typical.deviation().powi(2));
            variances.sum::<f64>().sqrt() / long.len() as f64
        };
        let least = self.least(typical) + EXACT;
        let leeway = match is_count || is_exact(typical) {
            true => 0.0,
            false => STATE_SHARE * typical.center.abs(),
        };
        let tolerance = (least + 3.0 * error).min(AGREEMENT.max(least));
        // Without any noise, a gap of any size is real.
        let tolerance = if error == 0.0 && !is_count {
            EXACT
        } else {
            tolerance
        };
        let agrees = gap <= tolerance + leeway && error <= AGREEMENT_ERROR.max(least) + leeway;
        // With threads, short rounds can be the noisier ones.
        let is_of_use = long.len() < ROUNDS_FOR_SCATTER || typical.error <= 2.0 * error;
        (agrees && is_of_use).then_some(Sample {
            // A count has no noise to speak of, so the long rounds' own figure stands.
            center: if is_count {
                total.center
            } else {
                typical.center
            },
            ..typical
        })
    }

    /// The interval misses with probability `alpha`.
    pub(super) fn estimate(&self, sample: Sample, alpha: f64) -> Estimate {
        let least = self.least(sample);
        let is_count = matches!(self.kind, Kind::Counted { .. });
        let leeway = STATE_SHARE * sample.center.abs();
        // What was trimmed may be a cost that only some processes pay, such as a bad hash seed's.
        let trimmed = Some((sample.mean - sample.center).abs());
        let doubt = trimmed.filter(|&trimmed| trimmed > HARMLESS_TRIM + leeway);
        let arm = match is_exact(sample) {
            true => 0.0,
            false if is_count => sample.arm(alpha),
            false => sample.arm(alpha) + leeway + doubt.unwrap_or(0.0),
        };
        let percent = |change: f64| match self.kind {
            Kind::Timed { .. } => change.exp_m1() * 100.0,
            _ if change == 0.0 || (is_count && change.abs() < least) => 0.0,
            _ if self.values.base == 0.0 => change * f64::INFINITY,
            _ => change * 100.0,
        };
        Estimate {
            unit: self.name.clone(),
            values: self.values,
            change: Interval::around(sample.center, arm).map(percent),
            least: if is_count { 0.0 } else { least * 100.0 },
            mirrors_time: self.name != TIME
                && matches!(self.kind, Kind::Timed { factors, .. } if factors.base == factors.head),
        }
    }
}

/// A difference under this is rounding.
const EXACT: f64 = 1e-12;

/// Every round gave the same figure.
pub(super) fn is_exact(sample: Sample) -> bool {
    sample.error < EXACT
}

/// What a difference is divided by.
fn nonzero(base: f64) -> f64 {
    if base == 0.0 { 1.0 } else { base.abs() }
}
