//! divan's table. A row is one sample, its median.
//!
//! ```text
//! sums        fastest  │ slowest  │ median   │ mean     │ samples │ iters
//! ╰─ sized             │          │          │          │         │
//!    ╰─ 8     9.12 ns  │ 15.4 ns  │ 9.35 ns  │ 9.51 ns  │ 100     │ 25600
//!             7 GB/s   │ 4 GB/s   │ 6 GB/s   │ 6 GB/s   │         │
//! ```

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::batch::{Batch, Id};
use super::{Text, regex, units};
use crate::model::{ALLOCS, BYTES};
use crate::results::benchfmt::lines::Line;

const BAR: &str = "│";
/// How far each level is indented from the one above.
const INDENT: usize = 3;

/// A legacy encoding may have turned the bar into other characters.
static HEADER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(\s*)(\S.*?)\s+fastest\s+(\S+) slowest\s+\S+ median\s"));
/// `│  ├─ `, before a name.
static BRANCH: LazyLock<Regex> = LazyLock::new(|| regex(r"^([│\s]*)[^\x00-\x7f│]{2,} "));
/// The six cells that end a line, of which the third is the median and the fifth the samples.
static CELLS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"((?:[0-9.]+ \S+|\(ignored\)|[a-z ]+:)?)\s*│[^│]*│([^│]*)│[^│]*│([^│]*)│[^│]*$")
});

#[derive(Default)]
pub(super) struct Divan(Option<Table>);

struct Table {
    target: String,
    first_line: usize,
    bar: String,
    /// How far the whole table is indented.
    margin: usize,
    /// The names that lead to the last row.
    path: Vec<String>,
    /// How often each name has come, below each path.
    namesakes: HashMap<(Vec<String>, String), usize>,
    last: Last,
    /// The heading of the counts of allocations that are being listed, such as `grow:`.
    operation: String,
    counts_allocations: bool,
}

/// What the last row with a name was.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Parent,
    /// Its figures are still to come, since the benchmark printed something.
    Started,
    Measured,
    Ignored,
}

impl Text for Divan {
    fn line(&mut self, line: Line, _: &mut Option<String>, batch: &mut Batch) -> bool {
        if let Some(header) = HEADER.captures(line.text) {
            self.0 = Some(Table {
                target: header[2].to_owned(),
                first_line: batch.line,
                bar: header[3].to_owned(),
                margin: header[1].len(),
                path: Vec::new(),
                namesakes: HashMap::new(),
                last: Last::Parent,
                operation: String::new(),
                counts_allocations: false,
            });
            return true;
        }
        let is_taken = self.0.as_mut().map(|table| table.line(line.text, batch));
        // After a row that fits nowhere in the tree, no later name is sure.
        is_taken.flatten().unwrap_or_else(|| {
            self.0 = None;
            false
        })
    }
}

impl Table {
    /// Whether the line is part of the table, or nothing if it breaks the tree.
    fn line(&mut self, text: &str, batch: &mut Batch) -> Option<bool> {
        let text = text.replace(&self.bar, BAR);
        let cells = CELLS.captures(&text);
        let [first, median, samples] =
            [1, 2, 3].map(|cell| cells.as_ref().map_or("", |cells| cells[cell].trim()));
        if let Some(branch) = BRANCH.captures(&text) {
            let depth = branch[1].chars().count().checked_sub(self.margin)? / INDENT;
            let is_child = self.last == Last::Parent;
            (depth <= self.path.len() && (depth == self.path.len()) == is_child).then_some(())?;
            let end = cells.as_ref().and_then(|cells| cells.get(1));
            let end = end.map_or(text.len(), |first| first.start());
            let before = text.get(branch[0].len()..end)?;
            // What a benchmark prints comes after the padding of its name.
            let is_clean = cells.is_some() && (before.ends_with("  ") || first.is_empty());
            let name = before.split_once("  ").filter(|_| !is_clean);
            self.path.truncate(depth);
            self.enter(name.map_or(before, |(name, _)| name).trim_end());
            self.last = match (&cells, first, samples) {
                (Some(_), "(ignored)", _) => Last::Ignored,
                (Some(_), _, "") => Last::Parent,
                _ => Last::Started,
            };
        } else if cells.is_none() {
            return Some(false);
        }
        match self.last {
            Last::Started if !samples.is_empty() => self.begin(batch),
            Last::Measured if samples.is_empty() => {}
            _ => return Some(median.is_empty()),
        }
        if first.ends_with(':') {
            first.clone_into(&mut self.operation);
            self.counts_allocations = true;
        }
        if self.counts_allocations {
            // divan leaves out what is 0.
            batch.fill(self.first_line, BYTES);
            batch.fill(self.first_line, ALLOCS);
        }
        Some(median.is_empty() || self.figure(median, batch).is_some())
    }

    /// Two types can have one name. The second is numbered, as in a run.
    fn enter(&mut self, name: &str) {
        let place = (self.path.clone(), name.to_owned());
        let namesakes = self.namesakes.entry(place).or_default();
        self.path.push(match *namesakes {
            0 => name.to_owned(),
            number => format!("{name}#{number:02}"),
        });
        *namesakes += 1;
    }

    fn begin(&mut self, batch: &mut Batch) {
        batch.begin_in(Some(&self.target), Id::Levels(self.path.clone()));
        self.last = Last::Measured;
        self.operation.clear();
    }

    fn figure(&self, cell: &str, batch: &mut Batch) -> Option<()> {
        let (value, unit) = cell.split_once(' ').unwrap_or((cell, ""));
        let value: f64 = value.parse().ok()?;
        // As in a result line, a reallocation is an allocation. divan gives only the bytes it adds.
        match (self.operation.as_str(), unit) {
            ("alloc:" | "grow:" | "shrink:", "") => batch.add(ALLOCS, value),
            ("" | "alloc:" | "grow:", _) => units::add(batch, value, unit, "divan"),
            _ => {}
        }
        Some(())
    }
}
