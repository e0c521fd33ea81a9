//! One round: each harness measures each function briefly, and its own figure is read back.

use std::env;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, ensure};
use benches::Workload;
use benches::peers::{GoBinary, brief_criterion, criterion_estimate, figure, stdout_of};
use tempfile::TempDir;
use testing_b::{B, Suite};

use crate::row::Row;

/// Makes this program run [`measure`].
pub(crate) const FLAG: &str = "--round";

const BENCHTIME: Duration = Duration::from_millis(10);

/// Runs a round in a process of its own, so that no one layout of stack and heap decides a ratio.
pub(crate) fn in_new_process(number: usize, rows: &mut [Row]) -> Result<()> {
    let criterion_home = TempDir::new()?;
    let output = stdout_of(
        Command::new(env::current_exe()?)
            .args([FLAG, &number.to_string()])
            .env("CRITERION_HOME", criterion_home.path())
            .env_remove("TESTING_B_FLAGS"),
    )?;
    for row in rows {
        row.testing_b.push(figure(&output, row.name, "ns/op")?);
        row.criterion
            .push(criterion_estimate(criterion_home.path(), row.name)?);
    }
    Ok(())
}

/// The harnesses take turns to go first.
pub(crate) fn measure(number: usize) -> Result<ExitCode> {
    let mut criterion = brief_criterion(BENCHTIME);
    let criterion_first = number.is_multiple_of(2);
    for workload in benches::workloads() {
        if !criterion_first {
            under_testing_b(&workload)?;
        }
        criterion.bench_function(workload.name, |b| b.iter(&*workload.call));
        if criterion_first {
            under_testing_b(&workload)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn under_testing_b(workload: &Workload) -> Result<()> {
    let call = &*workload.call;
    let code = Suite::new("benches")
        .args(flags())
        .benchmark(format!("Benchmark{}", workload.name), |b: &mut B| {
            for _ in 0..b.n() {
                call();
            }
        })
        .run();
    ensure!(code == 0, "{} failed under testing-b", workload.name);
    Ok(())
}

fn flags() -> [String; 3] {
    [
        "-test.bench=.".to_owned(),
        "-test.cpu=1".to_owned(),
        format!("-test.benchtime={BENCHTIME:?}"),
    ]
}

pub(crate) fn measure_go(twins: &GoBinary, rows: &mut [Row]) -> Result<()> {
    let output = stdout_of(twins.command().args(flags()))?;
    for row in rows {
        row.go.push(figure(&output, row.name, "ns/op")?);
    }
    Ok(())
}
