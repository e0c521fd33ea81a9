//! Short rounds.
//!
//! After one iteration, which gets the setup out of the way, the sides run slices of about 0.1 ms.
//! Few pairs of those meet any noise, so a typical pair is a very precise reading.

use testing_b_model::Both;

use super::mean::{Mean, broad_median};
use super::rig::{Result, Rig, Start};
use super::round::{Early, Reading, Round, Running, Turn, log_ratio};
use super::slice::costs;

pub(super) fn run(rig: &mut impl Rig, turn: Turn, start: Start) -> Result<Round> {
    let mut running = Running::begin(rig, start)?;
    running.take(Turn::whole(1))?;
    running.take(turn)?;
    let mut summaries = running.finish()?;
    let sides = Both::from_fn(|side| {
        let (slices, summary) = (&running.slices[side], std::mem::take(&mut summaries[side]));
        // A call's metrics are those of the last one.
        match slices[0].is_loop() {
            true => Reading::of(slices, running.iterations, summary),
            false => Reading::of(&slices[slices.len() - 1..], turn.n, summary),
        }
    });
    let early = early(&running, turn);
    Ok(Round {
        link_order: start.link_order(),
        ratio: early.ratio,
        early: Some(early),
        sides,
        shared_core: running.shared_core(),
        outgrown: 0.0,
    })
}

/// Reads `turn`, which followed the first iteration of a round that has finished.
pub(super) fn early<R>(running: &Running<'_, R>, turn: Turn) -> Early {
    let costs = (running.slices.each_ref()).map(|slices| costs(&slices[1..=turn.slices]));
    let ratios = (0..turn.slices).map(|pair| log_ratio(costs.each_ref().map(|all| all[pair])));
    let ratios = Vec::from_iter(ratios);
    Early {
        // Who leads has a cost of its own, but each side leads half of the pairs.
        ratio: Mean::known(broad_median(ratios.clone()), Mean::trimmed(ratios).error),
        ns: broad_median(costs.base) / turn.n as f64,
    }
}
