//! The functions that a change comes from.

use crate::model::{self, Cause};
use crate::render::colour::Tone;
use crate::render::document::{Block, Kind, Row, Table, Text};
use crate::render::figures::flames::{self, Flames};
use crate::render::figures::guide;
use crate::render::number::Scale;
use crate::results::benchfmt::unit::Unit;

const COLUMNS: [(&str, Kind); 5] = [
    ("change", Kind::Change),
    ("base", Kind::Number),
    ("head", Kind::Number),
    ("function", Kind::Name),
    ("line", Kind::Words),
];

/// The causes and the flame graph of one result, if it was explained.
pub(super) fn section(name: &str, row: &model::Row, id: String) -> Option<Block> {
    let unit = Unit::new(&row.unit);
    // The changes decide the scale, since a cost that is nearly zero needs no digits.
    let changes = row
        .causes
        .iter()
        .map(|it| (it.head - it.base) * unit.factor);
    let scale = Scale::common(changes, &unit.base);
    let amount = |cost: f64| scale.format(cost * unit.factor);
    let line = |cause: &Cause| {
        let (sign, tone) = match cause.head > cause.base {
            true => ("+", Tone::Bad),
            false => ("", Tone::Good),
        };
        let line = cause.line.map(|line| format!(":{line}"));
        Row::new([
            Text::from(sign.to_owned() + &amount(cause.head - cause.base)).toned(tone),
            amount(cause.base).into(),
            amount(cause.head).into(),
            Text::name(&cause.function),
            Text::name(cause.file.clone().unwrap_or_default() + &line.unwrap_or_default()),
        ])
    };
    let mut blocks = vec![Block::Table(Table::new(
        COLUMNS,
        row.causes.iter().map(line),
    ))];
    let graphs = row.graphs.as_deref();
    match graphs.filter(|graphs| graphs.iter().any(|it| !it.frames.is_empty())) {
        Some(graphs) => blocks.extend([guide(flames::GUIDE), Flames::difference(graphs)]),
        None if row.causes.is_empty() => return None,
        None => {}
    }
    Some(Block::Section {
        id: Some(id),
        heading: Text::from("Causes in ") + Text::name(name) + format!(", {}:", unit.base),
        blocks,
    })
}
