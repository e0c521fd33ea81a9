//! Starts the subjects, each in a fresh process, and reads back their figures.

use std::env;
use std::process::Command;

use anyhow::Result;
use benches::peers::{GoBinary, criterion_estimate, figure, stdout_of};
use tempfile::TempDir;

pub(crate) struct Runner {
    pub(crate) go: Option<GoBinary>,
}

impl Runner {
    pub(crate) fn new() -> Self {
        let go = GoBinary::build("go");
        let go = go.inspect_err(|error| {
            eprintln!("Note: the comparisons with Go are left out: {error:#}")
        });
        Self { go: go.ok() }
    }
}

/// This program again, as one of `subjects`' harnesses.
pub(crate) fn subject(harness: &str) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(format!("--{harness}"));
    Ok(command)
}

/// Runs one benchmark of a testing-b or Go binary, and returns the columns with these units.
pub(crate) fn columns<const N: usize>(
    mut binary: Command,
    name: &str,
    cpu: usize,
    benchtime: &str,
    units: [&str; N],
) -> Result<[f64; N]> {
    let flags =
        format!("-test.bench=^Benchmark{name}$ -test.cpu={cpu} -test.benchtime={benchtime}");
    let output = stdout_of(binary.args(flags.split(' ')).arg("-test.benchmem"))?;
    let label = if cpu == 1 {
        name.to_owned()
    } else {
        format!("{name}-{cpu}")
    };
    let mut values = [0.0; N];
    for (value, unit) in values.iter_mut().zip(units) {
        *value = figure(&output, &label, unit)?;
    }
    Ok(values)
}

pub(crate) fn criterion_ns(name: &str) -> Result<f64> {
    let home = TempDir::new()?;
    stdout_of(
        subject("criterion")?
            .arg(name)
            .env("CRITERION_HOME", home.path()),
    )?;
    criterion_estimate(home.path(), name)
}
