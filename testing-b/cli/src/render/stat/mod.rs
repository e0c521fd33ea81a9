//! `stat`'s tables. The text and the CSV are benchstat's, byte for byte.

mod csv;
mod grid;
mod json;
pub(super) mod phrases;
pub(super) mod tables;
mod text;

use std::io::{self, BufWriter, Write};

use super::colour;
use super::format::{View, markdown};
use crate::results::stats::Table;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Csv,
    Markdown,
    Json,
}

impl Format {
    /// Writes to standard output. The warnings of CSV go to standard error.
    pub(crate) fn print(self, tables: &[Table]) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        let written = match self {
            Self::Text => text::write(tables, &mut colour::stdout()),
            Self::Csv => csv::write(tables, &mut out, &mut BufWriter::new(io::stderr())),
            Self::Markdown => {
                let text = markdown::write(&tables::document(tables), &View::WHOLE);
                out.write_all(text.as_bytes())
            }
            Self::Json => json::write(tables, &mut out),
        };
        crate::system::stdout::watched(written.and_then(|()| out.flush()))
    }
}
