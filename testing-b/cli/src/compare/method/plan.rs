//! How a benchmark's two sides are run against each other, decided from their trials.

use super::rig::Result;

use super::horizon::{Horizon, MAX_N};
use super::rig::{Cores, Form, Rig, Slice, Start};
use super::trial::Trial;
use crate::model::{Both, Side};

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

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) trials: Both<Trial>,
    pub(super) cores: Cores,
    /// The iterations in a short round's slice.
    pub(super) slice_n: u64,
    pub(super) min_pairs: usize,
    /// Whether a side may wait while the other has a turn. Not if real time means something to it.
    pub(super) can_take_turns: bool,
    /// Whether a long round can have both sides run at once.
    pub(super) runs_at_once: bool,
}

impl Plan {
    /// Runs the trials.
    pub(super) fn new(rig: &mut impl Rig, horizon: Horizon) -> Result<Self> {
        rig.start(Start {
            order: [Side::Base, Side::Head],
            cores: Cores::All,
            shift: 0,
            link_order: None,
        })?;
        let trials = Both::new(
            Trial::of(rig, Side::Base, horizon)?,
            Trial::of(rig, Side::Head, horizon)?,
        );
        let any = |test: &dyn Fn(&Trial) -> bool| trials.iter().any(test);
        let in_both_samples =
            |trial: &Trial, test: &dyn Fn(&[Slice]) -> bool| trial.samples.chunks(1).all(test);

        let is_threaded = any(&|t| t.form == Form::Parallel || in_both_samples(t, &uses_threads));
        let cores = if is_threaded { Cores::All } else { Cores::One };
        let waits = any(&|trial| in_both_samples(trial, &|sample| waits_throughout(sample, cores)));
        let is_readable_at_once = |trial: &Trial| match cores {
            // Beside the other side, a metric that comes from a clock would be twice its size.
            _ if !trial.has_fixed_metrics => false,
            Cores::One => trial.samples.iter().any(|sample| sample.only_preempted),
            Cores::All => is_timed_throughout(&trial.samples),
        };
        let runs_at_once =
            !waits && any(&|t| !t.can_be_cut()) && trials.iter().all(is_readable_at_once);

        let setups = trials.iter().map(|trial| trial.setup_ns);
        let goals_ns = setups.map(|(timed, wall)| (timed * SLICE_PER_TIMED_SETUP).max(wall));
        let goal_ns = goals_ns.fold(SLICE_NS, f64::max).min(MAX_SLICE_NS);
        let mut plan = Self {
            trials,
            cores: Cores::One,
            slice_n: 1,
            min_pairs: 1,
            can_take_turns: !waits,
            runs_at_once: false,
        };
        plan.slice_n = plan.iterations_in(goal_ns);
        let slice_ns = (plan.slice_n as f64 * plan.iteration_ns()).max(SLICE_NS);
        plan.min_pairs = (MIN_WORK_NS / slice_ns).ceil() as usize;
        if is_threaded {
            plan.give_all_cores();
        }
        plan.runs_at_once = runs_at_once;
        Ok(plan)
    }

    /// The real time of an early iteration on the slower side.
    pub(super) fn iteration_ns(&self) -> f64 {
        (self.trials.base.iteration_ns).max(self.trials.head.iteration_ns)
    }

    fn iterations_in(&self, ns: f64) -> u64 {
        ((ns / self.iteration_ns()).round() as u64).clamp(self.slice_n, MAX_N)
    }

    /// Whether a long round is cut into turns.
    pub(super) fn is_cut(&self) -> bool {
        let are_loops = self.trials.iter().all(|trial| trial.form == Form::Loop);
        are_loops && self.can_take_turns && !self.runs_at_once
    }

    pub(super) fn give_all_cores(&mut self) {
        self.cores = Cores::All;
        self.runs_at_once = false;
        self.slice_n = self.iterations_in(THREADED_SLICE_NS);
        self.min_pairs = THREADED_PAIRS;
    }

    /// Keeps the claim that a slice was only preempted where its losses can fairly be taken out.
    /// That must hold on both sides, or one would look faster on a busy machine. With threads, what
    /// preempted a side may have been its own threads, and is part of its cost.
    pub(super) fn discount_preemption(&self, Both { base, head }: &mut Both<Vec<Slice>>) {
        for (base, head) in base.iter_mut().zip(head) {
            let is_fair = base.only_preempted && head.only_preempted && self.cores == Cores::One;
            (base.only_preempted, head.only_preempted) = (is_fair, is_fair);
        }
    }
}

fn total(slices: &[Slice], part: fn(&Slice) -> f64) -> f64 {
    slices.iter().map(part).sum()
}

/// Whether other threads or child processes did a real part of the work.
pub(super) fn uses_threads(slices: &[Slice]) -> bool {
    /// A new pool's threads spin for less than this before they sleep.
    const IDLE_SPIN_NS: f64 = 1e6;
    const SHARE: f64 = 0.02;
    total(slices, |s| s.other_cpu_ns) > (SHARE * total(slices, |s| s.own_cpu_ns)).max(IDLE_SPIN_NS)
}

/// Whether much of the time passed with no work done. What the benchmark waits for, such as a
/// deadline or a server, would come nearer during the other side's turns.
pub(super) fn mostly_waits(slices: &[Slice], cores: Cores) -> bool {
    // Threads also wait for each other, and for a core.
    let least_share = if cores == Cores::One { 0.7 } else { 0.4 };
    is_less_busy_than(least_share, slices)
}

/// The same for a trial's sample. If a single thread waits in each of those, even a little is enough.
fn waits_throughout(sample: &[Slice], cores: Cores) -> bool {
    mostly_waits(sample, cores) || (cores == Cores::One && is_less_busy_than(0.95, sample))
}

fn is_less_busy_than(share: f64, slices: &[Slice]) -> bool {
    let busy_ns = total(slices, |slice| slice.own_cpu_ns + slice.other_cpu_ns);
    // Zero means that the system does not tell.
    busy_ns > 0.0 && busy_ns < share * total(slices, Slice::work_ns)
}

/// Whether a stop would simply add its length to the timer. For that the timer must run nearly all
/// the time, and on the real clock, which never gives one reading twice.
fn is_timed_throughout(samples: &[Slice; 2]) -> bool {
    let is_timed =
        |s: &Slice| s.own_cpu_ns > 0.0 && (0.9..=1.0).contains(&(s.timed_ns / s.wall_ns));
    samples[0].timed_ns != samples[1].timed_ns && samples.iter().any(is_timed)
}
