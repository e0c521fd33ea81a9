//! Running a harness, and reading back the figure that it reports.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use criterion::Criterion;
use scratch::{cargo, executable, workspace};
use tempfile::TempDir;

/// The test binary of a Go package.
pub struct GoBinary(TempDir);

impl GoBinary {
    const FILE: &str = "benchmarks.exe";

    /// `package` is a directory, relative to this crate's.
    pub fn build(package: &str) -> Result<Self> {
        let dir = TempDir::new()?;
        stdout_of(
            Command::new("go")
                .args(["test", "-c", "-o"])
                .arg(dir.path().join(Self::FILE))
                .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(package)),
        )?;
        Ok(Self(dir))
    }

    /// A command that runs it.
    pub fn command(&self) -> Command {
        Command::new(self.0.path().join(Self::FILE))
    }
}

/// Builds `cargo-testb` with this Cargo profile, and returns its path.
pub fn build_tool(profile: &str) -> PathBuf {
    let mut build = Command::new(cargo());
    build.args(["build", "-p", "cargo-testb", "--profile", profile]);
    executable(build.current_dir(workspace()))
}

/// Runs a command that must succeed.
pub fn stdout_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed:\n{stderr}");
    Ok(String::from_utf8(output.stdout)?)
}

/// Finds one column of a result in output of Go's format. `name` is without `Benchmark`.
pub fn figure(output: &str, name: &str, unit: &str) -> Result<f64> {
    let in_line = |line: &str| {
        let words: Vec<_> = line.strip_prefix("Benchmark")?.split_whitespace().collect();
        let column = words.chunks_exact(2).find(|column| column[1] == unit)?;
        column[0].parse().ok().filter(|_| words[0] == name)
    };
    let found = output.lines().find_map(in_line);
    found.with_context(|| format!("no {unit} for {name} in:\n{output}"))
}

/// Runs the hyperfine on `PATH`, without a shell. Returns each command's mean and standard deviation,
/// in seconds.
pub fn hyperfine(arguments: &[&str]) -> Result<Vec<(f64, f64)>> {
    let export = tempfile::NamedTempFile::new()?;
    stdout_of(
        Command::new("hyperfine")
            .args(["-N", "--export-json"])
            .arg(export.path())
            .args(arguments),
    )?;
    let export: serde_json::Value = serde_json::from_slice(&fs::read(export)?)?;
    let read = |it: &serde_json::Value| it["mean"].as_f64().zip(it["stddev"].as_f64());
    let timed = export["results"]
        .as_array()
        .and_then(|all| all.iter().map(read).collect());
    timed.context("hyperfine's export is malformed")
}

/// A criterion that measures for about `time`.
pub fn brief_criterion(time: Duration) -> Criterion {
    Criterion::default()
        .without_plots()
        .warm_up_time(time / 5)
        .measurement_time(time)
        .sample_size(10)
        // Resampling gives only the confidence interval, which is not read.
        .nresamples(1001)
}

/// The figure that criterion prints as `time`: the slope, or the mean if it has fitted none.
pub fn criterion_estimate(home: &Path, name: &str) -> Result<f64> {
    let path = home.join(name).join("new/estimates.json");
    let read = || -> Result<f64> {
        let estimates: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
        let point = |kind: &str| estimates[kind]["point_estimate"].as_f64();
        point("slope").or(point("mean")).context("no estimate")
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The CPU time of all the child processes that have ended so far.
pub fn children_cpu_seconds() -> f64 {
    // SAFETY: all zeros is a `rusage`, and the pointer is valid for one write.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}
