//! Tables in GitHub's Markdown, for pull requests and job summaries.

use std::io::{self, Write};

use super::escape::markdown;
use super::number::scaled;
use super::phrases::{self, Footnotes};
use crate::results::stats::{Cell, Change, Table};

pub(crate) fn write(tables: &[Table], out: &mut impl Write) -> io::Result<()> {
    for (index, table) in tables.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        let config = phrases::changed_config(table);
        if !config.is_empty() {
            config
                .iter()
                .try_for_each(|line| writeln!(out, "- {}", markdown(line).trim_end()))?;
            writeln!(out)?;
        }
        write_table(table, out)?;
    }
    Ok(())
}

fn write_table(table: &Table, out: &mut impl Write) -> io::Result<()> {
    // Writes a row from a value and a change for each column. The base has no change.
    let mut line = |label: &str, cells: &mut dyn FnMut(usize) -> [String; 2]| {
        write!(out, "| {label} |")?;
        for column in 0..table.columns.len() {
            for cell in &cells(column)[..if column == 0 { 1 } else { 2 }] {
                write!(out, " {} |", cell.trim())?;
            }
        }
        writeln!(out)
    };
    let mut footnotes = Footnotes::default();
    line(&markdown(&table.unit), &mut |column| {
        [
            markdown(&table.columns[column].label()),
            "vs base".to_owned(),
        ]
    })?;
    line(":--", &mut |_| ["--:", "--:"].map(str::to_owned))?;
    for row in &table.rows {
        let scale = phrases::row_scale(row, &table.unit);
        line(&markdown(&row.label), &mut |column| {
            row.cell(column).map_or_else(Default::default, |cell| {
                let (center, spread) = (
                    scale.format(cell.summary.center),
                    phrases::spread(&cell.summary),
                );
                let marks = footnotes.marks(&cell.summary.warnings);
                [
                    format!("{center} ± {spread} {marks}"),
                    change(cell, &mut footnotes),
                ]
            })
        })?;
    }
    if table.rows.len() > 1 {
        line(phrases::GEOMEAN, &mut |index| {
            let column = &table.columns[index];
            let geomean = column
                .geomean
                .map(|mean| scaled(mean, &table.unit))
                .unwrap_or_default();
            [
                format!("{geomean} {}", footnotes.marks(&column.warnings)),
                phrases::geomean_change(column),
            ]
        })?;
    }
    footnotes
        .lines()
        .try_for_each(|line| writeln!(out, "\n{}", markdown(&line)))
}

fn change(cell: &Cell, footnotes: &mut Footnotes) -> String {
    let Some(comparison) = &cell.comparison else {
        return String::new();
    };
    let change = match comparison.change {
        Change::Percent(_) => format!("**{}**", phrases::change(comparison)),
        _ => markdown(&phrases::change(comparison)),
    };
    format!(
        "{change} ({}) {}",
        phrases::evidence(comparison),
        footnotes.marks(&comparison.warning)
    )
}
