//! `cargo testb report` on saved comparisons: one report from several, such as shards.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::accept::{self, AcceptArgs};
use super::output::OutputArgs;
use crate::model::{Outcome, Report};
use crate::render::{Format, SavedComparison};
use crate::results::benchfmt::Input;
use crate::system::files;

pub(super) const DEFAULT_PAGE: &str = "report.html";

#[derive(clap::Args)]
#[command(next_help_heading = "Saved comparisons")]
pub(super) struct MergeArgs {
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    accept: AcceptArgs,
}

impl MergeArgs {
    /// Whether `inputs` are meant as comparisons. Standard input can be read only once, so it is one
    /// only if a flag says so.
    pub(super) fn is_for(&self, inputs: &[Input]) -> bool {
        let is_comparison = |input: &Input| Path::new(&input.path).is_file() && read(input).is_ok();
        self.output.format.is_some()
            || self.output.html.is_some()
            || inputs.iter().any(is_comparison)
    }

    /// A file that cannot be read is a part that was not judged. `page` is the value of `-o`.
    pub(super) fn run(mut self, inputs: &[Input], page: Option<PathBuf>) -> Result<Outcome> {
        let OutputArgs { format, html, .. } = &mut self.output;
        match page {
            Some(page) if page == Path::new("-") => *format = Some(Format::HTML),
            Some(page) => *html = Some(page),
            None if format.is_none() && html.is_none() => *html = Some(DEFAULT_PAGE.into()),
            None => {}
        }
        let is_page = |input: &&Input| {
            html.as_ref()
                .is_some_and(|it| files::real(it) == files::real(input.path.as_ref()))
        };
        if let Some(input) = inputs.iter().find(is_page) {
            bail!("the page would overwrite its input {}", input.path);
        }
        let parts = inputs
            .iter()
            .map(|input| read(input).unwrap_or_else(|error| Report::of_error(&error)));
        let mut report = Report::merged(parts.collect());
        accept::apply(&mut report, &self.accept.patterns(&[]));
        self.output.publish(&report)
    }
}

fn read(input: &Input) -> Result<Report> {
    let text = DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(input.open()?);
    let saved: SavedComparison = serde_json::from_reader(BufReader::new(text))
        .with_context(|| format!("{} is not the JSON of a comparison", input.path))?;
    Ok(saved.into_report())
}
