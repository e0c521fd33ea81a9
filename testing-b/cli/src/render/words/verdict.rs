//! The line on standard error that gives a benchmark's verdict as soon as it is decided.

use crate::model::{Benchmark, Row, Sources, Verdict};
use crate::render::number::{base_unit, percent};

pub(crate) fn verdict(benchmark: &Benchmark) -> String {
    // The first row is the time, and wins a tie.
    let urgency = |row: &&Row| {
        (
            !row.fails_gate,
            row.is_decided,
            row.verdict == Verdict::Same,
        )
    };
    let word = benchmark
        .rows
        .iter()
        .min_by_key(urgency)
        .map(|row| match row.verdict {
            Verdict::Same if row.is_decided => "same".to_owned(),
            Verdict::Same => "undecided".to_owned(),
            verdict => format!(
                "{}, {} in {}",
                verdict.word(),
                percent(row.change.center),
                base_unit(&row.unit)
            ),
        });
    let source = match benchmark.sources {
        Sources::Head => ", with the head's source",
        Sources::Profile => ", with the head's profile",
        Sources::Own | Sources::Same => "",
    };
    format!(
        "Judged {}{source}: {}",
        benchmark.name,
        word.unwrap_or("no result".to_owned())
    )
}
