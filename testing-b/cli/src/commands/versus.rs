//! `cargo testb versus`: which of these implementations is faster?

use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::built::explained;
use super::comparison::{ComparisonArgs, ExplainArgs, exit_code};
use crate::build::{self, Selection};
use crate::compare::{self, Program};
use crate::model::{Both, Note, Outcome, Version};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if an implementation is worse than the first by more than the threshold, and with 2 if something could not be judged."
)]
pub(super) struct Args {
    /// The implementation to compare with: a level of a benchmark's name, or a `key=` value in one
    #[arg(value_name = "A")]
    base: String,
    /// The others. Each benchmark is paired with the one that has A in the same place
    #[arg(value_name = "B", required = true)]
    heads: Vec<String>,
    #[command(flatten)]
    explain: ExplainArgs,
    #[command(flatten)]
    comparison: ComparisonArgs,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: Args) -> ExitCode {
    exit_code(judge(&args))
}

fn judge(args: &Args) -> Result<Outcome> {
    let options = args.comparison.options()?;
    let words = [std::slice::from_ref(&args.base), &args.heads].concat();
    ensure!(
        !words.contains(&String::new()),
        "a name is empty; was a variable not set?"
    );
    ensure!(
        !args.heads.contains(&args.base),
        "`{}` cannot be compared with itself",
        args.base
    );
    let build = explained(build::instrumented(&args.selection))?;
    let programs = Vec::from_iter(build.binaries.iter().cloned().map(Program::built));
    let mut comparison = compare::versus(&programs, &words, &options)?;
    comparison.explain(&options, args.explain.which);
    let mut report = comparison.report;
    report.sides = Both::new(args.base.clone(), args.heads.join(", ")).map(Version::named);
    let notes = build.notes.iter().cloned();
    report.notes.splice(..0, notes.map(Note::from));
    args.comparison.publish(&report)?;
    Ok(report.outcome())
}
