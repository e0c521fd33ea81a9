//! The line of a changed function to look at first.

use std::collections::BTreeMap;
use std::path::Path;

use super::tally::{Function, Line};
use crate::diff::{BASE, Both, HEAD};
use crate::profile::source::Source;

/// What makes a line the same on both sides. An edit above it changes its number but not its text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Text(String),
    Number(u32),
}

/// Each side's costliest copy of a line, with its cost.
type Copies<'a> = Both<Option<(Line<'a>, f64)>>;

/// The side and the line whose cost moved furthest in the direction of `change`. The side is the
/// head, unless only the base spent time on that line.
pub(super) fn most_changed<'a>(
    function: &Function<'a>,
    change: f64,
    read: impl Fn(usize, &Path) -> Source,
) -> Option<(usize, Line<'a>)> {
    // Each line's change, and where each side has its costliest copy.
    let mut lines: BTreeMap<Identity, (f64, Copies<'a>)> = BTreeMap::new();
    for (side, sign) in [(BASE, -1.0), (HEAD, 1.0)] {
        let mut sources = BTreeMap::new();
        for (&(file, number), &cost) in function.lines[side].iter().filter(|(at, _)| at.1 > 0) {
            let source = (sources.entry(file)).or_insert_with(|| read(side, file.as_ref()));
            let text = source.line(number).map(|text| text.trim().to_owned());
            let identity = text.map_or(Identity::Number(number), Identity::Text);
            let (moved, copies) = lines.entry(identity).or_default();
            *moved += sign * cost * change.signum();
            if copies[side].is_none_or(|(_, most)| cost > most) {
                copies[side] = Some(((file, number), cost));
            }
        }
    }
    let (_, copies) = lines.into_values().max_by(|a, b| a.0.total_cmp(&b.0))?;
    [HEAD, BASE]
        .into_iter()
        .find_map(|side| Some((side, copies[side]?.0)))
}
