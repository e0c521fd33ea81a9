//! The part of a plain run that has no harness to print for it: commands, sizes, and the counting of
//! instructions.

#[path = "../../../carried/src/platform/machine.rs"]
mod machine;

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use tempfile::NamedTempFile;
use testing_b_protocol::Flag;

use super::flags::RunFlags;
use super::output::PackageOutput;
use crate::build::BenchBinary;
use crate::commands::comparison::ComparisonArgs;
use crate::commands::times::{parse_horizon, parse_time};
use crate::compare::programs::alone::{self, Selected};
use crate::compare::{Horizon, Options};
use crate::model::pattern::Pattern;
use crate::model::{Fault, TIME};

const DEFAULT_BENCHTIME: Duration = Duration::from_secs(1);
const NO_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// What the harness's flags mean here.
pub(super) struct Programs<'a> {
    flags: &'a RunFlags,
    options: Options,
    horizon: Horizon,
    warmup: Option<Duration>,
    count: usize,
}

/// How a package's commands and sizes went.
#[derive(Default)]
pub(super) struct Ending {
    pub(super) has_match: bool,
    pub(super) has_failed: bool,
}

impl<'a> Programs<'a> {
    pub(super) fn new(flags: &'a RunFlags) -> Result<Self> {
        let invalid = |flag: Flag, cause: &dyn std::fmt::Display| {
            let text = flags.value(flag).unwrap_or_default();
            anyhow!("invalid value '{text}' for -{}: {cause}", flag.name())
        };
        let time = |flag| {
            let text = flags.value(flag).filter(|text| !["0", "0s"].contains(text));
            text.map(parse_time)
                .transpose()
                .map_err(|cause| invalid(flag, &cause))
        };
        let horizon = flags.value(Flag::Benchtime).map(parse_horizon).transpose();
        let count = flags.value(Flag::Count).map_or(Ok(1), str::parse);
        Ok(Self {
            options: Options {
                arguments: flags.worker_arguments(),
                timeout: time(Flag::Timeout)?.unwrap_or(NO_TIMEOUT),
                counts_instructions: flags.counts_instructions()?,
                ..ComparisonArgs::default_options()?
            },
            horizon: (horizon.map_err(|cause| invalid(Flag::Benchtime, &cause))?)
                .unwrap_or(Horizon::Time(DEFAULT_BENCHTIME)),
            warmup: time(Flag::Warmup)?,
            count: count.map_err(|cause| invalid(Flag::Count, &cause))?,
            flags,
        })
    }

    /// Counts the instructions of a suite's benchmarks, into a file for its harness to print from.
    pub(super) fn count(&self, binary: &BenchBinary) -> Result<NamedTempFile> {
        let mut file = NamedTempFile::new()?;
        for selected in alone::list(binary, &self.options)?.unwrap_or_default() {
            match selected.count_line(&self.options) {
                Ok(line) => file.write_all(line.as_bytes())?,
                Err(Fault::Skipped) => {}
                Err(fault) => return Err(anyhow!("{}: {fault}", selected.name())),
            }
        }
        Ok(file)
    }

    /// Runs one package's commands and sizes, and prints them as a benchmark binary would.
    pub(super) fn run(
        &self,
        binaries: &[BenchBinary],
        output: &PackageOutput<'_>,
    ) -> Result<Ending> {
        let launches = Vec::from_iter(
            binaries
                .iter()
                .flat_map(|it| Some((it, &it.launch.as_ref()?.benchmark))),
        );
        if let Some(pattern) = self.flags.value(Flag::List) {
            let pattern: Pattern = pattern.parse().map_err(anyhow::Error::msg)?;
            let mut names = Vec::from_iter(launches.iter().flat_map(|it| it.1.split('/').next()));
            names.retain(|name| pattern.matches(name));
            names.dedup();
            names
                .iter()
                .try_for_each(|name| output.text(&format!("{name}\n")))?;
            return Ok(Ending {
                has_match: !names.is_empty(),
                has_failed: false,
            });
        }
        let width = launches
            .iter()
            .map(|it| it.1.chars().count())
            .max()
            .unwrap_or(0);
        let mut ending = Ending::default();
        for (binary, name) in launches {
            let selected = match alone::list(binary, &self.options)? {
                Ok(mut selected) => selected.pop().map(Ok),
                Err(log) => Some(Err(Fault::Failed { log })),
            };
            let Some(selected) = selected else { continue };
            let is_first = !std::mem::replace(&mut ending.has_match, true);
            if self.flags.has(Flag::ListAll) {
                output.text(&format!("{name}\n"))?;
                continue;
            }
            ensure!(
                !self.flags.profiles(),
                "{name} has no harness in it, and so no profile; leave it out with -skip"
            );
            if is_first {
                header(&binary.package, output)?;
            }
            output.begin(name, self.flags.has(Flag::Verbose))?;
            if let Err(fault) = selected.map_or_else(
                |fault| Ok(Err(fault)),
                |it| self.measure(&it, width, output),
            )? {
                let log = match fault {
                    Fault::Failed { log } => log,
                    other => format!("    {other}"),
                };
                output.failure(Some(name), &log)?;
                ending.has_failed = true;
                if self.flags.has(Flag::FailFast) {
                    break;
                }
            }
        }
        if ending.has_match && !self.flags.lists() {
            output.text(if ending.has_failed {
                "FAIL\n"
            } else {
                "PASS\n"
            })?;
        }
        Ok(ending)
    }

    /// The outer error is that of printing.
    fn measure(
        &self,
        selected: &Selected,
        width: usize,
        output: &PackageOutput<'_>,
    ) -> Result<Result<(), Fault>> {
        let warmup = self.warmup.map(|time| (Horizon::Time(time), false));
        for (horizon, is_shown) in warmup
            .into_iter()
            .chain(std::iter::repeat_n((self.horizon, true), self.count))
        {
            let (n, values) = match selected.measure(horizon, &self.options) {
                Ok(figures) => figures,
                Err(fault) => return Ok(Err(fault)),
            };
            let mut columns = Vec::from_iter(&values);
            columns.sort_by_key(|(unit, _)| *unit != TIME);
            let columns = columns
                .iter()
                .map(|(unit, value)| format!("\t{value:10.0} {unit}"));
            let line = format!(
                "{:width$}\t{n:8}{}\n",
                selected.name(),
                String::from_iter(columns)
            );
            if is_shown {
                output.result(selected.name(), &line, n, &values)?;
            }
        }
        Ok(Ok(()))
    }
}

fn header(package: &str, output: &PackageOutput<'_>) -> std::io::Result<()> {
    let cpu = machine::cpu_name();
    let values = [
        ("goos", machine::goos()),
        ("goarch", machine::goarch()),
        ("pkg", package),
        ("cpu", &cpu),
    ];
    let mut known = values.iter().filter(|(_, value)| !value.is_empty());
    known.try_for_each(|(key, value)| output.text(&format!("{key}: {value}\n")))
}
