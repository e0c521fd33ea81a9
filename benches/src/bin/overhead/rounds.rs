//! Alternating rounds of fresh processes, and the verdict on a figure.

use std::ops::RangeInclusive;
use std::process::Command;
use std::{env, fmt};

use anyhow::Result;
use benches::peers::{GoBinary, criterion_estimate, figure, stdout_of};
use tempfile::TempDir;

pub(crate) struct Check {
    pub(crate) what: String,
    pub(crate) value: f64,
    pub(crate) unit: &'static str,
    pub(crate) target: RangeInclusive<f64>,
    pub(crate) details: String,
}

impl Check {
    pub(crate) fn is_met(&self) -> bool {
        self.target.contains(&self.value)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            what,
            value,
            unit,
            target,
            details,
        } = self;
        let verdict = if self.is_met() { "ok" } else { "MISS" };
        let target = match (target.start(), target.end()) {
            (least, most) if least.is_finite() => format!("{least} to {most}"),
            (_, most) => format!("at most {most}"),
        };
        write!(
            f,
            "{verdict:<5}{what:<42}{value:>6.2} {unit:<14}{target:<14}{details}"
        )
    }
}

pub(crate) fn at_most(most: f64) -> RangeInclusive<f64> {
    f64::NEG_INFINITY..=most
}

pub(crate) type Subject<'a> = &'a dyn Fn() -> Result<f64>;

/// Each subject's figure in each round. The subjects take turns to go first.
pub(crate) fn alternate<const N: usize>(
    rounds: usize,
    subjects: [Subject<'_>; N],
) -> Result<[Vec<f64>; N]> {
    let mut figures = [const { Vec::new() }; N];
    for round in 0..rounds {
        for index in (0..N).map(|turn| (round + turn) % N) {
            figures[index].push(subjects[index]()?);
        }
    }
    Ok(figures)
}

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
