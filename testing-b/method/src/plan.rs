//! How a benchmark's two sides are run against each other.

use testing_b_model::Both;
use testing_b_protocol::MetricKind;

use super::probe::Probe;
use super::ramp::{Horizon, MAX_N, Ramp};
use super::rig::{Cores, Room, Usage};
use super::round::Turn;
use super::slice::{Slice, uses_threads, waits};

/// A slice of a short round. Most pairs of these escape the timer interrupt; at half a millisecond,
/// a 1 kHz tick lands in one slice of every pair.
const SLICE_NS: f64 = 100e3;
/// A side keeps the core for this long. Sides that change places after every slice upset each other's
/// branch prediction, by an amount that differs from process to process.
const SPELL_NS: f64 = 5.0 * SLICE_NS;
/// With threads, long enough that waking them is a small part.
const THREADED_SLICE_NS: f64 = 4e6;
/// Each side's part of a short round, if that is enough pairs to have a typical one.
const SHORT_ROUND_NS: f64 = 4e6;
/// A thread waits if it is busy for less than this share of its probe.
const LEAST_BUSY: f64 = 0.95;
/// A side that runs for longer than this at a time is poorly paired with the other.
pub(super) const LONGEST_TURN_NS: f64 = 40e6;

/// How the sides of a long round are kept close in time, since the machine's speed changes from
/// moment to moment. The most precise comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(super) enum Pairing {
    /// What cannot be cut into short turns runs over the same stretch of time as the other side.
    AtOnce,
    /// The sides take turns. A call is one turn.
    #[default]
    Turns,
    /// One side runs all its iterations, and then the other. The benchmark waits, or reads a clock of
    /// its own, and real time would pass in the other side's turns.
    RealTime,
    /// Likewise, and one side's process ends before the other's starts.
    Alone,
}

/// What a benchmark may turn out to do, later than its probes looked.
#[derive(Clone, Copy, Debug)]
pub(super) enum Surprise {
    Threads,
    /// It uses so much cache or memory that it must have the machine to itself.
    Heavy,
    /// It waits now and then, so its CPU time is not its cost.
    Sleeps,
    RealTime,
    /// It fails unless the earlier benchmarks have run in full.
    NeedsHistory,
    /// The sides disturb each other, as when both need one port, file or lock.
    Collides,
    /// A run of all its iterations in one slice missed the horizon. This is the N to try next.
    Missed(Ramp, u64),
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) cores: Cores,
    pub(super) pairing: Pairing,
    pub(super) is_heavy: bool,
    /// It has waited of its own accord before. Once may be chance.
    has_slept: bool,
    /// Every round has the earlier benchmarks in full, so there are no short ones.
    pub(super) needs_history: bool,
    /// Nothing is read, so the round needs no short turn and cannot be surprised.
    is_replay: bool,
    /// For iterations that run in one slice: the runs so far, and N.
    pub(super) ramp: Ramp,
    pub(super) n: u64,
    pub(super) has_overshot: bool,
    /// The turns of a long round. Empty until one has reached the horizon.
    pub(super) turns: Vec<Turn>,
}

impl Plan {
    /// That for the probes.
    pub(super) fn new() -> Self {
        Self {
            cores: Cores::All,
            pairing: Pairing::default(),
            is_heavy: false,
            has_slept: false,
            needs_history: false,
            is_replay: false,
            ramp: Ramp::default(),
            n: 1,
            has_overshot: false,
            turns: Vec::new(),
        }
    }

    /// Chooses the closest pairing that the probes allow.
    pub(super) fn fit(&mut self, probes: &Both<Probe>, horizon: Horizon, room: Room) {
        let any = |test: &dyn Fn(&Probe) -> bool| probes.iter().any(test);
        let cores = match any(&|probe| probe.mostly(|it| uses_threads(it, 3.0 * SLICE_NS))) {
            true => Cores::All,
            false => Cores::One,
        };
        let pairing = if any(&|probe| probe.mostly(|it| waits(it, cores, LEAST_BUSY)))
            || probes.base.is_loop() != probes.head.is_loop()
        {
            Pairing::RealTime
        } else if any(&|probe| !probe.is_loop() || probe.iteration_ns > LONGEST_TURN_NS)
            && !any(&|probe| !can_be_read_at_once(probe, cores))
        {
            Pairing::AtOnce
        } else {
            Pairing::Turns
        };
        let usage = Usage::of_both(probes.each_ref().map(|probe| probe.usage));
        if self.pairing != Pairing::Alone {
            (self.cores, self.pairing) = (cores, pairing);
        }
        self.is_heavy = usage.is_some_and(|usage| room.is_exceeded_by(usage));
        let pace = |probe: &&Probe| probe.distance.ns / probe.distance.n as f64;
        let slower = probes.iter().max_by(|a, b| pace(a).total_cmp(&pace(b)));
        self.ramp = Ramp::default();
        self.ramp.record(slower.expect("there are two").distance);
        self.n = (self.ramp.next_n(horizon, 0.0)).unwrap_or(self.ramp.latest.n);
    }

    /// The plan to start over with. `None` if this one already allows for the surprise.
    pub(super) fn after(&self, surprise: Surprise) -> Option<Self> {
        let mut plan = self.clone();
        let mut loosen = |pairing| {
            if plan.pairing < pairing {
                plan.pairing = pairing;
            }
        };
        match surprise {
            _ if self.is_replay => return None,
            Surprise::Threads if self.cores == Cores::All => return None,
            Surprise::Threads => {
                loosen(Pairing::Turns);
                plan.cores = Cores::All;
            }
            Surprise::Heavy if self.is_heavy || self.cores == Cores::All => return None,
            Surprise::Heavy => plan.is_heavy = true,
            Surprise::Sleeps if self.pairing > Pairing::AtOnce => return None,
            Surprise::Sleeps if self.has_slept => loosen(Pairing::Turns),
            Surprise::Sleeps => plan.has_slept = true,
            Surprise::RealTime if self.pairing > Pairing::Turns => return None,
            Surprise::RealTime => loosen(Pairing::RealTime),
            Surprise::NeedsHistory if self.needs_history => return None,
            Surprise::NeedsHistory => plan.needs_history = true,
            Surprise::Collides if self.pairing == Pairing::Alone => return None,
            Surprise::Collides => {
                loosen(Pairing::Alone);
                plan.cores = Cores::All;
            }
            Surprise::Missed(ramp, n) => {
                (plan.ramp, plan.n) = (ramp, n);
                plan.has_overshot |= n < self.n;
            }
        }
        plan.turns.clear();
        Some(plan)
    }

    /// The plan for a round of `iterations` that is only profiled.
    pub(super) fn for_replay(&self, iterations: u64) -> Self {
        Self {
            is_replay: true,
            n: iterations,
            turns: Vec::new(),
            ..self.clone()
        }
    }

    /// Whether a long round has many turns, and not one slice a side.
    pub(super) fn is_cut(&self, probes: &Both<Probe>) -> bool {
        self.pairing <= Pairing::Turns && probes.iter().all(Probe::is_loop)
    }

    /// N, once a long round has fixed it.
    pub(super) fn iterations(&self) -> u64 {
        self.turns.iter().map(|turn| turn.iterations()).sum()
    }

    /// The one turn of a short round, with which long rounds also begin. `None` if there are to be no
    /// short rounds: they would not be like the long ones, or hardly shorter.
    pub(super) fn short_turn(&self, probes: &Both<Probe>, horizon: Horizon) -> Option<Turn> {
        let iteration_ns = iteration_ns(probes);
        let least_ns = match self.cores {
            Cores::One => SLICE_NS,
            Cores::All => THREADED_SLICE_NS,
        };
        let setups = probes.iter().map(|probe| probe.setup.wall_ns);
        let slice_ns = setups.fold(least_ns.max(iteration_ns), f64::max);
        let pairs = ((SHORT_ROUND_NS / slice_ns) as usize).max(4);
        let spell = (SPELL_NS / slice_ns).round().max(1.0) as usize;
        let turn = Turn {
            n: ((slice_ns / iteration_ns).round() as u64).min(MAX_N),
            slices: pairs.next_multiple_of(2 * spell),
            spell,
            is_at_once: false,
        };
        let in_time = |probe: &Probe| {
            let runs = horizon.time()?.as_nanos() as f64 / probe.distance.ns;
            Some((runs * probe.distance.n as f64) as u64)
        };
        let n = (probes.iter().filter_map(in_time)).fold(horizon.most_iterations(), u64::min);
        let is_alike = self.pairing <= Pairing::Turns && !self.needs_history && !self.is_replay;
        (is_alike && n >= 2 * (1 + turn.iterations())).then_some(turn)
    }
}

/// The real time of an early iteration on the slower side.
pub(super) fn iteration_ns(probes: &Both<Probe>) -> f64 {
    probes.base.iteration_ns.max(probes.head.iteration_ns)
}

/// Whether the time for which the other side runs can be taken out of this one's figures.
fn can_be_read_at_once(probe: &Probe, cores: Cores) -> bool {
    // A stop adds its length to the timer only if that runs throughout, and on the real clock.
    let is_timed_throughout =
        |it: &Slice| it.own_cpu_ns > 0.0 && (0.9..=1.0).contains(&(it.timed_ns / it.wall_ns));
    let mut kinds = probe.reading.summary.kinds.values();
    !kinds.any(|kind| *kind == MetricKind::Time)
        && match cores {
            Cores::One => probe.samples.iter().any(Slice::tells_losses),
            Cores::All => probe.samples.iter().all(is_timed_throughout),
        }
}
