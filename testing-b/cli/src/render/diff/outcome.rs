//! A comparison's last line. It counts benchmarks, each once, by the most urgent of its results.

use std::collections::{HashMap, HashSet};

use super::rows::Standing;
use crate::model::{Gap, Outcome, Problem, Report};
use crate::render::colour::Tone;
use crate::render::document::Text;
use crate::render::number::{counted, percent};

pub(super) fn conclusion(report: &Report) -> Text {
    let (outcome, bound) = (report.outcome(), report.largest_bound());
    let (word, tone) = match outcome {
        Outcome::Pass => ("PASS", Tone::Good),
        Outcome::Fail => ("FAIL", Tone::Bad),
        Outcome::Incomplete => ("INCOMPLETE", Tone::Notable),
    };
    let benchmarks = report.benchmarks.iter();
    let counts = counts(benchmarks.map(|it| (&*it.name, Standing::of_benchmark(it))));
    let parts = match outcome {
        Outcome::Fail => [counts, reasons(report)],
        Outcome::Pass | Outcome::Incomplete => [reasons(report), counts],
    };
    let mut line = parts.concat().join(", ");
    if report.is_empty_shard && line.is_empty() {
        line += "which is empty; the others have the benchmarks";
    }
    if report.is_base_excused && line.is_empty() {
        line += "nothing was compared; the base does not build, and that is accepted";
    }
    if let Some(bound) = bound.filter(|_| outcome != Outcome::Fail) {
        line += &format!("; the largest bound is {}", percent(bound));
    }
    let scope = match report.shard {
        Some(shard) => format!("in shard {shard} alone, "),
        None if report.is_versus => {
            format!(
                "for {} against {}, ",
                report.sides.head.label, report.sides.base.label
            )
        }
        None => String::new(),
    };
    Text::from(word).toned(tone) + format!(": {scope}{line}")
}

/// What keeps it from passing, besides the benchmarks that it counts.
fn reasons(report: &Report) -> Vec<String> {
    let (mut reasons, mut lost, mut gone, mut removed) = (Vec::new(), 0, 0, 0);
    for gap in report.gaps() {
        match gap {
            Gap::Errors(count) if report.benchmarks.is_empty() => {
                reasons.push(format!(
                    "nothing was compared, after {}",
                    counted(count, "error")
                ));
            }
            Gap::Errors(count) => reasons.push(counted(count, "error")),
            Gap::Unmeasured(count) => reasons.push(format!("stopped with {count} not measured")),
            Gap::NothingCompared => reasons.push("nothing was compared".to_owned()),
            Gap::Lost(name) if report.removed.iter().any(|it| it == name) => gone += 1,
            Gap::Lost(_) => lost += 1,
            Gap::Removed(_) => removed += 1,
            Gap::InDoubt(_) | Gap::Undecided(_) => {}
        }
    }
    reasons.extend(not_run(report));
    reasons.extend((lost > 0).then(|| format!("{lost} skipped on one side")));
    reasons.extend((gone > 0).then(|| format!("{gone} lost")));
    reasons.extend((removed > 0).then(|| format!("{removed} removed")));
    reasons
}

/// How much the missing shards would have had. Shards get equal shares, give or take one.
fn not_run(report: &Report) -> Option<String> {
    let missing = report.errors.iter().filter_map(|problem| match problem {
        Problem::MissingShard(shard) => Some(1.0 / shard.of as f64),
        _ => None,
    });
    let share = missing.reduce(|sum, share| sum + share)?;
    let names = HashSet::<_>::from_iter(report.benchmarks.iter().map(|it| &it.name));
    let count = (names.len() as f64 * share / (1.0 - share)).round() as usize;
    (share < 0.999 && count > 0)
        .then(|| format!("about {count} of {} not run", names.len() + count))
}

/// `2 worse` and so on, the most urgent first. A name may come several times.
pub(super) fn counts<'a>(results: impl Iterator<Item = (&'a str, Standing)>) -> Vec<String> {
    let mut by_name = HashMap::new();
    for (name, standing) in results {
        let most_urgent = by_name.entry(name).or_insert(standing);
        *most_urgent = standing.min(*most_urgent);
    }
    let mut standings = Vec::from_iter(by_name.into_values());
    standings.sort_unstable();
    let count = |alike: &[Standing]| {
        let words = match alike[0] {
            Standing::Fails => "worse",
            Standing::InDoubt => "in too much doubt",
            Standing::Accepted => "accepted",
            Standing::Undecided => "undecided",
            Standing::Worse => "worse within the threshold",
            Standing::Better => "better",
            Standing::Same => "the same",
            Standing::Unchanged => "unchanged",
            Standing::Rough => "rough",
        };
        format!("{} {words}", alike.len())
    };
    standings.chunk_by(|a, b| a == b).map(count).collect()
}
