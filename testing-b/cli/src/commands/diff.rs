//! `cargo testb diff`: did my change make it slower?

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::harness_flags::HarnessFlags;
use super::revisions::SideArgs;
use crate::cargo::Selection;
use crate::diff::{self, Gate, Options, Report, Shard, Threshold};
use crate::render::diff as render;

const REGRESSED: u8 = 1;
const NOT_JUDGED: u8 = 2;
const LONGEST_TIME: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if a unit is worse by more than its threshold, and with 2 if something could not be judged."
)]
pub(super) struct Args {
    #[command(flatten)]
    sides: SideArgs,
    /// Time for each benchmark; it stretches while a verdict is undecided
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = time)]
    budget: Duration,
    /// Percent by which a unit may get worse, for all units or for one: 5,allocs/op=0,B/op=off [default: 2]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    threshold: Vec<Threshold>,
    /// Custom units that are better when higher; those that end in /s always are
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    higher: Vec<String>,
    /// Compare only part K of N of the benchmarks
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// Take a benchmark for hung if it does not answer for this long
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = time)]
    timeout: Duration,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write the HTML report to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    harness: HarnessFlags,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
    Html,
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok();
    time.filter(|time| !time.is_zero() && *time <= LONGEST_TIME)
        .ok_or("write a time above zero and up to 24h, as in 500ms or 2s")
}

/// Every error ends in 2, since 1 means a regression.
pub(super) fn run(args: Args) -> ExitCode {
    ExitCode::from(judge(args).unwrap_or_else(|error| {
        say!("Error: {error:#}");
        NOT_JUDGED
    }))
}

fn judge(args: Args) -> Result<u8> {
    let options = Options {
        arguments: args.harness.worker_arguments(),
        budget: args.budget,
        timeout: args.timeout,
        gate: Gate {
            thresholds: args.threshold,
            higher: args.higher,
        },
        shard: args.shard,
    };
    let sides = args.sides.build(&args.selection)?;
    for note in &sides.notes {
        say!("Note: {note}");
    }
    let mut report = diff::compare(&sides.programs, &options)?;
    report.labels = sides.labels.clone();

    warn_of_unknown_units(&options.gate, &report);
    for error in &report.errors {
        say!("Error: {error}");
    }
    match print(&report, args.format) {
        // The reader has seen enough, and the verdict stands.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        other => other.context("cannot write the report")?,
    }
    if let Some(path) = &args.html {
        fs::write(path, render::html::page(&report))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(
        match (report.errors.is_empty(), report.regressions().next()) {
            (false, _) => NOT_JUDGED,
            (true, Some(_)) => REGRESSED,
            (true, None) => 0,
        },
    )
}

fn print(report: &Report, format: Format) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match format {
        Format::Text => render::text::write(report, &mut out),
        Format::Markdown => render::markdown::write(report, &mut out),
        Format::Json => render::json::write(report, &mut out),
        Format::Html => out.write_all(render::html::page(report).as_bytes()),
    }?;
    out.flush()
}

/// A misspelt unit would leave the gate other than the user thinks it is.
fn warn_of_unknown_units(gate: &Gate, report: &Report) {
    let named = gate.thresholds.iter().filter_map(|t| t.unit.as_ref());
    for unit in named.chain(&gate.higher) {
        if !report.benchmarks.is_empty() && !report.comparisons().any(|(_, c)| c.unit == *unit) {
            say!("Warning: no result has the unit `{unit}`");
        }
    }
}
