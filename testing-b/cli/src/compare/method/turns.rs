//! How a loop's long round is cut into turns, which are as short as warm caches allow.

use super::horizon::{AIM, Horizon, MAX_N, Setup, coverage};
use super::plan::Plan;
use super::rig::{Cores, Result, Rig, Slice};
use super::round::{Running, Turn};
use crate::model::{Both, Side};
use crate::results::stats::median;

/// The faster side's turn, which must be long enough to refill a core's caches several times over.
const TURN_NS: f64 = 10e6;

/// The slower side's turn is no longer than this.
const LONGEST_TURN_NS: f64 = 40e6;
/// A turn that alternates has this many slices. So has one that is partly untimed: most then escape
/// interruption, and show the timed share. Others are whole, since each cut lets other processes in.
const SLICES_PER_TURN: u64 = 10;
/// A slice is partly untimed if less than this share of it is timed.
const WHOLLY_TIMED: f64 = 0.98;
/// How often it is asked whether the sides still fit in the cache, which takes a millisecond.
const TURNS_PER_CACHE_CHECK: usize = 4;

/// Runs turns until the horizon is reached, and returns them. Each is sized by what the last one
/// cost, since a benchmark's pace may change over its life.
pub(super) fn lay_out(
    running: &mut Running<'_, impl Rig>,
    plan: &Plan,
    horizon: Horizon,
    opening: Option<Turn>,
) -> Result<Vec<Turn>> {
    let mut turns = vec![Turn::whole(1)];
    running.take(turns[0])?;
    // Changing places after every slice pairs the sides several times better, but is right only
    // while they cannot push each other out of the cache. The setup's memory does not count.
    let mut alternates = plan.cores == Cores::One && running.rig.fits_in_cache();
    let mut covered = Both::new(0.0, 0.0);
    // The first iteration came with the setup, and says nothing of the pace.
    let mut next = opening.or_else(|| {
        let left = match horizon {
            Horizon::Iterations(n) => n - 1,
            Horizon::Time(_) => plan.first_n(horizon).div_ceil(SLICES_PER_TURN),
        };
        next_turn(plan, Both::new(&[], &[]), 1, left, alternates)
    });
    while let Some(turn) = next {
        running.take(turn)?;
        turns.push(turn);
        if alternates && turns.len() % TURNS_PER_CACHE_CHECK == 2 {
            alternates = running.rig.fits_in_cache();
        }
        let latest = (running.slices.each_ref()).map(|all| &all[all.len() - turn.slices..]);
        let done = running.iterations;
        let left = match horizon {
            Horizon::Iterations(n) => n - done,
            Horizon::Time(time) => {
                for side in Side::BOTH {
                    covered[side] += coverage(time, latest[side], Setup::default());
                }
                // Enough to get there, and no more on a clock that runs faster than real time.
                match covered.base.max(covered.head) {
                    1.0.. => 0,
                    covered => ((done - 1) as f64 * (AIM / covered - 1.0)).ceil() as u64,
                }
            }
        };
        next = next_turn(plan, latest, turn.n, left.min(MAX_N - done), alternates);
    }
    Ok(turns)
}

/// A turn of at most `left` iterations, to follow the slices `latest` of `latest_n` each.
fn next_turn(
    plan: &Plan,
    latest: Both<&[Slice]>,
    latest_n: u64,
    left: u64,
    alternates: bool,
) -> Option<Turn> {
    let ns = latest.map(|slices| {
        median(slices.iter().map(Slice::work_ns))
            .map_or(plan.iteration_ns(), |ns| ns / latest_n as f64)
    });

    let fitting = (TURN_NS / ns.base.min(ns.head)).min(LONGEST_TURN_NS / ns.base.max(ns.head));
    let total = (fitting as u64).max(1).min(left);
    let is_partly_untimed = |slice: &Slice| slice.timed_ns < WHOLLY_TIMED * slice.wall_ns;
    let is_cut = alternates
        || (plan.cores == Cores::One && latest.into_iter().flatten().any(is_partly_untimed));
    let slices = if is_cut {
        SLICES_PER_TURN.min(total)
    } else {
        1
    };
    (total > 0).then(|| Turn {
        n: total / slices,
        slices: slices as usize,
        alternates,
    })
}
