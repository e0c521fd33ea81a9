//! The measurements of `cargo testb diff`. Each returns whether it met its targets.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::project::{Edit, Outcome, Project, Reading};

pub(crate) const WORKLOADS: [&str; 2] = ["Compute", "Allocate"];
const SUITE: usize = 50;
const MAX_MEAN_TIME: Duration = Duration::from_secs(2);
/// One benchmark of each workload, and the demo functions.
const ONE_OF_EACH: &str = "-bench=Compute/^0$|Allocate/^0$|Demo";

/// The comparisons of one workload at one true change.
#[derive(Default)]
pub(crate) struct Tally {
    changes: Vec<f64>,
    verdicts: usize,
    pub(crate) time: Duration,
}

impl Tally {
    pub(crate) fn add(&mut self, has_verdict: bool, change: f64) {
        self.verdicts += usize::from(has_verdict);
        self.changes.push(change);
    }

    fn share(&self) -> f64 {
        self.verdicts as f64 / self.changes.len() as f64
    }

    fn mean_time(&self) -> Duration {
        self.time / self.changes.len() as u32
    }

    pub(crate) fn line(&self, tool: &str, workload: &str, percent: u64) -> String {
        let mut changes = self.changes.clone();
        changes.sort_by(f64::total_cmp);
        let runs = changes.len();
        format!(
            "{tool:9} {workload:8} +{percent}%  {} {} of {runs}, read {:+.2}% ({:+.2}% to {:+.2}%), {:.2} s each",
            if percent == 0 {
                "false verdicts"
            } else {
                "seen"
            },
            self.verdicts,
            changes[runs / 2],
            changes[0],
            changes[runs - 1],
            self.mean_time().as_secs_f64(),
        )
    }
}

fn report(line: &str, is_met: bool) -> bool {
    println!("{line}  {}", if is_met { "ok" } else { "MISSED" });
    is_met
}

fn times(outcome: &Outcome) -> impl Iterator<Item = &Reading> {
    outcome
        .results
        .iter()
        .filter(|result| result.unit == "ns/op")
}

/// The gate over a suite of 50 benchmarks, which also counts each one's false verdicts.
pub(crate) fn equal(project: &Project, runs: usize) -> Result<bool> {
    let base = project.binary("base", &Edit::default())?;
    let head = project.binary("head", &comment())?;
    let (mut tallies, mut failures) = ([Tally::default(), Tally::default()], 0);
    for _ in 0..runs {
        let outcome = project.diff(&[&base, &head, "-bench=Compute|Allocate"])?;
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
    let base = project.binary("base", &Edit::default())?;
    let mut is_met = true;
    for (percent_more, target) in [(1, 0.90), (2, 0.99)] {
        let head = project.binary(
            "head",
            &Edit {
                percent_more,
                ..Edit::default()
            },
        )?;
        for workload in WORKLOADS {
            let mut tally = Tally::default();
            for _ in 0..runs {
                let outcome = project.diff(&[&base, &head, &format!("-bench={workload}/^0$")])?;
                let time = times(&outcome).next().context("no result")?;
                tally.add(time.verdict == "worse", time.change);
                tally.time += outcome.took;
            }
            is_met &= report(
                &tally.line("diff", workload, percent_more),
                tally.share() >= target && tally.mean_time() <= MAX_MEAN_TIME,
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
            right += usize::from(project.diff(&[pattern])?.code == code);
        }
        let line = format!("diff      {name} exits with {code} in {right} of {runs}");
        is_met &= report(&line, right == runs);
    }
    Ok(is_met)
}

/// How far adding a function that never runs moves the others' speed. It has no target.
pub(crate) fn layout(project: &Project, runs: usize) -> Result<bool> {
    let base = project.binary("base", &Edit::default())?;
    let mut sizes: BTreeMap<(String, &str), Vec<f64>> = BTreeMap::new();
    for run in 1..=runs {
        let statements: String = (0..run * 3)
            .map(|n| format!("b.set_bytes(std::hint::black_box({n}));"))
            .collect();
        let items = format!(
            "#[testing_b::benchmark] fn unused{run}(b: &mut testing_b::B) {{ {statements} }}"
        );
        let head = project.binary(
            "head",
            &Edit {
                items: &items,
                ..Edit::default()
            },
        )?;
        for (build, arguments) in [
            ("plain", &[ONE_OF_EACH, &base, &head][..]),
            ("aligned", &[ONE_OF_EACH]),
        ] {
            for time in times(&project.diff(arguments)?) {
                let key = (time.name.clone(), build);
                sizes.entry(key).or_default().push(time.change.abs());
            }
        }
    }
    for ((name, build), mut sizes) in sizes {
        sizes.sort_by(f64::total_cmp);
        println!(
            "layout    {name:32} {build:7}  median {:.2}%, largest {:.2}%, over 2% in {} of {runs}",
            sizes[runs / 2],
            sizes[runs - 1],
            sizes.iter().filter(|size| **size > 2.0).count(),
        );
    }
    Ok(true)
}
