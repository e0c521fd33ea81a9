//! A short round: the sides take turns of about 0.1 ms, and a typical pair of turns is the reading.
//!
//! That is very precise, since few pairs meet any noise. But it sees only a benchmark's first
//! iterations and misses rare costs, so it counts only once a long round has agreed with it.

use std::time::Duration;

use super::rig::Result;

use super::interval::broad_median;
use super::plan::Plan;
use super::rig::{Form, Rig, Slice, Start, Summary};
use super::round::{Reading, Round, costs, log_ratio, turn_orders};
use crate::model::{Both, Side};
use crate::results::stats::median;

/// Runs for about `length`, unless the setup or the slices are slow.
pub(super) fn run(
    rig: &mut impl Rig,
    plan: &Plan,
    start: Start,
    length: Duration,
    most_pairs: usize,
    random: &mut fastrand::Rng,
) -> Result<Round> {
    let began = rig.now();
    rig.start(start)?;
    // This gets a loop's setup, and what happens once in a process, out of the way.
    let mut firsts: Both<Slice> = Default::default();
    for side in start.order {
        firsts[side] = rig.slice(side, 1)?;
    }
    let setup = rig.now() - began;
    let deadline = (began + length).max(rig.now() + setup.min(length * 4));

    let mut slices: Both<Vec<Slice>> = Default::default();
    let mut leaders = Vec::new();
    for order in turn_orders(random) {
        if leaders.len() == most_pairs || (leaders.len() >= plan.min_pairs && rig.now() >= deadline)
        {
            break;
        }
        for side in order {
            slices[side].push(rig.slice(side, plan.slice_n)?);
        }
        leaders.push(order[0]);
    }
    let mut summaries: Both<Summary> = Default::default();
    for side in start.order {
        summaries[side] = rig.finish(side)?;
    }

    plan.discount_preemption(&mut slices);
    let costs = slices.each_ref().map(|slices| costs(slices));
    // Going first or second has a cost of its own, which the mean over both orders cancels.
    let typical_led_by = |leader| {
        let pairs = (0..leaders.len()).filter(|&pair| leaders[pair] == leader);
        broad_median(pairs.map(|pair| log_ratio(costs.base[pair], costs.head[pair])))
    };
    let typical = [Side::Base, Side::Head]
        .into_iter()
        .filter_map(typical_led_by);
    Ok(Round {
        log_ratio: median(typical).expect("a round has a pair"),
        error: f64::INFINITY,
        sides: Both::from_fn(|side| {
            let summary = std::mem::take(&mut summaries[side]);
            read(
                &firsts[side],
                &slices[side],
                plan.slice_n,
                &costs[side],
                summary,
            )
        }),
    })
}

fn read(first: &Slice, slices: &[Slice], slice_n: u64, costs: &[f64], summary: Summary) -> Reading {
    let n = slice_n * slices.len() as u64;
    let mut reading = Reading::mean(slices, n, costs.iter().sum(), summary);
    // `timer_ns` covers the same iterations as the metrics do.
    if first.form == Form::Loop {
        reading.timer_ns = (reading.timer_ns * n as f64 + first.timed_ns) / (n + 1) as f64;
    } else {
        let times = slices.iter().map(|slice| slice.timed_ns / slice_n as f64);
        reading.timer_ns = median(times).unwrap_or_default();
        for (unit, value) in &mut reading.metrics {
            let values = slices.iter().filter_map(|slice| slice.metrics.get(unit));
            *value = median(values.copied()).unwrap_or(*value);
        }
    }
    reading
}
