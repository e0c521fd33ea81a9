//! An aligned table for a terminal. Errors go to standard error, so they are not here.

use std::io::{self, Write};

use super::{HEADINGS, conclusion, notes, rows, title};
use crate::diff::Report;
use crate::render::grid::{Align, Grid};

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Comparing {}\n", title(report))?;
    let mut lines = vec![HEADINGS.map(str::to_owned)];
    lines.extend(rows(report).into_iter().map(|row| row.cells));
    if lines.len() > 1 {
        let mut grid = Grid::new(vec![false; HEADINGS.len()]);
        for cells in lines {
            grid.start_row();
            for (column, cell) in cells.into_iter().enumerate() {
                let (gutter, align) = match column {
                    0 => ("", Align::Left),
                    2..=6 => ("  ", Align::Right),
                    _ => ("  ", Align::Left),
                };
                grid.span(column..column + 1, gutter, cell, align);
            }
        }
        grid.write(out)?;
        writeln!(out)?;
    }
    for note in notes(report) {
        writeln!(out, "{note}")?;
    }
    writeln!(out, "{}", conclusion(report))
}
