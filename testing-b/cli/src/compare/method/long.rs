//! A long round: both sides run iterations 0 to N from a fresh start, and the totals are the
//! reading. This is the quantity that a comparison is about.
//!
//! The machine's speed changes from moment to moment, so the sides must run close together in time.
//! A loop is cut into turns, which are as short as warm caches allow. A call that cannot be cut runs at once with the other side's, if its
//! cost can still be told then. Otherwise the sides run one after the other.

use std::time::Duration;

use super::rig::Result;

use super::horizon::{Horizon, MAX_N, Probe, aim, coverage};
use super::plan::{Plan, mostly_waits, uses_threads};
use super::rig::{Cores, Form, Rig, Slice, Start, Summary};
use super::round::{Reading, Round, costs, log_ratio, turn_orders};
use super::trial::setup;
use crate::model::{Both, Side};
use crate::results::stats::median;

/// The faster side's turn, which must be long enough to refill a core's caches several times over.
const TURN_NS: f64 = 10e6;
/// Threads take a while to get going, and a moment to stop.
const THREADED_TURN_NS: f64 = 25e6;
/// The slower side's turn is no longer than this.
const LONGEST_TURN_NS: f64 = 40e6;
/// A turn that is partly untimed is reported in this many slices. Most of them then escape
/// interruption, and show the timed share. A turn that alternates has as many. Others are not cut,
/// since each cut lets other processes in.
const SLICES_PER_TURN: u64 = 10;
/// How often it is asked whether the sides still fit in the cache, which takes a millisecond.
const TURNS_PER_CACHE_CHECK: usize = 4;
const WHOLLY_TIMED: f64 = 0.98;
/// How far past the horizon a call is aimed, so that it seldom falls short and is run again.
const AIM: f64 = 1.15;
/// A call that goes this far past the horizon is aimed again.
const OVERSHOOT: f64 = 4.0;
/// The standard error of one pair of calls that shared a core.
const AT_ONCE_ERROR: f64 = 0.005;

/// One side's part of a turn: `slices` of `n` iterations each.
#[derive(Clone, Copy, Debug)]
struct Turn {
    n: u64,
    slices: u64,
    /// The sides change places after every slice, which pairs them several times better. That is
    /// right only while they cannot push each other out of the cache.
    alternates: bool,
}

impl Turn {
    fn whole(n: u64) -> Self {
        Self {
            n,
            slices: 1,
            alternates: false,
        }
    }

    /// The number of slices that a side runs in a row, for each time that it has the core.
    fn spells(self) -> impl Iterator<Item = u64> {
        let length = if self.alternates { 1 } else { self.slices };
        std::iter::repeat_n(length, (self.slices / length) as usize)
    }
}

/// The iterations of a long round. The first round that reaches the horizon fixes them for all.
#[derive(Clone, Debug)]
pub(super) struct Course {
    horizon: Horizon,
    /// Empty until they are fixed.
    turns: Vec<Turn>,
    /// For a benchmark that is not cut: the N to try next, and the last try with its coverage.
    next_n: u64,
    tried: Probe,
    misses: u32,
    /// How often calls at once have proved unreadable.
    unreadable: u32,
}

/// How a long round ended.
pub(super) enum Outcome {
    Read(Box<Round>),
    /// The course has been adjusted, and the round is to be run again.
    Again,
    /// Other threads joined in later than the trial looked.
    Threaded,
    /// The benchmark began to wait later than the trial looked.
    Waits,
}

impl Course {
    pub(super) fn new(horizon: Horizon, plan: &Plan) -> Self {
        let aims = plan.trials.iter().map(|trial| match trial.probes {
            [_, tried @ (1, 1.0..)] => (1, tried),
            [earlier, tried] => (aim(earlier, tried, AIM), tried),
        });
        let (aimed, tried) = aims.min_by_key(|(n, _)| *n).expect("there are two sides");
        Self {
            horizon,
            turns: Vec::new(),
            next_n: match horizon {
                Horizon::Iterations(n) => n,
                Horizon::Time(_) => aimed,
            },
            tried,
            misses: 0,
            unreadable: 0,
        }
    }

    /// N, once it is fixed.
    pub(super) fn iterations(&self) -> u64 {
        self.turns.iter().map(|turn| turn.n * turn.slices).sum()
    }

    /// Runs a round. Also returns the real time that it needed, without what others took.
    pub(super) fn run(
        &mut self,
        rig: &mut impl Rig,
        plan: &Plan,
        start: Start,
        random: &mut fastrand::Rng,
    ) -> Result<(Outcome, Duration)> {
        let began = rig.now();
        rig.start(start)?;
        let starting = rig.now() - began;
        let at_once = plan.runs_at_once && self.unreadable < 2;
        let shares_core = at_once && plan.cores == Cores::One;
        let is_cut = plan.is_cut() && self.next_n > 1;
        let mut slices = if is_cut {
            self.take_turns(rig, plan, random)?
        } else {
            self.call(rig, plan, start.order, at_once)?
        };
        let mut summaries: Both<Summary> = Default::default();
        for side in start.order {
            summaries[side] = rig.finish(side)?;
        }
        plan.discount_preemption(&mut slices);
        let work_ns: f64 = slices.iter().flatten().map(Slice::work_ns).sum();
        let outcome = if plan.cores == Cores::One && slices.iter().any(|s| uses_threads(s)) {
            Outcome::Threaded
        } else if is_cut && slices.iter().any(|s| mostly_waits(s, plan.cores)) {
            Outcome::Waits
        } else if shares_core && !slices.iter().flatten().all(|slice| slice.only_preempted) {
            self.unreadable += 1;
            Outcome::Again
        } else if self.turns.is_empty() && !self.accept_call(plan, &slices) {
            Outcome::Again
        } else {
            slices
                .iter_mut()
                .for_each(|slices| erase_before_reset(slices));
            Outcome::Read(Box::new(self.read(&slices, summaries, shares_core)))
        };
        Ok((outcome, starting + Duration::from_nanos(work_ns as u64)))
    }

    /// Follows the turns, or lays them out if this is the first round.
    fn take_turns(
        &mut self,
        rig: &mut impl Rig,
        plan: &Plan,
        random: &mut fastrand::Rng,
    ) -> Result<Both<Vec<Slice>>> {
        let is_fixed = !self.turns.is_empty();
        let mut slices: Both<Vec<Slice>> = Default::default();
        let mut orders = turn_orders(random);
        let mut alternates = plan.cores == Cores::One;
        for index in 0.. {
            if !is_fixed {
                // The first turn has the setup, whose memory does not count.
                if alternates && (index == 1 || index % TURNS_PER_CACHE_CHECK == 2) {
                    alternates = rig.fits_in_cache();
                }
                self.turns.extend(self.next_turn(plan, &slices, alternates));
            }
            let Some(turn) = self.turns.get(index) else {
                break;
            };
            for (spell, order) in turn.spells().zip(&mut orders) {
                for side in order {
                    for _ in 0..spell {
                        slices[side].push(rig.slice(side, turn.n)?);
                    }
                }
            }
        }
        Ok(slices)
    }

    /// Sized by what the last turn cost, since a benchmark's pace may change over its life.
    fn next_turn(&self, plan: &Plan, slices: &Both<Vec<Slice>>, alternates: bool) -> Option<Turn> {
        // The first iteration comes with the setup, and says nothing of the pace.
        let Some(last) = self.turns.last() else {
            return Some(Turn::whole(1));
        };
        let done = self.iterations();
        let left = match self.horizon {
            Horizon::Iterations(n) => n - done,
            Horizon::Time(horizon) => {
                let covered = |side: Side| coverage(horizon, &slices[side][1..], (0.0, 0.0));
                let covered = covered(Side::Base).max(covered(Side::Head));
                if covered >= 1.0 {
                    return None;
                }
                // Enough to get there, and no more on a clock that runs faster than real time.
                let needed = ((done - 1) as f64 * (AIM / covered - 1.0)).ceil() as u64;
                let needed = if done == 1 { self.next_n / 8 } else { needed };
                needed.max(1).min(MAX_N - done)
            }
        };
        let latest = slices
            .each_ref()
            .map(|all| &all[all.len() - last.slices as usize..]);
        let Both {
            base: base_ns,
            head: head_ns,
        } = latest.map(|latest| match done {
            1 => plan.iteration_ns(),
            _ => median(latest.iter().map(Slice::work_ns)).unwrap_or_default() / last.n as f64,
        });
        let turn_ns = match plan.cores {
            Cores::One => TURN_NS,
            Cores::All => THREADED_TURN_NS,
        };
        let fitting = (turn_ns / base_ns.min(head_ns)).min(LONGEST_TURN_NS / base_ns.max(head_ns));
        let total = (fitting as u64).max(1).min(left);
        let is_partly_untimed = |slice: &Slice| slice.timed_ns < WHOLLY_TIMED * slice.wall_ns;
        let is_cut =
            plan.cores == Cores::One && latest.into_iter().flatten().any(is_partly_untimed);
        let slices = if alternates || (is_cut && done > 1) {
            SLICES_PER_TURN.min(total)
        } else {
            1
        };
        (total > 0).then(|| Turn {
            n: total / slices,
            slices,
            alternates,
        })
    }

    /// Runs all iterations as one slice.
    fn call(
        &self,
        rig: &mut impl Rig,
        plan: &Plan,
        order: [Side; 2],
        at_once: bool,
    ) -> Result<Both<Vec<Slice>>> {
        // As in a plain run, a classic benchmark has been called with N=1 before.
        for side in order {
            if plan.trials[side].form != Form::Loop && self.next_n > 1 {
                rig.slice(side, 1)?;
            }
        }
        if at_once {
            return Ok(rig.slices_at_once(order, self.next_n)?.map(|s| vec![s]));
        }
        let mut slices: Both<Vec<Slice>> = Default::default();
        for side in order {
            slices[side].push(rig.slice(side, self.next_n)?);
        }
        Ok(slices)
    }

    /// Fixes N if this call reached the horizon, and otherwise aims again.
    fn accept_call(&mut self, plan: &Plan, slices: &Both<Vec<Slice>>) -> bool {
        let n = self.next_n;
        if let Horizon::Time(horizon) = self.horizon {
            let covered =
                |side: Side| coverage(horizon, &slices[side], setup(n, plan.trials[side].setup_ns));
            let covered = covered(Side::Base).max(covered(Side::Head));
            let is_short = covered < 1.0 && n < MAX_N;
            if is_short || (covered > OVERSHOOT && n > 1 && self.misses == 0) {
                // Each miss aims further, so that a cost which flattens out cannot keep this going.
                let goal = AIM * AIM.powi(self.misses as i32);
                self.next_n = aim(self.tried, (n, covered), goal);
                (self.tried, self.misses) = ((n, covered), self.misses + 1);
                return false;
            }
        }
        self.turns.push(Turn::whole(n));
        true
    }

    fn read(
        &self,
        slices: &Both<Vec<Slice>>,
        summaries: Both<Summary>,
        shares_core: bool,
    ) -> Round {
        let costs = slices.each_ref().map(|slices| costs(slices));
        let totals = costs.each_ref().map(|costs| costs.iter().sum::<f64>());
        let spells = Vec::from_iter(self.turns.iter().flat_map(|turn| turn.spells()));
        // Each spell's share of the head's total would equal its share of the base's, but for noise.
        let (mut squares, mut first) = (0.0, 0);
        for &spell in &spells {
            let range = first..first + spell as usize;
            let share = |side: Side| costs[side][range.clone()].iter().sum::<f64>() / totals[side];
            squares += (share(Side::Head) - share(Side::Base)).powi(2);
            first = range.end;
        }
        let mut summaries = summaries.into_iter();
        Round {
            log_ratio: log_ratio(totals.base, totals.head),
            error: match spells.len() {
                _ if shares_core => AT_ONCE_ERROR,
                10.. if squares.is_finite() => squares.sqrt(),
                _ => f64::INFINITY,
            },
            sides: Both::from_fn(|side| {
                let summary = summaries.next().expect("there is one for each side");
                Reading::mean(&slices[side], self.iterations(), totals[side], summary)
            }),
        }
    }
}

/// A timer reset erases what earlier slices of the loop measured, as it does in a plain run.
fn erase_before_reset(slices: &mut [Slice]) {
    let reset = slices.iter().rposition(|slice| slice.has_reset);
    for slice in &mut slices[..reset.unwrap_or(0)] {
        (slice.timed_ns, slice.allocated) = Default::default();
    }
}
