//! What short and long rounds share. In a round both sides start afresh, run the same iterations,
//! and give one reading of each unit.

use super::rig::{Cores, Counts, Metrics, Slice, Start, Summary};
use crate::model::{Both, Side};
use crate::results::stats::median;

pub(super) const ORDERS: [[Side; 2]; 2] = [[Side::Base, Side::Head], [Side::Head, Side::Base]];
/// Two clocks that are read one after the other can differ by this much.
const CLOCK_SKEW_NS: f64 = 5e3;
/// A slice is a usual one if its timed share can be within this fraction of the median.
const USUAL_WITHIN: f64 = 0.1;

#[derive(Debug)]
pub(super) struct Round {
    /// The log of head time over base time.
    pub(super) log_ratio: f64,
    /// The standard error of that, as far as the round itself can tell. Infinite if it cannot.
    pub(super) error: f64,
    pub(super) sides: Both<Reading>,
}

/// One side's figures. Times and allocations are for one iteration.
#[derive(Debug)]
pub(super) struct Reading {
    pub(super) ns: f64,
    /// What the benchmark's own timer said, with the time that other processes took.
    pub(super) timer_ns: f64,
    pub(super) allocated: Option<Counts>,
    pub(super) bytes: i64,
    pub(super) metrics: Metrics,
}

impl Reading {
    /// The means of `slices`, which ran `n` iterations in all at a cost of `total_ns`.
    pub(super) fn mean(slices: &[Slice], n: u64, total_ns: f64, summary: Summary) -> Self {
        let mean = |part: fn(&Slice) -> f64| slices.iter().map(part).sum::<f64>() / n as f64;
        Self {
            ns: total_ns / n as f64,
            timer_ns: mean(|slice| slice.timed_ns),
            allocated: summary.counts_allocations.then(|| Counts {
                allocs: mean(|slice| slice.allocated.allocs),
                bytes: mean(|slice| slice.allocated.bytes),
            }),
            bytes: summary.bytes,
            metrics: summary.metrics,
        }
    }
}

/// How round number `index` starts. The sides take turns at going first.
pub(super) fn start(index: usize, cores: Cores, random: &mut fastrand::Rng) -> Start {
    Start {
        order: ORDERS[index % 2],
        cores,
        shift: random.u8(..),
        link_order: None,
    }
}

/// The order of the sides in each turn: random, yet both come equally often. A fixed pattern could
/// fall in step with something periodic.
pub(super) fn turn_orders(random: &mut fastrand::Rng) -> impl Iterator<Item = [Side; 2]> {
    std::iter::repeat_with(|| random.usize(..2)).flat_map(|one| [ORDERS[one], ORDERS[1 - one]])
}

pub(super) fn log_ratio(base_ns: f64, head_ns: f64) -> f64 {
    (head_ns.max(1.0) / base_ns.max(1.0)).ln()
}

impl Slice {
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
