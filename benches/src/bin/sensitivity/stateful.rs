//! Benchmarks with memory, whose regressions show only in later iterations.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::project::{Edit, Outcome, Project, Reading};
use crate::tally::report;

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

/// Each benchmark's results in each run, and the mean time for one benchmark.
type Runs = (BTreeMap<String, Vec<Vec<Reading>>>, Duration);

fn compare(project: &Project, base: &str, head: &str, runs: usize) -> Result<Runs> {
    let (mut all, mut time) = (BTreeMap::<_, Vec<_>>::new(), Duration::ZERO);
    for _ in 0..runs {
        let Outcome { results, took, .. } = project.diff_binaries(base, head, ".")?;
        for units in results.chunk_by(|a, b| a.name == b.name) {
            (all.entry(units[0].name.clone()).or_default()).push(units.to_vec());
        }
        time += took;
    }
    let mean_time = time / (runs * all.len()) as u32;
    Ok((all, mean_time))
}

/// How many runs have a unit of which `test` holds.
fn count(runs: &[Vec<Reading>], test: impl Fn(&Reading) -> bool) -> usize {
    runs.iter().filter(|units| units.iter().any(&test)).count()
}

fn range_of_times(runs: &[Vec<Reading>]) -> String {
    let changes = runs.iter().map(|units| units[0].change);
    let low = changes.clone().fold(f64::INFINITY, f64::min);
    let high = changes.fold(f64::NEG_INFINITY, f64::max);
    format!("time {low:+.1}% to {high:+.1}%")
}

/// The head must fail the gate in 19 runs of 20, and its time must never read `better`.
pub(crate) fn slower(project: &Project, runs: usize) -> Result<bool> {
    let [base, head] = binaries(project)?;
    let (all, time) = compare(project, &base, &head, runs)?;
    let mut is_met = true;
    for (name, results) in &all {
        let failed = count(results, |unit| unit.fails);
        let better = count(results, |unit| unit.is_time() && unit.verdict == "better");
        let range = range_of_times(results);
        let line = format!("{name:36} fails {failed} of {runs}, better {better}, {range}");
        is_met &= report(&line, failed * 20 >= runs * 19 && better == 0);
    }
    println!("{time:.1?} a benchmark");
    Ok(is_met)
}

/// With the sides swapped, the time must never fail the gate.
pub(crate) fn swapped(project: &Project, runs: usize) -> Result<bool> {
    let [base, head] = binaries(project)?;
    let mut is_met = true;
    for (name, results) in &compare(project, &head, &base, runs)?.0 {
        let failed = count(results, |unit| unit.is_time() && unit.fails);
        let line = format!(
            "{name:36} fails {failed} of {runs}, {}",
            range_of_times(results)
        );
        is_met &= report(&line, failed == 0);
    }
    Ok(is_met)
}

/// The head against itself may get a verdict, on any unit, in 2% of the comparisons.
pub(crate) fn equal(project: &Project, runs: usize) -> Result<bool> {
    let [_, head] = binaries(project)?;
    let (all, time) = compare(project, &head, &head, runs)?;
    let mut total = 0;
    for (name, results) in &all {
        let wrong = count(results, |unit| unit.verdict != "same");
        let undecided = count(results, |unit| !unit.is_decided);
        let range = range_of_times(results);
        println!("{name:36} false {wrong} of {runs}, undecided {undecided}, {range}");
        total += wrong;
    }
    let comparisons = runs * all.len();
    let line = format!("false verdicts {total} of {comparisons}, {time:.1?} a benchmark");
    Ok(report(&line, total * 50 <= comparisons))
}
