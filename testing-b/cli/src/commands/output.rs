//! How a comparison's result reaches the user, and its exit code.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::model::{Outcome, Report};
use crate::render::{Format, Printable, View, colour};

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// What to print [default: text]
    #[arg(long, value_enum)]
    pub(super) format: Option<Format>,
    /// Also write the HTML report to this file
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
    /// Show every row and every cause
    #[arg(short, long)]
    verbose: bool,
}

impl OutputArgs {
    /// Prints the report, with its errors on standard error.
    pub(super) fn publish(&self, report: &Report) -> Result<Outcome> {
        say_errors(report);
        self.deliver(report).map(|()| report.outcome())
    }

    /// Prints the result as `-format` says, and writes `-html`.
    pub(super) fn deliver(&self, result: &dyn Printable) -> Result<()> {
        let view = View::new(self.verbose);
        colour::print(&self.format.unwrap_or(Format::TEXT).write(result, &view))?;
        let Some(path) = &self.html else {
            return Ok(());
        };
        fs::write(path, Format::HTML.write(result, &view))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

pub(super) fn say_errors(report: &Report) {
    for error in &report.errors {
        say!("Error: {error}");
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
