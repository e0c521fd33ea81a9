//! The text of libtest and bencher, which criterion can print too. A line is one sample.

use std::sync::LazyLock;

use regex::Regex;

use super::batch::{Batch, Id};
use super::{Text, regex};
use crate::model::BYTE_RATE;
use crate::results::benchfmt::health::Mark;
use crate::results::benchfmt::lines::Line;
use crate::results::benchfmt::name::PREFIX;
use crate::results::benchfmt::names;

/// `test sum ... `, which the figures may follow on a later line if the benchmark prints.
static TEST: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s*test (.+?) +\.\.\.(?: (FAILED|ignored)?|$)"));
static BENCH: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"bench: +([0-9][0-9,]*(\.[0-9]+)?) (\S+)/iter \(\+/- [0-9,.]+\)(?: = ([0-9]+) MB/s)?")
});
static RUNNING: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*running [0-9]+ tests?\s*$"));

#[derive(Default)]
pub(super) struct Libtest {
    /// Between libtest's first line and its last. criterion can print the same result lines, but
    /// not those two.
    is_running: bool,
    /// The name from the last `test` line, if no figures have followed yet.
    test: Option<String>,
}

impl Text for Libtest {
    fn line(&mut self, line: Line, _: &mut Option<String>, batch: &mut Batch) -> bool {
        if RUNNING.is_match(line.text) {
            self.is_running = true;
            batch.mark(Mark::Began);
        } else if let Some(verdict) = line.text.trim_start().strip_prefix("test result: ") {
            self.is_running = false;
            batch.mark(match verdict.starts_with("ok") {
                true => Mark::Ended,
                false => Mark::Failed(None),
            });
        } else if let Some(test) = TEST.captures(line.text) {
            self.test = Some(test[1].to_owned());
            match test.get(2).map(|verdict| verdict.as_str()) {
                Some("FAILED") => batch.mark(Mark::Failed(Some(name(&test[1])))),
                Some(_) => batch.mark(Mark::Skipped(name(&test[1]))),
                None => {}
            }
        }
        self.result(line, batch).is_some()
    }
}

impl Libtest {
    fn result(&mut self, line: Line, batch: &mut Batch) -> Option<()> {
        let figures = BENCH.captures(line.text)?;
        let id = self.test.take()?;
        let time = figures[1].replace(',', "").parse().ok()?;
        let is_path = id.chars().all(|c| c.is_alphanumeric() || "_:#".contains(c));
        // In an excerpt, only libtest's decimals or its naming habits tell it from criterion.
        let has_libtests_marks =
            figures.get(2).is_some() || id.contains("::") || id.starts_with("bench_");
        batch.begin(match is_path && (self.is_running || has_libtests_marks) {
            true => Id::of_path(&id),
            false => Id::Whole(id),
        });
        batch.add(&format!("{}/op", &figures[3]), time);
        if let Some(rate) = figures.get(4).and_then(|rate| rate.as_str().parse().ok()) {
            batch.add(BYTE_RATE, rate);
        }
        Some(())
    }
}

/// The name of a function that gave no result, less `Benchmark`.
pub(super) fn name(path: &str) -> String {
    names::from_path(path).split_off(PREFIX.len())
}
