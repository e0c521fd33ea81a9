//! How far a benchmark is run, and the ramp that finds the N which gets there.

use std::ops::Range;
use std::time::Duration;

use super::slice::{Slice, costs, total};

/// The most iterations that a worker runs at once.
pub(super) const MAX_N: u64 = 1_000_000_000;
/// Untimed work ends a run once it has taken this many times the horizon, as `-maxwall` would.
const WALL_PER_TIMED: f64 = 2.0;
/// One reading says little about a run that is more than this many times longer.
const MOST_GROWTH: f64 = 100.0;
/// The powers of N by which a cost is believed to grow. A smaller one is the noise of two readings.
const GROWTH_POWERS: Range<f64> = 1.3..4.0;
/// A run that must be repeated if it falls short is aimed this far past its goal.
pub(super) const AIM: f64 = 1.1;
/// Memory has grown if it has by at least the first, and is followed until it reaches the second.
pub(super) const GROWTH_BYTES: Range<f64> = 16384.0..1e9;

/// `-benchtime`: how far into a benchmark's life a comparison looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum Horizon {
    /// Half a second, and further while the benchmark's memory keeps growing.
    #[default]
    Usual,
    /// As many iterations as the slower side does in this time, after its first.
    Time(Duration),
    Iterations(u64),
}

impl Horizon {
    /// Its length, if that is a time.
    pub fn time(self) -> Option<Duration> {
        match self {
            Self::Usual => Some(Duration::from_millis(500)),
            Self::Time(time) => Some(time),
            Self::Iterations(_) => None,
        }
    }

    pub fn most_iterations(self) -> u64 {
        match self {
            Self::Iterations(count) => count,
            Self::Usual | Self::Time(_) => MAX_N,
        }
    }
}

/// How far one run has come, or a loop so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Distance {
    pub(super) n: u64,
    /// What counts towards the horizon.
    pub(super) ns: f64,
    /// The most memory that it has held. 0 if that is not known.
    pub(super) held: f64,
}

/// What `slices` count towards the horizon. `setup` is what a call takes besides its iterations. It
/// does not count even if it is timed, or it could leave no room for them.
pub(super) fn counted_ns(slices: &[Slice], setup: &Slice) -> f64 {
    let timed_ns = costs(slices).iter().sum::<f64>() - setup.timed_ns;
    timed_ns.max((total(slices, Slice::work_ns) - setup.wall_ns) / WALL_PER_TIMED)
}

/// The two latest distances of a benchmark that is run further and further.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ramp {
    earlier: Distance,
    pub(super) latest: Distance,
}

impl Ramp {
    pub(super) fn record(&mut self, distance: Distance) {
        self.earlier = std::mem::replace(&mut self.latest, distance);
    }

    /// The N that should take `goal_ns`. The cost may have been growing faster than N.
    pub(super) fn aim(self, goal_ns: f64) -> u64 {
        let Self { earlier, latest } = self;
        let n = latest.n as f64;
        let power = match (latest.ns / earlier.ns).ln() / (n / earlier.n as f64).ln() {
            power if power > GROWTH_POWERS.start => power.min(GROWTH_POWERS.end),
            _ => 1.0,
        };
        let growth = (goal_ns / latest.ns.max(0.0)).min(MOST_GROWTH);
        ((n * growth.powf(power.recip())).ceil() as u64).clamp(1, MAX_N)
    }

    /// The time to run for in all. `None` if the latest distance is far enough.
    ///
    /// A benchmark whose memory keeps growing has not shown its cost, so its goal doubles until it
    /// has run for `plain_run_ns`, as it would under its own harness.
    pub(super) fn goal_ns(self, horizon: Horizon, plain_run_ns: f64) -> Option<f64> {
        let Self { earlier, latest } = self;
        if latest.n >= horizon.most_iterations() {
            return None;
        }
        let Some(time) = horizon.time() else {
            return Some(f64::INFINITY);
        };
        let grows = horizon == Horizon::Usual
            && earlier.held > 0.0
            && latest.held > earlier.held + GROWTH_BYTES.start
            && latest.held < GROWTH_BYTES.end;
        let time_ns = time.as_nanos() as f64;
        let goal_ns = match grows {
            true => plain_run_ns.min(2.0 * latest.ns).max(time_ns),
            false => time_ns,
        };
        // One iteration says nothing of the later ones, which may find a cache full.
        (latest.ns * AIM < goal_ns || latest.n < 2).then_some(goal_ns)
    }

    /// The N of the next run, of a benchmark that starts over each time. `None` if the latest was far
    /// enough. It stops at a tenth on the way, so that a cost which grows with N cannot run into minutes.
    pub(super) fn next_n(self, horizon: Horizon, plain_run_ns: f64) -> Option<u64> {
        let goal_ns = self.goal_ns(horizon, plain_run_ns)?;
        let n = match goal_ns {
            f64::INFINITY => horizon.most_iterations(),
            _ if self.latest.ns < goal_ns / 20.0 => self.aim(goal_ns / 10.0),
            _ => self.aim(goal_ns * AIM),
        };
        Some(n.max(self.latest.n + 1))
    }
}

/// The slices that one side has run of a benchmark, and their time.
#[derive(Clone, Debug, Default)]
pub struct Course {
    sizes: Vec<u64>,
    ns: f64,
}

impl Course {
    /// That which ends after `n` iterations. A loop's first is not in it.
    pub(super) fn to(n: u64, is_loop: bool) -> Self {
        Self {
            sizes: vec![n - u64::from(is_loop)],
            ns: 0.0,
        }
    }
}

/// Runs a benchmark on one side as far as a long round would, only for the state that it leaves.
/// `run` runs some iterations, and also returns the memory that is held.
///
/// The second side is given the first's course as `leader`. It runs the same slices, so that both
/// leave the same state, unless that takes it many times longer.
pub fn run_through<E>(
    horizon: Horizon,
    leader: Option<&Course>,
    mut run: impl FnMut(u64) -> Result<(Slice, f64), E>,
) -> Result<Course, E> {
    let (first, held) = run(1)?;
    let (mut ramp, mut course, mut setup) = (Ramp::default(), Course::default(), Slice::default());
    ramp.record(Distance {
        n: 1,
        ns: 0.0,
        held,
    });
    loop {
        let (done, done_ns) = match first.is_loop() {
            true => (ramp.latest.n, ramp.latest.ns),
            false => (0, 0.0),
        };
        let size = match leader {
            Some(leader) => {
                let left_ns = (4.0 * leader.ns).max(1e9) - course.ns;
                let fitting = (left_ns / ramp.latest.ns * ramp.latest.n as f64) as u64;
                let so_far = leader.sizes.iter().take(course.sizes.len() + 1);
                // A loop makes up for a slice that was cut short. A call must outdo the one before.
                let (wanted, least) = match first.is_loop() {
                    true => (1 + so_far.sum::<u64>() - done, 0),
                    false => (so_far.max().copied().unwrap_or(0), ramp.latest.n),
                };
                Some(wanted.min(fitting)).filter(|&it| it > least)
            }
            // The first iteration came with the setup, and has not shown the pace.
            None => (ramp.next_n(horizon, first.plain_run_ns))
                .map(|n| if ramp.latest.n == 1 { 2 } else { n } - done),
        };
        let Some(size) = size else { return Ok(course) };
        let (slice, held) = run(size)?;
        let (n, ns) = (
            done + size,
            counted_ns(std::slice::from_ref(&slice), &setup),
        );
        ramp.record(Distance {
            n,
            ns: done_ns + ns,
            held,
        });
        course.sizes.push(size);
        course.ns += ns;
        if n == 2 && !first.is_loop() {
            setup.wall_ns = slice.work_ns() - slice.timed_ns.min(slice.work_ns());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramp(distances: [(u64, f64, f64); 2]) -> Ramp {
        let [earlier, latest] = distances.map(|(n, ns, held)| Distance { n, ns, held });
        Ramp { earlier, latest }
    }

    #[test]
    fn a_run_that_covers_little_is_not_taken_for_growth() {
        assert_eq!(ramp([(1, 1.0, 0.0), (1, 1.0, 0.0)]).aim(1000.0), 100);
        assert_eq!(ramp([(1, 1.0, 0.0), (2, 2.0, 0.0)]).aim(1000.0), 200);
        // The cost is the square of N.
        assert_eq!(ramp([(10, 10.0, 0.0), (20, 40.0, 0.0)]).aim(990.0), 100);
    }

    #[test]
    fn only_growing_memory_is_followed_and_only_as_far_as_a_plain_run() {
        let goal =
            |horizon, ns, held| ramp([(50, ns / 2.0, 1e6), (100, ns, held)]).goal_ns(horizon, 8e9);
        assert_eq!(goal(Horizon::Usual, 5e8, 1e6), None);
        assert_eq!(goal(Horizon::Usual, 5e8, 2e6), Some(1e9));
        assert_eq!(goal(Horizon::Usual, 6e9, 2e6), Some(8e9));
        assert_eq!(goal(Horizon::Usual, 8e9, 2e6), None);
        assert_eq!(goal(Horizon::Usual, 5e8, 2e9), None);
        assert_eq!(
            goal(Horizon::Time(Duration::from_millis(500)), 5e8, 2e6),
            None
        );
    }

    #[test]
    fn the_second_side_runs_through_as_far_as_the_first_unless_it_is_far_slower() {
        let with_stall = |leader: Option<Course>, iteration_ns: f64, stall_ns: f64| {
            let mut stalls = [0.0, stall_ns].into_iter();
            let run = |n| {
                let ns = n as f64 * iteration_ns + stalls.next().unwrap_or(0.0);
                let (timed_ns, wall_ns) = (ns, ns);
                let slice = Slice {
                    timed_ns,
                    wall_ns,
                    ..Slice::default()
                };
                Ok::<_, ()>((slice, 0.0))
            };
            run_through(Horizon::Usual, leader.as_ref(), run).unwrap()
        };
        let through = |leader, iteration_ns| with_stall(leader, iteration_ns, 0.0);
        let leader = through(None, 100.0);
        let n: u64 = leader.sizes.iter().sum();
        assert!((5_000_000..6_000_000).contains(&n), "{leader:?}");
        for iteration_ns in [10.0, 300.0] {
            assert_eq!(
                through(Some(leader.clone()), iteration_ns).sizes,
                leader.sizes
            );
        }
        let stalled = with_stall(Some(leader.clone()), 100.0, 1e8);
        assert_eq!(stalled.sizes.iter().sum::<u64>(), n);
        for iteration_ns in [7500.0, 1e6] {
            assert!(through(Some(leader.clone()), iteration_ns).ns < 2.5e9);
        }
    }
}
