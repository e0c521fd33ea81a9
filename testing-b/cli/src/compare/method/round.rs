//! What short and long rounds share. In a round both sides start afresh, run the same iterations,
//! and give one reading of each unit.

use std::time::Duration;

use super::mean::Mean;
use super::rig::{Cores, Counts, Form, Result, Rig, Slice, Start, Summary};
use crate::model::{Both, Side};
use crate::results::stats::median;

const ORDERS: [[Side; 2]; 2] = [[Side::Base, Side::Head], [Side::Head, Side::Base]];
/// Two clocks that are read one after the other can differ by this much.
const CLOCK_SKEW_NS: f64 = 5e3;
/// A slice is a usual one if its timed share can be within this fraction of the median.
const USUAL_WITHIN: f64 = 0.1;

#[derive(Debug)]
pub(super) struct Round {
    /// The log of head time over base time: of the totals if it is long, else of the opening.
    pub(super) log_ratio: f64,
    /// How far that lies above the opening's, in a long round that has one.
    pub(super) excess: Option<Mean>,
    pub(super) sides: Both<Reading>,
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
    /// The side that went first in each spell.
    pub(super) leaders: Vec<Side>,
    random: fastrand::Rng,
    starting: Duration,
}

impl<'a, R: Rig> Running<'a, R> {
    pub(super) fn begin(rig: &'a mut R, start: Start) -> Result<Self> {
        let began = rig.now();
        rig.start(start)?;
        Ok(Self {
            starting: rig.now() - began,
            rig,
            start,
            slices: Both::default(),
            leaders: Vec::new(),
            random: fastrand::Rng::with_seed(start.seed),
        })
    }

    /// Who leads is random, since a fixed pattern could fall in step with something periodic. Yet
    /// both lead equally often.
    pub(super) fn take(&mut self, turn: Turn) -> Result<()> {
        for spell in turn.spells() {
            let leader = match self.leaders.last() {
                None => self.start.order[0],
                Some(last) if self.leaders.len().is_multiple_of(2) => last.other(),
                Some(_) => Side::BOTH[self.random.usize(..2)],
            };
            self.leaders.push(leader);
            for side in [leader, leader.other()] {
                for _ in 0..spell {
                    self.slices[side].push(self.rig.slice(side, turn.n)?);
                }
            }
        }
        Ok(())
    }

    /// Ends both sides, and makes their slices fit to be read.
    pub(super) fn finish(&mut self) -> Result<Both<Summary>> {
        let mut summaries = Both::<Summary>::default();
        for side in self.start.order {
            summaries[side] = self.rig.finish(side)?;
        }
        // Losses are taken out of both sides or neither, or one would look faster on a busy machine.
        // With threads, what preempted a side may have been its own, and is part of its cost.
        let Both { base, head } = &mut self.slices;
        for (base, head) in base.iter_mut().rev().zip(head.iter_mut().rev()) {
            let is_fair = base.only_preempted && head.only_preempted;
            base.only_preempted = is_fair && self.start.cores == Cores::One;
            head.only_preempted = base.only_preempted;
        }
        Ok(summaries)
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

    /// The real time that other processes took from this slice, as far as that is known.
    fn lost_ns(&self) -> f64 {
        let lost_ns = self.wall_ns - self.own_cpu_ns;
        if self.only_preempted && lost_ns > CLOCK_SKEW_NS {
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
        let slice = |timed_ms: f64, cpu_ms: f64, wall_ms: f64, only_preempted| Slice {
            timed_ns: timed_ms * 1e6,
            own_cpu_ns: cpu_ms * 1e6,
            wall_ns: wall_ms * 1e6,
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
        assert_eq!(costs(&slices)[8..], [1e6, 1e6, 1e6, 9e6, 9e6]);

        let mut slices = vec![slice(4.0, 4.0, 4.0, true); 9];
        slices.push(slice(8.0, 20.0, 40.0, true)); // a rare pause, on half of a core
        assert_eq!(costs(&slices)[9], 4e6);
    }
}
