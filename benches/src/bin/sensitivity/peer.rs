//! The same workloads under criterion: one run saves a baseline, and the next compares with it.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use benches::check::Check;
use benches::rounds::repeat;
use criterion::Criterion;

use crate::project::STEPS;
use crate::steady::WORKLOADS;
use crate::verdicts::spread;
use crate::work;

const STEPS_VARIABLE: &str = "SENSITIVITY_STEPS";
/// A second for each side, where its defaults take eight, and the noise threshold that `diff` has.
const FLAGS: &str = "--bench --noplot --color=never --warm-up-time=0.2 --measurement-time=0.8 \
                     --nresamples=10000 --noise-threshold=0.003";

/// Acts as a criterion benchmark if this process was started as one.
pub(crate) fn run_if_asked() -> bool {
    let Some(steps) = env::var(STEPS_VARIABLE).ok().and_then(|s| s.parse().ok()) else {
        return false;
    };
    Criterion::default()
        .configure_from_args()
        .bench_function("Compute", |b| b.iter(|| work::compute(steps)))
        .bench_function("Allocate", |b| b.iter(|| work::allocate(steps)));
    true
}

/// Criterion has no target to meet.
pub(crate) fn measure(runs: usize) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for workload in WORKLOADS {
        for percent in [0, 1, 2] {
            let runs = repeat(runs, || compare(workload, percent))?;
            let what = match percent {
                0 => format!("{workload}: false verdicts"),
                _ => format!("{workload} +{percent}%: seen"),
            };
            let check = Check::count(what, runs.iter().map(|run| run.0));
            checks.push(check.details(spread(runs.iter().map(|run| run.1))));
        }
    }
    Ok(checks)
}

/// Whether criterion saw `percent` more work, or any change if that is 0, and what it read.
fn compare(workload: &str, percent: u64) -> Result<(bool, f64)> {
    let home = tempfile::tempdir()?;
    run(home.path(), workload, STEPS)?;
    let report = run(home.path(), workload, STEPS + STEPS * percent / 100)?;
    let is_worse = report.contains("Performance has regressed");
    let is_better = report.contains("Performance has improved");
    let change = change(&report).with_context(|| format!("no change in:\n{report}"))?;
    Ok((is_worse || (is_better && percent == 0), change))
}

fn run(home: &Path, workload: &str, steps: u64) -> Result<String> {
    let output = (Command::new(env::current_exe()?).args(FLAGS.split(' ')))
        .arg(workload)
        .env(STEPS_VARIABLE, steps.to_string())
        .env("CRITERION_HOME", home)
        .output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// The middle figure of `change: [−1.2% +0.3% +1.9%]`.
fn change(report: &str) -> Option<f64> {
    let figure = report
        .split_once("change: [")?
        .1
        .split_whitespace()
        .nth(1)?;
    figure.replace('−', "-").strip_suffix('%')?.parse().ok()
}
