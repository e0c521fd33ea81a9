//! `cargo testb bisect`: which commit made it slower?

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::built::explained;
use super::comparison::{ComparisonArgs, ExplainArgs};
use super::output::{exit_code, say_errors};
use crate::build::{Benches, Builder, Selection};
use crate::model::Outcome;
use crate::search::bisect::bisect;
use crate::search::{Commits, Comparer};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if it found a change for the worse, with 0 if nothing got worse, and with 2 if it could not tell."
)]
pub(super) struct Args {
    /// A revision from before the change; or both ends, as GOOD..BAD
    #[arg(value_name = "GOOD")]
    good: String,
    /// A revision that has the change [default: HEAD]
    #[arg(value_name = "BAD")]
    bad: Option<String>,
    /// Whose benchmark sources a commit gets. The head is BAD if that is given, or else the working tree
    #[arg(long, value_enum, value_name = "WHOSE", default_value = "own")]
    benches: Benches,
    #[command(flatten)]
    explain: ExplainArgs,
    #[command(flatten)]
    comparison: ComparisonArgs,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: Args) -> ExitCode {
    exit_code(search(&args))
}

fn search(args: &Args) -> Result<Outcome> {
    let options = args.comparison.options()?;
    let builder = Builder::open(&args.selection)?;
    let mut commits = Commits::new(builder.repository())?;
    let range = commits.range(&args.good, args.bad.as_deref())?;
    let line = commits.line(&range.start, &range.end)?;
    let head = range.head(args.benches);
    let head = explained(builder.head(head)).with_context(|| commits.name_or_working_tree(head))?;
    let mut comparer = Comparer::new(&builder, commits, head, args.benches, options)?;
    let mut bisection = bisect(&mut comparer, &line, args.explain.which)?;
    bisection.notes.extend(range.notes);

    args.comparison.warn_of_unused_names(&bisection.ends);
    say_errors(&bisection.ends);
    args.comparison.output.deliver(&bisection)?;
    Ok(bisection.outcome())
}
