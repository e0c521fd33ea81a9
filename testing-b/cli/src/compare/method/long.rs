//! Long rounds: both sides run iterations 0 to N from a fresh start, and the totals are the reading.

use super::horizon::{AIM, Horizon, MAX_N, Probe};
use super::mean::Mean;
use super::plan::{Pairing, Plan, Surprise, mostly_waits, uses_threads};
use super::rig::{Cores, Result, Rig, Slice, Start, Summary};
use super::round::{Reading, Round, Running, Turn, costs, log_ratio};
use super::{short, turns};
use crate::model::Both;

/// A call that goes this far past the horizon is aimed again.
const OVERSHOOT: f64 = 4.0;
/// The standard error of one pair of calls that shared a core.
const AT_ONCE_ERROR: f64 = 0.005;
/// From this many spells on, their scatter tells a round's error.
const SPELLS_FOR_SCATTER: usize = 10;
/// A benchmark has an opening only if N is this many times longer.
const N_PER_OPENING: u64 = 4;

/// One benchmark's long rounds. The first that reaches the horizon fixes the iterations of all.
#[derive(Clone, Debug)]
pub(super) struct LongRounds {
    horizon: Horizon,
    /// `None` if it is of no use, and then there are no short rounds either.
    pub(super) opening: Option<Turn>,
    /// The turns that count, which are one for a call. Empty until they are fixed.
    turns: Vec<Turn>,
    /// For a call: the N to try next, the last try, and how many have missed the horizon.
    next_n: u64,
    tried: Probe,
    misses: i32,
    /// Calls at once have waited of their own accord before. Once may be chance.
    has_slept: bool,
}

/// How a long round ended.
pub(super) enum Ending {
    Read(Box<Round>),
    /// It gave no reading, and is to be run again.
    Again,
    /// The benchmark did something later than the trial looked, and needs another plan.
    Surprised(Surprise),
}

impl LongRounds {
    pub(super) fn new(horizon: Horizon, plan: &Plan) -> Self {
        let (next_n, opening) = (plan.first_n(horizon), plan.opening());
        let is_of_use = plan.allows_opening() && next_n >= N_PER_OPENING * opening.iterations();
        Self {
            horizon,
            opening: is_of_use.then_some(opening),
            turns: Vec::new(),
            next_n,
            tried: plan.slower_trial().probes[1],
            misses: 0,
            has_slept: false,
        }
    }

    /// N, once it is fixed.
    pub(super) fn iterations(&self) -> u64 {
        self.turns.iter().map(|turn| turn.iterations()).sum()
    }

    pub(super) fn run(&mut self, rig: &mut impl Rig, plan: &Plan, start: Start) -> Result<Ending> {
        let mut running = Running::begin_as_planned(rig, plan, start)?;
        let is_in_turns = plan.pairing == Pairing::Turns && self.next_n > 1;
        if !is_in_turns {
            self.call(&mut running, plan)?;
        } else if self.turns.is_empty() {
            self.turns = turns::lay_out(&mut running, plan, self.horizon, self.opening)?;
        } else {
            (self.turns.iter()).try_for_each(|&turn| running.take(turn))?;
        }
        let summaries = running.finish()?;
        let (took, shared_core) = (running.took(), running.shared_core());
        let opening = (self.opening).map(|turn| short::of_opening(&running, turn));
        let mut slices = running.slices;
        if !is_in_turns {
            slices = slices.map(|mut calls| calls.split_off(calls.len() - 1));
        }

        let is_at_once = plan.pairing == Pairing::AtOnce && plan.cores == Cores::One;
        if plan.cores == Cores::One && slices.iter().any(|all| uses_threads(all)) {
            return Ok(Ending::Surprised(Surprise::Threads));
        }
        if is_in_turns && slices.iter().any(|all| mostly_waits(all, plan.cores)) {
            return Ok(Ending::Surprised(Surprise::RealTime));
        }
        if is_at_once && !slices.base[0].only_preempted {
            return Ok(match std::mem::replace(&mut self.has_slept, true) {
                true => Ending::Surprised(Surprise::Sleeps),
                false => Ending::Again,
            });
        }
        if self.turns.is_empty() && !self.accept_call(plan, slices.each_ref().map(|all| &all[0])) {
            return Ok(Ending::Again);
        }

        slices.iter_mut().for_each(|all| erase_before_reset(all));
        let (sides, total) = self.read(&slices, summaries, is_at_once);
        Ok(Ending::Read(Box::new(Round {
            log_ratio: total.center,
            excess: opening.map(|opening| total.plus(Mean::known(-opening.center, opening.error))),
            sides,
            shared_core,
            took,
        })))
    }

    /// Runs all iterations as one slice.
    fn call(&self, running: &mut Running<'_, impl Rig>, plan: &Plan) -> Result<()> {
        if let Some(opening) = self.opening {
            running.take(Turn::whole(1))?;
            running.take(opening)?;
        }
        if plan.pairing != Pairing::AtOnce {
            return running.take_in_sequence(plan, self.next_n);
        }
        let order = running.start.order;
        (order.iter()).try_for_each(|&side| running.call_once(plan, side, self.next_n))?;
        let Both { base, head } = running.rig.slices_at_once(order, self.next_n)?;
        running.slices.base.push(base);
        running.slices.head.push(head);
        Ok(())
    }

    /// Fixes N if this call reached the horizon, and otherwise aims again.
    fn accept_call(&mut self, plan: &Plan, calls: Both<&Slice>) -> bool {
        let n = self.next_n;
        if let Horizon::Time(time) = self.horizon {
            let probes =
                Both::from_fn(|side| Probe::of(time, n, calls[side], plan.trials[side].setup));
            let covered = probes.base.covered.max(probes.head.covered);
            let is_short = covered < 1.0 && n < MAX_N;
            if is_short || (covered > OVERSHOOT && n > 1 && self.misses == 0) {
                // Each miss aims further, so that a cost which flattens out cannot keep this going.
                self.misses += 1;
                let probe = Probe { n, covered };
                self.next_n = probe.aim(self.tried, AIM.powi(self.misses));
                self.tried = probe;
                // The opening must not be most of what is measured.
                self.opening.take_if(|it| self.next_n < it.iterations());
                return false;
            }
        }
        self.turns.push(Turn::whole(n));
        true
    }

    /// Each side's reading, and the log ratio of the totals with the error that the round itself shows.
    fn read(
        &self,
        slices: &Both<Vec<Slice>>,
        mut summaries: Both<Summary>,
        is_at_once: bool,
    ) -> (Both<Reading>, Mean) {
        let costs = slices.each_ref().map(|slices| costs(slices));
        let totals = costs.each_ref().map(|costs| costs.iter().sum::<f64>());
        // Each spell's share of the head's total would equal its share of the base's, but for noise.
        let (mut squares, mut spells, mut first) = (0.0, 0, 0);
        for spell in self.turns.iter().flat_map(|turn| turn.spells()) {
            let range = first..first + spell;
            let shares =
                Both::from_fn(|side| costs[side][range.clone()].iter().sum::<f64>() / totals[side]);
            squares += (shares.head - shares.base).powi(2);
            (spells, first) = (spells + 1, range.end);
        }
        let opening_spells = self.opening.map_or(0, |opening| opening.slices);
        let error = if is_at_once {
            AT_ONCE_ERROR
        } else if spells >= opening_spells + SPELLS_FOR_SCATTER && squares.is_finite() {
            squares.sqrt()
        } else {
            f64::INFINITY
        };
        let sides = Both::from_fn(|side| {
            Reading::of(
                &slices[side],
                self.iterations(),
                std::mem::take(&mut summaries[side]),
            )
        });
        (sides, Mean::known(log_ratio(totals), error))
    }
}

/// A timer reset erases what earlier slices of the loop measured, as it does in a plain run.
fn erase_before_reset(slices: &mut [Slice]) {
    let reset = slices.iter().rposition(|slice| slice.has_reset);
    for slice in &mut slices[..reset.unwrap_or(0)] {
        (slice.timed_ns, slice.allocated) = Default::default();
    }
}
