//! How far into a benchmark's life a comparison looks, and which N gets there.

use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use super::rig::Slice;
use super::round::{costs, total};

/// The most iterations that a worker runs at once.
pub(super) const MAX_N: u64 = 1_000_000_000;
/// Untimed work ends a run once it has taken this many times the horizon, as `-maxwall` would.
const WALL_PER_TIMED: f64 = 4.0;
/// A benchmark that gets less of a core than this is taken to be waiting of its own accord.
const LEAST_SHARE: f64 = 0.1;
/// One reading says little about a call that is more than this many times longer.
const MOST_GROWTH: f64 = 100.0;
/// The powers of N by which a cost is believed to grow. A smaller one is the noise of two readings.
const GROWTH_POWERS: Range<f64> = 1.3..4.0;
/// How far past the horizon a run is aimed, so that it seldom falls short and must be run again.
pub(super) const AIM: f64 = 1.15;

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
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Probe {
    pub(super) n: u64,
    pub(super) covered: f64,
}

/// What a call takes besides its iterations.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Setup {
    pub(super) timed_ns: f64,
    pub(super) real_ns: f64,
}

/// How much of `horizon` one side's `slices` would have covered on an idle machine. On a busy one, N
/// must not shrink: it is better to count too little here, and so to look further. `setup` does not
/// count, even if it is timed, or it could leave no room for iterations.
pub(super) fn coverage(horizon: Duration, slices: &[Slice], setup: Setup) -> f64 {
    let timed_ns = costs(slices).iter().sum::<f64>() - setup.timed_ns;
    let work_ns = total(slices, Slice::work_ns) - setup.real_ns;
    let busy_ns = total(slices, |slice| slice.own_cpu_ns.max(slice.other_cpu_ns));
    let share = match busy_ns / work_ns {
        share @ LEAST_SHARE..1.0 => share,
        _ => 1.0,
    };
    timed_ns.max(work_ns / WALL_PER_TIMED) * share / horizon.as_nanos() as f64
}

impl Probe {
    /// Of one call of `n` iterations. A single iteration cannot be told from its setup.
    pub(super) fn of(horizon: Duration, n: u64, call: &Slice, setup: Setup) -> Self {
        let setup = if n > 1 { setup } else { Setup::default() };
        let covered = coverage(horizon, std::slice::from_ref(call), setup);
        Self { n, covered }
    }

    /// The N that should cover `goal` of the horizon. Cost may have grown faster than N since `earlier`.
    pub(super) fn aim(self, earlier: Self, goal: f64) -> u64 {
        let (n, covered) = (self.n as f64, self.covered.max(goal / MOST_GROWTH));
        let power = match (self.covered / earlier.covered).ln() / (n / earlier.n as f64).ln() {
            power if power > GROWTH_POWERS.start => power.min(GROWTH_POWERS.end),
            _ => 1.0,
        };
        ((n * (goal / covered).powf(power.recip())).ceil() as u64).clamp(1, MAX_N)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_that_covers_little_is_not_taken_for_growth() {
        let probe = |n, covered| Probe { n, covered };
        assert_eq!(probe(1, 0.001).aim(probe(1, 0.001), 1.0), 100);
        assert_eq!(probe(2, 0.002).aim(probe(1, 0.001), 1.0), 200);
        // The cost is the square of N.
        assert_eq!(probe(20, 0.04).aim(probe(10, 0.01), 0.99), 100);
    }
}
