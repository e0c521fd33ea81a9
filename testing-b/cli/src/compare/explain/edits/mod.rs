//! Which edit made a function's cost change.
//!
//! The edit is often not where the cost is: a lost capacity shows in each later `push`. So [`hunks`]
//! and [`dependencies`] list the suspects, [`ties`] finds the lines that each bears on, and
//! [`evidence`] scores each by the part of the change that comes by those lines.

mod dependencies;
mod evidence;
mod hunks;
#[cfg(test)]
mod tests;
mod ties;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::evidence::{Evidence, Suspect};
use self::hunks::Hunk;
use super::finding::Sources;
use super::outline::{self, CodeLine, Item};
use super::tally::Charge;
use crate::model::{Both, Edit, Side};
use crate::profile::Profile;
use crate::profile::source::Source;
use crate::system::files;

/// An edit with a lower score is named only if no other comes near it.
const GOOD_SCORE: f64 = 0.4;
/// One with less is never named.
const LEAST_SCORE: f64 = 0.09;
/// Just above that of an edit which only runs. Such a one is not named if data or a manifest differs too.
const TIED_SCORE: f64 = 0.11;
/// An edit with this share of the best score is a rival.
const NEAR: f64 = 0.85;
/// With more rivals than this, the evidence points to no edit.
const MOST_RIVALS: usize = 2;
/// An edit that explains one function also gets those for which it has this share of the best score.
const GOOD_ENOUGH: f64 = 0.6;
/// How much of a hunk a report shows.
const MOST_LINES: usize = 4;
const MOST_CHARACTERS: usize = 200;

/// One side's version of a source file.
struct File {
    /// From the top of the repository.
    path: PathBuf,
    source: Source,
    items: Vec<Item>,
}

/// The difference between the sides, and the sources that the profiles name.
pub(super) struct Edits {
    roots: Both<PathBuf>,
    files: Both<BTreeMap<PathBuf, File>>,
    /// The source files that differ.
    changed: BTreeSet<PathBuf>,
    dependencies: Vec<Edit>,
    /// Whether a file differs that may bear on the program and has no suspects.
    has_other_changes: bool,
}

impl Edits {
    pub(super) fn new(sources: &Sources<'_>, rounds: &[Both<Profile>]) -> Self {
        let roots = sources.roots;
        let sampled = Side::BOTH.into_iter().flat_map(|side| {
            let places = rounds.iter().flat_map(move |round| &round[side].places);
            let names = BTreeSet::from_iter(places.map(|place| &*place.file));
            (names.into_iter()).filter_map(move |name| within(roots[side], name.as_ref()))
        });
        let sampled = BTreeSet::from_iter(sampled);
        let differing = sources.differing.iter();
        let mut changed =
            BTreeSet::from_iter(differing.filter_map(|it| within(roots.head, &it.head)));
        let read = |side, path: &Path| (sources.read)(side, &roots[side].join(path));
        let mut dependencies = Vec::new();
        for lock in changed.iter().filter(|it| it.ends_with("Cargo.lock")) {
            let texts = Both::from_fn(|side| read(side, lock).text());
            let texts = texts.each_ref().map(String::as_str);
            dependencies.extend(dependencies::changed(&lock.to_string_lossy(), texts));
        }
        let is_understood = |file: &PathBuf| {
            (file.extension()).is_some_and(|it| it == "rs" || it == "md" || it == "lock")
        };
        let has_other_changes = !changed.iter().all(is_understood);
        // A file of constants has no samples.
        changed.retain(|it| sampled.contains(it) || it.extension().is_some_and(|it| it == "rs"));
        let file = |side, path: &PathBuf| {
            let source = read(side, path);
            let items = outline::items(&source.text());
            let file = File {
                path: path.clone(),
                source,
                items,
            };
            (path.clone(), file)
        };
        Self {
            roots: roots.map(Path::to_owned),
            files: Both::from_fn(|side| sampled.union(&changed).map(|it| file(side, it)).collect()),
            changed,
            dependencies,
            has_other_changes,
        }
    }

    /// `name` is as a profile has it.
    fn file(&self, side: Side, name: &str) -> Option<&File> {
        self.files[side].get(&within(&self.roots[side], name.as_ref())?)
    }

    /// The edit behind each cause, where the evidence points to one. `causes` has each one's change,
    /// and each charge the index of its cause. `change` is the result's, in the same unit.
    pub(super) fn blame(
        &self,
        charges: &[(Option<usize>, &Charge<'_>)],
        causes: &[f64],
        change: f64,
    ) -> Vec<Option<Edit>> {
        let changed = |side| Vec::from_iter(self.changed.iter().map(|it| &self.files[side][it]));
        let hunks = hunks::between(Both::from_fn(changed)).into_iter();
        let dependencies = self.dependencies.iter().map(Suspect::Dependency);
        let suspects = Vec::from_iter(hunks.map(Suspect::Hunk).chain(dependencies));
        let evidence = evidence::gather(self, &suspects, charges, change);
        let score = |suspect: usize, cause: usize| {
            evidence[suspect].score(&suspects[suspect], cause, causes[cause], change)
        };
        let best = |cause| {
            (0..suspects.len())
                .map(|it| score(it, cause))
                .fold(0.0, f64::max)
        };
        let best = Vec::from_iter((0..causes.len()).map(best));
        let edit = |suspect: usize| match &suspects[suspect] {
            Suspect::Hunk(hunk) => excerpt(hunk, &evidence[suspect]),
            Suspect::Dependency(edit) => (*edit).clone(),
        };

        // The suspect that explains most takes its causes, and so on with those that are left.
        let mut blamed = vec![None; causes.len()];
        let least = match self.has_other_changes {
            true => TIED_SCORE,
            false => LEAST_SCORE,
        };
        let mut left = Vec::from_iter((0..causes.len()).filter(|&it| best[it] >= least));
        while !left.is_empty() {
            let taken_by = |suspect| {
                let fits = |&cause: &usize| score(suspect, cause) >= GOOD_ENOUGH * best[cause];
                Vec::from_iter(left.iter().copied().filter(fits))
            };
            let weight = |suspect, of: &[usize]| -> f64 {
                of.iter()
                    .map(|&it| causes[it].abs() * score(suspect, it))
                    .sum()
            };
            // Of equals the first is taken.
            let weights = (0..suspects.len())
                .rev()
                .map(|it| (it, weight(it, &taken_by(it))));
            let (guilty, most) = weights
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .expect("some score is above zero");
            let taken = taken_by(guilty);
            let is_rival = |&it: &usize| it != guilty && weight(it, &taken) >= NEAR * most;
            let rivals = Vec::from_iter((0..suspects.len()).filter(is_rival));
            let is_good =
                most >= GOOD_SCORE * taken.iter().map(|&it| causes[it].abs()).sum::<f64>();
            if rivals.len() <= if is_good { MOST_RIVALS } else { 0 } {
                let rivals = rivals.into_iter().map(edit);
                let found = Edit {
                    rivals: rivals
                        .map(|it| format!("{}:{}", it.file, it.line))
                        .collect(),
                    ..edit(guilty)
                };
                (taken.iter()).for_each(|&cause| blamed[cause] = Some(found.clone()));
            }
            left.retain(|cause| !taken.contains(cause));
        }
        blamed
    }
}

fn within(root: &Path, file: &Path) -> Option<PathBuf> {
    Some(files::normalize(file).strip_prefix(root).ok()?.to_owned())
}

/// A hunk as a report shows it. Of a long one, that is the part around its costliest line.
fn excerpt(hunk: &Hunk<'_>, evidence: &Evidence<'_>) -> Edit {
    let Both { base, head } = Both::from_fn(|side| hunk.lines(side));
    let (file, item) = hunk.item();
    let cost = |at: &usize| {
        evidence
            .lines
            .get(&head[*at].number)
            .copied()
            .unwrap_or(0.0)
    };
    let costliest = (0..head.len())
        .rev()
        .max_by(|a, b| cost(a).total_cmp(&cost(b)));
    // Lines that were only removed are told by the line that now stands there.
    let start = item.lines[hunk.lines.head.start.min(item.lines.len() - 1)].number;
    let removed = base
        .len()
        .min(MOST_LINES.saturating_sub(head.len()).max(MOST_LINES / 2));
    let added = head.len().min(MOST_LINES - removed);
    // Harmless edits may stand next to it, so the removed lines are those most like the costliest.
    let shared = |at: &usize| {
        let wanted = costliest.map_or(&[][..], |it| &head[it].tokens);
        base[*at]
            .tokens
            .iter()
            .filter(|it| wanted.contains(it))
            .count()
    };
    let likest = (0..base.len()).rev().max_by_key(shared);
    let around = |middle: Option<usize>, count: usize, all: usize| {
        let first = middle
            .unwrap_or(0)
            .saturating_sub(count.saturating_sub(1) / 2)
            .min(all - count);
        first..first + count
    };
    let texts = |side: Side, lines: &[CodeLine]| {
        let text = |line: &CodeLine| hunk.items[side]?.0.source.line(line.number);
        let texts = lines.iter().filter_map(text);
        Vec::from_iter(texts.map(|text| text.chars().take(MOST_CHARACTERS).collect()))
    };
    Edit {
        file: file.path.to_string_lossy().into_owned(),
        line: costliest.map_or(start, |at| head[at].number).into(),
        start: start.into(),
        removed: texts(Side::Base, &base[around(likest, removed, base.len())]),
        added: texts(Side::Head, &head[around(costliest, added, head.len())]),
        omitted: base.len() + head.len() - removed - added,
        ..Edit::default()
    }
}
