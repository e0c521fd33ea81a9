//! The line of a changed function to look at first.

use std::collections::BTreeMap;
use std::path::Path;

use super::tally::{Function, Line};
use crate::model::{Both, Side};
use crate::profile::source::Source;

/// What makes a line the same on both sides. An edit above it changes its number but not its text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Text(String),
    Number(u32),
}

/// The lines that share an identity, by how many of them come before in the file. Each has its
/// change, and its place on each side.
type Copies<'a> = BTreeMap<usize, (f64, Both<Option<Line<'a>>>)>;

/// The side and the line whose cost moved furthest in the direction of `change`. The side is the
/// head, unless only the base spent time on that line.
pub(super) fn most_changed<'a>(
    function: &Function<'a>,
    change: f64,
    read: impl Fn(Side, &Path) -> Source,
) -> Option<(Side, Line<'a>)> {
    let mut lines: BTreeMap<Identity, Copies<'a>> = BTreeMap::new();
    for (side, sign) in [(Side::Base, -1.0), (Side::Head, 1.0)] {
        let mut sources = BTreeMap::new();
        for (&(file, number), &cost) in function.lines[side].iter().filter(|(at, _)| at.1 > 0) {
            let source = (sources.entry(file)).or_insert_with(|| read(side, file.as_ref()));
            let text = |number| source.line(number).map(str::trim);
            let own = text(number);
            let before = own.map_or(0, |_| (1..number).filter(|&it| text(it) == own).count());
            let identity = own.map_or(Identity::Number(number), |it| Identity::Text(it.into()));
            let (moved, places) = lines
                .entry(identity)
                .or_default()
                .entry(before)
                .or_default();
            *moved += sign * cost * change.signum();
            places[side] = Some((file, number));
        }
    }
    // The text is chosen first, since an edit may add a copy and so renumber the others.
    let moved = |copies: &Copies<'_>| copies.values().map(|copy| copy.0).sum::<f64>();
    let copies = (lines.into_values()).max_by(|a, b| moved(a).total_cmp(&moved(b)))?;
    let (_, places) = copies.into_values().max_by(|a, b| a.0.total_cmp(&b.0))?;
    [Side::Head, Side::Base]
        .into_iter()
        .find_map(|side| Some((side, places[side]?)))
}
