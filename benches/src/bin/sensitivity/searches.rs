//! `bisect` among 64 commits, and `versus` between implementations that are 2% apart.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::project::{Edit, Project};
use crate::steady::WORKLOADS;
use crate::tally::{Tally, report};

const COMMITS: usize = 64;
/// One commit in this many does not build.
const BROKEN_ONE_IN: usize = 8;

/// Each run has new commits, with the culprit in another place. It must be found 19 times in 20, and
/// no other commit may be blamed.
pub(crate) fn bisect(project: &Project, runs: usize) -> Result<bool> {
    let (mut found, mut wrong, mut took) = (0, 0, Duration::ZERO);
    for run in 0..runs {
        // 37 and 64 have no common factor, so 64 runs try every place.
        let place = 1 + (11 + run * 37) % COMMITS;
        let commits = plant(project, place, run)?;
        let workload = WORKLOADS[run % WORKLOADS.len()];
        let pattern = format!("-bench={workload}/^0$");
        // The allocations would give the commit away, so only the time counts.
        let threshold = "-threshold=B/op=off,allocs/op=off";
        let (ends, target) = ([&commits[0], &commits[COMMITS]], "--bench-target=steady");
        let began = Instant::now();
        let (_, json) = project.run("bisect", &[ends[0], ends[1], target, &pattern, threshold])?;
        took += began.elapsed();
        let culprit = (commits.iter()).position(|commit| json["culprit"] == commit.as_str());
        found += usize::from(culprit == Some(place));
        wrong += usize::from(culprit.is_some_and(|culprit| culprit != place));
        if culprit != Some(place) {
            println!(
                "{workload}: blamed {culprit:?} and not {place}: {} {}",
                json["errors"], json["notes"]
            );
        }
    }
    let line = format!(
        "bisect    +3% among {COMMITS} commits found {found} of {runs}, another blamed {wrong}, {:.0} s each",
        took.as_secs_f64() / runs as f64
    );
    Ok(report(&line, found * 20 >= runs * 19 && wrong == 0))
}

/// A start and the commits after it, which have 3% more work from `culprit` on. Each also moves the
/// code. The culprit and its parent build, or no search could tell it from its neighbour.
fn plant(project: &Project, culprit: usize, run: usize) -> Result<Vec<String>> {
    project.git("checkout -q --detach")?;
    let mut commits = Vec::new();
    for place in 0..=COMMITS {
        let is_needed = [0, culprit - 1, culprit, COMMITS].contains(&place);
        let is_broken = !is_needed && (place + run).is_multiple_of(BROKEN_ONE_IN);
        let statements: String = (0..(place * 7 + run) % 13)
            .map(|n| format!("std::hint::black_box(format!(\"{n} {place} {{}}\", 1.5));"))
            .collect();
        let error = if is_broken { "no_such_name" } else { "" };
        project.edit(&Edit {
            percent_more: if place >= culprit { 3 } else { 0 },
            items: &format!("#[used] static UNUSED: fn() = || {{ {statements} {error} }};"),
            ..Edit::default()
        })?;
        project.git("commit -q --all --allow-empty --no-gpg-sign --no-verify -m Change")?;
        commits.push(project.git("rev-parse HEAD")?);
    }
    project.git("checkout -q -")?;
    Ok(commits)
}

/// 2% more work must be seen 19 times in 20, and a twin may differ once in 20.
pub(crate) fn versus(project: &Project, runs: usize) -> Result<bool> {
    let mut is_met = true;
    for workload in WORKLOADS {
        for (rival, percent) in [("more", 2), ("twin", 0)] {
            let pattern = format!("-bench={workload}");
            let mut tally = Tally::default();
            for _ in 0..runs {
                let outcome = project.compare(
                    "versus",
                    &["first", rival, "--bench-target=rivals", &pattern],
                )?;
                let time = outcome.results.iter().find(|result| result.is_time());
                let time = time.context("no result")?;
                let has_verdict = if percent == 0 {
                    time.verdict != "same"
                } else {
                    time.verdict == "worse"
                };
                tally.add(has_verdict, time.change);
                tally.time += outcome.took;
            }
            let is_right = if percent == 0 {
                tally.share() <= 0.05
            } else {
                tally.share() >= 0.95
            };
            is_met &= report(&tally.line("versus", workload, percent), is_right);
        }
    }
    Ok(is_met)
}
