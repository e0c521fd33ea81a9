//! `cargo testb`: builds benchmarks and runs them package by package, as `go test` does.

mod launch;
mod output;
mod profiles;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail};

use super::harness_flags::{HarnessFlags, spell};
use crate::build::cargo::{self, BenchBinary, BuildFailed, Selection};
use output::PackageOutput;
use profiles::Profiles;

const FLAGS_VARIABLE: &str = "TESTING_B_FLAGS";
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

/// The harness's flags, with those that only a plain run has.
#[derive(clap::Args)]
#[command(next_help_heading = "Benchmark flags")]
struct RunFlags {
    #[command(flatten)]
    shared: HarnessFlags,
    /// Measure each benchmark N times
    #[arg(long, value_name = "N")]
    count: Option<String>,
    /// Print each benchmark's name and all of its logs
    #[arg(short, long)]
    verbose: bool,
    /// List the benchmarks that match, and run none
    #[arg(long, value_name = "REGEXP")]
    list: Option<String>,
    /// List the full names that -bench and -skip select; it runs each once, to find sub-benchmarks
    #[arg(long)]
    listall: bool,
    /// Run untimed iterations for this long first [default: 0]
    #[arg(long, value_name = "TIME")]
    warmup: Option<String>,
    /// Run in random order: off, on or a seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<String>,
    /// Stop at the first failure
    #[arg(long)]
    failfast: bool,
    /// Fail a binary that runs for longer than this
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
    /// Cut N once untimed work between iterations has taken this long
    #[arg(long, value_name = "TIME")]
    maxwall: Option<String>,
    /// Print one event a line, as `go test -json` does
    #[arg(long)]
    json: bool,
    /// Write a CPU profile
    #[arg(long, value_name = "FILE")]
    cpuprofile: Option<PathBuf>,
    /// Samples a second in a CPU profile [default: 250]
    #[arg(long, value_name = "HZ")]
    cpuprofilerate: Option<String>,
    /// Write a heap profile
    #[arg(long, value_name = "FILE")]
    memprofile: Option<PathBuf>,
    /// Mean number of bytes between two heap samples
    #[arg(long, value_name = "BYTES")]
    memprofilerate: Option<String>,
    /// Directory for profiles [default: the current one]
    #[arg(long, value_name = "DIR")]
    outputdir: Option<PathBuf>,
    /// Ignored: Go users type it to leave out tests
    #[arg(long, value_name = "REGEXP")]
    run: Option<String>,
}

impl RunFlags {
    fn profiles(&self) -> bool {
        self.cpuprofile.is_some() || self.memprofile.is_some()
    }

    fn lists(&self) -> bool {
        self.list.is_some() || self.listall
    }

    /// The arguments that every binary gets. Profiles have a path for each.
    fn arguments(&self) -> Vec<String> {
        let values = [
            ("count", &self.count),
            ("list", &self.list),
            ("warmup", &self.warmup),
            ("shuffle", &self.shuffle),
            ("timeout", &self.timeout),
            ("maxwall", &self.maxwall),
            ("cpuprofilerate", &self.cpuprofilerate),
            ("memprofilerate", &self.memprofilerate),
        ];
        let switches = [
            ("v", self.verbose),
            ("listall", self.listall),
            ("failfast", self.failfast),
            ("json", self.json),
        ];
        [self.shared.arguments(), spell(&values, &switches)].concat()
    }
}

/// Flags that come before the command line's. They are read here, and not left to the binaries,
/// because `-json` and the profile paths change what this command does.
pub(super) fn flags_from_environment() -> Vec<OsString> {
    let flags = std::env::var_os(FLAGS_VARIABLE).unwrap_or_default();
    flags
        .to_string_lossy()
        .split_whitespace()
        .map(OsString::from)
        .collect()
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let Args {
        pattern,
        mut harness,
        mut selection,
    } = args;
    match pattern {
        Some(all) if all == "./..." => selection.workspace = true,
        Some(word) if harness.shared.bench.is_some() => {
            bail!(
                "both -bench and the bare pattern `{word}` were given; a package is chosen with -p"
            )
        }
        Some(word) => harness.shared.bench = Some(word),
        None => {}
    }
    // A profile needs debug information, which the user's own build may lack.
    let build = if harness.profiles() {
        cargo::build_apart(&selection)
    } else {
        cargo::build_in_place(&selection)
    };
    if let Some(failure) = build
        .as_ref()
        .err()
        .and_then(|error| error.downcast_ref::<BuildFailed>())
        && harness.json
    {
        output::failed_build(failure)?;
    }
    let build = build?;
    for note in &build.notes {
        say!("Note: {note}");
    }
    let binaries = &build.binaries;
    if binaries.is_empty() {
        bail!(
            "the selected packages have no testing-b benchmarks\n\
             A bench target needs `harness = false` in Cargo.toml and `testing_b::main!();` in its source. \
             Other packages are chosen with -p or --workspace."
        );
    }
    let mut run = Run {
        profiles: Profiles::new(&harness, binaries.len())?,
        harness,
        matched: Vec::new(),
    };
    let code = run.packages(binaries);
    run.profiles.settle(&run.matched)?;
    let code = code?;
    if code == 0 && run.matched.is_empty() {
        let flags = &run.harness;
        let pattern = flags.list.as_ref().or(flags.shared.bench.as_ref());
        let skip = flags
            .shared
            .skip
            .as_ref()
            .map(|skip| format!(" without matching -skip `{skip}`"));
        let advice =
            (flags.list.is_none()).then(|| launch::suggestion(binaries, &flags.shared.arguments()));
        bail!(
            "no benchmark matches `{}`{} in any target{}",
            pattern.map_or(".", String::as_str),
            skip.unwrap_or_default(),
            advice
                .flatten()
                .map(|note| format!("\n{note}"))
                .unwrap_or_default()
        );
    }
    Ok(ExitCode::from(code))
}

struct Run<'a> {
    harness: RunFlags,
    profiles: Profiles,
    /// The binaries in which the pattern matched something.
    matched: Vec<&'a BenchBinary>,
}

impl<'a> Run<'a> {
    /// Runs the binaries and returns the exit code.
    fn packages(&mut self, binaries: &'a [BenchBinary]) -> Result<u8> {
        let packages: Vec<_> = binaries.chunk_by(|a, b| a.package == b.package).collect();
        let mut code = 0;
        for package in &packages {
            let output = PackageOutput::start(&package[0].package, self.harness.json)?;
            let started = Instant::now();
            let mut passed = true;
            for binary in *package {
                if let failure @ 1.. = self.binary(binary, &output)? {
                    (passed, code) = (false, failure);
                }
                if self.stops_after(code) {
                    break;
                }
            }
            output.end(passed, started.elapsed())?;
            if self.stops_after(code) {
                break;
            }
        }
        if code != 0 && packages.len() > 1 && !self.harness.json {
            // The failed package may have scrolled away.
            output::print("FAIL\n")?;
        }
        Ok(code)
    }

    fn stops_after(&self, code: u8) -> bool {
        code == BAD_FLAG || (code != 0 && self.harness.failfast)
    }

    /// Runs one binary, and returns the exit code that it stands for.
    fn binary(&mut self, binary: &'a BenchBinary, output: &PackageOutput) -> Result<u8> {
        let (mut code, mut has_match) = (0, false);
        for cpu in self.cpu_arguments(binary) {
            let mut arguments = self.profiles.arguments(binary);
            arguments.extend(
                self.harness
                    .arguments()
                    .into_iter()
                    .chain(cpu)
                    .map(Into::into),
            );
            let ending = launch::run(binary, &arguments, output)?;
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
            .shared
            .cpu
            .as_deref()
            .filter(|_| is_split)
            .unwrap_or_default();
        let values = list.split(',').filter(|cpu| !cpu.trim().is_empty());
        let arguments: Vec<_> = values.map(|cpu| Some(format!("-cpu={cpu}"))).collect();
        if arguments.is_empty() {
            vec![None]
        } else {
            arguments
        }
    }
}
