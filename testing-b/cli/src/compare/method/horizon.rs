//! How far into a benchmark's life a comparison looks, and which N gets there.

use std::str::FromStr;
use std::time::Duration;

use super::rig::Slice;
use super::round::costs;

/// The most iterations that a worker runs at once.
pub(super) const MAX_N: u64 = 1_000_000_000;
/// Untimed work ends a run once it has taken this many times the horizon, as `-maxwall` would.
const WALL_PER_TIMED: f64 = 4.0;
/// A benchmark that gets less of a core than this is taken to be waiting of its own accord.
const LEAST_SHARE: f64 = 0.1;
/// One reading says little about a call that is more than this many times longer.
const MOST_GROWTH: f64 = 100.0;

/// `-benchtime`: how far into a benchmark's life a comparison looks.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Horizon {
    /// As many iterations as the slower side does in this time.
    Time(Duration),
    Iterations(u64),
}

impl FromStr for Horizon {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let horizon = match text.strip_suffix('x') {
            Some(count) => (count.parse().ok())
                .filter(|count| (1..=MAX_N).contains(count))
                .map(Self::Iterations),
            None => crate::compare::parse_time(text).ok().map(Self::Time),
        };
        horizon.ok_or("write a time up to 24h or a count up to a billion, as in 2s or 1000x")
    }
}

impl Horizon {
    pub(super) fn most_iterations(self) -> u64 {
        match self {
            Self::Time(_) => MAX_N,
            Self::Iterations(count) => count,
        }
    }
}

/// A call's N, and how much of the horizon it covered.
pub(super) type Probe = (u64, f64);

/// How much of `horizon` one side's `slices` would have covered on an idle machine, less the timed
/// and the real time in `setup_ns`. On a busy one, N must not shrink: it is better to count too
/// little here, and so to look further.
pub(super) fn coverage(horizon: Duration, slices: &[Slice], setup_ns: (f64, f64)) -> f64 {
    let timed_ns = costs(slices).iter().sum::<f64>() - setup_ns.0;
    let work_ns = slices.iter().map(Slice::work_ns).sum::<f64>() - setup_ns.1;
    let busy_ns: f64 = slices
        .iter()
        .map(|s| s.own_cpu_ns.max(s.other_cpu_ns))
        .sum();
    let share = match busy_ns / work_ns {
        share @ LEAST_SHARE..1.0 => share,
        _ => 1.0,
    };
    timed_ns.max(work_ns / WALL_PER_TIMED) * share / horizon.as_nanos() as f64
}

/// The N that should cover `goal` of the horizon. Cost may grow faster than N.
pub(super) fn aim(earlier: Probe, latest: Probe, goal: f64) -> u64 {
    let (n, covered) = (latest.0 as f64, latest.1.max(goal / MOST_GROWTH));
    let power = (covered / earlier.1).ln() / (n / earlier.0 as f64).ln();
    // A smaller power is within the noise of two readings.
    let power = if power > 1.3 { power.min(4.0) } else { 1.0 };
    ((n * (goal / covered).powf(power.recip())).ceil() as u64).clamp(1, MAX_N)
}
