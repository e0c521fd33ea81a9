//! iai's text: a function's name, and below it a line for each count.

use std::sync::LazyLock;

use regex::Regex;

use super::batch::{Batch, Id};
use super::{Text, counts, regex};
use crate::results::benchfmt::lines::Line;

static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:r#)?\w+$"));
/// The change from iai's own last run may follow.
static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^\s*(Instructions|(?:L1|L2|RAM) Accesses|Estimated Cycles):\s+([0-9]+)\s*(?:\(|$)")
});

#[derive(Default)]
pub(super) struct Iai {
    /// The last `Instructions:` had a name above it.
    is_named: bool,
}

impl Text for Iai {
    fn line(&mut self, line: Line, above: &mut Option<String>, batch: &mut Batch) -> bool {
        let Some(count) = COUNT.captures(line.text) else {
            return false;
        };
        if &count[1] == "Instructions" {
            let name = above.take_if(|above| NAME.is_match(Line::new(above).text.trim()));
            let id = name.map(|name| Id::of_path(Line::new(&name).text.trim()));
            self.is_named = id.map(|id| batch.begin(id)).is_some();
        }
        let value = count[2].parse().ok().filter(|_| self.is_named);
        (value.map(|value| counts::set(batch, counts::DEFAULT_TOOL, &count[1], value))).is_some()
    }
}
