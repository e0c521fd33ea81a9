//! The flags and the steps that turn result files into tables, for `stat` and `report`.

use std::io::Read;

use anyhow::{Context, Result, bail};

use crate::model::threshold::Threshold;
use crate::render::words;
use crate::results::benchfmt::{Health, Input, Reader, Record};
use crate::results::query::{Filter, Grouping};
use crate::results::stats::{self, Collected, Collector, Judgement, Levels, Table};

#[derive(clap::Args)]
pub(super) struct TableFlags {
    /// Use only the results that match, such as `.name:Sort /size:(8 OR 16)`
    #[arg(long, value_name = "QUERY", default_value = "*")]
    filter: String,
    /// Keys whose values get a table each
    #[arg(long, value_name = "KEYS", default_value = ".config")]
    table: String,
    /// Keys whose values get a row each
    #[arg(long, value_name = "KEYS", default_value = ".fullname")]
    row: String,
    /// Keys whose values get a column each
    #[arg(long, value_name = "KEYS", default_value = ".file")]
    col: String,
    /// Keys whose differences do not matter
    #[arg(
        long,
        value_name = "KEYS",
        default_value = "",
        hide_default_value = true
    )]
    ignore: String,
    /// Call a change significant if its p-value is at most this
    #[arg(long, value_name = "LEVEL", default_value = "0.05", value_parser = probability)]
    alpha: f64,
    /// Confidence level of the intervals
    #[arg(long, value_name = "LEVEL", default_value = "0.95", value_parser = probability)]
    confidence: f64,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    let level = text
        .parse()
        .ok()
        .filter(|level| (0.0..=1.0).contains(level));
    level.ok_or("must be a number in the range [0, 1]")
}

pub(super) struct Analysis<'a> {
    flags: &'a TableFlags,
    reader: Reader,
    collector: Collector,
    files: Vec<Health>,
}

impl TableFlags {
    pub(super) fn levels(&self) -> Levels {
        Levels {
            alpha: self.alpha,
            confidence: self.confidence,
        }
    }
}

impl<'a> Analysis<'a> {
    pub(super) fn new(flags: &'a TableFlags) -> Result<Self> {
        let filter = Filter::parse(&flags.filter).context("parsing -filter")?;
        let grouping = Grouping::parse(&flags.table, &flags.row, &flags.col, &flags.ignore)?;
        Ok(Self {
            flags,
            reader: Reader::default(),
            collector: Collector::new(filter, grouping),
            files: Vec::new(),
        })
    }

    /// Takes in a file. Its flaws are reported on standard error.
    pub(super) fn read(&mut self, input: &Input, bytes: impl Read) -> Result<()> {
        let take = |record: Record| take(&mut self.collector, record);
        self.files.push(self.reader.read(input, bytes, take)?);
        Ok(())
    }

    /// Takes in the input if it is a folder, and returns whether it is.
    pub(super) fn read_folder(&mut self, input: &Input) -> Result<bool> {
        let Some(folder) = input.folder() else {
            return Ok(false);
        };
        let take = |record: Record| take(&mut self.collector, record);
        self.files
            .push(self.reader.read_folder(input, folder, take)?);
        Ok(true)
    }

    /// The tables, and the notes on them, which also go to standard error.
    pub(super) fn finish(self) -> Result<(Vec<Table>, Vec<String>)> {
        let (collected, notes) = collect(self.collector, self.flags, &self.reader)?;
        Ok((collected.tables, notes))
    }

    /// The tables, and what the gate makes of them.
    pub(super) fn judge(self, thresholds: &[Threshold]) -> Result<(Vec<Table>, Judgement)> {
        let (collected, _) = collect(self.collector, self.flags, &self.reader)?;
        let (metadata, alpha) = (&self.reader.metadata, self.flags.alpha);
        let judgement = stats::judge(&collected, &self.files, metadata, thresholds, alpha);
        Ok((collected.tables, judgement))
    }
}

fn take(collector: &mut Collector, record: Record) {
    match record {
        Record::Result(result) => collector.add(result),
        Record::Flaw(location, flaw) => say!("{location}: {flaw}"),
    }
}

fn collect(
    collector: Collector,
    flags: &TableFlags,
    reader: &Reader,
) -> Result<(Collected, Vec<String>)> {
    let collected = collector.finish(flags.levels(), &reader.metadata, &flags.ignore);
    let notes = Vec::from_iter(collected.notes.iter().map(words::results::sentence));
    for note in &notes {
        say!("Note: {note}");
    }
    if collected.tables.is_empty() {
        bail!("no result passes -filter and the lists of values in -table, -row and -col");
    }
    Ok((collected, notes))
}
