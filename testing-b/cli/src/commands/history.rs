//! `cargo testb history`: how did each benchmark change over these commits or tags?

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::built::explained;
use super::comparison::{ComparisonArgs, exit_code};
use crate::build::{Benches, Builder, Selection};
use crate::model::{Note, Outcome};
use crate::search::history::{Request, history};
use crate::search::{Commits, Comparer, Range};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 2 if fewer than two revisions could be measured. A step does not fail it."
)]
pub(super) struct Args {
    /// A range, as A..B, as A B, or as A for A..HEAD; or three or more revisions [default: all up to HEAD]
    #[arg(value_name = "REVISION")]
    revisions: Vec<String>,
    /// Of the commits within the range, take only those that have a tag
    #[arg(long)]
    tags: bool,
    /// Measure this many revisions, evenly spaced, and then more wherever something moved
    #[arg(long, value_name = "N", default_value = "12", value_parser = clap::value_parser!(u32).range(2..))]
    points: u32,
    /// Measure again what an earlier run has measured
    #[arg(long)]
    fresh: bool,
    /// Whose benchmark sources a commit gets. The head is the range's end if that is given, or else the working tree
    #[arg(long, value_enum, value_name = "WHOSE", default_value = "own")]
    benches: Benches,
    #[command(flatten)]
    comparison: ComparisonArgs,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(args: Args) -> ExitCode {
    exit_code(measure(&args))
}

fn measure(args: &Args) -> Result<Outcome> {
    let options = args.comparison.options()?;
    let builder = Builder::open(&args.selection)?;
    let mut commits = Commits::new(builder.repository())?;
    let (revisions, range) = revisions(args, &mut commits)?;
    let request = Request {
        revisions: &revisions,
        samples: args.points as usize,
        cache: builder.cache_dir(),
        is_fresh: args.fresh,
    };
    let head = range.head(args.benches);
    let head = explained(builder.head(head)).with_context(|| commits.name_or_working_tree(head))?;
    let mut comparer = Comparer::new(&builder, commits, head, args.benches, options)?;
    let mut history = history(&mut comparer, &request)?;
    history
        .notes
        .extend(range.notes.into_iter().map(Note::from));

    args.comparison.deliver(&history)?;
    Ok(match history.measured() {
        0 | 1 => Outcome::Incomplete,
        _ => Outcome::Pass,
    })
}

/// The commits to choose from, oldest first, and the range from the first to the last.
fn revisions(args: &Args, commits: &mut Commits<'_>) -> Result<(Vec<String>, Range)> {
    let (mut ids, range) = match &args.revisions[..] {
        [] => {
            let end = commits.resolve("HEAD")?;
            let ids = match args.tags {
                true => commits.list(&[&end])?,
                false => commits.list(&["--first-parent", &end])?,
            };
            let range = commits.range_up_to_head(ids[0].clone())?;
            (ids, range)
        }
        [first] | [first, _] => {
            let range = commits.range(first, args.revisions.get(1).map(String::as_str))?;
            let mut ids = commits.line(&range.start, &range.end)?;
            // A tag may be on a branch that was merged.
            if args.tags {
                ids.splice(
                    1..,
                    commits.list(&[&range.end, &format!("^{}", range.start)])?,
                );
            }
            (ids, range)
        }
        several => {
            let ids = several.iter().map(|revision| commits.resolve(revision));
            let ids = ids.collect::<Result<Vec<_>>>()?;
            let ids = commits.sorted(&ids)?;
            let range = Range::between(ids[0].clone(), ids[ids.len() - 1].clone());
            (ids, range)
        }
    };
    if args.tags {
        let is_given_start = |id: &String| !args.revisions.is_empty() && *id == range.start;
        ids.retain(|id| commits.is_tagged(id) || is_given_start(id) || *id == range.end);
    }
    let what = if args.tags { "tag" } else { "commit" };
    ensure!(
        ids.len() > 1,
        "there is no {what} before {}; a shallow clone may lack them",
        commits.name(&range.end)
    );
    Ok((ids, range))
}
