//! `cargo testb diff`: did my change make it slower?

use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;

use super::Invocation;
use super::accept::{self, AcceptArgs};
use super::comparison::{ComparisonArgs, GateArgs};
use super::output::exit_code;
use super::revisions::SideArgs;
use crate::build::Selection;
use crate::compare::{self, Options};
use crate::model::{Report, Shard};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if everything was judged and passes, with 1 if a result is past its threshold, and otherwise with 2."
)]
pub(super) struct Args {
    #[command(flatten)]
    sides: SideArgs,
    /// Exit with 2 for any undecided verdict, or a benchmark that was removed
    #[arg(long)]
    strict: bool,
    /// Explain the first failure, and stop
    #[arg(long)]
    failfast: bool,
    /// Compare only part K of N of the benchmarks
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    accept: AcceptArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    comparison: ComparisonArgs,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: &Args, invocation: &Invocation) -> ExitCode {
    let mut report = judge(args, invocation).unwrap_or_else(|error| Report::of_error(&error));
    report.shard = Some(args.shard).filter(|shard| shard.of > 1);
    report.repeat = invocation.repeat.clone();
    args.comparison.warn_of_unused_names(&report);
    exit_code(args.comparison.output.publish(&report))
}

fn judge(args: &Args, invocation: &Invocation) -> Result<Report> {
    let (began, options) = (Instant::now(), args.comparison.options()?);
    let sides = args
        .sides
        .build(&args.selection, args.accept.accepts_all())?;
    let options = Options {
        shard: args.shard,
        accepted: args.accept.patterns(&sides.accepted),
        fails_fast: args.failfast,
        ..args.gate.begin(options, began, sides.cache_dir())?
    };
    let comparison = compare::compare(&sides.built, &options);
    sides.check_users_files()?;
    let mut report = comparison?.report;
    accept::apply(&mut report, &options.accepted);
    let loosened = sides.repository().zip(sides.versions.base.commit.as_ref());
    let loosened =
        loosened.map(|(repository, base)| invocation.settings.loosened(repository, base, &report));
    report
        .notes
        .splice(..0, loosened.into_iter().flatten().chain(sides.notes));
    report.errors.extend(sides.problems);
    report.is_base_excused = sides.is_base_excused;
    report.sides = sides.versions;
    report.is_strict = args.strict;
    Ok(report)
}
