//! The sentences of `bisect` and `history`.

use crate::model::Both;
use crate::model::note::{CommitNote, SearchNote, Shortfall};
use crate::render::number::base_unit;

/// A note names this many of the commits that it is about.
const NAMED: usize = 3;

pub(super) fn sentence(note: &SearchNote) -> String {
    match note {
        SearchNote::About { commits, head, note } => {
            let text = match note {
                CommitNote::Build(note) => super::build::sentence(note, Both::new("it", head)),
                CommitNote::LacksSomeBenchmarks => {
                    format!("it lacks some of the benchmarks; -benches=head gives it those of {head}")
                }
                CommitNote::Problem(problem) => problem.to_string(),
            };
            match commits.len() {
                0 => text,
                1..=NAMED => format!("{}: {text}", commits.join(", ")),
                all => format!("{} and {} more: {text}", commits[..NAMED].join(", "), all - NAMED),
            }
        }
        SearchNote::StartsAtFork { given, end, fork } => format!(
            "{end} does not descend from {given}, so the range starts at {fork}, where they parted."
        ),
        SearchNote::UncommittedChanges => {
            "The range ends at HEAD. `cargo testb diff` compares the changes that are not committed."
                .to_owned()
        }
        SearchNote::NotFollowed { benchmark, unit, change } => format!(
            "{benchmark} is also worse at the end, by {change:+.2}% in {unit}, and no \
             commit was looked for. Choose it with -bench to find one.",
            unit = base_unit(unit)
        ),
        SearchNote::FromBranch { commit, merge } => {
            format!("{commit} came from a branch, with the merge {merge}.")
        }
        SearchNote::MayBeFromBranch => "The change came with a merge. It may be from a commit of \
             the merged branch, which could not all be measured."
            .to_owned(),
        SearchNote::FromMergeItself => "The merged branch does not account for this change. It is \
             from the merge's own edits, or from the two sides together."
            .to_owned(),
        SearchNote::StepsFallShort { benchmark, unit, share, reason } => format!(
            "The commits that were found account for {:.0}% of the change in {unit} of {benchmark}. {}.",
            // Adding zero turns -0 into 0.
            100.0 * share + 0.0,
            shortfall(reason),
            unit = base_unit(unit)
        ),
        SearchNote::UndecidedStep { benchmark, unit, from, to } => format!(
            "Undecided: {unit} of {benchmark} may have changed in {from}..{to}. A quieter machine \
             or a larger -budget may settle it.",
            unit = base_unit(unit)
        ),
        SearchNote::Reused { comparisons } => format!(
            "An earlier run gave {comparisons} of the comparisons; -fresh measures them again."
        ),
    }
}

fn shortfall(reason: &Shortfall) -> String {
    match reason {
        Shortfall::Noise(spans) => format!(
            "{} could not be judged. A quieter machine or a larger -budget may settle it",
            Vec::from_iter(spans.iter().map(|ends| ends.join(".."))).join(", ")
        ),
        Shortfall::Spread => "No other commit changed it enough to tell. It may have come in many \
             small changes, which `cargo testb history` would show"
            .to_owned(),
        Shortfall::TooManySteps => {
            "The search stops after this many commits. `cargo testb history` finds them all"
                .to_owned()
        }
    }
}
