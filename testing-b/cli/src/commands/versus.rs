//! `cargo testb versus`: which of these implementations is faster?

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::Invocation;
use super::built::{explained, unbuilt};
use super::comparison::{ComparisonArgs, GateArgs};
use super::output::exit_code;
use crate::build::{self, BenchBinary, Selection};
use crate::compare;
use crate::model::{Both, Note, Report, Side, Version};
use crate::system::journal;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if an implementation is worse than the first by more than the threshold, and with 2 if something could not be judged."
)]
pub(super) struct Args {
    /// The implementation to compare with: a level of a benchmark's name, or a `key=` value in one
    #[arg(
        value_name = "A",
        required_unless_present = "command",
        conflicts_with = "command"
    )]
    base: Option<String>,
    /// The others. Each benchmark is paired with the one that has A in the same place
    #[arg(value_name = "B", required_unless_present = "command")]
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
    let commands = args.selection.command.iter().map(|it| &it.text);
    let names = Vec::from_iter(args.base.iter().chain(&args.heads).chain(commands).cloned());
    report.sides = Both::new(names[0].clone(), names[1..].join(", ")).map(Version::named);
    report.repeat = invocation.repeat.clone();
    args.comparison.warn_of_unused_names(&report);
    exit_code(args.comparison.output.publish(&report))
}

fn judge(args: &Args) -> Result<Report> {
    let (began, options) = (Instant::now(), args.comparison.options()?);
    let mut words = Vec::from_iter(args.base.iter().chain(&args.heads).cloned());
    ensure!(
        args.selection.command.len() != 1,
        "give -command twice or more, once for each rival"
    );
    ensure!(
        !words.contains(&String::new()),
        "a name is empty; was a variable not set?"
    );
    ensure!(
        !args.base.iter().any(|base| args.heads.contains(base)),
        "`{}` cannot be compared with itself",
        words[0]
    );
    let build = explained(build::instrumented(&args.selection))?;
    let is_unasked = |it: &&BenchBinary| it.is_size() && !args.selection.size.contains(&it.target);
    let binaries = build.binaries.iter().filter(|it| !is_unasked(it));
    let programs = Vec::from_iter(binaries.cloned());
    if words.is_empty() {
        let commands = build.binaries.iter().filter(|it| !it.is_size());
        words.extend(commands.map(|it| it.target.clone()));
    }
    let options = args
        .gate
        .begin(options, began, journal::beside(&programs[0].executable))?;
    let mut report = compare::versus(&programs, &words, &options)?.report;
    report
        .notes
        .splice(..0, build.notes.iter().cloned().map(Note::from));
    report.errors.extend(unbuilt(&build, Side::Head));
    Ok(report)
}
