//! Finds the benchmarks of the two sides, and pairs them up by name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Error, Result, anyhow};
use indexmap::IndexMap;
use testing_b_protocol::Suggestion;

use super::process::{Leaf, Listing, Pair, Subject};
use super::renames::{self, Unpaired};
use super::{Built, Options, Progress, Task};
use crate::build::BenchBinary;
use crate::model::{Both, Note, Problem, Report, Side, Sources};

/// Each binary of one side, with what it holds.
type Listed<'a> = Vec<(&'a BenchBinary, Listing)>;
/// Each side's copy of a benchmark, by the name that the report gives it.
type Named<'a> = Vec<(String, Both<Option<Placed<'a>>>)>;
type Placed<'a> = (&'a BenchBinary, &'a Leaf);

/// The shard's benchmarks that both sides have. The others go into `report`.
pub(crate) fn tasks(built: &Built, options: &Options, report: &mut Report) -> Result<Vec<Task>> {
    let mut list_side =
        |side| list(&built.programs[side], Some(side), options, report).context(side);
    let mut listed = Both::new(list_side(Side::Base)?, list_side(Side::Head)?);
    prefer_own_to_borrowed(&mut listed);
    leave_out_broken_targets(&mut listed);
    let with_head_source = list_with_head_source(built, options, report);

    // The tasks of each benchmark, which stay in one shard.
    let mut benchmarks = Vec::new();
    let twin_of =
        |(binary, leaf): Placed<'_>| with_head_source.get(&(binary.prefix(), leaf.to_string()));
    let mut named = by_name(&listed);
    pair_renamed(&mut named, &listed, |head| twin_of(head).is_some(), report);
    for (name, sides) in named {
        let twin = sides.head.and_then(twin_of);
        let own_sources = if twin.is_some() {
            Sources::Own
        } else {
            Sources::Same
        };
        let bases = [
            (sides.base.map(subject), own_sources),
            (twin.cloned(), twin.map_or(Sources::Head, sources_of)),
        ];
        let tasks = bases.into_iter().filter_map(|(base, sources)| {
            let (name, sides) = (name.clone(), Both::new(base?, subject(sides.head?)));
            Some(Task::new(Pair { name, sides }, sources))
        });
        let tasks = Vec::from_iter(tasks);
        match (sides.base, sides.head) {
            _ if !tasks.is_empty() => benchmarks.push(tasks),
            (Some(base @ (binary, leaf)), _) => {
                note_absence(name.clone(), leaf, Side::Head, &listed, report);
                // The head's source has it, and yet it does not run.
                let mut sources = twin_of(base)
                    .map(|it| &it.binary)
                    .into_iter()
                    .chain([binary]);
                if report.removed.last() == Some(&name) && sources.any(|it| it.is_kept_by_head) {
                    report.lost.push(name);
                }
            }
            (_, Some((_, leaf))) => note_absence(name, leaf, Side::Base, &listed, report),
            (None, None) => {}
        }
    }
    if benchmarks.is_empty() && report.errors.is_empty() {
        if !report.removed.is_empty() || !report.skipped.is_empty() {
            report.errors.push(Problem::NothingInCommon);
        } else if report.added.is_empty() {
            return Err(no_match(&built.programs.head, options));
        } else {
            report.note(Note::AllAdded);
        }
    }
    for list in [&mut report.added, &mut report.removed, &mut report.skipped] {
        *list = options.shard.share(std::mem::take(list));
    }
    (report.lost).retain(|name| report.skipped.contains(name) || report.removed.contains(name));
    report.sharded = (options.shard.of > 1).then(|| digest(&benchmarks, built));
    let has_any = !benchmarks.is_empty();
    let tasks = options.shard.share(benchmarks).concat();
    report.is_empty_shard = has_any && tasks.is_empty();
    Ok(tasks)
}

/// Stands for what the shards share out. A working tree has no commit, so its changed sources count.
/// Other files do not, since one shard's report may lie among the next one's.
fn digest(benchmarks: &[Vec<Task>], built: &Built) -> String {
    let names = (benchmarks.iter().flatten()).map(|task| &task.pair.sides.head.leaf.name);
    let files = built.files.iter().map(|file| &file.head);
    let sources = files.filter(|file| file.extension().is_some_and(|it| it == "rs"));
    let sources = BTreeSet::from_iter(sources.flat_map(fs::read));
    let mut hasher = DefaultHasher::new();
    (Vec::from_iter(names), sources).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Gives each benchmark that has been [renamed](renames) its former self as its base.
fn pair_renamed<'a>(
    named: &mut Named<'a>,
    listed: &Both<Listed<'_>>,
    has_twin: impl Fn(Placed<'a>) -> bool,
    report: &mut Report,
) {
    let only_on = |side: Side| {
        let others = listed[side.other()].iter().map(|(_, listing)| listing);
        let stopped =
            others.flat_map(|it| it.skipped.iter().chain(it.failed.iter().map(|it| &it.0)));
        let is_absent = |leaf: &Leaf| !stopped.clone().any(|it| is_within(&leaf.name, it));
        let alone = (named.iter().enumerate())
            .filter(|(_, (_, sides))| {
                sides[side.other()].is_none() && !sides.head.is_some_and(&has_twin)
            })
            .filter_map(|(at, (_, sides))| Some((at, sides[side].filter(|it| is_absent(it.1))?)));
        let unpaired = |(binary, leaf): Placed<'a>| Unpaired {
            group: (binary.prefix(), leaf.cpu),
            name: &leaf.name,
            is_in_library: binary.kind.is_some(),
        };
        alone.map(|(at, it)| (at, unpaired(it))).unzip()
    };
    let (old_places, removed): (Vec<_>, Vec<_>) = only_on(Side::Base);
    let (new_places, added): (Vec<_>, Vec<_>) = only_on(Side::Head);
    let mut taken = HashSet::new();
    for (new, old) in new_places
        .into_iter()
        .zip(renames::former(&removed, &added))
    {
        if let Some(old) = old.map(|index| old_places[index]) {
            named[new].1.base = named[old].1.base;
            report.note(Note::Renamed(
                Both::new(old, new).map(|at| named[at].0.clone()),
            ));
            taken.insert(named[old].0.clone());
        }
    }
    named.retain(|(name, _)| !taken.contains(name));
}

fn sources_of(twin: &Subject) -> Sources {
    match twin.binary.has_head_profile {
        true => Sources::Profile,
        false => Sources::Head,
    }
}

fn subject((binary, leaf): Placed<'_>) -> Subject {
    let (binary, leaf) = (binary.clone(), leaf.clone());
    Subject {
        binary,
        leaf,
        sources: None,
    }
}

/// Says why the side `absent` lacks a benchmark, unless a failure says so already.
fn note_absence(
    name: String,
    leaf: &Leaf,
    absent: Side,
    listed: &Both<Listed<'_>>,
    report: &mut Report,
) {
    let mut listings = listed[absent].iter().map(|(_, listing)| listing);
    let covers = |other: &String| is_within(&leaf.name, other);
    if listings.clone().any(|it| it.skipped.iter().any(covers)) {
        report.lost.push(name.clone());
        report.skipped.push(name);
    } else if !listings.any(|it| it.failed.iter().any(|(other, _)| covers(other))) {
        Both::new(&mut report.added, &mut report.removed)[absent].push(name);
    }
}

/// The head's benchmarks on the base's code, by target and name. One may fail there, since it may
/// check something that only the head's code does.
fn list_with_head_source(
    built: &Built,
    options: &Options,
    report: &mut Report,
) -> HashMap<(String, String), Subject> {
    let mut subjects = HashMap::new();
    for binary in &built.with_head_source {
        let prefix = binary.prefix();
        let failed = match binary.list(options, |_| {}) {
            Ok(Listing { leaves, failed, .. }) => {
                let keyed =
                    |leaf: &Leaf| ((prefix.clone(), leaf.to_string()), subject((binary, leaf)));
                subjects.extend(leaves.iter().map(keyed));
                failed.into_iter().map(|(name, _)| name).collect()
            }
            Err(_) => vec![binary.id().to_string()],
        };
        for benchmark in failed {
            report.note(Note::HeadSourceDoesNotRun { benchmark });
        }
    }
    subjects
}

/// The error for a `-bench` that matches nothing, with the name that is most like it.
fn no_match(programs: &[BenchBinary], options: &Options) -> Error {
    match programs
        .iter()
        .find_map(|it| it.suggestion(&options.arguments))
    {
        Some(Suggestion { pattern, name }) => {
            anyhow!("no benchmark matches; the nearest is {name}, which -bench='{pattern}' selects")
        }
        None => anyhow!("no benchmark matches"),
    }
}

/// What each of one side's programs holds. Failures and notes go into `report`.
pub(crate) fn list<'a>(
    programs: &'a [BenchBinary],
    side: Option<Side>,
    options: &Options,
    report: &mut Report,
) -> Result<Listed<'a>> {
    let progress = Progress::new(&options.step);
    let mut listed = Vec::new();
    for binary in programs {
        let show = |name: &str| progress.show(format_args!("listing {name}"));
        let listing = match binary.list(options, show) {
            Ok(listing) => listing,
            // The other targets can still be compared.
            Err(error) if error.is_the_targets() && programs.len() > 1 => {
                let (benchmark, log) = (binary.id().to_string(), error.to_string());
                report.errors.push(Problem::Failed {
                    benchmark,
                    side,
                    log,
                });
                Listing {
                    is_broken: true,
                    ..Listing::default()
                }
            }
            Err(error) => return Err(error.into()),
        };
        if listing.has_returned_early {
            report.note(Note::TargetReturned {
                target: binary.id().to_string(),
            });
        }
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
        listed.push((binary, listing));
    }
    Ok(listed)
}

fn is_within(name: &str, parent: &str) -> bool {
    (name.strip_prefix(parent)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A target that one side cannot list has an error. Its benchmarks were neither added nor removed.
fn leave_out_broken_targets(listed: &mut Both<Listed<'_>>) {
    let broken = listed
        .iter()
        .flatten()
        .filter(|(_, listing)| listing.is_broken);
    let broken = Vec::from_iter(broken.map(|(binary, _)| binary.prefix()));
    for side in listed.iter_mut() {
        side.retain(|(binary, _)| !broken.contains(&binary.prefix()));
    }
}

/// A benchmark that has moved to a new target is in the base twice: where it was, and in the target
/// that the base borrows. The first one counts.
fn prefer_own_to_borrowed(Both { base, head }: &mut Both<Listed<'_>>) {
    let mut moved = HashSet::new();
    for (binary, listing) in base.iter().filter(|(own, _)| !own.is_borrowed) {
        let now = (head.iter()).find(|(other, _)| other.id() == binary.id());
        let has_left = |leaf: &&Leaf| now.is_none_or(|(_, now)| !now.leaves.contains(leaf));
        moved.extend(
            listing
                .leaves
                .iter()
                .filter(has_left)
                .map(|leaf| leaf.name.clone()),
        );
    }
    for (_, listing) in base.iter_mut().filter(|(own, _)| own.is_borrowed) {
        listing.leaves.retain(|leaf| !moved.contains(&leaf.name));
    }
}

/// Benchmarks pair by name, so that one may move to another target. A name that several targets
/// have gets its package and target in front.
fn by_name<'a>(listed: &'a Both<Listed<'a>>) -> Named<'a> {
    let leaves = |side: Side| {
        (listed[side].iter())
            .flat_map(|(binary, listing)| listing.leaves.iter().map(|leaf| (*binary, leaf)))
    };
    let mut ambiguous = HashSet::new();
    for side in Side::BOTH {
        let mut owners = HashMap::new();
        for (binary, leaf) in leaves(side) {
            if !std::ptr::eq(*owners.entry(&leaf.name).or_insert(binary), binary) {
                ambiguous.insert(&leaf.name);
            }
        }
    }
    let mut pairs = IndexMap::<_, Both<Option<(&BenchBinary, &Leaf)>>>::new();
    for side in [Side::Head, Side::Base] {
        for (binary, leaf) in leaves(side) {
            let place = (ambiguous.contains(&leaf.name)).then(|| binary.prefix());
            let key = (place.unwrap_or_default(), &leaf.name, leaf.cpu);
            pairs.entry(key).or_default()[side] = Some((binary, leaf));
        }
    }
    let named = pairs.into_iter().map(|((place, ..), sides)| {
        let (_, leaf) = sides.head.or(sides.base).expect("one side has it");
        (format!("{place}{leaf}"), sides)
    });
    named.collect()
}
