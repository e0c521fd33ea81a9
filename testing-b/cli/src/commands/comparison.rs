//! The flags that every comparison takes, and how a comparison's report reaches the user.

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use testing_b_protocol::Flag;

use super::harness_flags::HarnessFlags;
use crate::compare::{Explain, Gate, Horizon, Options, Settings, parse_time};
use crate::model::threshold::Threshold;
use crate::model::{Outcome, Report, Shard};
use crate::render::{Format, Printable, View, colour};

const DEFAULT_HORIZON: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub(super) struct ComparisonArgs {
    /// Time for each benchmark's short rounds; a verdict that is undecided gets many times that
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = parse_time)]
    budget: Duration,
    /// Percent by which a result may get worse, for all results, a unit or a pattern: 5,allocs/op=0,Parse:10 [default: 2]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    threshold: Vec<Threshold>,
    /// Custom units that are better when higher; those that end in /s always are
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    higher: Vec<String>,
    /// Compare this many single-threaded benchmarks at once, a core each
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Take a benchmark for hung if it does not answer for this long
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = parse_time)]
    timeout: Duration,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    pub(super) format: Format,
    /// Show every row and every cause
    #[arg(short = 'v')]
    is_verbose: bool,
    /// Also write the HTML report to this file
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
    #[command(flatten)]
    pub(super) harness: HarnessFlags,
}

/// For the comparisons that can name causes.
#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// Which results are profiled, to name the functions that changed
    #[arg(long = "explain", value_enum, value_name = "WHICH", default_value_t)]
    pub(super) which: Explain,
}

impl ComparisonArgs {
    pub(super) fn options(&self) -> Result<Options> {
        let horizon = match self.harness.value(Flag::Benchtime) {
            Some(text) => (text.parse())
                .map_err(|cause| anyhow!("invalid value '{text}' for -benchtime: {cause}"))?,
            None => Horizon::Time(DEFAULT_HORIZON),
        };
        // One call may have to cover the whole horizon, on half of a core.
        let longest_call = match horizon {
            Horizon::Time(time) => time.saturating_sub(DEFAULT_HORIZON) * 20,
            Horizon::Iterations(_) => Duration::ZERO,
        };
        Ok(Options {
            arguments: self.harness.worker_arguments(),
            settings: Settings {
                budget: self.budget,
                horizon,
                gate: Gate {
                    thresholds: self.threshold.clone(),
                    higher: self.higher.clone(),
                },
                relinks: true,
            },
            timeout: self.timeout + longest_call,
            shard: Shard::ALL,
            jobs: self.jobs.get(),
            step: String::new(),
        })
    }

    /// Prints the report as `-format` says, with its errors on standard error, and writes `-html`.
    pub(super) fn publish(&self, report: &Report) -> Result<()> {
        self.warn(report);
        self.deliver(report)
    }

    /// Prints the result as `-format` says, and writes `-html`.
    pub(super) fn deliver(&self, result: &dyn Printable) -> Result<()> {
        let (mut out, view) = (colour::stdout(), View::new(self.is_verbose));
        match out
            .write_all(self.format.write(result, &view).as_bytes())
            .and_then(|()| out.flush())
        {
            // The reader has seen enough, and the verdict stands.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            other => other.context("cannot write the report")?,
        }
        if let Some(path) = &self.html {
            fs::write(path, Format::HTML.write(result, &view))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// Says the report's errors, and what in the flags it has no use for.
    pub(super) fn warn(&self, report: &Report) {
        self.warn_of_unused_names(report);
        for error in &report.errors {
            say!("Error: {error}");
        }
    }

    /// A misspelt unit or pattern would leave the gate other than the user thinks it is.
    fn warn_of_unused_names(&self, report: &Report) {
        if report.benchmarks.is_empty() {
            return;
        }
        let units = self.threshold.iter().filter_map(|t| t.unit.as_ref());
        for unit in units.chain(&self.higher) {
            if !report.rows().any(|(_, c)| c.unit == *unit) {
                say!("Warning: no result has the unit `{unit}`");
            }
        }
        for pattern in self.threshold.iter().filter_map(|t| t.pattern.as_ref()) {
            if !(report.benchmarks.iter()).any(|b| pattern.matches(&b.name)) {
                say!(
                    "Warning: no result matches `{}` in -threshold",
                    pattern.text
                );
            }
        }
    }
}

/// Every error ends in 2, since 1 means a regression.
pub(super) fn exit_code(outcome: Result<Outcome>) -> ExitCode {
    let outcome = outcome.unwrap_or_else(|error| {
        say!("Error: {error:#}");
        Outcome::Incomplete
    });
    ExitCode::from(outcome as u8)
}
