//! A whole program of 20 ms, beside hyperfine; and counts of instructions.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use benches::check::Check;
use benches::peers::{hyperfine, stdout_of};
use benches::rounds::{median, repeat};
use scratch::{cargo, executable};

use crate::project::{Edit, Project};
use crate::verdicts::{spread, verdicts};

const PROGRAM: &str = "src/bin/program.rs";
const PROGRAM_SECONDS: f64 = 0.02;
const TRIAL_ROUNDS: u32 = 200_000;

/// hyperfine has no target to meet.
pub(crate) fn commands(project: &Project, runs: usize) -> Result<Vec<Check>> {
    project.edit(&Edit::default());
    project
        .repo
        .write(PROGRAM, include_str!("subject/program.rs"));
    project.repo.commit_in(".");
    let base = build(project, "base")?;
    let time_trial = || {
        let began = Instant::now();
        stdout_of(Command::new(&base).arg(TRIAL_ROUNDS.to_string()))?;
        Ok(began.elapsed().as_secs_f64())
    };
    let rounds =
        (f64::from(TRIAL_ROUNDS) * PROGRAM_SECONDS / median(&repeat(9, time_trial)?)) as u64;
    let command = format!("-command=program {rounds}");

    let mut checks = Vec::new();
    for percent in [0, 3] {
        project.edit(&Edit::more(percent));
        // A size needs no run, so this takes only what comes before measuring.
        let builds = repeat(2, || project.diff(&[&command, "-bench=Size"]))?[1].took;
        let ours = repeat(runs, || {
            project.diff(&[&command, "-bench=Command", "-full"])
        })?;
        let seen = verdicts("command", percent, &ours)?;
        checks.push(if percent == 0 {
            seen.at_most(0.05)
        } else {
            seen.at_least(0.95)
        });
        let seconds = Vec::from_iter(
            ours.iter()
                .map(|it| it.took.saturating_sub(builds).as_secs_f64()),
        );
        let longest = format!(
            "at most {:.1} s",
            seconds.iter().copied().fold(0.0, f64::max)
        );
        let time = Check::amount(
            format!("command +{percent}%: measuring"),
            median(&seconds),
            "s",
        );
        checks.push(time.at_most(3.0).details(longest));
        if percent == 0 {
            checks.push(
                Check::count("command: passes", ours.iter().map(|it| it.code == 0)).at_least(0.95),
            );
        }

        let lines =
            [&base, &build(project, "head")?].map(|it| format!("'{}' {rounds}", it.display()));
        let theirs = repeat(runs, || under_hyperfine(&lines))?;
        let what = format!("hyperfine +{percent}%: outside its ±");
        let shown = theirs
            .iter()
            .map(|(change, error)| change > error || (percent == 0 && -change > *error));
        checks.push(Check::count(what, shown).details(spread(theirs.iter().map(|it| it.0))));
    }
    // Cargo would build it with every benchmark of the later parts.
    fs::remove_file(project.repo.root.join(PROGRAM))?;
    project.edit(&Edit::default());
    project.repo.commit_in(".");
    Ok(checks)
}

fn build(project: &Project, name: &str) -> Result<PathBuf> {
    let mut build = project.repo.command(cargo());
    let kept = project.repo.beside(name);
    fs::copy(
        executable(build.args(["build", "--release", "--bin=program"])),
        &kept,
    )?;
    Ok(kept)
}

/// The change in percent, and the ± that hyperfine prints with it.
fn under_hyperfine(lines: &[String; 2]) -> Result<(f64, f64)> {
    let timed = hyperfine(&["--warmup=1", &lines[0], &lines[1]])?;
    let [(base, base_deviation), (head, head_deviation)] = [timed[0], timed[1]];
    let error = head / base * f64::hypot(base_deviation / base, head_deviation / head);
    Ok((100.0 * (head / base - 1.0), 100.0 * error))
}

pub(crate) fn instructions(project: &Project, runs: usize) -> Result<Vec<Check>> {
    project.edit(&Edit::default());
    let mut checks = Vec::new();
    for workload in ["Compute", "Allocate"] {
        let bench = format!("-bench={workload}/^0$");
        let timed_diff = |more: &[&str]| {
            let flags = [
                "--bench-target=steady",
                "-cpu=1",
                "-metrics=instructions",
                "-threshold=ns/op=off",
            ];
            let began = Instant::now();
            let report = project
                .run("diff", &[&flags[..], &[&bench], more].concat())?
                .1;
            anyhow::Ok((report, began.elapsed().as_secs_f64()))
        };
        // Without `-full`, equal code is not counted.
        let without = repeat(2, || timed_diff(&[]))?[1].1;
        let (mut counts, mut seconds) = (Vec::new(), Vec::new());
        for (report, took) in repeat(runs, || timed_diff(&["-full"]))? {
            for side in ["base", "head"] {
                counts.push(report["results"][0][side].as_f64().context("no count")?);
            }
            seconds.push((took - without) / 2.0);
        }
        counts.sort_by(f64::total_cmp);
        let range = 100.0 * (counts[counts.len() - 1] / counts[0] - 1.0);
        let range = Check::amount(format!("{workload}: range of counts"), range, "%");
        checks.push(
            range
                .at_most(0.1)
                .details(format!("{:.1} instr/op", counts[0])),
        );
        checks.push(
            Check::amount(
                format!("{workload}: counting"),
                median(&seconds),
                "s a side",
            )
            .at_most(1.0),
        );
    }
    Ok(checks)
}
