//! The units of a benchmark, and the change in each that a round shows.

use testing_b_model::program::{PEAK_RSS, RESIDENT_WITHIN};
use testing_b_model::{ALLOCS, BYTE_RATE, BYTES, Both, Interval, PEAK, TIME};
use testing_b_protocol::MetricKind;

use super::gate::Estimate;
use super::mean::Mean;
use super::round::{Reading, Round};

/// A timed change under this fraction is within what two equal builds can differ by.
const LEAST_TIMED_CHANGE: f64 = 0.003;
/// Smaller counts for one iteration are amortised growth, or happen once.
const LEAST_ALLOCS: f64 = 0.005;
const LEAST_BYTES: f64 = 0.5;
/// No instruction takes this little. A loop that does has been removed by the compiler.
pub(super) const LEAST_NS: f64 = 0.01;
/// A metric follows the timer if it strays from it by less than this fraction.
const FOLLOWS_WITHIN: f64 = 1e-3;

/// A unit that both sides have.
pub(super) struct Unit {
    pub(super) name: String,
    pub(super) kind: Kind,
    /// The means of the long rounds.
    values: Both<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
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
pub(super) fn units(long: &[Round], short: &[Round]) -> (Vec<Unit>, Vec<String>) {
    let readings = || long.iter().flat_map(|round| round.sides.iter());
    let mut names = vec![TIME, BYTE_RATE];
    for name in readings().flat_map(|reading| reading.summary.metrics.keys()) {
        if !names.contains(&name.as_str()) && ![BYTES, ALLOCS, PEAK].contains(&name.as_str()) {
            names.push(name);
        }
    }
    names.extend([BYTES, ALLOCS]);
    names.retain(|name| readings().any(|reading| value(reading, name).is_some()));

    let (mut compared, mut left_out) = (Vec::new(), Vec::new());
    for name in names {
        let pairs = long.iter().map(|round| pair(round, name));
        let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else {
            left_out.push(name.to_owned());
            continue;
        };
        let kind = kind(name, long, short);
        let values = Both::from_fn(|side| {
            let mean = |all: Vec<f64>| Mean::trimmed(all).center;
            let ns = || mean(long.iter().map(|round| round.sides[side].ns).collect());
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
        (TIME | BYTE_RATE, Some(0.0)) => None,
        (_, Some(&reported)) => Some(reported),
        (TIME, None) => Some(reading.ns),
        (BYTE_RATE, None) => (summary.bytes > 0 && reading.ns >= LEAST_NS)
            .then(|| throughput_factor(reading) / reading.ns),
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

fn kind(name: &str, long: &[Round], short: &[Round]) -> Kind {
    let sides = long[0].sides.each_ref();
    let is_metric = sides.iter().any(|it| it.summary.metrics.contains_key(name));
    let told = sides.iter().find_map(|it| it.summary.kinds.get(name));
    match (name, told) {
        (TIME, _) if !is_metric => Kind::Timed {
            factors: Both::new(1.0, 1.0),
            power: 1,
        },
        (BYTE_RATE, _) if !is_metric => Kind::Timed {
            factors: sides.map(throughput_factor),
            power: -1,
        },
        (BYTES, _) => Kind::Counted { least: LEAST_BYTES },
        (ALLOCS, _) => Kind::Counted {
            least: LEAST_ALLOCS,
        },
        (PEAK_RSS, Some(MetricKind::Peak)) => Kind::Counted {
            least: RESIDENT_WITHIN,
        },
        (_, Some(MetricKind::Count | MetricKind::Peak)) => Kind::Counted { least: 0.0 },
        (_, Some(MetricKind::Time)) => Kind::Clocked,
        (_, Some(MetricKind::Reported) | None) => {
            following_the_timer(name, long.iter().chain(short)).unwrap_or(Kind::Reported)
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

/// A rise past a doubling is put on a logarithmic scale. Readings that vary between 1,000-fold and
/// 3,000-fold would otherwise have an interval that takes in no change at all.
fn compressed(fraction: f64) -> f64 {
    fraction.min(1.0) + fraction.max(1.0).ln()
}

fn expanded(change: f64) -> f64 {
    change.min(1.0) * (change - 1.0).max(0.0).exp()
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
    /// Whether the same iterations gave either side different values.
    pub(super) fn varies(&self, rounds: &[Round]) -> bool {
        let mut pairs = rounds.iter().map(|round| pair(round, &self.name));
        let first = pairs.next();
        pairs.any(|other| Some(other) != first)
    }

    /// Whether its change is a log ratio. Otherwise it is a [`compressed`] fraction of the base.
    fn is_ratio(&self) -> bool {
        match self.kind {
            Kind::Timed { .. } => true,
            Kind::Counted { .. } => false,
            Kind::Clocked | Kind::Reported => self.values.iter().all(|value| *value > 0.0),
        }
    }

    pub(super) fn change(&self, round: &Round) -> f64 {
        let Both { base, head } = pair(round, &self.name).unwrap_or(self.values);
        match self.kind {
            Kind::Timed { factors, power } => {
                (factors.head / factors.base).ln() + f64::from(power) * round.ratio.center
            }
            _ if self.is_ratio() && base > 0.0 && head > 0.0 => (head / base).ln(),
            _ => compressed(self.kind.snap(head - base) / self.divisor()),
        }
    }

    /// Whether two changes are one, but for rounding and for counts that are too small to matter.
    pub(super) fn is_same_change(&self, one: f64, other: f64) -> bool {
        let (difference, scale) = match self.is_ratio() {
            true => (one - other, 1.0),
            false => (expanded(one) - expanded(other), self.divisor()),
        };
        self.kind.snap(difference * scale).abs() <= 1e-12 * scale * expanded(one).max(1.0)
    }

    fn divisor(&self) -> f64 {
        match self.values.base {
            0.0 => 1.0,
            base => base.abs(),
        }
    }

    /// Of a change that lies in `change`.
    pub(super) fn estimate(&self, change: Interval) -> Estimate {
        let base = self.values.base;
        self.with_head(change.map(|change| match self.is_ratio() {
            true if base == 0.0 => self.values.head,
            true => base * change.exp(),
            false => base + self.kind.snap(expanded(change) * self.divisor()),
        }))
    }

    /// Of a change that every round showed. `is_constant` says that the values were the same too.
    pub(super) fn repeated(&self, is_constant: bool) -> Estimate {
        let Both { base, head } = self.values;
        let shown = if self.kind.snap(head - base) == 0.0 {
            base
        } else {
            head
        };
        Estimate {
            is_exact: is_constant && shown == head,
            ..self.with_head(Interval::around(shown, 0.0))
        }
    }

    /// The change in one round. If it comes from a clock, it is off by up to `luck`.
    pub(super) fn rough(&self, round: &Round, luck: f64) -> Estimate {
        let change = self.change(round);
        self.estimate(match self.kind {
            Kind::Timed { .. } => Interval::around(change, luck),
            // In a few iterations, a count can differ with a hash table's seed.
            Kind::Counted { .. } => {
                Interval::around(change, luck / 10.0 * self.values.base.min(1.0))
            }
            Kind::Clocked | Kind::Reported => Interval::around(change, change.abs()),
        })
    }

    fn with_head(&self, head: Interval) -> Estimate {
        Estimate {
            floor: match self.kind {
                Kind::Timed { factors, power: 1 } => LEAST_NS * factors.base,
                _ => 0.0,
            },
            least: match self.kind {
                Kind::Counted { .. } => 0.0,
                Kind::Reported if head.low == head.high => 0.0,
                // A metric that varies may well come from a clock.
                _ => LEAST_TIMED_CHANGE * 100.0,
            },
            mirrors_time: self.name != TIME
                && matches!(self.kind, Kind::Timed { factors, .. } if factors.base == factors.head),
            ..Estimate::new(&self.name, self.values.base, head)
        }
    }
}
