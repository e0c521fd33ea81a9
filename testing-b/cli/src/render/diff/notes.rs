//! What a comparison's table does not show, a sentence each.

use std::mem::discriminant;

use indexmap::{IndexMap, IndexSet};

use super::rows::Standing;
use super::{Answer, some_of};
use crate::compare::rounded;
use crate::model::unit::counts_bytes;
use crate::model::{ALLOCS, Gap, Note, Report, Sources, TIME, Verdict};
use crate::render::number::{counted, quantity};
use crate::render::words;

/// How many characters a list of names may take without `-v`.
const ROOM: usize = 170;
/// In percent of the time: a gain that may well be worth some memory, and one that is hard to believe.
const LARGE_GAIN: f64 = 10.0;
const SUSPECT_GAIN: f64 = 95.0;
pub(super) const TO_SETTLE_DOUBT: &str =
    "To allow for this noise, add to [workspace.metadata.testing-b] in Cargo.toml:";

impl Answer<'_> {
    pub(super) fn notes(&self) -> Vec<String> {
        let report = self.report;
        let room = if self.is_verbose { usize::MAX } else { ROOM };
        let mut notes = self.sources(room);
        let skipped = report.skipped.iter().filter(|it| !report.lost.contains(it));
        for (heading, names, room) in [
            ("Added", &report.added, room),
            // Each has left the gate, so each is named.
            ("Removed", &report.removed, usize::MAX),
            ("Skipped", &skipped.cloned().collect(), room),
            ("Not measured", &report.unmeasured, room),
        ] {
            notes.extend(
                (!names.is_empty()).then(|| format!("{heading}: {}", some_of(names, room))),
            );
        }
        // Many benchmarks with one cause tend to get one note each on how well it explains them.
        let mut alike: IndexMap<_, Vec<&Note>> = IndexMap::new();
        for (index, note) in report.notes.iter().enumerate() {
            let kind = match note {
                Note::Explain(note) if !self.is_verbose => Ok(discriminant(note)),
                _ => Err(index),
            };
            alike.entry(kind).or_default().push(note);
        }
        notes.extend(alike.values().map(|alike| match alike.len() - 1 {
            0 => words::note(alike[0]),
            more => format!(
                "{} -v has {} like it.",
                words::note(alike[0]),
                counted(more, "note")
            ),
        }));
        if self.is_verbose && !report.is_versus {
            notes.extend(words::why_measured(&report.benchmarks));
        }
        notes.extend(gains(report, room));
        notes.extend(advice(report).into_iter().chain(gaps(report)));
        notes
    }

    /// Tells a change of the library from one of the benchmark, where the benchmark's source differs.
    fn sources(&self, room: usize) -> Vec<String> {
        let names = |sources: Sources, is_wanted: fn(Verdict) -> bool| {
            let lines = self
                .lines
                .iter()
                .filter(|it| it.benchmark.sources == sources);
            IndexSet::<_>::from_iter(
                lines
                    .filter(|it| is_wanted(it.row.verdict))
                    .map(|it| it.name()),
            )
        };
        let library = names(Sources::Head, |it| it == Verdict::Worse);
        let doubted = self.lines.iter().filter(|it| {
            it.benchmark.sources == Sources::Head
                && !matches!(it.standing, Standing::Same | Standing::Unchanged)
        });
        let doubted = IndexSet::<_>::from_iter(doubted.map(|it| it.name()));
        let steady = &names(Sources::Head, |_| true) - &doubted;
        let code = names(Sources::Profile, |it| it == Verdict::Worse);
        let profiled = names(Sources::Profile, |_| true);
        let profile = &(&names(Sources::Own, |it| it != Verdict::Same) & &profiled)
            - &names(Sources::Profile, |it| it != Verdict::Same);
        let worse = &(&names(Sources::Own, |it| it == Verdict::Worse) - &library) - &profiled;
        let gained = &names(Sources::Head, |it| it == Verdict::Better) & &worse;
        let benchmark = &(&names(Sources::Own, |it| it != Verdict::Same) & &steady) | &gained;
        let either = &worse - &benchmark;
        let sentences = [
            (
                code,
                "The code got slower, with the head's profile on both sides",
            ),
            (
                profile,
                "The change shows only where each side has its own profile",
            ),
            (
                library,
                "The code got slower, with the head's benchmark source on both sides",
            ),
            (
                benchmark,
                "The benchmark changed, and the code is no slower with the head's source",
            ),
            (
                either,
                "The benchmark changed, so it or the code may be what got slower",
            ),
        ];
        let sentences = sentences.into_iter().filter(|(names, _)| !names.is_empty());
        sentences
            .map(|(names, words)| format!("{words}: {}", some_of(&Vec::from_iter(names), room)))
            .collect()
    }
}

/// The notes that no other key of the JSON repeats.
pub(super) fn remarks(report: &Report) -> Vec<String> {
    let notes = report.notes.iter().map(words::note);
    let notes = notes.chain(gains(report, usize::MAX));
    notes
        .chain(advice(report))
        .chain(supported_thresholds(report).map(|line| format!("{TO_SETTLE_DOUBT} {line}")))
        .chain(gaps(report))
        .collect()
}

/// What to make of times that are far better.
fn gains(report: &Report, room: usize) -> Vec<String> {
    let with_gain = |least: f64| {
        (report.benchmarks.iter()).filter_map(move |benchmark| {
            let time = benchmark.rows.iter().find(|row| row.unit == TIME)?;
            let gain = -time.change.center;
            (time.verdict == Verdict::Better && gain > least).then_some((benchmark, gain))
        })
    };
    let is_memory = |unit: &str| unit == ALLOCS || counts_bytes(unit);
    let mut trades = with_gain(LARGE_GAIN).filter_map(|(benchmark, gain)| {
        let failed = Vec::from_iter(benchmark.rows.iter().filter(|row| row.fails_gate));
        let first = failed
            .first()
            .filter(|_| failed.iter().all(|it| is_memory(&it.unit)))?;
        Some((&benchmark.name, gain, *first))
    });
    let trade = trades.next().map(|(name, gain, row)| {
        let more = quantity(row.values.head - row.values.base, &row.unit);
        let others = match trades.count() {
            0 => String::new(),
            others => format!(" It is the same with {}.", counted(others, "other benchmark")),
        };
        format!(
            "{name} trades memory for time: it takes {gain:.0}% less time, and fails only for {more} \
             more.{others} If that is meant, accept it with -accept or a Benchmark-Accept line in a \
             commit's message."
        )
    });
    let names = IndexSet::<_>::from_iter(with_gain(SUSPECT_GAIN).map(|(it, _)| &it.name));
    let check = (!names.is_empty()).then(|| {
        format!(
            "Over {SUSPECT_GAIN}% faster, so check that the work is still done and not optimised away: {}",
            some_of(&Vec::from_iter(names), room)
        )
    });
    trade.into_iter().chain(check).collect()
}

fn advice(report: &Report) -> Option<String> {
    let undecided = (report.benchmarks.iter())
        .filter(|benchmark| (benchmark.rows.iter()).any(|row| !row.is_decided && !row.is_accepted));
    let budget = rounded(undecided.map(|it| it.settling_budget).max()?);
    Some(format!(
        "An undecided result was too noisy to judge. A quieter machine or -budget={budget} may settle it."
    ))
}

/// A line for Cargo.toml, with the thresholds that the intervals in doubt are narrow enough for.
pub(super) fn supported_thresholds(report: &Report) -> Option<String> {
    // A benchmark that fails was given little time for its other units, so their intervals say nothing.
    let passing = (report.benchmarks.iter()).filter(|it| !it.rows.iter().any(|row| row.fails_gate));
    let in_doubt = (passing.flat_map(|it| it.rows.iter().map(|row| (&it.name, row))))
        .filter(|(_, row)| row.is_in_doubt() && row.worst_case.is_finite());
    let items = in_doubt.map(|(name, row)| {
        // The next run's interval may end further out.
        let percent = (row.worst_case / 5.0).ceil() * 5.0;
        format!("{name}:{}={percent}", row.unit)
    });
    let items = Vec::from_iter(IndexSet::<_>::from_iter(items));
    let value = toml::Value::from(items.join(","));
    (!items.is_empty()).then(|| format!("threshold = {value}"))
}

/// The benchmarks that keep a report from passing, and whose rows do not say so.
pub(super) fn gaps(report: &Report) -> Vec<String> {
    let sentence = |gap| match gap {
        Gap::Lost(name) if report.removed.iter().any(|it| it == name) => Some(format!(
            "Not judged: {name} no longer runs, although the head has its source; accept it if that is meant"
        )),
        Gap::Lost(name) => Some(format!("Not judged: {name} is skipped on one side only")),
        Gap::Undecided(name) => Some(format!("Not passed under -strict: {name} is undecided")),
        Gap::Removed(name) => Some(format!("Not passed under -strict: {name} was removed")),
        Gap::Errors(_) | Gap::Unmeasured(_) | Gap::NothingCompared | Gap::InDoubt(_) => None,
    };
    report.gaps().into_iter().filter_map(sentence).collect()
}
