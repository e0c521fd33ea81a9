//! The text of gungraun, which was iai-callgrind. Of `new|old`, the new count is read.
//!
//! ```text
//! sums::plain::add short:(10)
//!   Instructions:                 1734|1700                 (+2.00000%) [+1.02000x]
//! ```

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::batch::{Batch, Id};
use super::{Text, counts, regex};
use crate::results::benchfmt::flaw::Flaw;
use crate::results::benchfmt::lines::Line;

/// A function's path and the id of its case, which the case's arguments may follow.
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(\w+(?:::(?:r#)?\w+)+)(?: (\w*)(?::.*)?)?$"));
static TOOL: LazyLock<Regex> = LazyLock::new(|| regex(r"^={7,} ([A-Z-]+) =+$"));
static COUNT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(\w[^|]*):\s+([0-9][0-9.]*|N/A)\|(?:[0-9.]+|N/A)\s+\("));

#[derive(Default)]
pub(super) struct Gungraun {
    /// The last heading's path and case, until counts follow.
    heading: Option<(String, String)>,
    section: Section,
    tool: String,
    /// The labels of the counts that the tool has given.
    seen: HashSet<String>,
}

/// What the counts that come next are of.
#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Nothing,
    Benchmark,
    /// One of its threads or processes, which a total follows.
    Part,
    /// Another benchmark, that it is compared with.
    Comparison,
}

impl Text for Gungraun {
    fn line(&mut self, line: Line, _: &mut Option<String>, batch: &mut Batch) -> bool {
        // `--show-grid` draws lines in the indentation.
        let text = line.text.trim().trim_start_matches(['|', '-', ' ']);
        if let Some(heading) = HEADING.captures(line.text.trim()) {
            let case = heading.get(2).map_or("", |case| case.as_str());
            *self = Self {
                heading: Some((heading[1].to_owned(), case.to_owned())),
                section: Section::Benchmark,
                tool: counts::DEFAULT_TOOL.to_owned(),
                seen: HashSet::new(),
            };
        } else if self.section == Section::Nothing {
            return false;
        } else if let Some(count) = COUNT.captures(text) {
            let is_repeat =
                self.section == Section::Benchmark && !self.seen.insert(count[1].to_owned());
            if is_repeat {
                // The next benchmark's heading was not recognised.
                self.section = Section::Nothing;
                return false;
            }
            if let (Ok(value), Section::Benchmark) = (count[2].parse(), &self.section) {
                self.count(&count[1], value, batch);
            }
            return true;
        } else if let Some(tool) = TOOL.captures(text) {
            (self.tool, self.section) = (tool[1].to_owned(), Section::Benchmark);
            self.seen.clear();
            if self.tool == "PERF" {
                batch.report(Flaw::PerfCounts);
            }
        } else if text.starts_with("Comparison with ") {
            self.section = Section::Comparison;
        } else if text.starts_with("## pid:") {
            self.section = Section::Part;
        } else if text == "## Total" {
            self.section = Section::Benchmark;
        }
        false
    }
}

impl Gungraun {
    fn count(&mut self, label: &str, value: f64, batch: &mut Batch) {
        if let Some((path, case)) = self.heading.take() {
            begin(&path, &case, batch);
        }
        if self.tool != "PERF" {
            counts::set(batch, &self.tool, label, value);
        }
    }
}

/// Starts the result of a function, whose path starts with its target. `case` may be empty.
pub(super) fn begin(path: &str, case: &str, batch: &mut Batch) {
    let (target, path) = path.split_once("::").unzip();
    let levels = path.unwrap_or_default().split("::").chain([case]);
    let levels = levels.filter(|level| !level.is_empty()).map(str::to_owned);
    batch.begin_in(target, Id::Levels(levels.collect()));
}
