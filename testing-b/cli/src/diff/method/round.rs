//! One round: two fresh processes take turns, and give one reading of each unit.

use std::time::Duration;

use anyhow::Result;

use super::interval::{broad_median, median};
use super::plan::Plan;
use super::rig::{Counts, Form, Metrics, Rig, Slice, Start, Summary};
use crate::diff::{BASE, Both, HEAD};

const ORDERS: [Both<usize>; 2] = [[BASE, HEAD], [HEAD, BASE]];

#[derive(Debug)]
pub(super) struct Round {
    /// The log of head time over base time, in a typical pair of slices.
    pub(super) typical: f64,
    /// The same for all slices added up, which noise upsets but rare costs are part of.
    pub(super) total: f64,
    pub(super) sides: Both<Reading>,
}

/// One side's figures. Time and allocations are for one iteration.
#[derive(Debug)]
pub(super) struct Reading {
    pub(super) typical_ns: f64,
    pub(super) allocated: Option<Counts>,
    pub(super) bytes: i64,
    pub(super) metrics: Metrics,
}

/// Runs round number `index`, for about `length` unless its setup or its slices are slow.
pub(super) fn run(
    rig: &mut impl Rig,
    plan: Plan,
    index: usize,
    length: Duration,
    random: &mut fastrand::Rng,
) -> Result<Round> {
    let began = rig.now();
    let order = ORDERS[index % 2];
    rig.start(Start {
        order,
        // Each core sees both start orders.
        core: (!plan.is_threaded).then_some(index / 2),
        shift: random.u8(..),
    })?;
    let mut calls = [None, None];
    for side in order {
        calls[side] = warm_up(rig, side, plan)?;
    }
    let setup = rig.now() - began;
    let deadline = (began + length).max(rig.now() + setup.min(length * 4));

    let mut slices: Both<Vec<Slice>> = Default::default();
    let mut ratios: [Vec<f64>; 2] = Default::default();
    let mut turn = 0;
    while slices[BASE].len() < plan.min_pairs || rig.now() < deadline {
        let pair = slices[BASE].len();
        // Random, yet both orders come equally often.
        turn = if pair.is_multiple_of(2) {
            random.usize(..2)
        } else {
            1 - turn
        };
        for side in ORDERS[turn] {
            slices[side].push(rig.slice(side, plan.n)?);
        }
        let [base_ns, head_ns] = [BASE, HEAD].map(|side| slices[side][pair].timed_ns);
        ratios[turn].push(log_ratio(base_ns, head_ns));
    }
    let mut summaries: Both<Summary> = Default::default();
    for side in order {
        summaries[side] = rig.finish(side)?;
    }

    // Going first or second has a cost of its own, which this mean cancels.
    let medians: Vec<f64> = ratios.into_iter().filter_map(broad_median).collect();
    let total_ns = |side: usize| slices[side].iter().map(|slice| slice.timed_ns).sum();
    Ok(Round {
        typical: medians.iter().sum::<f64>() / medians.len() as f64,
        total: log_ratio(total_ns(BASE), total_ns(HEAD)),
        sides: [BASE, HEAD].map(|side| read(&slices[side], plan, calls[side], &summaries[side])),
    })
}

/// What calls of a classic benchmark allocate.
#[derive(Clone, Copy)]
struct Calls {
    /// With N=1, which includes the setup.
    one: Counts,
    /// With N=`counted_n`, unless the slices have that N anyway.
    many: Option<Counts>,
}

/// Gets a loop's setup, and allocations that happen once in a process, out of the way.
fn warm_up(rig: &mut impl Rig, side: usize, plan: Plan) -> Result<Option<Calls>> {
    let first = rig.slice(side, 1)?;
    if first.form == Form::Loop || plan.counted_n == 1 {
        return Ok(None);
    }
    let many = (plan.counted_n > plan.n).then(|| rig.slice(side, plan.counted_n));
    let many = many.transpose()?.map(|slice| slice.allocated);
    let one = match first.allocated.allocs {
        0.0 => first.allocated,
        _ => rig.slice(side, 1)?.allocated,
    };
    Ok(Some(Calls { one, many }))
}

fn log_ratio(base_ns: f64, head_ns: f64) -> f64 {
    (head_ns.max(1.0) / base_ns.max(1.0)).ln()
}

fn read(slices: &[Slice], plan: Plan, calls: Option<Calls>, summary: &Summary) -> Reading {
    let per_iteration = |count: fn(Counts) -> f64| {
        let total: f64 = slices.iter().map(|slice| count(slice.allocated)).sum();
        let mean = total / slices.len() as f64;
        match calls {
            Some(Calls { one, many }) => {
                (many.map_or(mean, count) - count(one)).max(0.0) / (plan.counted_n - 1) as f64
            }
            None => mean / plan.n as f64,
        }
    };
    let metrics = summary.metrics.iter().map(|(unit, &last)| {
        let values = slices.iter().filter_map(|slice| slice.metrics.get(unit));
        (
            unit.clone(),
            median(values.copied().collect()).unwrap_or(last),
        )
    });
    let times = slices.iter().map(|slice| slice.timed_ns).collect();
    Reading {
        typical_ns: median(times).unwrap_or_default() / plan.n as f64,
        allocated: summary.counts_allocations.then(|| Counts {
            allocs: per_iteration(|counts| counts.allocs),
            bytes: per_iteration(|counts| counts.bytes),
        }),
        bytes: summary.bytes,
        metrics: metrics.collect(),
    }
}
