//! `cargo testb versus`: which of these implementations is faster?

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::Invocation;
use super::built::{explained, unbuilt};
use super::comparison::{ComparisonArgs, GateArgs};
use super::output::exit_code;
use crate::build::{self, Selection};
use crate::compare::{self, Program};
use crate::model::{Both, Note, Report, Side, Version};
use crate::system::journal;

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
    gate: GateArgs,
    #[command(flatten)]
    comparison: ComparisonArgs,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: &Args, invocation: &Invocation) -> ExitCode {
    let mut report = judge(args).unwrap_or_else(|error| Report::of_error(&error));
    report.sides = Both::new(args.base.clone(), args.heads.join(", ")).map(Version::named);
    report.repeat = invocation.repeat.clone();
    args.comparison.warn_of_unused_names(&report);
    exit_code(args.comparison.output.publish(&report))
}

fn judge(args: &Args) -> Result<Report> {
    let (began, options) = (Instant::now(), args.comparison.options()?);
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
    let options = args.gate.begin(
        options,
        began,
        journal::beside(&programs[0].binary.executable),
    )?;
    let mut report = compare::versus(&programs, &words, &options)?.report;
    report
        .notes
        .splice(..0, build.notes.iter().cloned().map(Note::from));
    report.errors.extend(unbuilt(&build, Side::Head));
    Ok(report)
}
