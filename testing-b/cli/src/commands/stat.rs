//! `cargo testb stat`: summarises and compares result files.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::analysis::{Analysis, TableFlags};
use crate::benchfmt::Input;
use crate::render;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Result files, as text or -json; `LABEL=FILE` names a column, and `-` is standard input
    files: Vec<String>,
    #[command(flatten)]
    tables: TableFlags,
    /// Output format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
    Markdown,
    Json,
}

pub(super) fn run(mut args: Args) -> Result<ExitCode> {
    if args.files.is_empty() {
        if io::stdin().is_terminal() {
            bail!("name at least one result file, as in `cargo testb stat old.txt new.txt`");
        }
        args.files.push("-".to_owned());
    }
    let mut analysis = Analysis::new(&args.tables)?;
    for input in Input::from_operands(&args.files) {
        analysis.read(&input, input.open()?)?;
    }
    let (tables, _) = analysis.finish()?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.format {
        Format::Text => render::text::write(&tables, &mut render::colour::stdout()),
        Format::Csv => render::csv::write(&tables, &mut out, &mut BufWriter::new(io::stderr())),
        Format::Markdown => render::markdown::write(&tables, &mut out),
        Format::Json => render::json::write(&tables, &mut out),
    }
    .and_then(|()| out.flush())
    .context("cannot write the tables")?;
    Ok(ExitCode::SUCCESS)
}
