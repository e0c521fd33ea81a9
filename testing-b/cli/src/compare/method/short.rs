//! The opening of a round, and the short round that is nothing more.
//!
//! After one iteration, which gets the setup out of the way, the sides take turns of about 0.1 ms.
//! Few pairs of those meet any noise, so a typical pair is a very precise reading.

use std::ops::Range;

use super::mean::{Mean, broad_median};
use super::plan::Plan;
use super::rig::{Result, Rig, Start, Summary};
use super::round::{Reading, Round, Running, Turn, costs, log_ratio};
use crate::model::Both;

pub(super) fn run(rig: &mut impl Rig, plan: &Plan, start: Start) -> Result<Round> {
    let opening = plan.opening();
    let mut running = Running::begin(rig, start)?;
    running.take(Turn::whole(1))?;
    running.take(opening)?;
    let summaries = running.finish()?;
    Ok(read(
        &running,
        opening,
        summaries,
        of_opening(&running, opening),
    ))
}

/// A round that has finished after the turn `last`.
pub(super) fn read(
    running: &Running<'_, impl Rig>,
    last: Turn,
    mut summaries: Both<Summary>,
    typical: Mean,
) -> Round {
    let sides = Both::from_fn(|side| {
        let (slices, summary) = (&running.slices[side], std::mem::take(&mut summaries[side]));
        // A call's metrics are those of the last one.
        match slices[0].is_loop() {
            true => Reading::of(slices, running.iterations, summary),
            false => Reading::of(&slices[slices.len() - 1..], last.n, summary),
        }
    });
    Round {
        log_ratio: typical.center,
        excess: None,
        sides,
        shared_core: running.shared_core(),
        took: running.took(),
    }
}

/// The log ratio of a typical pair in the opening, which follows the first iteration.
pub(super) fn of_opening<R>(running: &Running<'_, R>, opening: Turn) -> Mean {
    typical_pair(running, 1..1 + opening.slices)
}

/// The log ratio of a typical one of these pairs of slices.
pub(super) fn typical_pair<R>(running: &Running<'_, R>, pairs: Range<usize>) -> Mean {
    let costs = (running.slices.each_ref()).map(|slices| costs(&slices[pairs.clone()]));
    let ratios = (0..pairs.len()).map(|pair| log_ratio(costs.each_ref().map(|all| all[pair])));
    let ratios = Vec::from_iter(ratios);
    // Who leads has a cost of its own, but each side leads half of the pairs.
    Mean::known(broad_median(ratios.clone()), Mean::trimmed(ratios).error)
}
