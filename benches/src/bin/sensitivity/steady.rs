//! Benchmarks whose iterations all cost the same: equal code, small slowdowns, and plain edits.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::project::{Edit, Outcome, Project, Reading};
use crate::tally::{Tally, report};

pub(crate) const WORKLOADS: [&str; 2] = ["Compute", "Allocate"];
const SUITE: usize = 50;
/// On an idle machine.
const MAX_MEAN_TIME: Duration = Duration::from_millis(2500);
const ONE_OF_EACH: &str = "-bench=Compute/^0$|Allocate/^0$";

fn times(outcome: &Outcome) -> impl Iterator<Item = &Reading> {
    outcome.results.iter().filter(|result| result.is_time())
}

/// The gate over a suite of 50 benchmarks, which also counts each one's false verdicts.
pub(crate) fn equal(project: &Project, runs: usize) -> Result<bool> {
    let base = project.binary("steady", "base", &Edit::default())?;
    let head = project.binary("steady", "head", &comment())?;
    let (mut tallies, mut failures) = ([Tally::default(), Tally::default()], 0);
    for _ in 0..runs {
        let outcome = project.diff_binaries(&base, &head, ".")?;
        failures += usize::from(outcome.code != 0);
        for (workload, tally) in WORKLOADS.iter().zip(&mut tallies) {
            for time in times(&outcome).filter(|time| time.name.contains(workload)) {
                let mut units = outcome.results.iter().filter(|unit| unit.name == time.name);
                tally.add(units.any(|unit| unit.verdict != "same"), time.change);
                tally.time += outcome.took / SUITE as u32;
            }
        }
    }
    let line = format!("diff      gate over {SUITE} benchmarks failed {failures} of {runs}");
    let mut is_met = report(&line, failures * 20 <= runs);
    for (workload, tally) in WORKLOADS.iter().zip(tallies) {
        is_met &= report(&tally.line("diff", workload, 0), tally.share() <= 0.02);
    }
    Ok(is_met)
}

/// True slowdowns of 1% and 2%. Only the time counts, not the allocations that give them away.
pub(crate) fn slower(project: &Project, runs: usize) -> Result<bool> {
    let base = project.binary("steady", "base", &Edit::default())?;
    let mut is_met = true;
    for (percent_more, target) in [(1, 0.90), (2, 0.99)] {
        let head = project.binary(
            "steady",
            "head",
            &Edit {
                percent_more,
                ..Edit::default()
            },
        )?;
        for workload in WORKLOADS {
            let mut tally = Tally::default();
            for _ in 0..runs {
                let outcome = project.diff_binaries(&base, &head, &format!("{workload}/^0$"))?;
                let time = times(&outcome).next().context("no result")?;
                tally.add(time.verdict == "worse", time.change);
                tally.time += outcome.took;
            }
            is_met &= report(
                &tally.line("diff", workload, percent_more),
                tally.share() >= target
                    && (crate::load::is_on() || tally.mean_time() <= MAX_MEAN_TIME),
            );
        }
    }
    Ok(is_met)
}

fn comment() -> Edit<'static> {
    Edit {
        items: "// A comment,\n// which moves every line below it.",
        ..Edit::default()
    }
}

/// The whole command, against the last commit.
pub(crate) fn edits(project: &Project, runs: usize) -> Result<bool> {
    let slowdown = Edit {
        percent_more: 5,
        ..Edit::default()
    };
    let statements = "std::hint::black_box(Box::new(0_u8));";
    let allocation = Edit {
        statements,
        ..Edit::default()
    };
    let mut is_met = true;
    for (name, edit, pattern, code) in [
        ("5% more work", slowdown, "-bench=Compute/^0$", 1),
        ("one added allocation", allocation, "-bench=Compute/^0$", 1),
        ("a comment", comment(), ONE_OF_EACH, 0),
    ] {
        project.edit(&edit)?;
        let mut right = 0;
        for _ in 0..runs {
            right += usize::from(project.diff(&["--bench-target=steady", pattern])?.code == code);
        }
        let line = format!("diff      {name} exits with {code} in {right} of {runs}");
        is_met &= report(&line, right == runs);
    }
    Ok(is_met)
}
