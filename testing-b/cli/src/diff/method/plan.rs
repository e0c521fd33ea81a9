//! The trial that comes before a benchmark's rounds. It finds the benchmark's form and pace, and
//! whether one core is enough.

use std::time::Duration;

use anyhow::Result;

use super::long::{self, Horizon, spent_ns, uses_threads};
use super::rig::{Cores, Form, Rig, Slice, Start};
use crate::diff::{BASE, Both, HEAD};

/// A short round's slice. Most pairs of these escape the timer interrupt; at half a millisecond, a
/// 1 kHz tick lands in one slice of every pair.
const SLICE_NS: f64 = 100e3;
/// Each side works this long in a short round, even if a busy machine has used up the round's time.
const MIN_WORK_NS: f64 = 4e6;
/// Long enough that waking other threads is a small part.
const THREADED_SLICE_NS: f64 = 4e6;
/// Threads are noisy, and a round needs several pairs to have a typical one.
const THREADED_PAIRS: usize = 6;
/// Setup stretches a slice this far at most.
const MAX_SLICE_NS: f64 = 100e6;
/// Timed setup should be one part in this of a slice. A plain run spreads it over a second.
const SLICE_PER_TIMED_SETUP: f64 = 50.0;
/// Long enough that other threads get a turn on a busy machine.
const PROBE_NS: f64 = 10e6;
/// A reading this long is not worth taking again, and a turn this long is poorly paired.
const SLOW_NS: f64 = 20e6;
/// The most iterations that a worker runs at once.
pub(super) const MAX_N: u64 = 1_000_000_000;

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) forms: Both<Form>,
    pub(super) cores: Cores,
    /// The real time of an early iteration on the slower side.
    pub(super) iteration_ns: f64,
    /// The iterations in a short round's slice.
    pub(super) slice_n: u64,
    pub(super) min_pairs: usize,
    /// Whether a long round can have both sides run at once.
    pub(super) runs_at_once: bool,
    /// Two sizes of slice, the larger last, with how much of the horizon each covered.
    pub(super) probes: [(u64, f64); 2],
    /// The timed and the real time that a call takes besides its iterations.
    setups_ns: Both<(f64, f64)>,
}

impl Plan {
    /// Whether a long round is cut into turns.
    pub(super) fn is_cut(&self) -> bool {
        self.forms == [Form::Loop; 2] && !self.runs_at_once
    }

    /// For a benchmark whose threads came to light late.
    pub(super) fn give_all_cores(&mut self) {
        self.cores = Cores::All;
        self.runs_at_once = false;
        self.slice_n = self.iterations_in(THREADED_SLICE_NS);
        self.min_pairs = THREADED_PAIRS;
    }

    fn iterations_in(&self, ns: f64) -> u64 {
        ((ns / self.iteration_ns) as u64).clamp(self.slice_n, MAX_N)
    }

    /// How much of `horizon` a slice of `n` iterations covered. Setup does not count, even if it is
    /// timed, or it could leave no room for iterations.
    pub(super) fn coverage_of_call(&self, horizon: Duration, n: u64, slices: Both<&Slice>) -> f64 {
        let spent = [BASE, HEAD].map(|side| {
            let (timed, wall) = spent_ns(std::slice::from_ref(slices[side]));
            let setup = if n > 1 {
                self.setups_ns[side]
            } else {
                (0.0, 0.0)
            };
            (timed - setup.0, wall - setup.1)
        });
        long::coverage(horizon, spent)
    }
}

pub(super) fn plan(rig: &mut impl Rig, horizon: Horizon) -> Result<Plan> {
    rig.start(Start {
        order: [BASE, HEAD],
        cores: Cores::All,
        shift: 0,
        link_order: None,
    })?;
    // A loop's first slice includes its setup.
    let forms = [rig.slice(BASE, 1)?.form, rig.slice(HEAD, 1)?.form];
    let one = best_of_few(rig, 1)?;
    let pace = pace(rig, &one)?;
    let mut plan = Plan {
        forms,
        cores: Cores::One,
        iteration_ns: pace.iteration_ns,
        slice_n: pace.slice_n,
        min_pairs: (MIN_WORK_NS / (pace.slice_n as f64 * pace.iteration_ns).max(SLICE_NS)).ceil()
            as usize,
        runs_at_once: false,
        probes: [(1, 0.0); 2],
        setups_ns: pace.setups_ns,
    };

    let probe_n = plan.iterations_in(PROBE_NS);
    let mut probe = |n| match n {
        1 => Ok(one.clone()),
        _ => anyhow::Ok([rig.slice(BASE, n)?, rig.slice(HEAD, n)?]),
    };
    // Twice, because a new pool's threads spin before they sleep, and late on a busy machine.
    let (first, second) = (probe(probe_n)?, probe(probe_n)?);
    let is_threaded = |side: usize| {
        let mut probes = [&first[side], &second[side]].into_iter();
        forms[side] == Form::Parallel || probes.all(|s| uses_threads(std::slice::from_ref(s)))
    };
    let is_uncut = forms != [Form::Loop; 2] || plan.iteration_ns >= SLOW_NS;
    if let Horizon::Time(horizon) = horizon {
        let covered =
            |n, slices: &Both<Slice>| plan.coverage_of_call(horizon, n, slices.each_ref());
        let small = (
            probe_n,
            covered(probe_n, &first).min(covered(probe_n, &second)),
        );
        // One call must not run into minutes, so see first how its cost grows with N.
        let n = long::aim(small, small, 0.1);
        plan.probes = match is_uncut && n >= 2 * probe_n {
            true => [small, (n, covered(n, &probe(n)?))],
            false => [small; 2],
        };
    }
    let summaries = [rig.finish(BASE)?, rig.finish(HEAD)?];

    // Beside the other side, a metric that comes from a clock would be twice its size.
    let has_fixed_metrics = |side: usize| match forms[side] {
        Form::Loop => summaries[side].metrics.is_empty(),
        _ => {
            first[side].metrics == second[side].metrics
                && (probe_n > 1 || summaries[side].metrics.is_empty())
        }
    };
    let is_readable = |side: usize| {
        has_fixed_metrics(side) && (first[side].only_preempted || second[side].only_preempted)
    };
    plan.runs_at_once = is_uncut && is_readable(BASE) && is_readable(HEAD);
    if is_threaded(BASE) || is_threaded(HEAD) {
        plan.give_all_cores();
        plan.runs_at_once = is_uncut
            && [BASE, HEAD].into_iter().all(|side| {
                has_fixed_metrics(side) && can_be_stopped([&first[side], &second[side]])
            });
    }
    Ok(plan)
}

/// Whether a stop would simply add its length to the timer. For that the timer must run on the real
/// clock, which never gives one reading twice, and throughout. And the benchmark must be busy,
/// since a sleep goes on during a stop.
fn can_be_stopped(probes: Both<&Slice>) -> bool {
    let is_timed_and_busy = |slice: &Slice| {
        (0.9..=1.0).contains(&(slice.timed_ns / slice.wall_ns))
            && slice.own_cpu_ns + slice.other_cpu_ns > slice.wall_ns / 2.0
    };
    probes[0].timed_ns != probes[1].timed_ns && probes.into_iter().any(is_timed_and_busy)
}

struct Pace {
    slice_n: u64,
    iteration_ns: f64,
    setups_ns: Both<(f64, f64)>,
}

/// Grows a slice until its iterations stand out from its setup. Going by real time keeps a slice
/// short when most of an iteration is untimed.
fn pace(rig: &mut impl Rig, one: &Both<Slice>) -> Result<Pace> {
    let slower = |figure: &dyn Fn(usize) -> f64| figure(BASE).max(figure(HEAD));
    let one_ns = slower(&|side| one[side].work_ns());
    let is_loop = one.iter().all(|slice| slice.form == Form::Loop);
    if is_loop && one_ns >= SLICE_NS {
        return Ok(Pace {
            slice_n: 1,
            iteration_ns: one_ns,
            setups_ns: Default::default(),
        });
    }
    // Less than this could be the noise of a slow setup.
    let clear_ns = (one_ns / 2.0).clamp(SLICE_NS, MAX_SLICE_NS);
    let added_ns = |many: &Both<Slice>| slower(&|side| many[side].work_ns() - one[side].work_ns());
    let mut n = 2;
    let many = loop {
        let many = best_of_few(rig, n)?;
        let added_ns = added_ns(&many);
        // At the limit, the work does not grow with N.
        if added_ns >= clear_ns || n == MAX_N {
            break many;
        }
        n = (n * if added_ns < clear_ns / 8.0 { 16 } else { 4 }).min(MAX_N);
    };
    let per_iteration = |added_ns: f64| added_ns.max(1.0) / (n - 1) as f64;
    let iteration_ns = per_iteration(added_ns(&many));
    let setups_ns = [BASE, HEAD].map(|side| {
        let setup = |part: fn(&Slice) -> f64| {
            let call_ns = part(&one[side]);
            let iteration_ns = per_iteration(part(&many[side]) - call_ns);
            // Less is within an iteration's noise.
            Some(call_ns - iteration_ns).filter(|&ns| !is_loop && ns > iteration_ns / 4.0)
        };
        let [timed, wall] = [setup(|slice| slice.timed_ns), setup(Slice::work_ns)];
        (timed.unwrap_or_default(), wall.unwrap_or_default())
    });
    let goal_ns =
        slower(&|side| (setups_ns[side].0 * SLICE_PER_TIMED_SETUP).max(setups_ns[side].1));
    let slice_n = (goal_ns.clamp(SLICE_NS, MAX_SLICE_NS) / iteration_ns).round() as u64;
    Ok(Pace {
        slice_n: slice_n.clamp(1, MAX_N),
        iteration_ns,
        setups_ns,
    })
}

/// Each side's quickest of a few slices. A stall must not pass for work.
fn best_of_few(rig: &mut impl Rig, n: u64) -> Result<Both<Slice>> {
    let mut best_of = |side| {
        let mut best = rig.slice(side, n)?;
        let mut spent_ns = best.work_ns();
        for _ in 1..4 {
            if best.work_ns() > SLOW_NS && spent_ns > 5.0 * SLOW_NS {
                break;
            }
            let slice = rig.slice(side, n)?;
            spent_ns += slice.work_ns();
            if slice.work_ns() < best.work_ns() {
                best = slice;
            }
        }
        anyhow::Ok(best)
    };
    Ok([best_of(BASE)?, best_of(HEAD)?])
}
