//! `cargo testb history`: how did each benchmark change over these commits or tags?

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::built::explained;
use super::comparison::ComparisonArgs;
use super::output::exit_code;
use super::points_file;
use crate::build::{Benches, Builder, Selection};
use crate::model::{Note, Outcome};
use crate::search::history::{History, Request, history};
use crate::search::{Commits, Comparer, Range};
use crate::system::journal;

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
    /// Keep the points in this file, and measure only the revisions that are newer than its last
    #[arg(long, value_name = "FILE")]
    points_file: Option<PathBuf>,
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
    let (mut revisions, range) = revisions(args, &mut commits)?;
    args.points_file
        .iter()
        .for_each(|path| journal::declare_output(path));
    let kept = args
        .points_file
        .as_deref()
        .map(points_file::read)
        .transpose()?
        .flatten();
    if let Some(kept) = &kept {
        revisions = since(kept.end(), revisions, &commits)?;
    }
    let mut history = match kept {
        Some(kept) if revisions.len() == 1 => kept,
        kept => {
            let request = Request {
                revisions: &revisions,
                samples: args.points as usize,
                cache: builder.cache_dir(),
                is_fresh: args.fresh,
            };
            let head = range.head(args.benches);
            let head = explained(builder.head(head))
                .with_context(|| commits.name_or_working_tree(head))?;
            let mut comparer = Comparer::new(&builder, commits, head, args.benches, options)?;
            extended(kept, history(&mut comparer, &request)?, args)?
        }
    };
    history
        .notes
        .extend(range.notes.into_iter().map(Note::from));

    args.comparison.output.deliver(&history)?;
    Ok(match history.measured() {
        0 | 1 => Outcome::Incomplete,
        _ => Outcome::Pass,
    })
}

/// `last`, and those of `revisions` that came after it.
fn since(last: &str, mut revisions: Vec<String>, commits: &Commits<'_>) -> Result<Vec<String>> {
    let end = &revisions[revisions.len() - 1];
    ensure!(
        commits
            .list(&[last, &format!("^{end}")])
            .is_ok_and(|apart| apart.is_empty()),
        "the points end at {last:.10}, and {} does not descend from that; a shallow clone may lack it",
        commits.name(end)
    );
    let newer = commits.list(&[end, &format!("^{last}")])?;
    revisions.retain(|id| newer.contains(id));
    revisions.insert(0, last.to_owned());
    Ok(revisions)
}

/// Adds `new` to the points that were kept, and keeps the whole. A run that measured nothing would
/// break the curves, so it is left out.
fn extended(kept: Option<History>, new: History, args: &Args) -> Result<History> {
    let Some(path) = args.points_file.as_ref().filter(|_| new.measured() > 1) else {
        return Ok(new);
    };
    let whole = match kept {
        Some(mut kept) => {
            kept.append(new);
            kept
        }
        None => new,
    };
    points_file::write(path, &whole).map(|()| whole)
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
