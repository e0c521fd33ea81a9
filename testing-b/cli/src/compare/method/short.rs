//! The opening of a round, and the short round that is nothing more.
//!
//! After one iteration, which gets the setup out of the way, the sides take turns of about 0.1 ms.
//! Few pairs of those meet any noise, so a typical pair is a very precise reading.

use super::mean::{Mean, broad_median};
use super::plan::Plan;
use super::rig::{Result, Rig, Start};
use super::round::{Reading, Round, Running, Turn, costs, log_ratio};
use crate::model::{Both, Side};

pub(super) fn run(rig: &mut impl Rig, plan: &Plan, start: Start) -> Result<Round> {
    let opening = plan.opening();
    let mut running = Running::begin(rig, start)?;
    running.take(Turn::whole(1))?;
    running.take(opening)?;
    let mut summaries = running.finish()?;
    let sides = Both::from_fn(|side| {
        let (slices, summary) = (&running.slices[side], std::mem::take(&mut summaries[side]));
        // A call's metrics are those of the last one.
        match slices[0].is_loop() {
            true => Reading::of(slices, 1 + opening.iterations(), summary),
            false => Reading::of(&slices[opening.slices..], opening.n, summary),
        }
    });
    Ok(Round {
        log_ratio: typical_pair(&running, opening).center,
        excess: None,
        sides,
        took: running.took(),
    })
}

/// The log ratio of a typical pair in the opening of a round.
pub(super) fn typical_pair<R>(running: &Running<'_, R>, opening: Turn) -> Mean {
    let pairs = 1..=opening.slices;
    let costs = (running.slices.each_ref()).map(|slices| costs(&slices[pairs.clone()]));
    let ratios = (0..opening.slices).map(|pair| log_ratio(costs.each_ref().map(|all| all[pair])));
    let ratios = Vec::from_iter(ratios);
    // Going first or second has a cost of its own, which the mean over both orders cancels.
    let [base_first, head_first] = Side::BOTH.map(|side| {
        let led = ratios.iter().zip(&running.leaders[pairs.clone()]);
        broad_median(led.filter(|it| *it.1 == side).map(|it| *it.0).collect())
    });
    Mean::known(base_first.midpoint(head_first), Mean::trimmed(ratios).error)
}
