//! `cargo testb stat`: summarises and compares result files.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::analysis::{Analysis, TableFlags};
use crate::model::threshold::Threshold;
use crate::render::number::percent;
use crate::render::stat::Format;
use crate::results::benchfmt::Input;
use crate::results::benchfmt::name::PREFIX;
use crate::results::stats::{Gate, Regression, Table};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Result files, as text or -json; `LABEL=FILE` names a column, and `-` is standard input
    files: Vec<String>,
    #[command(flatten)]
    tables: TableFlags,
    /// Output format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Exit with 1 if a result got significantly worse by more than this, for all results, a unit or a pattern: 5,allocs/op=0,Parse:10
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    threshold: Vec<Threshold>,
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
    let written = args
        .format
        .print(&tables)
        .context("cannot write the tables");
    // A reader that closes the pipe early must not turn a failed gate into a success.
    if !args.threshold.is_empty() && !passes(&tables, &args.threshold)? {
        return Ok(ExitCode::FAILURE);
    }
    written?;
    Ok(ExitCode::SUCCESS)
}

/// Says on standard error what fails the gate, and what the gate could not see.
fn passes(tables: &[Table], thresholds: &[Threshold]) -> Result<bool> {
    let gate = Gate::judge(tables, thresholds);
    if gate.compared == 0 {
        bail!(
            "-threshold has nothing to judge: no benchmark is in the first column and in another"
        );
    }
    for item in thresholds {
        let has_unit = |table: &&Table| {
            (item.unit.as_ref())
                .is_none_or(|unit| [&table.unit, &table.written_unit].contains(&unit))
        };
        let mut rows = tables.iter().filter(has_unit).flat_map(|table| &table.rows);
        let pattern = item.pattern.as_ref();
        if !rows.any(|row| pattern.is_none_or(|p| p.matches(&format!("{PREFIX}{}", row.label)))) {
            let parts = [pattern.map(|p| p.text.as_str()), item.unit.as_deref()];
            let item = Vec::from_iter(parts.into_iter().flatten()).join(":");
            say!("Warning: no result matches {item} of -threshold");
        }
    }
    if !gate.unpaired.is_empty() {
        let mut names = Vec::from_iter(gate.unpaired.iter().take(5).map(|name| name.to_string()));
        let rest = gate.unpaired.len() - names.len();
        names.extend((rest > 0).then(|| format!("and {rest} more")));
        say!(
            "Warning: -threshold cannot judge results that are on one side of a table only: {}",
            names.join(", ")
        );
    }
    if gate.powerless > 0 {
        say!(
            "Warning: {} of {} comparisons have too few samples to fail -threshold, whatever their \
             change. Save 6 or more on each side, as with -count=10",
            gate.powerless,
            gate.compared
        );
    }
    for regression in &gate.regressions {
        let Regression {
            package,
            benchmark,
            column,
            unit,
            change,
            threshold,
        } = regression;
        let of_package = if package.is_empty() { "" } else { " of " };
        say!(
            "Regression: {benchmark}{of_package}{package} changed by {} in {unit} in {column}, past the \
             threshold of {threshold}%",
            percent(*change)
        );
    }
    Ok(gate.regressions.is_empty())
}
