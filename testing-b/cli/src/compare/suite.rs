//! Finds the benchmarks of the two sides, and pairs them up by name.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::process::{Leaf, Listing, Pair, Program, Subject};
use super::{Comparison, Options, Progress};
use crate::model::{Both, Note, Problem, Report, Side};

/// Each program of one side, with what it holds.
type Listed<'a> = Vec<(&'a Program, Listing)>;
/// Each side's copy of a benchmark, by the name that the report gives it.
type Named<'a> = Vec<(String, Both<Option<(&'a Program, &'a Leaf)>>)>;

/// Measures every benchmark that both sides have. An error here leaves nothing to report. One
/// benchmark's error is part of the report.
pub(crate) fn compare(programs: &Both<Vec<Program>>, options: &Options) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    let pairs = pairs(programs, options, &mut comparison.report)?;
    comparison.measure(&pairs, options)?;
    Ok(comparison)
}

/// The shard's benchmarks that both sides have. The others go into `report`.
pub(crate) fn pairs(
    programs: &Both<Vec<Program>>,
    options: &Options,
    report: &mut Report,
) -> Result<Vec<Pair>> {
    let mut list = |side| list(&programs[side], Some(side), options, report).context(side);
    let mut listed = Both::new(list(Side::Base)?, list(Side::Head)?);
    prefer_own_to_borrowed(&mut listed);
    let mut pairs = Vec::new();
    for (name, sides) in by_name(&listed) {
        let (leaf, absent, list) = match (sides.base, sides.head) {
            (Some(base), Some(head)) => {
                let sides = Both::new(base, head).map(|(program, leaf)| Subject {
                    program: program.clone(),
                    leaf: leaf.clone(),
                });
                pairs.push(Pair { name, sides });
                continue;
            }
            (None, Some((_, leaf))) => (leaf, Side::Base, &mut report.added),
            (Some((_, leaf)), None) => (leaf, Side::Head, &mut report.removed),
            (None, None) => continue,
        };
        let mut others = listed[absent].iter().map(|(_, listing)| listing);
        let covers = |other: &String| is_within(&leaf.name, other);
        if others.clone().any(|l| l.skipped.iter().any(covers)) {
            report.lost.push(name.clone());
            report.skipped.push(name);
        } else if !others.any(|l| l.failed.iter().any(|(other, _)| covers(other))) {
            list.push(name);
        }
    }
    if pairs.is_empty() && report.errors.is_empty() {
        if !report.removed.is_empty() || !report.skipped.is_empty() {
            (report.errors).push(Problem::NothingInCommon);
        } else if report.added.is_empty() {
            bail!("no benchmark matches");
        } else {
            report.note(Note::AllAdded);
        }
    }
    for list in [&mut report.added, &mut report.removed, &mut report.skipped] {
        *list = options.shard.share(std::mem::take(list));
    }
    report.lost.retain(|name| report.skipped.contains(name));
    let count = pairs.len();
    let pairs = options.shard.share(pairs);
    report.shard = Some(options.shard).filter(|shard| shard.of > 1);
    report.is_empty_shard = pairs.is_empty() && count > 0;
    Ok(pairs)
}

/// What each of one side's programs holds. Failures and notes go into `report`.
pub(crate) fn list<'a>(
    programs: &'a [Program],
    side: Option<Side>,
    options: &Options,
    report: &mut Report,
) -> Result<Listed<'a>> {
    let progress = Progress::new(&options.step);
    let mut listed = Vec::new();
    for program in programs {
        let show = |name: &str| progress.show(format_args!("listing {name}"), None);
        let listing = program.list(options, show)?;
        // A parent fails with its sub-benchmark, and has nothing to add.
        for (name, log) in &listing.failed {
            let has_failed_sub =
                (listing.failed.iter()).any(|(sub, _)| sub != name && is_within(sub, name));
            if !log.is_empty() || !has_failed_sub {
                (report.errors).push(Problem::Failed {
                    benchmark: name.clone(),
                    side,
                    log: log.clone(),
                });
            }
        }
        listing
            .notes
            .iter()
            .for_each(|note| report.note(Note::Worker(note.clone())));
        listed.push((program, listing));
    }
    Ok(listed)
}

fn is_within(name: &str, parent: &str) -> bool {
    (name.strip_prefix(parent)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A benchmark that has moved to a new target is in the base twice: where it was, and in the target
/// that the base borrows. The first one counts.
fn prefer_own_to_borrowed(Both { base, head }: &mut Both<Listed<'_>>) {
    let mut moved = HashSet::new();
    for (program, listing) in base.iter().filter(|(own, _)| !own.binary.is_borrowed) {
        let now = (head.iter()).find(|(other, _)| other.binary.id() == program.binary.id());
        let has_left = |leaf: &&Leaf| now.is_none_or(|(_, now)| !now.leaves.contains(leaf));
        moved.extend(
            listing
                .leaves
                .iter()
                .filter(has_left)
                .map(|leaf| leaf.name.clone()),
        );
    }
    for (_, listing) in base.iter_mut().filter(|(own, _)| own.binary.is_borrowed) {
        listing.leaves.retain(|leaf| !moved.contains(&leaf.name));
    }
}

/// Benchmarks pair by name, so that one may move to another target. A name that several targets
/// have gets its package and target in front.
fn by_name<'a>(listed: &'a Both<Listed<'a>>) -> Named<'a> {
    let leaves = |side: Side| {
        (listed[side].iter())
            .flat_map(|(program, listing)| listing.leaves.iter().map(|leaf| (*program, leaf)))
    };
    let mut ambiguous = HashSet::new();
    for side in Side::BOTH {
        let mut owners = HashMap::new();
        for (program, leaf) in leaves(side) {
            if !std::ptr::eq(*owners.entry(&leaf.name).or_insert(program), program) {
                ambiguous.insert(&leaf.name);
            }
        }
    }
    let mut pairs = IndexMap::<_, Both<Option<(&Program, &Leaf)>>>::new();
    for side in [Side::Head, Side::Base] {
        for (program, leaf) in leaves(side) {
            let place = (ambiguous.contains(&leaf.name)).then(|| program.binary.prefix());
            let key = (place.unwrap_or_default(), &leaf.name, leaf.cpu);
            pairs.entry(key).or_default()[side] = Some((program, leaf));
        }
    }
    let named = pairs.into_iter().map(|((place, ..), sides)| {
        let (_, leaf) = sides.head.or(sides.base).expect("one side has it");
        (format!("{place}{leaf}"), sides)
    });
    named.collect()
}
