//! How a benchmark's two sides are run against each other, decided from their trials.

use super::horizon::{AIM, Horizon, MAX_N};
use super::rig::{Cores, Form, Result, Rig, Slice, Start};
use super::round::{Turn, total};
use super::trial::Trial;
use crate::model::{Both, Side};

/// A slice of the opening. Most pairs of these escape the timer interrupt; at half a millisecond, a
/// 1 kHz tick lands in one slice of every pair.
pub(super) const SLICE_NS: f64 = 100e3;
/// With threads, long enough that waking them is a small part.
const THREADED_SLICE_NS: f64 = 4e6;
/// Timed setup should be one part in this of a slice. A plain run spreads it over a second.
const SLICE_PER_TIMED_SETUP: f64 = 50.0;
/// Each side's part of the opening, if that is enough pairs to have a typical one.
pub(super) const OPENING_NS: f64 = 5e6;
pub(super) const LEAST_PAIRS: usize = 6;
/// Other threads count if they use this share of the CPU time, and more than a new pool spins for.
const THREADS_SHARE: f64 = 0.02;
const IDLE_SPIN_NS: f64 = 1e6;
/// A benchmark waits if it is busy for less than this share of the time: in its trial, in a
/// long round, or with threads, which also wait for each other and for a core.
const BUSY_IN_TRIAL: f64 = 0.95;
const BUSY_IN_ROUND: f64 = 0.7;
const BUSY_WITH_THREADS: f64 = 0.4;
/// The most by which a CPU clock that ticks can be behind.
const LONGEST_CPU_TICK_NS: f64 = 16e6;
/// A call can be stopped only if its timer runs for this share of it.
const TIMED_THROUGHOUT: f64 = 0.9;
/// Rounds are not believed if this many trials all make the head this many times slower than they do.
const TRIALS_TO_BELIE: usize = 5;
const FAR_SLOWER: f64 = 1.2;

/// How the sides of a long round are kept close in time, since the machine's speed changes from
/// moment to moment. The most precise comes first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pairing {
    /// Loops take turns.
    Turns,
    /// What cannot be cut into turns runs over the same stretch of time as the other side.
    AtOnce,
    /// One whole call follows the other, since their costs could not be told apart at once.
    InSequence,
    /// Likewise, and with no opening: the benchmark waits, or reads a clock of its own, and real
    /// time would pass in the other side's turns.
    RealTime,
    /// Likewise, and one side ends before the other starts, since both need one port, file or lock.
    Alone,
}

/// What a benchmark may turn out to do, later than its trial looked.
#[derive(Clone, Copy, Debug)]
pub(super) enum Surprise {
    Threads,
    /// It is slower when left alone on all cores than its rounds show, as if it spun until a deadline.
    SlowerAlone,
    /// It waits now and then, so its CPU time is not its cost.
    Sleeps,
    RealTime,
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) trials: Both<Trial>,
    pub(super) cores: Cores,
    pub(super) pairing: Pairing,
}

impl Plan {
    /// Runs the trials.
    pub(super) fn new(rig: &mut impl Rig, horizon: Horizon, start: Start) -> Result<Self> {
        let is_alone = rig.sides_collide();
        if !is_alone {
            rig.start(start)?;
        }
        let mut trial = |side| {
            if is_alone {
                rig.start_alone(side, start)?;
            }
            Trial::of(rig, side, horizon)
        };
        let (first, second) = (trial(start.order[0])?, trial(start.order[1])?);
        let trials = match start.order[0] {
            Side::Base => Both::new(first, second),
            Side::Head => Both::new(second, first),
        };
        let is_threaded = |it: &Trial| it.form == Form::Parallel || it.mostly(uses_threads);
        let (cores, least_busy) = match trials.iter().any(is_threaded) {
            true => (Cores::All, BUSY_WITH_THREADS),
            false => (Cores::One, BUSY_IN_TRIAL),
        };
        let waits = |it: &Trial| it.mostly(|sample| is_less_busy_than(least_busy, sample));
        let pairing = match trials.iter().any(waits) {
            _ if is_alone => Pairing::Alone,
            true => Pairing::RealTime,
            false => closest_pairing(&trials, cores),
        };
        Ok(Self {
            trials,
            cores,
            pairing,
        })
    }

    pub(super) fn revise(&mut self, surprise: Surprise) {
        if matches!(surprise, Surprise::Threads | Surprise::SlowerAlone) {
            self.cores = Cores::All;
        }
        self.pairing = match surprise {
            _ if matches!(self.pairing, Pairing::RealTime | Pairing::Alone) => self.pairing,
            Surprise::Threads | Surprise::Sleeps => separate_pairing(&self.trials),
            Surprise::RealTime | Surprise::SlowerAlone => Pairing::RealTime,
        };
    }

    /// Whether the trials, in which each side ran undisturbed, make the head far slower than the `ratio` of
    /// the rounds does.
    /// They are rough, so they must say so again and again.
    pub(super) fn belies(
        &self,
        rig: &mut impl Rig,
        ratio: f64,
        horizon: Horizon,
        random: &mut fastrand::Rng,
    ) -> Result<bool> {
        let is_undisturbed = matches!(self.pairing, Pairing::RealTime | Pairing::Alone);
        let is_far = |plan: &Self| {
            let ns = plan.trials.each_ref().map(|trial| trial.timed_ns);
            ns.head / ns.base > FAR_SLOWER * ratio
        };
        if is_undisturbed || !is_far(self) {
            return Ok(false);
        }
        for index in 1..TRIALS_TO_BELIE {
            if !is_far(&Self::new(
                rig,
                horizon,
                Start::of_round(index, Cores::All, random),
            )?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn slower_trial(&self) -> &Trial {
        let Both { base, head } = &self.trials;
        if base.iteration_ns > head.iteration_ns {
            base
        } else {
            head
        }
    }

    /// The real time of an early iteration on the slower side.
    pub(super) fn iteration_ns(&self) -> f64 {
        self.slower_trial().iteration_ns
    }

    /// The N that the trials suggest.
    pub(super) fn first_n(&self, horizon: Horizon) -> u64 {
        let aims = self.trials.each_ref().map(|trial| match trial.probes {
            [_, latest] if latest.n == 1 && latest.covered >= 1.0 => 1,
            [earlier, latest] => latest.aim(earlier, AIM),
        });
        match horizon {
            Horizon::Iterations(n) => n,
            Horizon::Time(_) => aims.base.min(aims.head),
        }
    }

    /// Whether a long round can begin with the opening. A loop that is then run whole would not
    /// start from its first iteration.
    pub(super) fn allows_opening(&self) -> bool {
        match self.pairing {
            Pairing::Turns => true,
            Pairing::AtOnce | Pairing::InSequence => {
                self.trials.iter().all(|it| it.form != Form::Loop)
            }
            Pairing::RealTime | Pairing::Alone => false,
        }
    }

    pub(super) fn opening(&self) -> Turn {
        let least_ns = match self.cores {
            Cores::One => SLICE_NS,
            Cores::All => THREADED_SLICE_NS,
        };
        let setups = self.trials.iter().map(|trial| trial.setup);
        let slice_ns = setups
            .map(|setup| (setup.timed_ns * SLICE_PER_TIMED_SETUP).max(setup.real_ns))
            .fold(least_ns.max(self.iteration_ns()), f64::max);
        let pairs = ((OPENING_NS / slice_ns) as usize).max(LEAST_PAIRS);
        Turn {
            n: ((slice_ns / self.iteration_ns()).round() as u64).min(MAX_N),
            slices: pairs.next_multiple_of(2),
            alternates: true,
        }
    }
}

fn closest_pairing(trials: &Both<Trial>, cores: Cores) -> Pairing {
    let is_readable_at_once = |trial: &Trial| match cores {
        // Beside the other side, a metric that comes from a clock would be twice its size.
        _ if !trial.has_fixed_metrics => false,
        Cores::One => trial.samples.iter().any(Slice::tells_losses),
        Cores::All => is_timed_throughout(&trial.samples),
    };
    match !trials.iter().all(Trial::can_be_cut) && trials.iter().all(is_readable_at_once) {
        true => Pairing::AtOnce,
        false => separate_pairing(trials),
    }
}

/// The closest pairing in which only one side runs at a time.
fn separate_pairing(trials: &Both<Trial>) -> Pairing {
    match trials.iter().all(|trial| trial.form == Form::Loop) {
        true => Pairing::Turns,
        false => Pairing::InSequence,
    }
}

/// Whether other threads or child processes did a real part of the work.
pub(super) fn uses_threads(slices: &[Slice]) -> bool {
    let least_ns = (THREADS_SHARE * total(slices, |s| s.own_cpu_ns)).max(IDLE_SPIN_NS);
    total(slices, |s| s.other_cpu_ns) > least_ns
}

/// Whether much of a long round passed with no work done. What the benchmark waits for, such as a
/// deadline or a server, would come nearer during the other side's turns.
pub(super) fn mostly_waits(slices: &[Slice], cores: Cores) -> bool {
    match cores {
        Cores::One => is_less_busy_than(BUSY_IN_ROUND, slices),
        Cores::All => is_less_busy_than(BUSY_WITH_THREADS, slices),
    }
}

fn is_less_busy_than(share: f64, slices: &[Slice]) -> bool {
    let busy_ns = total(slices, |slice| slice.own_cpu_ns + slice.other_cpu_ns);
    let uncounted_ns = match slices.iter().any(Slice::has_fine_cpu_clock) {
        true => 0.0,
        false => LONGEST_CPU_TICK_NS,
    };
    // Zero means that the system does not tell.
    busy_ns > 0.0 && busy_ns + uncounted_ns < share * total(slices, Slice::work_ns)
}

/// Whether a stop would simply add its length to the timer. For that the timer must run nearly all
/// the time, and on the real clock, which never gives one reading twice.
fn is_timed_throughout(samples: &[Slice]) -> bool {
    let is_timed = |s: &Slice| {
        s.own_cpu_ns > 0.0 && (TIMED_THROUGHOUT..=1.0).contains(&(s.timed_ns / s.wall_ns))
    };
    samples[0].timed_ns != samples[1].timed_ns && samples.iter().any(is_timed)
}
