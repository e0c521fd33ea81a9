//! GitHub's Markdown, for a job summary or a comment.

use std::io::{self, Write};

use super::{HEADINGS, Standing, causes, conclusion, geomean_cells, notes, rows, title};
use crate::model::Report;
use crate::render::escape::{markdown, markdown_item};

pub(crate) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "**{}** ({})\n",
        conclusion(report),
        markdown(&title(report))
    )?;
    let rows = rows(report);
    if !rows.is_empty() {
        writeln!(out, "| {} |", HEADINGS.join(" | "))?;
        writeln!(out, "|:--|:--|--:|--:|--:|--:|--:|:--|")?;
        for row in rows {
            let [cells @ .., verdict] = row.cells.map(|cell| markdown(&cell));
            let bold = if row.standing == Standing::Same {
                ""
            } else {
                "**"
            };
            writeln!(out, "| {} | {bold}{verdict}{bold} |", cells.join(" | "))?;
        }
        if let Some(cells) = geomean_cells(report) {
            writeln!(out, "| {} |", cells.join(" | "))?;
        }
        writeln!(out)?;
    }
    for list in causes::lists(report) {
        writeln!(out, "{}:\n", markdown(&list.title))?;
        writeln!(out, "| {} |", causes::HEADINGS.join(" | "))?;
        writeln!(out, "|--:|--:|--:|:--|:--|")?;
        for cells in list.lines {
            writeln!(out, "| {} |", cells.map(|cell| markdown(&cell)).join(" | "))?;
        }
        writeln!(out)?;
    }
    let errors = report.errors.iter().map(|error| format!("Error: {error}"));
    for note in notes(report).into_iter().chain(errors) {
        writeln!(out, "{}", markdown_item(&note))?;
    }
    Ok(())
}
