//! From rounds to a change in each unit, and which length of round gives it.

use testing_b_protocol::MetricKind;

use super::mean::{LOOKS, MINOR_SHARE, Mean, NEGLIGIBLE, average};

use super::round::{Reading, Round};
use super::series::{Length, Series};
use crate::model::{ALLOCS, BYTES, Both, Interval, PEAK, TIME};

const THROUGHPUT: &str = "MB/s";

/// A timed change under this fraction is within what two equal builds can differ by.
const LEAST_TIMED_CHANGE: f64 = 0.003;
/// Smaller counts for one iteration are amortised growth, or happen once.
const LEAST_ALLOCS: f64 = 0.005;
const LEAST_BYTES: f64 = 0.5;
/// With a larger standard error, an excess that reads as negligible may not be.
const EXCESS_ERROR: f64 = 0.0125;
/// A metric follows the timer if it strays from it by less than this fraction.
const FOLLOWS_WITHIN: f64 = 1e-3;
/// In a few iterations, a count can differ by this fraction with a hash table's seed.
const COUNTS_VARY_BY: f64 = 0.01;
/// A difference under this is rounding.
const ROUNDING: f64 = 1e-12;

/// A unit's change, not yet judged.
pub(super) struct Estimate {
    pub(super) unit: String,
    pub(super) values: Both<f64>,
    /// In percent of the base. Infinite if that is zero.
    pub(super) change: Interval,
    /// The least change, in percent, that deserves a verdict. Zero for a count.
    pub(super) least: f64,
    pub(super) mirrors_time: bool,
    pub(super) is_steady: bool,
    pub(super) is_exact: bool,
}

impl Estimate {
    /// Of a count. The change follows from the two values, so that the three figures agree.
    pub(super) fn new(unit: &str, base: f64, head: Interval) -> Self {
        Self {
            unit: unit.to_owned(),
            values: Both::new(base, head.center),
            change: head.map(|head| {
                if head == base {
                    0.0
                } else {
                    100.0 * (head - base) / base
                }
            }),
            least: 0.0,
            mirrors_time: false,
            is_steady: false,
            is_exact: false,
        }
    }
}

/// A unit that both sides have.
pub(super) struct Unit {
    name: String,
    kind: Kind,
    /// The means of the long rounds.
    values: Both<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Each side's factor times the time to this power: 1 for a time, and -1 for a rate.
    Timed { factors: Both<f64>, power: i32 },
    /// Under `least`, a count or a difference is none.
    Counted { least: f64 },
    /// Another time that the harness takes while the timer runs.
    Clocked,
    /// Whatever the benchmark reports.
    Reported,
}

/// The units that both sides have in every long round, in the order of a result line. Then the
/// names of the others.
pub(super) fn units(long: &Series, short: &Series) -> (Vec<Unit>, Vec<String>) {
    let readings = || long.rounds().flat_map(|round| round.sides.iter());
    let mut names = vec![TIME, THROUGHPUT];
    for name in readings().flat_map(|reading| reading.summary.metrics.keys()) {
        if !names.contains(&name.as_str()) && ![BYTES, ALLOCS, PEAK].contains(&name.as_str()) {
            names.push(name);
        }
    }
    names.extend([BYTES, ALLOCS]);
    names.retain(|name| readings().any(|reading| value(reading, name).is_some()));

    let (mut compared, mut left_out) = (Vec::new(), Vec::new());
    for name in names {
        let pairs = long.rounds().map(|round| pair(round, name));
        let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else {
            left_out.push(name.to_owned());
            continue;
        };
        let kind = kind(name, long, short);
        let values = Both::from_fn(|side| {
            let mean = |all: Vec<f64>| Mean::trimmed(all).center;
            let ns = || mean(long.rounds().map(|round| round.sides[side].ns).collect());
            match kind {
                Kind::Timed { factors, power } => factors[side] * ns().powi(power),
                _ => kind.snap(mean(pairs.iter().map(|pair| pair[side]).collect())),
            }
        });
        let name = name.to_owned();
        compared.push(Unit { name, kind, values });
    }
    (compared, left_out)
}

fn value(reading: &Reading, unit: &str) -> Option<f64> {
    let summary = &reading.summary;
    let counted = |count| summary.counts_allocations.then_some(count);
    match (unit, summary.metrics.get(unit)) {
        // As in a result line, zero hides these two.
        (TIME | THROUGHPUT, Some(0.0)) => None,
        (_, Some(&reported)) => Some(reported),
        (TIME, None) => Some(reading.ns),
        (THROUGHPUT, None) => {
            (summary.bytes > 0 && reading.ns > 0.0).then(|| throughput_factor(reading) / reading.ns)
        }
        (BYTES, None) => counted(reading.allocated.bytes),
        (ALLOCS, None) => counted(reading.allocated.allocs),
        (_, None) => None,
    }
}

/// The MB/s of an iteration that takes a nanosecond.
fn throughput_factor(reading: &Reading) -> f64 {
    reading.summary.bytes as f64 * 1e3
}

/// Both sides' values, if they are there and finite.
fn pair(round: &Round, unit: &str) -> Option<Both<f64>> {
    let values = (round.sides.each_ref()).map(|it| value(it, unit).filter(|v| v.is_finite()));
    Some(Both::new(values.base?, values.head?))
}

fn kind(name: &str, long: &Series, short: &Series) -> Kind {
    let sides = long.samples[0][0].sides.each_ref();
    let is_metric = sides.iter().any(|it| it.summary.metrics.contains_key(name));
    let told = sides.iter().find_map(|it| it.summary.kinds.get(name));
    match (name, told) {
        (TIME, _) if !is_metric => Kind::Timed {
            factors: Both::new(1.0, 1.0),
            power: 1,
        },
        (THROUGHPUT, _) if !is_metric => Kind::Timed {
            factors: sides.map(throughput_factor),
            power: -1,
        },
        (BYTES, _) => Kind::Counted { least: LEAST_BYTES },
        (ALLOCS, _) => Kind::Counted {
            least: LEAST_ALLOCS,
        },
        (_, Some(MetricKind::Count | MetricKind::Peak)) => Kind::Counted { least: 0.0 },
        (_, Some(MetricKind::Time)) => Kind::Clocked,
        (_, Some(MetricKind::Reported) | None) => {
            following_the_timer(name, long.rounds().chain(short.rounds())).unwrap_or(Kind::Reported)
        }
    }
}

/// Recognises a metric such as `rows/s`, which is the time in another guise. It can then have the
/// time's precision.
fn following_the_timer<'a>(
    name: &str,
    rounds: impl Iterator<Item = &'a Round> + Clone,
) -> Option<Kind> {
    let is_near = |one: f64, other: f64| (other / one - 1.0).abs() < FOLLOWS_WITHIN;
    let factors = |power: i32| {
        let factors = Both::from_fn(|side| {
            let mut all = (rounds.clone().map(|round| &round.sides[side]))
                .map(|it| Some(it.summary.metrics.get(name)? / it.timer_ns.powi(power)));
            let first = all.next()?.filter(|it| it.is_normal() && *it > 0.0)?;
            (all.all(|other| other.is_some_and(|other| is_near(first, other)))).then_some(first)
        });
        let (base, head) = factors.base.zip(factors.head)?;
        Some(Both::new(
            base,
            if is_near(base, head) { base } else { head },
        ))
    };
    // A constant follows a timer that never varies.
    if factors(0).is_some() {
        return None;
    }
    ([1, -1].into_iter())
        .find_map(|power| factors(power).map(|factors| Kind::Timed { factors, power }))
}

/// What must be added to the opening's log ratio to get that of the totals. `None` if the opening
/// is no guide to them, or is not yet known to be one: that the two cannot be told apart is not
/// enough, unless the long rounds are precise enough to have seen a difference.
fn excess(long: &Series) -> Option<Mean> {
    let all: Vec<Mean> = long.rounds().map(|it| it.excess).collect::<Option<_>>()?;
    let mut excess = Mean::trimmed(all.iter().map(|it| it.center));
    // A few rounds do not show their scatter, and may agree by chance. But most know their own error.
    let own = all.iter().map(|it| it.error.powi(2)).sum::<f64>().sqrt() / all.len() as f64;
    if all.len() < LOOKS[0] || (own.is_finite() && own > excess.error) {
        excess.error = own;
    }
    let change = average(&Vec::from_iter(long.rounds().map(|it| it.log_ratio)));
    if excess.center.abs() <= NEGLIGIBLE && excess.error <= EXCESS_ERROR {
        Some(Mean::known(0.0, 0.0))
    } else {
        let is_minor = excess.center.abs() + excess.error <= MINOR_SHARE * change.abs();
        is_minor.then(|| Mean::known(excess.center, excess.error))
    }
}

impl Kind {
    fn snap(self, value: f64) -> f64 {
        match self {
            Self::Counted { least } if value.abs() < least => 0.0,
            _ => value,
        }
    }
}

impl Unit {
    /// Whether it could come from the benchmark's own clock, which runs on through the other side's
    /// turns. Such a metric does not repeat when the same iterations are run again.
    pub(super) fn may_read_own_clock(&self, series: &Series) -> bool {
        self.kind == Kind::Reported && self.varies(series)
    }

    /// Whether the same iterations gave either side different values.
    fn varies(&self, series: &Series) -> bool {
        let mut pairs = series.rounds().map(|round| pair(round, &self.name));
        let first = pairs.next();
        pairs.any(|other| Some(other) != first)
    }

    /// The change in a series of one round. If it comes from a clock, it is off by up to `luck`.
    pub(super) fn rough(&self, series: &Series, luck: f64) -> Estimate {
        let Both { base, head } = self.values;
        let difference = self.kind.snap(head - base);
        let head = match self.kind {
            Kind::Timed { .. } => {
                let center = self.change(&series.samples[0][0]);
                Interval::around(center, luck).map(|change| base * change.exp())
            }
            Kind::Counted { .. } => Interval::around(base + difference, COUNTS_VARY_BY * base),
            Kind::Clocked | Kind::Reported => Interval::around(head, difference.abs()),
        };
        self.with_head(head, false)
    }

    /// The length of round that the change comes from, and the change once there are enough of those.
    pub(super) fn estimate(&self, long: &Series, short: &Series) -> (Length, Option<Estimate>) {
        if self.always_repeats(long, short) {
            return (Length::Long, Some(self.repeated(long, short)));
        }
        if let Kind::Timed { power, .. } = self.kind
            && let Some(mut excess) = excess(long)
        {
            excess.center *= f64::from(power);
            // Where there is no noise at all, an excess of any size is real.
            let mean = short.mean(|round| self.change(round));
            if mean.is_none_or(|mean| mean.error > ROUNDING) {
                let estimate = mean.map(|mean| self.around(mean.plus(excess), true));
                return (Length::Short, estimate);
            }
        }
        let estimate = long
            .mean(|round| self.change(round))
            .map(|mean| match self.varies(long) {
                true => self.around(mean, false),
                false => self.repeated(long, &Series::default()),
            });
        (Length::Long, estimate)
    }

    /// Whether there are several rounds, and all show the same change, whatever their length.
    fn always_repeats(&self, long: &Series, short: &Series) -> bool {
        let change = |round: &Round| match self.kind {
            Kind::Timed { .. } => Some(round.log_ratio),
            Kind::Counted { .. } => pair(round, &self.name).map(|it| it.head - it.base),
            // Such a metric may grow with N.
            Kind::Clocked | Kind::Reported => {
                pair(round, &self.name).map(|it| (it.head - it.base) / nonzero(it.base))
            }
        };
        let changes = long.rounds().chain(short.rounds()).map(change);
        changes.collect::<Option<Vec<_>>>().is_some_and(|all| {
            let repeats = |change: &f64| self.kind.snap(change - all[0]).abs() < ROUNDING;
            all.len() >= LOOKS[0] && all.iter().all(repeats)
        })
    }

    /// A log ratio for a timed unit, and otherwise a fraction of the base.
    fn change(&self, round: &Round) -> f64 {
        match self.kind {
            Kind::Timed { factors, power } => {
                (factors.head / factors.base).ln() + f64::from(power) * round.log_ratio
            }
            _ => pair(round, &self.name).map_or(0.0, |it| {
                self.kind.snap(it.head - it.base) / nonzero(self.values.base)
            }),
        }
    }

    /// Of a change that every round showed.
    fn repeated(&self, long: &Series, short: &Series) -> Estimate {
        let Both { base, head } = self.values;
        let shown = if self.kind.snap(head - base) == 0.0 {
            base
        } else {
            head
        };
        Estimate {
            is_exact: shown == head && !self.varies(long) && !self.varies(short),
            ..self.with_head(Interval::around(shown, 0.0), !short.samples.is_empty())
        }
    }

    fn around(&self, mean: Mean, is_steady: bool) -> Estimate {
        let base = self.values.base;
        let head = mean.interval().map(|change| match self.kind {
            Kind::Timed { .. } if base == 0.0 => self.values.head,
            Kind::Timed { .. } => base * change.exp(),
            _ => base + self.kind.snap(change * nonzero(base)),
        });
        self.with_head(head, is_steady)
    }

    fn with_head(&self, head: Interval, is_steady: bool) -> Estimate {
        Estimate {
            least: match self.kind {
                Kind::Counted { .. } => 0.0,
                Kind::Reported if head.low == head.high => 0.0,
                // A metric that varies may well come from a clock.
                _ => LEAST_TIMED_CHANGE * 100.0,
            },
            mirrors_time: self.name != TIME
                && matches!(self.kind, Kind::Timed { factors, .. } if factors.base == factors.head),
            is_steady,
            ..Estimate::new(&self.name, self.values.base, head)
        }
    }
}

/// What a difference is divided by.
fn nonzero(base: f64) -> f64 {
    if base == 0.0 { 1.0 } else { base.abs() }
}
