//! An aligned table for a terminal. Errors go to standard error, so they are not here.

use std::io::{self, Write};

use super::{HEADINGS, causes, counts, geomean_cells, notes, outcome_word, rows, title};
use crate::model::{Outcome, Report};
use crate::render::colour::Tone;
use crate::render::grid::{Align, Grid};

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Comparing {}\n", title(report))?;
    write_table(report, out)?;
    write_causes(report, out)?;
    for note in notes(report) {
        writeln!(out, "{note}")?;
    }
    let tone = match report.outcome() {
        Outcome::Pass if report.rows().all(|(_, unit)| unit.is_decided) => Tone::Good,
        Outcome::Pass => Tone::Notable,
        Outcome::Fail | Outcome::Incomplete => Tone::Bad,
    };
    writeln!(
        out,
        "{}: {}",
        tone.paint(outcome_word(report)),
        counts(report)
    )
}

fn write_table(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let rows = rows(report);
    if rows.is_empty() {
        return Ok(());
    }
    let lines = [(HEADINGS.map(str::to_owned), Tone::Plain)].into_iter();
    let lines = lines
        .chain(rows.into_iter().map(|row| (row.cells, row.standing.tone())))
        .chain(geomean_cells(report).map(|cells| (cells, Tone::Plain)));
    let mut grid = Grid::new(vec![false; HEADINGS.len()]);
    for (cells, tone) in lines {
        grid.start_row();
        for (column, cell) in cells
            .into_iter()
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty())
        {
            let (gutter, align) = match column {
                0 => ("", Align::Left),
                2..=6 => ("  ", Align::Right),
                _ => ("  ", Align::Left),
            };
            let is_painted = matches!(HEADINGS[column], "change" | "verdict");
            let cell = if is_painted { tone.paint(&cell) } else { cell };
            grid.span(column..column + 1, gutter, cell, align);
        }
    }
    grid.write(out)?;
    writeln!(out)
}

fn write_causes(report: &Report, out: &mut impl Write) -> io::Result<()> {
    for list in causes::lists(report) {
        writeln!(out, "{}:", list.title)?;
        let mut grid = Grid::new(vec![false; causes::HEADINGS.len()]);
        for cells in [causes::HEADINGS.map(str::to_owned)]
            .into_iter()
            .chain(list.lines)
        {
            grid.start_row();
            for (column, cell) in cells.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
                let align = if column < 3 {
                    Align::Right
                } else {
                    Align::Left
                };
                grid.span(column..column + 1, "  ", cell, align);
            }
        }
        grid.write(out)?;
        writeln!(out)?;
    }
    Ok(())
}
