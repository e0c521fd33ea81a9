//! A trial round that finds how long a slice should be, and whether one core is enough.

use anyhow::Result;

use super::rig::{Form, Rig, Start};
use crate::diff::{BASE, HEAD};

/// Short enough that most pairs escape the timer interrupt. At half a millisecond, a 1 kHz tick
/// lands in one slice of every pair.
const SLICE_NS: f64 = 100e3;
/// Each side works this long in a round, even if a busy machine has used up the round's time.
const MIN_WORK_NS: f64 = 4e6;
/// Long enough that waking other threads is a small part.
const THREADED_SLICE_NS: f64 = 4e6;
/// Setup stretches a slice this far at most.
const MAX_SLICE_NS: f64 = 100e6;
/// Timed setup should be one part in this of a slice. A plain run spreads it over a second.
const SLICE_PER_TIMED_SETUP: f64 = 50.0;
/// Long enough that other threads get a turn on a busy machine.
const THREAD_PROBE_NS: f64 = 10e6;
/// Other threads that use this much of the benchmark thread's CPU time are part of the benchmark.
const THREADED_SHARE: f64 = 0.1;
/// A reading this long is not worth taking again.
const SLOW_NS: f64 = 20e6;
/// A short classic slice may never reach an iteration that allocates, so a longer one is counted:
/// this many iterations, if they fit in this time.
const COUNTED_N: u64 = 101;
const COUNTED_NS: f64 = 3e6;
const MAX_N: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// The iterations in a slice. Both sides run the same, so that their counts compare exactly.
    pub(super) n: u64,
    /// The iterations in which a classic benchmark's allocations are counted. At least `n`.
    pub(super) counted_n: u64,
    pub(super) min_pairs: usize,
    pub(super) is_threaded: bool,
}

/// The best of a few slices, on the slower side.
#[derive(Clone, Copy, Default)]
struct Cost {
    wall_ns: f64,
    timed_ns: f64,
    form: Form,
}

impl Cost {
    fn min(self, other: Self) -> Self {
        Self {
            wall_ns: self.wall_ns.min(other.wall_ns),
            timed_ns: self.timed_ns.min(other.timed_ns),
            ..self
        }
    }
}

pub(super) fn plan(rig: &mut impl Rig) -> Result<Plan> {
    rig.start(Start {
        order: [BASE, HEAD],
        core: None,
        shift: 0,
    })?;
    // The first slice of a loop includes its setup.
    let mut is_threaded = false;
    for side in [BASE, HEAD] {
        is_threaded |= rig.slice(side, 1)?.form == Form::Parallel;
    }
    let (mut n, iteration_ns) = slice_length(rig)?;
    let iterations_in = |ns: f64| ((ns / iteration_ns) as u64).clamp(n, MAX_N);
    for side in [BASE, HEAD] {
        let mut probe = || -> Result<bool> {
            let slice = rig.slice(side, iterations_in(THREAD_PROBE_NS))?;
            Ok(slice.other_cpu_ns > THREADED_SHARE * slice.own_cpu_ns)
        };
        // Twice, because a new pool's threads spin before they sleep, and late on a busy machine.
        is_threaded = is_threaded || (probe()? && probe()?);
    }
    if is_threaded {
        n = iterations_in(THREADED_SLICE_NS);
    }
    for side in [BASE, HEAD] {
        rig.finish(side)?;
    }
    // It takes two iterations to tell their allocations from those of the setup.
    let fewest = if iteration_ns < SLOW_NS { 2 } else { 1 };
    let counted_n = ((COUNTED_NS / iteration_ns) as u64)
        .clamp(fewest, COUNTED_N)
        .max(n);
    let min_pairs = (MIN_WORK_NS / (n as f64 * iteration_ns).max(SLICE_NS)).ceil() as usize;
    Ok(Plan {
        n,
        counted_n,
        min_pairs,
        is_threaded,
    })
}

/// The iterations in a slice, and the wall time of each. Going by wall time keeps a slice short
/// when most of an iteration is untimed.
fn slice_length(rig: &mut impl Rig) -> Result<(u64, f64)> {
    let one = cost(rig, 1)?.min(cost(rig, 1)?);
    // Less than this could be the noise of a slow setup.
    let clear_ns = (one.wall_ns / 2.0).clamp(SLICE_NS, MAX_SLICE_NS);
    if one.form == Form::Loop && one.wall_ns >= SLICE_NS {
        return Ok((1, one.wall_ns));
    }
    let mut n = 2;
    loop {
        let mut many = cost(rig, n)?;
        if many.wall_ns - one.wall_ns >= clear_ns {
            // A stall must not pass for work, or the slices would be too short to time.
            many = many.min(cost(rig, n)?);
        }
        let added_ns = many.wall_ns - one.wall_ns;
        if added_ns >= clear_ns {
            let iteration_ns = added_ns / (n - 1) as f64;
            let timed_ns = (many.timed_ns - one.timed_ns) / (n - 1) as f64;
            let goal_ns = match one.form {
                Form::Loop => SLICE_NS,
                Form::Call | Form::Parallel => (setup_ns(one.wall_ns, iteration_ns))
                    .max(setup_ns(one.timed_ns, timed_ns) * SLICE_PER_TIMED_SETUP)
                    .clamp(SLICE_NS, MAX_SLICE_NS),
            };
            let n = (goal_ns / iteration_ns).round() as u64;
            return Ok((n.clamp(1, MAX_N), iteration_ns));
        }
        if n == MAX_N {
            // The work does not grow with N.
            return Ok((n, many.wall_ns / n as f64));
        }
        let growth = if added_ns < clear_ns / 8.0 { 16 } else { 4 };
        n = (n * growth).min(MAX_N);
    }
}

/// What a call costs besides its one iteration, unless that is within an iteration's noise.
fn setup_ns(call_ns: f64, iteration_ns: f64) -> f64 {
    let setup_ns = call_ns - iteration_ns;
    if setup_ns > iteration_ns / 4.0 {
        setup_ns
    } else {
        0.0
    }
}

fn cost(rig: &mut impl Rig, n: u64) -> Result<Cost> {
    let mut worst = Cost::default();
    for side in [BASE, HEAD] {
        let (mut wall_ns, mut timed_ns) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..3 {
            let began = rig.now();
            let slice = rig.slice(side, n)?;
            wall_ns = wall_ns.min((rig.now() - began).as_nanos() as f64);
            timed_ns = timed_ns.min(slice.timed_ns);
            if slice.form != Form::Loop {
                worst.form = slice.form;
            }
            if wall_ns > SLOW_NS {
                break;
            }
        }
        worst.wall_ns = worst.wall_ns.max(wall_ns);
        worst.timed_ns = worst.timed_ns.max(timed_ns);
    }
    Ok(worst)
}
