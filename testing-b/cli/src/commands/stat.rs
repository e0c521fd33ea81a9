//! `cargo testb stat`: summarises and compares result files.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::analysis::{Analysis, TableFlags};
use crate::model::Outcome;
use crate::model::threshold::List;
use crate::render::stat::Format;
use crate::render::words::judgement;
use crate::results::benchfmt::Input;
use crate::results::stats::Table;

#[derive(clap::Args)]
#[command(
    after_help = "With -threshold, exits with 1 if a result is worse by more than its threshold, and with 2 if something could not be judged."
)]
pub(super) struct Args {
    /// Saved results of testing-b, Go or another harness, or criterion's folder as `DIR[@BASELINE]`; `LABEL=FILE` names a column, and `-` is standard input
    files: Vec<String>,
    #[command(flatten)]
    tables: TableFlags,
    /// Output format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Fail if a result is worse by more than this percent, for all results, a unit or a pattern: 5,allocs/op=0,Parse:10
    #[arg(long, value_name = "LIST")]
    threshold: Vec<List>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    if args.threshold.is_empty() {
        let (tables, _) = read(&args)?.finish()?;
        print(args.format, &tables)?;
        return Ok(ExitCode::SUCCESS);
    }
    let outcome = judge(&args).unwrap_or_else(|error| {
        say!("Error: {error:#}\n{}", judgement::NOT_JUDGED);
        Outcome::Incomplete
    });
    Ok(ExitCode::from(outcome as u8))
}

fn read(args: &Args) -> Result<Analysis<'_>> {
    let mut files = args.files.clone();
    if files.is_empty() {
        if io::stdin().is_terminal() {
            bail!("name at least one result file, as in `cargo testb stat old.txt new.txt`");
        }
        files.push("-".to_owned());
    }
    let mut analysis = Analysis::new(&args.tables)?;
    for input in Input::from_operands(&files) {
        if !analysis.read_folder(&input)? {
            analysis.read(&input, input.open()?)?;
        }
    }
    Ok(analysis)
}

fn judge(args: &Args) -> Result<Outcome> {
    let thresholds = Vec::from_iter(args.threshold.iter().flat_map(|list| list.0.clone()));
    let (tables, judged) = read(args)?.judge(&thresholds)?;
    print(args.format, &tables)?;
    say!("{}", judgement::lines(&judged).join("\n"));
    Ok(judged.outcome())
}

/// A reader that has seen enough and closed the pipe changes no exit code.
fn print(format: Format, tables: &[Table]) -> Result<()> {
    match format.print(tables) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the tables"),
    }
}
