//! A glance at a benchmark that no change should reach: one opening, with no trial before it.
//!
//! It is a net under that claim, and catches only what is plain to see. It must be cheap, and seldom
//! wrong by chance, since it is taken thousands of times.

use super::horizon::Horizon;
use super::mean::Mean;
use super::plan::{LEAST_PAIRS, OPENING_NS, SLICE_NS, uses_threads};
use super::rig::{Cores, Form, Result, Rig, Start};
use super::round::{Round, Running, Turn, costs, log_ratio};
use super::series::Series;
use super::study::Settings;
use super::trial::GROWTH;
use super::{short, units};
use crate::model::{Both, Row, Verdict};

/// The log ratio that one process's luck and one link order seldom reach.
const USUAL_LUCK: f64 = 0.1;
/// The same where iterations are so slow that a glance has few of them, and one interruption counts.
const LUCK_OF_FEW: f64 = 0.25;
/// A difference must show in this many glances, each in new processes and another link order.
const TRIES: u32 = 3;

/// What a glance found, which is no change.
pub(in crate::compare) struct Glance {
    pub(in crate::compare) rows: Vec<Row>,
    pub(in crate::compare) iterations: u64,
}

/// `None` if the sides seem to differ, and must be measured in full. `name` chooses the thresholds.
pub(in crate::compare) fn glance(
    rig: &mut impl Rig,
    name: &str,
    settings: &Settings,
    mut random: fastrand::Rng,
) -> Result<Option<Glance>> {
    if rig.sides_collide() {
        return Ok(None);
    }
    let mut cores = Cores::One;
    for order in 0..TRIES {
        let is_relinked = order > 0 && settings.relinks && rig.relink(order)?;
        let start = Start {
            is_look: order == 0,
            link_order: is_relinked.then_some(order),
            ..Start::of_round(order as usize, cores, &mut random)
        };
        let mut running = Running::begin(rig, start)?;
        let last = take_turns(&mut running, settings.horizon)?;
        let summaries = running.finish()?;
        let is_parallel = running
            .slices
            .iter()
            .any(|all| all[0].form == Form::Parallel);
        if cores == Cores::One
            && (is_parallel || running.slices.iter().any(|all| uses_threads(all)))
        {
            cores = Cores::All;
            continue;
        }
        let iterations = running.iterations;
        let round = short::read(&running, last, summaries, typical_pair(&running, last));
        let luck = if last.slices < LEAST_PAIRS {
            LUCK_OF_FEW
        } else {
            USUAL_LUCK
        };
        if let Some(rows) = rows_if_alike(round, luck, name, settings) {
            return Ok(Some(Glance { rows, iterations }));
        }
    }
    Ok(None)
}

/// Grows a slice until it is long enough, and then takes as many pairs of it as fit in an opening.
/// Returns the last turn.
fn take_turns(running: &mut Running<'_, impl Rig>, horizon: Horizon) -> Result<Turn> {
    let mut turn = Turn::whole(1);
    running.take(turn)?;
    // A loop's first slice has its setup, so only its timed part shows what another would take.
    let first_ns = running
        .slices
        .iter()
        .map(|all| all[0].timed_ns.min(all[0].work_ns()));
    let mut ns = first_ns.fold(0.0, f64::max);
    let mut is_paced = ns >= OPENING_NS;
    loop {
        let left = horizon.most_iterations() - running.iterations;
        let pairs = (OPENING_NS / ns.max(SLICE_NS)) as u64;
        let next = match is_paced {
            true => Turn {
                slices: pairs.min(left / turn.n) as usize,
                alternates: true,
                ..turn
            },
            false if running.iterations == 1 => Turn::whole(left.min(1)),
            false => Turn::whole(left.min(turn.n * GROWTH)),
        };
        if next.iterations() == 0 {
            return Ok(turn);
        }
        running.take(next)?;
        turn = next;
        if is_paced {
            return Ok(turn);
        }
        let latest = running.slices.iter().filter_map(|all| all.last());
        ns = latest.map(|slice| slice.work_ns()).fold(0.0, f64::max);
        is_paced = ns >= SLICE_NS;
    }
}

/// Of too few pairs to have a typical one, the quickest slices are compared.
fn typical_pair<R>(running: &Running<'_, R>, last: Turn) -> Mean {
    let first = running.slices.base.len() - last.slices;
    if last.slices >= LEAST_PAIRS {
        return short::typical_pair(running, first..first + last.slices);
    }
    let quickest = running.slices.each_ref().map(|all| {
        let costs = costs(&all[first..]);
        costs.into_iter().fold(f64::INFINITY, f64::min)
    });
    Mean::known(log_ratio(quickest), f64::INFINITY)
}

fn rows_if_alike(round: Round, luck: f64, name: &str, settings: &Settings) -> Option<Vec<Row>> {
    if round.log_ratio.abs() > luck {
        return None;
    }
    let series = Series::of(round);
    let (units, _) = units::units(&series, &Series::default());
    let row = |unit: &units::Unit| {
        let row = settings.gate.judge(name, unit.rough(&series, luck));
        let Both { base, head } = row.values;
        let is_alike = row.verdict == Verdict::Same && (base == 0.0) == (head == 0.0);
        is_alike.then_some(Row {
            is_decided: true,

            ..row
        })
    };
    units.iter().map(row).collect()
}
