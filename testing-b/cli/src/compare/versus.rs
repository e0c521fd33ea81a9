//! Pairs up implementations within one build: benchmarks whose names differ in only one place.
//!
//! The user names each implementation by a *word*. Taking the word out of a benchmark's name leaves
//! its *frame*, such as `BenchmarkSort/algo=` and `/size=8`. Benchmarks with the same frame are a pair.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::process::{Pair, Subject};
use super::{Comparison, Options, Task, suite};
use crate::build::BenchBinary;
use crate::model::{Both, Note, Problem, Report, Sources};

const PREFIX: &str = "Benchmark";
/// An error lists this many of the names that there are.
const LISTED_IN_AN_ERROR: usize = 10;

/// Measures the benchmarks of each later word against those of the first.
pub(crate) fn versus(
    programs: &[BenchBinary],
    words: &[String],
    options: &Options,
) -> Result<Comparison> {
    let mut listed = Report::default();
    let (mut subjects, mut failures, mut skips) = (Vec::new(), Vec::new(), Vec::new());
    for (binary, listing) in suite::list(programs, None, options, &mut listed)? {
        subjects.extend(listing.leaves.into_iter().map(|leaf| Subject {
            binary: binary.clone(),
            leaf,
            sources: None,
        }));
        failures.extend(
            listing
                .failed
                .into_iter()
                .filter(|(_, log)| !log.is_empty()),
        );
        skips.extend(listing.skipped);
    }
    let is_named = |name: &str| words.iter().any(|word| has(name, word));
    let mut comparison = Comparison::default();
    let report = &mut comparison.report;
    report.notes = listed.notes;
    report.skipped = skips.into_iter().filter(|name| is_named(name)).collect();
    for (benchmark, log) in failures {
        match is_named(&benchmark) {
            true => report.errors.push(Problem::Failed {
                benchmark,
                side: None,
                log,
            }),
            false => report.note(Note::ParentFailed { benchmark }),
        }
    }
    keep_rivals_apart(&mut subjects, words);
    match pair_up(&subjects, words, report) {
        // A failure is the likelier reason why there is nothing to pair.
        Err(_) if !report.errors.is_empty() => {}
        pairs => {
            let task = |pair| Task::new(pair, Sources::Same);
            let tasks = Vec::from_iter(pairs?.into_iter().map(task));
            comparison.measure(&tasks, &[], options)?;
        }
    }
    comparison.report.is_versus = true;
    for (benchmark, task) in (comparison.report.benchmarks.iter_mut()).zip(&comparison.origins) {
        benchmark.base_name = Some(task.pair.sides.base.leaf.to_string());
    }
    Ok(comparison)
}

/// Has each implementation's rounds run as if its rivals were not selected. Otherwise only the later
/// one would meet the heap that the earlier one leaves.
fn keep_rivals_apart(subjects: &mut [Subject], words: &[String]) {
    let is_one_suite = |a: &Subject, b: &Subject| a.binary.executable == b.binary.executable;
    for suite in subjects.chunk_by_mut(is_one_suite) {
        let names = Vec::from_iter(suite.iter().map(|it| it.leaf.name.clone()));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        for word in words {
            let kept = without_rivals(&names, word, words);
            for subject in suite.iter_mut().filter(|it| has(&it.leaf.name, word)) {
                subject.sources = Some(kept.iter().map(ToString::to_string).collect());
            }
        }
    }
}

/// Those of `names` that have `word`, that fit no frame, or that come before every implementation.
fn without_rivals<'a>(names: &[&'a str], word: &str, words: &[String]) -> Vec<&'a str> {
    let own_frames = Vec::from_iter(names.iter().flat_map(|name| frames(name, word)));
    let fits = |name: &str| {
        let is_framed = |[before, after]: &[String; 2]| {
            (name.strip_prefix(before)).is_some_and(|rest| rest.ends_with(after))
        };
        own_frames.iter().any(is_framed)
    };
    let has_any = |name: &str| words.iter().any(|word| has(name, word));
    let (shared, rest) = names.split_at(names.iter().take_while(|it| !has_any(it)).count());
    let own = (rest.iter()).filter(|name| has(name, word) || !(has_any(name) || fits(name)));
    shared.iter().chain(own).copied().collect()
}

fn has(name: &str, word: &str) -> bool {
    !frames(name, word).is_empty()
}

/// Benchmarks that have a word and no counterpart get a note.
fn pair_up(subjects: &[Subject], words: &[String], report: &mut Report) -> Result<Vec<Pair>> {
    let (first, others) = words.split_first().expect("there are two words");
    let bases = named_by(subjects, first)?;
    let mut places = Vec::new();
    for word in others {
        let (heads, known) = (named_by(subjects, word)?, places.len());
        for (head, frame) in &heads {
            let is_counterpart =
                |base: usize| base != *head && subjects[base].leaf.cpu == subjects[*head].leaf.cpu;
            let candidates = bases
                .iter()
                .filter(|(base, other)| other == frame && is_counterpart(*base));
            // Several targets may have the name, and then the head's own is meant.
            let executable = |place: usize| &subjects[place].binary.executable;
            let base = candidates.min_by_key(|(base, _)| executable(*base) != executable(*head));
            places.extend(base.map(|(base, _)| [*base, *head]));
        }
        ensure!(
            places.len() > known,
            "no two benchmarks differ only in `{first}` and `{word}`, as {} and {} do not",
            subjects[bases[0].0].leaf,
            subjects[heads[0].0].leaf
        );
    }
    places.sort_unstable();
    places.dedup();
    report.has_rivals = places.windows(2).any(|two| two[0][0] == two[1][0]);

    let paired: HashSet<_> = places.iter().flatten().collect();
    for (place, Subject { leaf, .. }) in subjects.iter().enumerate() {
        if !paired.contains(&place) && words.iter().any(|word| has(&leaf.name, word)) {
            report.note(Note::NoCounterpart {
                benchmark: leaf.to_string(),
            });
        }
    }
    let pair = |&[base, head]: &[usize; 2]| {
        let (leaf, binary) = (&subjects[head].leaf, &subjects[head].binary);
        let namesakes = || {
            places
                .iter()
                .filter(|[_, other]| subjects[*other].leaf.to_string() == leaf.to_string())
        };
        let mut name = leaf.to_string();
        if namesakes().any(|[_, other]| *other != head) {
            name = binary.prefix() + &name;
        }
        if namesakes().any(|other| other[1] == head && other[0] != base) {
            name += &format!(" against {}", subjects[base].leaf);
        }
        Pair {
            name,
            sides: Both::new(base, head).map(|place| subjects[place].clone()),
        }
    };
    Ok(places.iter().map(pair).collect())
}

/// The places in `subjects` of those that have `word`, each with a frame. There is at least one.
fn named_by(subjects: &[Subject], word: &str) -> Result<Vec<(usize, [String; 2])>> {
    let named = subjects.iter().enumerate().flat_map(|(place, subject)| {
        (frames(&subject.leaf.name, word).into_iter()).map(move |frame| (place, frame))
    });
    let named = Vec::from_iter(named);
    if named.is_empty() {
        let mut names = Vec::from_iter(subjects.iter().map(|subject| subject.leaf.name.as_str()));
        names.dedup();
        ensure!(!names.is_empty(), "no benchmark matches");
        names.sort_by_key(|name| !name.to_lowercase().contains(&word.to_lowercase()));
        let more = if names.len() > LISTED_IN_AN_ERROR {
            ", and more"
        } else {
            ""
        };
        names.truncate(LISTED_IN_AN_ERROR);
        bail!(
            "no benchmark has `{word}` as a whole level of its name, or as a `key=` value; there are {}{more}",
            names.join(", ")
        );
    }
    Ok(named)
}

/// What stands before and after `word` in `name`, for each place where it is whole levels or a value.
fn frames(name: &str, word: &str) -> Vec<[String; 2]> {
    let word = word.replace(' ', "_");
    let mut letters = word.chars();
    let capitalised = String::from_iter(
        letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters),
    );
    let mut frames = Vec::new();
    let mut start = 0;
    for level in name.split('/') {
        let value = level.find('=').map(|sign| start + sign + 1);
        let mut spellings = vec![(start, &word)];
        spellings.extend(value.map(|value| (value, &word)));
        if start == 0 && name.starts_with(PREFIX) {
            spellings.extend([(PREFIX.len(), &word), (PREFIX.len(), &capitalised)]);
        }
        let after = spellings.into_iter().find_map(|(place, spelling)| {
            let after = name[place..].strip_prefix(spelling.as_str())?;
            (after.is_empty() || after.starts_with('/')).then_some(after)
        });
        if let Some(after) = after {
            // A key stays in the frame, whether or not the word has it.
            let is_one_level = start + level.len() + after.len() == name.len();
            let before = &name[..value.filter(|_| is_one_level).unwrap_or(start)];
            frames.push([before, after].map(str::to_owned));
        }
        start += level.len() + 1;
    }
    frames
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn are_paired(names: [&str; 2], words: [&str; 2]) -> bool {
        let [base, head] =
            [0, 1].map(|side| frames(&format!("{PREFIX}{}", names[side]), words[side]));
        base.iter().any(|frame| head.contains(frame))
    }

    #[test]
    fn names_pair_if_they_differ_in_one_level_or_value() {
        for (names, words) in [
            (["Fmt", "Itoa"], ["Fmt", "BenchmarkItoa"]),
            (["Fmt/8", "Itoa/8"], ["fmt", "itoa"]),
            (["Sort/std/8", "Sort/my_own/8"], ["std", "my own"]),
            (["Sort/algo=a/n=8", "Sort/algo=b/n=8"], ["a", "b"]),
            (["Sort/algo=a/n=8", "Sort/algo=b/n=8"], ["algo=a", "b"]),
            (["Old/parse/8", "New/read/8"], ["Old/parse", "New/read"]),
            (
                ["Sort/algo=a/8", "Sort/algo=b/8"],
                ["Sort/algo=a", "Sort/algo=b"],
            ),
        ] {
            assert!(are_paired(names, words), "{names:?} {words:?}");
        }
        for (names, words) in [
            (["IntFmt", "IntItoa"], ["Fmt", "Itoa"]),
            (["Sort/a/8", "Sort/b/9"], ["a", "b"]),
            (["Sort/a", "Sort/bb"], ["a", "b"]),
            (["Sort/x=a", "Sort/y=b"], ["a", "b"]),
            (["Sort/x=a", "Sort/x=b"], ["y=a", "y=b"]),
            (["Sort/A", "Sort/B"], ["a", "b"]),
        ] {
            assert!(!are_paired(names, words), "{names:?} {words:?}");
        }
    }

    #[test]
    fn an_implementation_follows_its_own_benchmarks_and_not_its_rivals() {
        let names = ["Fill", "Put/a", "Put/c", "Put/b", "Sync", "Get/a", "Get/b"];
        assert_eq!(
            without_rivals(&names, "b", &["a", "b"].map(String::from)),
            ["Fill", "Put/b", "Sync", "Get/b"]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_frame_is_the_start_and_the_end_of_its_name(name in "(Benchmark|/|=|a|ß|é){0,7}", word in "(/|=|a|ß|é){1,3}") {
            for [before, after] in frames(&name, &word) {
                prop_assert!(name.starts_with(&before) && name.ends_with(&after));
            }
        }
    }
}
