//! Benchmarks with memory, whose regressions show only in later iterations.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use benches::check::Check;
use benches::rounds::repeat;

use crate::project::{Comparison, Edit, Project, Reading};
use crate::verdicts::{seconds_each, spread};

const MARK: &[u8] = b"stateful-side=0";

/// The base, and a copy of it with the one byte changed that makes it the head.
fn binaries(project: &Project) -> Result<[String; 2]> {
    let base = project.binary("stateful", "stateful-0", &Edit::default())?;
    let head = project.binary("stateful", "stateful-1", &Edit::default())?;
    let mut bytes = fs::read(&head)?;
    let place = bytes.windows(MARK.len()).position(|part| part == MARK);
    bytes[place.context("the binary has no mark")? + MARK.len() - 1] = b'1';
    fs::write(&head, bytes)?;
    Ok([base, head])
}

type Test = fn(&Reading) -> bool;

/// How often a benchmark has a unit of which `test` holds, among all.
fn in_all(what: &str, runs: &[Comparison], test: Test) -> Check {
    let benchmarks = runs.iter().flat_map(Comparison::benchmarks);
    Check::count(what, benchmarks.map(|units| units.iter().any(test)))
}

/// The same for each benchmark, with its changes in time.
fn in_each(what: &str, runs: &[Comparison], test: Test) -> impl Iterator<Item = Check> {
    let mut by_name = BTreeMap::<&str, Vec<&[Reading]>>::new();
    for units in runs.iter().flat_map(Comparison::benchmarks) {
        by_name.entry(&units[0].name).or_default().push(units);
    }
    by_name.into_iter().map(move |(name, all)| {
        let trials = all.iter().map(|units| units.iter().any(test));
        let check = Check::count(format!("{name}: {what}"), trials);
        check.details(spread(all.iter().map(|units| units[0].change())))
    })
}

/// The head must fail the gate in 19 runs of 20, and its time must never read `better`.
pub(crate) fn slower(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let [base, head] = binaries(project)?;
    let runs = repeat(runs, || project.diff_binaries(&base, &head, &[]))?;
    let failed = in_each("fails", &runs, |unit| unit.fails).map(|check| check.at_least(0.95));
    let better = in_all("better", &runs, |it| it.is_time() && it.verdict == "better");
    let overall = [better.at_most(0.0), seconds_each("stateful", &runs)];
    Ok(failed.chain(overall).collect())
}

/// With the sides swapped, the time must never fail the gate.
pub(crate) fn swapped(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let [base, head] = binaries(project)?;
    let runs = repeat(runs, || project.diff_binaries(&head, &base, &[]))?;
    let failed = in_each("fails", &runs, |unit| unit.is_time() && unit.fails);
    Ok(failed.map(|check| check.at_most(0.0)).collect())
}

/// The head against itself may get a verdict, on any unit, in 2% of the comparisons.
pub(crate) fn equal(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let [_, head] = binaries(project)?;
    let runs = repeat(runs, || project.diff_binaries(&head, &head, &[]))?;
    let has_verdict: Test = |unit| unit.verdict != "same";
    let overall = [
        in_all("false verdicts", &runs, has_verdict).at_most(0.02),
        in_all("undecided", &runs, |unit| !unit.decided),
        seconds_each("stateful", &runs),
    ];
    Ok(in_each("false", &runs, has_verdict)
        .chain(overall)
        .collect())
}
