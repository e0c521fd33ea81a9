//! Benchmarks whose iterations all cost the same: equal code, small slowdowns, and plain edits.

use anyhow::Result;
use benches::check::Check;
use benches::rounds::repeat;

use crate::load;
use crate::project::{Comparison, Edit, Project};
use crate::verdicts::{seconds_each, spread, verdicts};

pub(crate) const WORKLOADS: [&str; 2] = ["Compute", "Allocate"];
/// On an idle machine.
const MAX_MEAN_SECONDS: f64 = 2.5;
const ONE_OF_EACH: &str = "-bench=Compute/^0$|Allocate/^0$";

/// The gate over a suite of 50 benchmarks, which also counts each one's false verdicts.
pub(crate) fn equal(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let base = project.binary("steady", "base", &Edit::default())?;
    let head = project.binary("steady", "head", &comment())?;
    let runs = repeat(runs, || project.diff_binaries(&base, &head, &[]))?;
    let failed = runs.iter().map(|run| run.code != 0);
    let mut checks = vec![Check::count("the gate over all: not passed", failed).at_most(0.05)];
    for workload in WORKLOADS {
        let all = runs.iter().flat_map(Comparison::benchmarks);
        let own = Vec::from_iter(all.filter(|units| units[0].name.contains(workload)));
        let wrong = (own.iter()).map(|units| units.iter().any(|unit| unit.verdict != "same"));
        let check = Check::count(format!("{workload}: false verdicts"), wrong).at_most(0.02);
        checks.push(check.details(spread(own.iter().map(|units| units[0].change()))));
    }
    checks.push(seconds_each("equal", &runs));
    Ok(checks)
}

/// True slowdowns of 1% and 2%. The first passes by default, so it is looked for with a threshold of 0.
/// Only the time counts, not the allocations that give them away.
pub(crate) fn slower(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let base = project.binary("steady", "base", &Edit::default())?;
    let mut checks = Vec::new();
    for (percent, threshold, least) in [(1, "-threshold=ns/op=0", 0.90), (2, "-threshold=2", 0.99)]
    {
        let head = project.binary("steady", "head", &Edit::more(percent))?;
        for workload in WORKLOADS {
            let pattern = format!("-bench={workload}/^0$");
            let runs = repeat(runs, || {
                project.diff_binaries(&base, &head, &[&pattern, threshold])
            })?;
            checks.push(verdicts(workload, percent, &runs)?.at_least(least));
            let time = seconds_each(&format!("{workload} +{percent}%"), &runs);
            checks.push(match load::is_on() {
                true => time,
                false => time.at_most(MAX_MEAN_SECONDS),
            });
        }
    }
    Ok(checks)
}

fn comment() -> Edit<'static> {
    Edit {
        items: "// A comment,\n// which moves every line below it.",
        ..Edit::default()
    }
}

/// The whole command, against the last commit.
pub(crate) fn edits(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let allocation = Edit {
        statements: "std::hint::black_box(Box::new(0_u8));",
        ..Edit::default()
    };
    let mut checks = Vec::new();
    for (name, edit, pattern, code) in [
        ("5% more work", Edit::more(5), "-bench=Compute/^0$", 1),
        ("one added allocation", allocation, "-bench=Compute/^0$", 1),
        ("a comment", comment(), ONE_OF_EACH, 0),
    ] {
        project.edit(&edit);
        let runs = repeat(runs, || project.diff(&["--bench-target=steady", pattern]))?;
        let right = runs.iter().map(|run| run.code == code);
        checks.push(Check::count(format!("{name}: exit code {code}"), right).at_least(1.0));
    }
    Ok(checks)
}
