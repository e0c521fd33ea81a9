//! benchstat's CSV format. Warnings go apart, each with the address of its cell.

use std::io::{self, Write};

use super::phrases;
use crate::render::number::shortest;
use crate::results::stats::{Table, Warning};

pub(super) fn write(
    tables: &[Table],
    out: &mut impl Write,
    warnings: &mut impl Write,
) -> io::Result<()> {
    let mut sheet = Sheet {
        out,
        warnings,
        row: 1,
        cells: Vec::new(),
    };
    for (index, table) in tables.iter().enumerate() {
        if index > 0 {
            sheet.end_row()?;
        }
        for line in phrases::changed_config(table) {
            sheet.put(0, [spreadsheet(&line)]);
            sheet.end_row()?;
        }
        sheet.header(table)?;
        sheet.body(table)?;
        sheet.geomeans(table)?;
    }
    Ok(())
}

/// The cell at which a table's column starts. The base has two cells and the others four.
fn start(column: usize) -> usize {
    1 + 2 * (2 * column).saturating_sub(1)
}

struct Sheet<'a> {
    out: &'a mut dyn Write,
    warnings: &'a mut dyn Write,
    row: usize,
    cells: Vec<String>,
}

impl Sheet<'_> {
    fn header(&mut self, table: &Table) -> io::Result<()> {
        for level in 0..table.column_keys.len() {
            for (index, column) in table.columns.iter().enumerate() {
                self.put(start(index), [spreadsheet(&column.values[level])]);
            }
            self.put(start(table.columns.len()), []);
            self.end_row()?;
        }
        for index in 0..table.columns.len() {
            self.put(start(index), [spreadsheet(&table.unit), "CI".to_owned()]);
            if index > 0 {
                self.put(start(index) + 2, ["vs base", "P"].map(str::to_owned));
            }
        }
        self.end_row()
    }

    fn body(&mut self, table: &Table) -> io::Result<()> {
        for row in &table.rows {
            self.put(0, [spreadsheet(&row.label)]);
            for cell in &row.cells {
                let at = start(cell.column);
                self.warn(at, &cell.summary.warnings)?;
                self.put(
                    at,
                    [
                        shortest(cell.summary.center),
                        phrases::spread(&cell.summary),
                    ],
                );
                if let Some(comparison) = &cell.comparison {
                    self.warn(at + 2, comparison.warning.as_slice())?;
                    self.put(
                        at + 2,
                        [phrases::change(comparison), phrases::evidence(comparison)],
                    );
                }
            }
            self.end_row()?;
        }
        Ok(())
    }

    fn geomeans(&mut self, table: &Table) -> io::Result<()> {
        self.put(0, [phrases::GEOMEAN.to_owned()]);
        for (index, column) in table.columns.iter().enumerate() {
            self.warn(start(index), &column.warnings)?;
            self.put(start(index), column.geomean.map(shortest));
            if index > 0 {
                self.put(start(index) + 2, [phrases::geomean_change(column)]);
            }
        }
        self.put(start(table.columns.len()), []);
        self.end_row()
    }

    /// Pads the row up to `column`, and adds `cells` from there.
    fn put(&mut self, column: usize, cells: impl IntoIterator<Item = String>) {
        self.cells.resize(column, String::new());
        self.cells.extend(cells.into_iter().map(quoted));
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.row += 1;
        writeln!(self.out, "{}", std::mem::take(&mut self.cells).join(","))
    }

    fn warn(&mut self, column: usize, warnings: &[Warning]) -> io::Result<()> {
        warnings.iter().try_for_each(|warning| {
            writeln!(
                self.warnings,
                "{}{}: {}",
                letters(column),
                self.row,
                phrases::warning(warning)
            )
        })
    }
}

/// A column's name as benchstat counts, in plain base 26: BA follows Z.
fn letters(column: usize) -> String {
    let higher = if column < 26 {
        String::new()
    } else {
        letters(column / 26)
    };
    format!("{higher}{}", char::from(b'A' + (column % 26) as u8))
}

/// Quotes exactly the cells that Go's encoding/csv does.
fn quoted(cell: String) -> String {
    if cell.contains([',', '"', '\r', '\n'])
        || cell.starts_with(char::is_whitespace)
        || cell == r"\."
    {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell
    }
}

/// For a CSV cell: an apostrophe goes before what a spreadsheet would take for a formula.
fn spreadsheet(text: &str) -> String {
    let start = text.trim_start();
    // `-` labels standard input, and `-1` is a number in any spreadsheet.
    let is_harmless = start == "-" || start.parse().is_ok_and(f64::is_finite);
    if start.starts_with(['=', '+', '-', '@']) && !is_harmless {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_defused_and_numbers_are_not() {
        for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-inf"] {
            assert_eq!(spreadsheet(formula), format!("'{formula}"));
        }
        for plain in ["-", "-1.5", "Sort/n=1", ""] {
            assert_eq!(spreadsheet(plain), plain);
        }
    }
}
