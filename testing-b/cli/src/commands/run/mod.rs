//! `cargo testb`: builds benchmarks and runs them package by package, as `go test` does.

mod flags;
mod launch;
mod output;
mod profiles;
mod programs;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail};
use testing_b_protocol::Flag;

use super::built::{explained, say_notes};
use crate::build::{self, BenchBinary, BuildError, Selection};
use flags::RunFlags;
use output::PackageOutput;
use profiles::Profiles;
use programs::Programs;

const BAD_FLAG: u8 = 2;

#[derive(clap::Args)]
#[group(id = "run_args")]
pub(super) struct Args {
    /// The same as -bench; `./...` is the same as --workspace
    pattern: Option<String>,
    #[command(flatten)]
    harness: RunFlags,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let Args {
        pattern,
        mut harness,
        mut selection,
    } = args;
    match pattern {
        Some(all) if all == "./..." => selection.workspace = true,
        Some(word) if harness.has(Flag::Bench) => {
            bail!(
                "both -bench and the bare pattern `{word}` were given; a package is chosen with -p"
            )
        }
        Some(word) => harness.set(Flag::Bench, word),
        None => {}
    }
    let counts_instructions = harness.counts_instructions()? && !harness.lists();
    // A profile needs debug information, which the user's own build may lack.
    let build = if harness.profiles() {
        build::instrumented(&selection)
    } else {
        build::in_place(&selection)
    };
    if let Err(BuildError::Compile(failure)) = &build
        && harness.has(Flag::Json)
    {
        output::failed_build(failure)?;
    }
    let build = explained(build)?;
    say_notes(&build.notes);
    let mut binaries = build.binaries.clone();
    binaries.sort_by(|a, b| a.package.cmp(&b.package));
    let suites = Vec::from_iter(binaries.iter().filter(|it| it.launch.is_none()).cloned());
    let mut run = Run {
        profiles: Profiles::new(&harness, suites.len())?,
        counts_instructions,
        has_matched_program: false,
        harness,
        matched: Vec::new(),
    };
    let code = run.packages(&binaries);
    run.profiles.settle(&run.matched)?;
    let code = code?;
    if code == 0 && run.matched.is_empty() && !run.has_matched_program {
        return Err(no_match(&run.harness, &suites));
    }
    Ok(ExitCode::from(code))
}

fn no_match(flags: &RunFlags, binaries: &[BenchBinary]) -> anyhow::Error {
    let pattern = flags.value(Flag::List).or(flags.value(Flag::Bench));
    let mut message = format!("no benchmark matches `{}`", pattern.unwrap_or("."));
    if let Some(skip) = flags.value(Flag::Skip) {
        message += &format!(" without matching -skip `{skip}`");
    }
    message += " in any target";
    if !flags.has(Flag::List)
        && let Some(suggestion) = binaries
            .iter()
            .find_map(|it| it.suggestion(&flags.search_arguments()))
    {
        message += &format!("\nNote: {suggestion}");
    }
    anyhow::Error::msg(message)
}

struct Run<'a> {
    harness: RunFlags,
    profiles: Profiles,
    /// The binaries in which the pattern matched something.
    matched: Vec<&'a BenchBinary>,
    has_matched_program: bool,
    counts_instructions: bool,
}

impl<'a> Run<'a> {
    /// Runs the binaries and returns the exit code.
    fn packages(&mut self, binaries: &'a [BenchBinary]) -> Result<u8> {
        let packages: Vec<_> = binaries.chunk_by(|a, b| a.package == b.package).collect();
        let mut code = 0;
        for package in &packages {
            let output = PackageOutput::start(&package[0].package, self.harness.has(Flag::Json))?;
            let started = Instant::now();
            let mut passed = true;
            let (suites, programs) =
                package.split_at(package.partition_point(|it| it.launch.is_none()));
            for binary in suites {
                if let failure @ 1.. = self.binary(binary, &output)? {
                    (passed, code) = (false, failure);
                }
                if self.stops_after(code) {
                    break;
                }
            }
            if !programs.is_empty() && !self.stops_after(code) {
                let ending = Programs::new(&self.harness)?.run(programs, &output)?;
                self.has_matched_program |= ending.has_match;
                if ending.has_failed {
                    (passed, code) = (false, 1);
                }
            }
            output.end(passed, started.elapsed())?;
            if self.stops_after(code) {
                break;
            }
        }
        if code != 0 && packages.len() > 1 && !self.harness.has(Flag::Json) {
            // The failed package may have scrolled away.
            output::print("FAIL\n")?;
        }
        Ok(code)
    }

    fn stops_after(&self, code: u8) -> bool {
        code == BAD_FLAG || (code != 0 && self.harness.has(Flag::FailFast))
    }

    /// Runs one binary, and returns the exit code that it stands for.
    fn binary(&mut self, binary: &'a BenchBinary, output: &PackageOutput) -> Result<u8> {
        let (mut code, mut has_match) = (0, false);
        let count = || Programs::new(&self.harness)?.count(binary);
        let counts = self.counts_instructions.then(count).transpose()?;
        for cpu in self.cpu_arguments(binary) {
            let mut arguments = self.profiles.arguments(binary);
            arguments.extend(
                binary
                    .arguments(&self.harness.common_arguments())
                    .into_iter()
                    .chain(cpu)
                    .map(Into::into),
            );
            let ending = launch::run(
                binary,
                &arguments,
                counts.as_ref().map(|it| it.path()),
                output,
            )?;
            has_match |= ending.has_match;
            if let Some(benchmark) = &ending.cut_short_in {
                output.cut_short(benchmark)?;
            }
            if !ending.status.success() || ending.cut_short_in.is_some() {
                output.exit_status(ending.status)?;
                let is_bad_flag = ending.status.code() == Some(BAD_FLAG.into());
                code = if is_bad_flag && ending.cut_short_in.is_none() {
                    BAD_FLAG
                } else {
                    1
                };
            }
            if self.stops_after(code) {
                break;
            }
        }
        if has_match {
            self.matched.push(binary);
        } else if code == 0 {
            self.profiles.discard(binary)?;
        }
        Ok(code)
    }

    /// An item for each process that `binary` needs. An adopted suite sizes its threads once, so it
    /// has one for each `-cpu`. Their profiles would overwrite each other, so then it gets the list,
    /// and refuses it.
    fn cpu_arguments(&self, binary: &BenchBinary) -> Vec<Option<String>> {
        let flags = &self.harness;
        let is_split = binary.is_adopted && !flags.profiles() && !flags.lists();
        let list = flags
            .value(Flag::Cpu)
            .filter(|_| is_split)
            .unwrap_or_default();
        let values = list.split(',').filter(|cpu| !cpu.trim().is_empty());
        let arguments: Vec<_> = values.map(|cpu| Some(Flag::Cpu.with(cpu))).collect();
        if arguments.is_empty() {
            vec![None]
        } else {
            arguments
        }
    }
}
