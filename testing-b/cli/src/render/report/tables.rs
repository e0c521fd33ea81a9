//! The report's tables: those of `stat`, with links, and a plot of the samples in each row.

use std::mem;

use super::{Colors, Group, Profiles, THROUGHPUT, TIME, settings};
use crate::render::document::{self, Block, Kind, Link, Style, Text};
use crate::render::figures::strip;
use crate::render::stat;
use crate::results::benchfmt::unit::Better;

pub(super) fn all(groups: &[Group], colors: &Colors, profiles: &Profiles) -> Vec<Block> {
    let mut blocks = Vec::new();
    for group in groups {
        blocks.push(settings(&group.settings));
        let has_times = group.tables.iter().any(|table| table.unit == TIME);
        for (index, table) in group.tables.iter().enumerate() {
            let mut shown = illustrated(group, index, colors, profiles);
            let direction = match table.direction() {
                Some(Better::Lower) => "lower is better",
                Some(Better::Higher) => "higher is better",
                None => "",
            };
            let unit = Text::from(table.unit.as_str());
            blocks.push(if has_times && table.unit == THROUGHPUT {
                let summary = unit.aside(format!("the times as throughput; {direction}"));
                Block::fold(summary, vec![Block::Table(shown)])
            } else {
                shown.caption = Some(unit.aside(direction));
                Block::Table(shown)
            });
        }
    }
    blocks
}

/// Table `index` of the group.
fn illustrated(
    group: &Group,
    index: usize,
    colors: &Colors,
    profiles: &Profiles,
) -> document::Table {
    let table = &group.tables[index];
    let colors = Vec::from_iter((0..table.columns.len()).map(|column| colors.of(table, column)));
    let mut shown = stat::tables::table(table);
    shown.columns[0].heading = "benchmark".into();
    let values = (shown.columns.iter_mut()).filter(|column| column.kind == Kind::Number);
    for (column, color) in values.zip(&colors) {
        column.heading = Text::styled(column.heading.to_string(), Style::Series(*color));
    }
    for (place, (shown, row)) in shown.rows.iter_mut().zip(&table.rows).enumerate() {
        let link = profiles.id_of(group.package, &row.label).map(Link::Anchor);
        shown.cells[0] = mem::take(&mut shown.cells[0]).linked(link);
        shown.id = Some(group.row_id(index, place));
        shown.plot = strip::plot(table, row, &colors);
    }
    shown
}
