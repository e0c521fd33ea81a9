//! criterion's text. A result is one sample, the middle of its interval.

use std::sync::LazyLock;

use regex::Regex;

use super::batch::{Batch, Id};
use super::{Text, regex, units};
use crate::results::benchfmt::lines::Line;

/// criterion pads an id to this many bytes. One that does not fit gets the line before.
const ID_WIDTH: usize = 24;

/// `time:   [1.23 µs 1.24 µs 1.25 µs]`, of which the middle is the estimate.
static ESTIMATE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|\s)(time|thrpt):\s+\[ *[0-9.]+ +\S+ +([0-9.]+) +(\S+) +[0-9.]+ +\S+\]")
});
/// criterion's comparison with its own last run, and its further statistics.
static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^\s+change:\s*$|^\s*(?:change|time|thrpt):\s+\[[^\]]*%\]|^\s*(?:slope|mean|median) +\[")
});

#[derive(Default)]
pub(super) struct Criterion {
    /// The last `time:` line had an id, to which a throughput belongs too.
    is_named: bool,
}

impl Text for Criterion {
    fn line(&mut self, line: Line, above: &mut Option<String>, batch: &mut Batch) -> bool {
        let Some(figures) = ESTIMATE.captures(line.whole) else {
            return CHANGE.is_match(line.text);
        };
        if let Some(label) = figures.get(1).filter(|label| label.as_str() == "time") {
            let id = id(line, label.start(), above);
            self.is_named = id.map(|id| batch.begin(Id::Whole(id))).is_some();
        }
        let Some(value) = figures[2].parse().ok().filter(|_| self.is_named) else {
            return false;
        };
        units::add(batch, value, &figures[3], "criterion");
        true
    }
}

/// Whether `line` has criterion's figures, whatever its id looks like.
pub(in crate::results::benchfmt) fn is_estimate(line: Line) -> bool {
    ESTIMATE.is_match(line.whole)
}

/// The id that belongs to the `time:` at byte `label` of the whole line.
fn id(line: Line, label: usize, above: &mut Option<String>) -> Option<String> {
    let is_margin = |text: &str| Line::new(text).text.trim().is_empty();
    // An id such as `[u8] sum` looks like a log's prefix, so the id's column says where that ends.
    let is_aligned = line.whole[label..].starts_with("time:   [");
    let margin = (label.checked_sub(ID_WIDTH))
        .filter(|_| is_aligned)
        .and_then(|end| line.whole.get(..end))
        .filter(|margin| margin.is_empty() || margin.ends_with([' ', '\t', '+']))
        .filter(|margin| is_margin(margin));
    let content = |whole: &str| {
        let end = margin.map(str::len);
        let end = end.filter(|end| whole.get(..*end).is_some_and(is_margin));
        (end.map_or_else(|| Line::new(whole).text, |end| &whole[end..])).to_owned()
    };
    let beside = content(&line.whole[..label]);
    if !beside.trim().is_empty() {
        // More than the column holds starts with a prefix of unknown form, which is no part of a name.
        let fits = !is_aligned || beside.trim_start().len() <= ID_WIDTH;
        return fits.then(|| beside.trim().to_owned());
    }
    let long = content(above.as_deref()?);
    // What criterion says of the benchmark before is indented.
    let is_remark = margin.is_some() && long.starts_with("  ");
    let long = long.trim().to_owned();
    (long.len() >= ID_WIDTH && !is_remark)
        .then(|| above.take())
        .map(|_| long)
}
