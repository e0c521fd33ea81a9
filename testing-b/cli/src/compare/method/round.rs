//! What short and long rounds share. In a round both sides start afresh, run the same iterations,
//! and give one reading of each unit.

use std::time::Duration;

use super::mean::Mean;
use super::plan::{Pairing, Plan};
use super::rig::{Cores, Counts, Form, Result, Rig, Slice, Start, Summary};
use crate::model::{Both, Side};
use crate::results::stats::median;

const ORDERS: [[Side; 2]; 2] = [[Side::Base, Side::Head], [Side::Head, Side::Base]];
/// Two clocks that are read one after the other can differ by this much.
const CLOCK_SKEW_NS: f64 = 5e3;
/// A CPU clock that ticks gives only whole multiples of this, and says nothing of a short slice.
const CPU_TICK_NS: f64 = 1e6;
/// A slice is a usual one if its timed share can be within this fraction of the median.
const USUAL_WITHIN: f64 = 0.1;

#[derive(Debug)]
pub(super) struct Round {
    /// The log of head time over base time: of the totals if it is long, else of the opening.
    pub(super) log_ratio: f64,
    /// How far that lies above the opening's, in a long round that has one.
    pub(super) excess: Option<Mean>,
    pub(super) sides: Both<Reading>,
    /// Another hardware thread was at work on the core for much of it.
    pub(super) shared_core: bool,
    /// The real time that it needed, less what other processes took from its iterations.
    pub(super) took: Duration,
}

/// One side's figures. Times and allocations are for one iteration.
#[derive(Debug)]
pub(super) struct Reading {
    pub(super) ns: f64,
    /// What the benchmark's own timer said of the iterations that its metrics cover, with the time
    /// that other processes took.
    pub(super) timer_ns: f64,
    pub(super) allocated: Counts,
    pub(super) summary: Summary,
}

impl Reading {
    /// The means of `slices`, which ran `n` iterations in all.
    pub(super) fn of(slices: &[Slice], n: u64, summary: Summary) -> Self {
        let mean = |part: fn(&Slice) -> f64| total(slices, part) / n as f64;
        Self {
            ns: costs(slices).iter().sum::<f64>() / n as f64,
            timer_ns: mean(|slice| slice.timed_ns),
            allocated: Counts {
                allocs: mean(|slice| slice.allocated.allocs),
                bytes: mean(|slice| slice.allocated.bytes),
            },
            summary,
        }
    }
}

impl Start {
    /// How round number `index` starts, as the sides were built. They take turns at going first.
    pub(super) fn of_round(index: usize, cores: Cores, random: &mut fastrand::Rng) -> Self {
        Self {
            order: ORDERS[index % 2],
            cores,
            shift: random.u8(..),
            seed: random.u64(..),
            link_order: None,
            measures_peak: false,
            is_look: false,
        }
    }
}

/// One side's part of a turn: `slices` of `n` iterations each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub(super) n: u64,
    pub(super) slices: usize,
    /// The sides change places after every slice.
    pub(super) alternates: bool,
}

impl Turn {
    pub(super) const fn whole(n: u64) -> Self {
        Self {
            n,
            slices: 1,
            alternates: false,
        }
    }

    pub(super) fn iterations(self) -> u64 {
        self.n * self.slices as u64
    }

    /// The number of slices that a side runs in a row, for each time that it has the core.
    pub(super) fn spells(self) -> impl Iterator<Item = usize> {
        let length = if self.alternates { 1 } else { self.slices };
        std::iter::repeat_n(length, self.slices / length)
    }
}

/// A round that is under way.
pub(super) struct Running<'a, R> {
    pub(super) rig: &'a mut R,
    pub(super) start: Start,
    pub(super) slices: Both<Vec<Slice>>,

    /// Those of each side so far.
    pub(super) iterations: u64,
    /// Of the sides that have finished.
    summaries: Both<Option<Summary>>,
    /// The turns after which the core was not shared, less those after which it was.
    quiet_turns: i32,
    next_leader: Option<Side>,
    random: fastrand::Rng,
    starting: Duration,
}

impl<'a, R: Rig> Running<'a, R> {
    fn new(rig: &'a mut R, start: Start) -> Self {
        Self {
            rig,
            start,
            slices: Both::default(),

            iterations: 0,
            summaries: Both::default(),
            quiet_turns: 0,
            next_leader: Some(start.order[0]),
            random: fastrand::Rng::with_seed(start.seed),
            starting: Duration::ZERO,
        }
    }

    /// Starts both sides.
    pub(super) fn begin(rig: &'a mut R, start: Start) -> Result<Self> {
        let mut running = Self::new(rig, start);
        running.wait_for(|rig| rig.start(start))?;
        Ok(running)
    }

    /// Likewise, unless they must each run alone. Then [`Self::take_in_sequence`] starts them.
    pub(super) fn begin_as_planned(rig: &'a mut R, plan: &Plan, start: Start) -> Result<Self> {
        match plan.pairing {
            Pairing::Alone => Ok(Self::new(rig, start)),
            _ => Self::begin(rig, start),
        }
    }

    fn wait_for(&mut self, start: impl FnOnce(&mut R) -> Result<()>) -> Result<()> {
        let began = self.rig.now();
        start(self.rig)?;
        self.starting += self.rig.now() - began;
        Ok(())
    }

    /// Calls a classic benchmark with N=1, if it has not been called. A plain run does so first.
    pub(super) fn call_once(&mut self, plan: &Plan, side: Side, n: u64) -> Result<()> {
        if n > 1 && plan.trials[side].form != Form::Loop && self.slices[side].is_empty() {
            self.slices[side].push(self.rig.slice(side, 1)?);
        }
        Ok(())
    }

    /// Runs `n` iterations in one slice, on one side and then on the other.
    pub(super) fn take_in_sequence(&mut self, plan: &Plan, n: u64) -> Result<()> {
        let (start, is_alone) = (self.start, plan.pairing == Pairing::Alone);
        for side in start.order {
            if is_alone {
                self.wait_for(|rig| rig.start_alone(side, start))?;
            }
            self.call_once(plan, side, n)?;
            self.slices[side].push(self.rig.slice(side, n)?);
            if is_alone {
                self.summaries[side] = Some(self.rig.finish(side)?);
            }
        }
        Ok(())
    }

    /// Who leads is random, since a fixed pattern could fall in step with something periodic. Yet
    /// both lead equally often.
    pub(super) fn take(&mut self, turn: Turn) -> Result<()> {
        for spell in turn.spells() {
            let leader = match self.next_leader.take() {
                Some(leader) => leader,
                None => self
                    .next_leader
                    .insert(Side::BOTH[self.random.usize(..2)])
                    .other(),
            };
            for side in [leader, leader.other()] {
                for _ in 0..spell {
                    self.slices[side].push(self.rig.slice(side, turn.n)?);
                }
            }
        }
        self.iterations += turn.iterations();
        let is_quiet = self.start.cores == Cores::All || self.rig.has_core_to_itself();
        self.quiet_turns += if is_quiet { 1 } else { -1 };
        Ok(())
    }

    /// Ends both sides, and makes their slices fit to be read.
    pub(super) fn finish(&mut self) -> Result<Both<Summary>> {
        let mut summaries = Both::<Summary>::default();
        for side in self.start.order {
            summaries[side] = match self.summaries[side].take() {
                Some(summary) => summary,
                None => self.rig.finish(side)?,
            };
        }
        // Losses are taken out of both sides or neither, or one would look faster on a busy machine.
        // With threads, what preempted a side may have been its own, and is part of its cost.
        let Both { base, head } = &mut self.slices;
        for (base, head) in base.iter_mut().rev().zip(head.iter_mut().rev()) {
            let is_fair = base.tells_losses() && head.tells_losses();
            base.only_preempted = is_fair && self.start.cores == Cores::One;
            head.only_preempted = base.only_preempted;
        }
        Ok(summaries)
    }

    pub(super) fn shared_core(&self) -> bool {
        self.iterations > 0 && self.quiet_turns <= 0
    }

    pub(super) fn took(&self) -> Duration {
        let work_ns = self.slices.iter().map(|all| total(all, Slice::work_ns));
        self.starting + Duration::from_nanos(work_ns.sum::<f64>() as u64)
    }
}

pub(super) fn log_ratio(ns: Both<f64>) -> f64 {
    (ns.head.max(1.0) / ns.base.max(1.0)).ln()
}

pub(super) fn total(slices: &[Slice], part: fn(&Slice) -> f64) -> f64 {
    slices.iter().map(part).sum()
}

impl Slice {
    pub(super) fn is_loop(&self) -> bool {
        self.form == Form::Loop
    }

    pub(super) fn has_fine_cpu_clock(&self) -> bool {
        self.own_cpu_ns % CPU_TICK_NS != 0.0
    }

    /// Whether all of its real time beyond its CPU time went to other processes.
    pub(super) fn tells_losses(&self) -> bool {
        self.only_preempted && self.has_fine_cpu_clock()
    }

    /// The real time that other processes took from this slice, as far as that is known.
    fn lost_ns(&self) -> f64 {
        let lost_ns = self.wall_ns - self.own_cpu_ns;
        if lost_ns > CLOCK_SKEW_NS && self.tells_losses() {
            lost_ns
        } else {
            0.0
        }
    }

    /// The real time that this slice needed, timed or not.
    pub(super) fn work_ns(&self) -> f64 {
        self.wall_ns - self.lost_ns()
    }
}

/// The timed part of each slice, less what other processes took from it.
///
/// The loss may have fallen while the timer was stopped. So an interrupted slice is given the usual
/// timed share of its CPU time, within what its own figures allow. If they are far from that, it
/// is an unusual slice, and the loss is spread evenly over it.
pub(super) fn costs(slices: &[Slice]) -> Vec<f64> {
    let shares = slices.iter().map(|s| s.timed_ns / s.wall_ns.max(1.0));
    let timed_share = median(shares).unwrap_or_default();
    let cost = |slice: &Slice| {
        let (usual, lost_ns) = (timed_share * slice.own_cpu_ns, slice.lost_ns());
        match usual.min(slice.timed_ns).max(slice.timed_ns - lost_ns) {
            allowed if (allowed - usual).abs() <= USUAL_WITHIN * usual => allowed,
            _ => slice.timed_ns * (1.0 - lost_ns / slice.wall_ns.max(1.0)),
        }
    };
    slices.iter().map(cost).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_time_that_others_took_from_the_timed_part_is_taken_out() {
        let slice = |timed: f64, cpu: f64, wall: f64, only_preempted| Slice {
            timed_ns: timed * 1e4,
            own_cpu_ns: cpu * 1e4,
            wall_ns: wall * 1e4,
            only_preempted,
            ..Slice::default()
        };
        let mut slices = vec![slice(1.0, 4.0, 4.0, true); 9];
        slices.extend([
            slice(9.0, 4.0, 12.0, true),  // interrupted while timed
            slice(1.0, 4.0, 12.0, true),  // and while not
            slice(9.0, 12.0, 12.0, true), // a rare cost
            slice(9.0, 4.0, 12.0, false), // a rare sleep
        ]);
        assert_eq!(costs(&slices)[8..], [1e4, 1e4, 1e4, 9e4, 9e4]);

        let mut slices = vec![slice(4.0, 4.0, 4.0, true); 9];
        slices.push(slice(8.0, 20.0, 40.0, true)); // a rare pause, on half of a core
        assert_eq!(costs(&slices)[9], 4e4);
    }
}
