//! `cargo testb report`: one HTML page from result files and profiles.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::analysis::{Analysis, TableFlags};
use super::merge::{DEFAULT_PAGE, MergeArgs};
use crate::model::Outcome;
use crate::results::benchfmt::Input;
use crate::system::stdout;
use crate::{profile, render};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Result files and pprof profiles, in any order, or saved comparisons; `LABEL=FILE` names one, and `-` is standard input
    #[arg(required = true)]
    files: Vec<String>,
    /// Where to write the page; `-` is standard output [default: report.html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    merge: MergeArgs,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let inputs = Input::from_operands(&args.files);
    if args.merge.is_for(&inputs) {
        return args.merge.run(&inputs, args.output);
    }
    let output = args.output.unwrap_or(DEFAULT_PAGE.into());
    let mut analysis = Analysis::new(&args.tables)?;
    let mut has_results = false;
    let mut graphs = Vec::new();
    for input in inputs {
        if is_same_file(input.path.as_ref(), &output) {
            bail!(
                "the page would overwrite its input {}; choose another with -o",
                input.path
            );
        }
        if analysis.read_folder(&input)? {
            has_results = true;
            continue;
        }
        let mut file = input.open()?;
        let mut start = Vec::new();
        let peeked = file
            .by_ref()
            .take(profile::SIGNATURE.len() as u64)
            .read_to_end(&mut start);
        peeked.with_context(|| format!("cannot read {}", input.path))?;
        let bytes = start.as_slice().chain(file);
        if start == profile::SIGNATURE {
            let read = profile::read(&input.label, bytes);
            let read =
                read.with_context(|| format!("cannot read {} as a pprof profile", input.path))?;
            if read.is_empty() {
                say!("Warning: {} has no samples", input.path);
            }
            graphs.extend(read);
        } else {
            analysis.read(&input, bytes)?;
            has_results = true;
        }
    }
    let (tables, notes) = if has_results {
        analysis.finish()?
    } else {
        Default::default()
    };
    if tables.is_empty() && graphs.is_empty() {
        bail!("there are neither results nor samples to report");
    }
    let report = render::Report {
        tables: &tables,
        levels: args.tables.levels(),
        notes: &notes,
        graphs: &graphs,
    };
    let page = report.page();
    if output == Path::new("-") {
        stdout::watched(io::stdout().write_all(page.as_bytes()))
            .context("cannot write the page")?;
    } else {
        let path = output.display();
        fs::write(&output, page).with_context(|| format!("cannot write {path}"))?;
        say!("Note: wrote {path}");
    }
    Ok(Outcome::Pass)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize()
        .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
