//! `bisect` among 64 commits, and `versus` between implementations that are 2% apart.

use std::time::Instant;

use anyhow::Result;
use benches::check::Check;
use benches::rounds::repeat;

use crate::project::{Edit, Project};
use crate::steady::WORKLOADS;
use crate::verdicts::verdicts;

const COMMITS: usize = 64;
/// One commit in this many does not build.
const BROKEN_ONE_IN: usize = 8;

/// Each run has new commits, with the culprit in another place. It must be found 19 times in 20, and
/// no other commit may be blamed.
pub(crate) fn bisect(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let (mut blamed, mut seconds) = (Vec::new(), 0.0);
    for run in 0..runs {
        // 37 and 64 have no common factor, so 64 runs try every place.
        let place = 1 + (11 + run * 37) % COMMITS;
        let commits = plant(project, place, run);
        let workload = WORKLOADS[run % WORKLOADS.len()];
        let pattern = format!("-bench={workload}/^0$");
        // The allocations would give the commit away, so only the time counts.
        let threshold = "-threshold=B/op=off,allocs/op=off";
        let (ends, target) = ([&commits[0], &commits[COMMITS]], "--bench-target=steady");
        let began = Instant::now();
        let (_, json) = project.run("bisect", &[ends[0], ends[1], target, &pattern, threshold])?;
        seconds += began.elapsed().as_secs_f64();
        let culprit = (commits.iter()).position(|commit| json["culprit"] == commit.as_str());
        blamed.push(culprit.map(|culprit| culprit == place));
        if culprit != Some(place) {
            println!(
                "{workload}: blamed {culprit:?} and not {place}: {} {}",
                json["errors"], json["notes"]
            );
        }
    }
    let found = blamed.iter().map(|is_right| *is_right == Some(true));
    let wrong = blamed.iter().map(|is_right| *is_right == Some(false));
    Ok(vec![
        Check::count(format!("+3% among {COMMITS} commits: found"), found).at_least(0.95),
        Check::count("another commit blamed", wrong).at_most(0.0),
        Check::amount("time", seconds / runs as f64, "s each"),
    ])
}

/// A start and the commits after it, which have 3% more work from `culprit` on. Each also moves the
/// code. The culprit and its parent build, or no search could tell it from its neighbour.
fn plant(project: &Project, culprit: usize, run: usize) -> Vec<String> {
    project.repo.git("checkout -q --detach");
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
        });
        project.repo.git("commit -q --all --allow-empty -m Change");
        commits.push(project.repo.git("rev-parse HEAD"));
    }
    project.repo.git("checkout -q -");
    commits
}

/// 2% more work must be seen 19 times in 20, and a twin may differ once in 20.
pub(crate) fn versus(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for workload in WORKLOADS {
        let pattern = format!("-bench={workload}");
        let against = |rival, percent| {
            let arguments = ["first", rival, "--bench-target=rivals", &pattern];
            let runs = repeat(runs, || project.compare("versus", &arguments))?;
            verdicts(workload, percent, &runs)
        };
        checks.push(against("more", 2)?.at_least(0.95));
        checks.push(against("twin", 0)?.at_most(0.05));
    }
    Ok(checks)
}
