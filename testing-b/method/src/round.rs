//! What short and long rounds share. In a round both sides run the same iterations from the
//! benchmark's start, and give one reading of each unit.

use testing_b_model::{Both, Side};
use testing_b_protocol::Summary;

use super::mean::Mean;
use super::rig::{Cores, Result, Rig, Start, Usage};
use super::slice::{Counts, Slice, costs, total};

#[derive(Clone, Debug)]
pub(super) struct Round {
    pub(super) link_order: u32,
    /// The log of head time over base time, with the error that the round itself shows. It is that of
    /// the totals in a long round, and that of a typical pair of slices in a short one.
    pub(super) ratio: Mean,
    /// In a short round, and in a long one that begins like one.
    pub(super) early: Option<Early>,
    pub(super) sides: Both<Reading>,
    /// Another hardware thread was at work on the core for much of it.
    pub(super) shared_core: bool,
    /// The bytes by which the head's memory grew more than the base's.
    pub(super) outgrown: f64,
}

/// A typical pair among the first slices.
#[derive(Clone, Copy, Debug)]
pub(super) struct Early {
    pub(super) ratio: Mean,
    /// The base's time for an iteration.
    pub(super) ns: f64,
}

/// One side's figures. Times and allocations are for one iteration.
#[derive(Clone, Debug)]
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

/// One side's part of a turn: `slices` of `n` iterations each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub(super) n: u64,
    pub(super) slices: usize,
    /// How many slices a side runs in a row, before the other has the core. It divides `slices`.
    pub(super) spell: usize,
    pub(super) is_at_once: bool,
}

impl Turn {
    pub(super) const fn whole(n: u64) -> Self {
        Self {
            n,
            slices: 1,
            spell: 1,
            is_at_once: false,
        }
    }

    pub(super) fn spells(self) -> usize {
        self.slices / self.spell
    }

    pub(super) fn iterations(self) -> u64 {
        self.n * self.slices as u64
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
}

impl<'a, R: Rig> Running<'a, R> {
    /// Starts both sides, unless they must each run alone. Then [`Self::take_whole`] starts them.
    pub(super) fn begin(rig: &'a mut R, start: Start) -> Result<Self> {
        for side in start.order().into_iter().filter(|_| !start.is_alone) {
            rig.enter(side, start)?;
        }
        Ok(Self {
            rig,
            start,
            slices: Both::default(),
            iterations: 0,
            summaries: Both::default(),
            quiet_turns: 0,
            next_leader: Some(start.order()[0]),
            random: fastrand::Rng::with_seed(start.number.into()),
        })
    }

    /// Runs one side's `n` iterations, and then the other's. Returns the memory that they used after
    /// their first.
    pub(super) fn take_whole(
        &mut self,
        n: u64,
        is_loop: Both<bool>,
    ) -> Result<Both<Option<Usage>>> {
        let mut usages = Both::default();
        for side in self.start.order() {
            if self.start.is_alone {
                self.rig.enter(side, self.start)?;
            }
            self.slices[side].push(self.rig.slice(side, 1)?);
            if n > 1 {
                self.rig.watch(side);
                // A loop goes on. A classic benchmark is called anew, as in a plain run.
                let rest = n - u64::from(is_loop[side]);
                self.slices[side].push(self.rig.slice(side, rest)?);
            }
            usages[side] = self.rig.usage(side);
            self.summaries[side] = Some(self.rig.finish(side)?);
        }
        Ok(usages)
    }

    /// Who leads is random, since a fixed pattern could fall in step with something periodic. Yet
    /// both lead equally often.
    pub(super) fn take(&mut self, turn: Turn) -> Result<()> {
        for _ in 0..turn.spells() {
            let leader = match self.next_leader.take() {
                Some(leader) => leader,
                None => (self.next_leader.insert(Side::BOTH[self.random.usize(..2)])).other(),
            };
            let order = [leader, leader.other()];
            if turn.is_at_once {
                let Both { base, head } = self.rig.slices_at_once(order, turn.n)?;
                self.slices.base.push(base);
                self.slices.head.push(head);
                continue;
            }
            for side in order {
                for _ in 0..turn.spell {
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
        for side in self.start.order() {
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
}

pub(super) fn log_ratio(ns: Both<f64>) -> f64 {
    (ns.head.max(1.0) / ns.base.max(1.0)).ln()
}
