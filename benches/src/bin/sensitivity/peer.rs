//! The same workloads under criterion: one run saves a baseline, and the next compares with it.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use criterion::Criterion;

use crate::project::STEPS;
use crate::steady::WORKLOADS;
use crate::tally::Tally;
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
pub(crate) fn measure(runs: usize) -> Result<bool> {
    for workload in WORKLOADS {
        for percent in [0, 1, 2] {
            let mut tally = Tally::default();
            for _ in 0..runs {
                let (home, began) = (tempfile::tempdir()?, Instant::now());
                run(home.path(), workload, STEPS)?;
                let report = run(home.path(), workload, STEPS + STEPS * percent / 100)?;
                let is_worse = report.contains("Performance has regressed");
                let is_better = report.contains("Performance has improved");
                let change = change(&report).with_context(|| format!("no change in:\n{report}"))?;
                tally.add(is_worse || (is_better && percent == 0), change);
                tally.time += began.elapsed();
            }
            println!("{}", tally.line("criterion", workload, percent));
        }
    }
    Ok(true)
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
