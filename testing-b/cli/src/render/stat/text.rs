//! benchstat's text format, with the significant changes painted.

use std::io::{self, Write};

use super::grid::{Align, Grid};
use super::phrases::{self, Footnotes};
use crate::render::colour::Tone;
use crate::render::number::scaled;
use crate::results::stats::{Row, Table};

// A table's column is three of the grid's (center, spread, marks). After the base, three more
// follow (change, evidence, marks).
const GROUP: usize = 3;

pub(super) fn write(tables: &[Table], out: &mut impl Write) -> io::Result<()> {
    for (index, table) in tables.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        for line in phrases::changed_config(table) {
            writeln!(out, "{line}")?;
        }
        write_table(table, out)?;
    }
    Ok(())
}

/// The grid column at which a table's column starts.
fn start(column: usize) -> usize {
    1 + GROUP * (2 * column).saturating_sub(1)
}

fn write_table(table: &Table, out: &mut impl Write) -> io::Result<()> {
    let mut elastic = vec![false; start(table.columns.len()) + 1];
    for column in 0..table.columns.len() {
        elastic[start(column)] = true;
    }
    let mut grid = Grid::new(elastic);
    let mut footnotes = Footnotes::default();
    header(table, &mut grid);
    for row in &table.rows {
        body_row(table, row, &mut grid, &mut footnotes);
    }
    if table.rows.len() > 1 {
        geomean_row(table, &mut grid, &mut footnotes);
    }
    grid.write(out)?;
    footnotes
        .lines()
        .try_for_each(|line| writeln!(out, "{line}"))
}

fn header(table: &Table, grid: &mut Grid) {
    let edge = start(table.columns.len());
    let close = |grid: &mut Grid| grid.span(edge..edge + 1, " │", String::new(), Align::Left);
    for level in 0..table.column_keys.len() {
        grid.start_row();
        let mut first = 0;
        for run in table
            .columns
            .chunk_by(|a, b| a.values[..=level] == b.values[..=level])
        {
            let columns = start(first)..start(first + run.len());
            grid.span(columns, " │ ", run[0].values[level].clone(), Align::Center);
            first += run.len();
        }
        close(grid);
    }
    grid.start_row();
    for column in 0..table.columns.len() {
        let change = start(column) + GROUP;
        grid.span(
            start(column)..change,
            " │ ",
            table.unit.clone(),
            Align::Center,
        );
        if column > 0 {
            grid.span(
                change..change + GROUP,
                "  ",
                "vs base".to_owned(),
                Align::Left,
            );
        }
    }
    close(grid);
}

fn body_row(table: &Table, row: &Row, grid: &mut Grid, footnotes: &mut Footnotes) {
    let scale = phrases::row_scale(row, &table.unit);
    grid.start_row();
    grid.put(0, row.label.clone(), Align::Left);
    for cell in &row.cells {
        let at = start(cell.column);
        grid.put(at, scale.format(cell.summary.center), Align::Right);
        grid.span(
            at + 1..at + 2,
            " ± ",
            phrases::spread(&cell.summary),
            Align::Right,
        );
        grid.put(at + 2, footnotes.marks(&cell.summary.warnings), Align::Left);
        if let Some(comparison) = &cell.comparison {
            let tone = (table.shift(row, cell)).map_or(Tone::Plain, |shift| shift.trend.into());
            grid.put(
                at + 3,
                tone.paint(&phrases::change(comparison)),
                Align::Right,
            );
            grid.put(
                at + 4,
                format!("({})", phrases::evidence(comparison)),
                Align::Left,
            );
            grid.put(at + 5, footnotes.marks(&comparison.warning), Align::Left);
        }
    }
}

fn geomean_row(table: &Table, grid: &mut Grid, footnotes: &mut Footnotes) {
    grid.start_row();
    grid.put(0, phrases::GEOMEAN.to_owned(), Align::Left);
    for (index, column) in table.columns.iter().enumerate() {
        if let Some(geomean) = column.geomean {
            grid.put(start(index), scaled(geomean, &table.unit), Align::Right);
        }
        if index > 0 {
            let align = if column.geomean_change.is_some() {
                Align::Right
            } else {
                Align::Left
            };
            grid.put(start(index) + GROUP, phrases::geomean_change(column), align);
        }
        grid.put(
            start(index + 1) - 1,
            footnotes.marks(&column.warnings),
            Align::Left,
        );
    }
}
