//! `cargo testb diff`: did my change make it slower?

use std::process::ExitCode;

use anyhow::Result;

use super::comparison::{ComparisonArgs, ExplainArgs, exit_code};
use super::revisions::SideArgs;
use crate::build::Selection;
use crate::compare::{self, Options};
use crate::model::{Outcome, Shard};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if a unit is worse by more than its threshold, and with 2 if something could not be judged."
)]
pub(super) struct Args {
    #[command(flatten)]
    sides: SideArgs,
    /// Exit with 2 for an undecided verdict, or a benchmark that was removed or is newly skipped
    #[arg(long)]
    strict: bool,
    /// Compare only part K of N of the benchmarks
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    comparison: ComparisonArgs,
    #[command(flatten)]
    explain: ExplainArgs,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: Args) -> ExitCode {
    exit_code(judge(&args))
}

fn judge(args: &Args) -> Result<Outcome> {
    let options = Options {
        shard: args.shard,
        ..args.comparison.options()?
    };
    let sides = args.sides.build(&args.selection)?;
    let mut comparison = compare::compare(&sides.programs, &options)?;
    comparison.explain(&options, args.explain.which);
    let mut report = comparison.report;
    report.sides = sides.versions;
    report.notes.splice(..0, sides.notes);
    report.is_strict = args.strict;
    args.comparison.publish(&report)?;
    Ok(report.outcome())
}
