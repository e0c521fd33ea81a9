//! One round: each harness measures each function briefly, and its own figure is read back.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use benches::Workload;
use criterion::Criterion;
use tempfile::TempDir;
use testing_b::{B, Suite};

use crate::table::Row;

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
        row.testing_b.push(ns_per_op(&output, row.name)?);
        row.criterion
            .push(criterion_estimate(criterion_home.path(), row.name)?);
    }
    Ok(())
}

/// The harnesses take turns to go first.
pub(crate) fn measure(number: usize) -> Result<ExitCode> {
    let mut criterion = Criterion::default()
        .without_plots()
        .warm_up_time(BENCHTIME / 5)
        .measurement_time(BENCHTIME)
        .sample_size(10)
        // Resampling gives only the confidence interval, which is not read.
        .nresamples(1001);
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

/// The test binary of `demo-funcs/go`.
pub(crate) struct GoTwins(TempDir);

impl GoTwins {
    const BINARY: &str = "twins.exe";

    pub(crate) fn build() -> Result<Self> {
        let dir = TempDir::new()?;
        stdout_of(
            Command::new("go")
                .args(["test", "-c", "-o"])
                .arg(dir.path().join(Self::BINARY))
                .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../demo-funcs/go")),
        )?;
        Ok(Self(dir))
    }

    pub(crate) fn measure(&self, rows: &mut [Row]) -> Result<()> {
        let output = stdout_of(Command::new(self.0.path().join(Self::BINARY)).args(flags()))?;
        for row in rows {
            row.go.push(ns_per_op(&output, row.name)?);
        }
        Ok(())
    }
}

fn stdout_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed:\n{stderr}");
    Ok(String::from_utf8(output.stdout)?)
}

/// Finds a benchmark's time in output of Go's format.
fn ns_per_op(output: &str, name: &str) -> Result<f64> {
    let time = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [found, _, ns, "ns/op", ..] if found.strip_prefix("Benchmark")? == name => ns.parse().ok(),
        _ => None,
    };
    let found = output.lines().find_map(time);
    found.with_context(|| format!("no result for {name} in:\n{output}"))
}

/// The figure that criterion prints as `time`: the slope, or the mean if it has fitted none.
fn criterion_estimate(home: &Path, name: &str) -> Result<f64> {
    let path = home.join(name).join("new/estimates.json");
    let read = || -> Result<f64> {
        let estimates: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
        let point = |kind: &str| estimates[kind]["point_estimate"].as_f64();
        point("slope").or(point("mean")).context("no estimate")
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
