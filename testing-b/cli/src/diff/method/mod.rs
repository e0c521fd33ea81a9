//! Measuring one benchmark: rounds until the verdicts are clear. Nothing here touches the system.

mod gate;
mod interval;
mod plan;
mod rig;
mod round;
#[cfg(test)]
mod tests;
mod units;

use std::time::Duration;

use anyhow::{Result, bail};

pub(crate) use self::gate::{Comparison, Gate, Threshold, Verdict};
pub(super) use self::rig::{Counts, Form, Metrics, Rig, Slice, Start, Summary};

/// When to look at the verdicts: after this many budgets, and at least this many rounds.
const LOOKS: [(u32, usize); 3] = [(1, MIN_ROUNDS), (2, 10), (4, 15)];
/// The chance that an interval misses. The looks share it, so looking again adds nothing to it.
const ALPHA: f64 = 0.01;
const MIN_ROUNDS: usize = 6;
const ROUNDS_PER_BUDGET: u32 = 40;
/// Slow rounds may take this many budgets to reach the first look.
const LIMIT_IN_BUDGETS: u32 = 60;
/// After this many budgets, an undecided verdict stands.
const PATIENCE_IN_BUDGETS: u32 = 10;

#[derive(Debug)]
pub(crate) struct Measured {
    pub(crate) units: Vec<Comparison>,
    /// Units that one side lacks, or that are not finite.
    pub(crate) left_out: Vec<String>,
    pub(crate) rounds: usize,
}

/// `on_round` hears the number of each round as it starts.
pub(super) fn measure(
    rig: &mut impl Rig,
    budget: Duration,
    gate: &Gate,
    random: &mut fastrand::Rng,
    mut on_round: impl FnMut(usize),
) -> Result<Measured> {
    let plan = plan::plan(rig)?;
    let began = rig.now();
    let mut rounds = Vec::new();
    let mut measured = None;
    for (budgets, min_rounds) in LOOKS {
        while rounds.len() < min_rounds || rig.now() - began < budget * budgets {
            if rounds.len() < MIN_ROUNDS {
                check_pace(rounds.len(), rig.now() - began, budget)?;
            }
            on_round(rounds.len() + 1);
            let length = budget / ROUNDS_PER_BUDGET;
            rounds.push(round::run(rig, plan, rounds.len(), length, random)?);
        }
        let (estimates, left_out) = units::estimates(&rounds, ALPHA / LOOKS.len() as f64);
        let look = measured.insert(Measured {
            units: estimates.into_iter().map(|e| gate.judge(e)).collect(),
            left_out,
            rounds: rounds.len(),
        });
        let is_decided = look.units.iter().all(|unit| unit.is_decided);
        if is_decided || rig.now() - began > budget * PATIENCE_IN_BUDGETS {
            break;
        }
    }
    Ok(measured.expect("there is a look"))
}

/// Gives up as soon as it is clear that the rounds will not fit.
fn check_pace(rounds: usize, spent: Duration, budget: Duration) -> Result<()> {
    let Some(each) = spent.checked_div(rounds as u32) else {
        return Ok(());
    };
    let needed = each * MIN_ROUNDS as u32;
    if needed > budget * LIMIT_IN_BUDGETS {
        bail!(
            "too few rounds: each takes {each:.1?}, and the {MIN_ROUNDS} that a verdict needs do not \
             fit in {LIMIT_IN_BUDGETS} times -budget; try -budget={}ms",
            (needed * 2 / LIMIT_IN_BUDGETS).as_millis() + 1
        );
    }
    Ok(())
}
