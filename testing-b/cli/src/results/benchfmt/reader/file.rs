//! Sorts the pieces of one file into results, configuration and the rest.

use std::sync::LazyLock;

use regex::Regex;

use super::{BenchResult, Origin, Reader, Record, result_fields};
use crate::results::benchfmt::chatter::Chatter;
use crate::results::benchfmt::flaw::{Flaw, Location, ReadError};
use crate::results::benchfmt::foreign::{self, Event, Formats, criterion_folder};
use crate::results::benchfmt::health::Mark;
use crate::results::benchfmt::lines::{Line, Piece};
use crate::results::benchfmt::name::PREFIX;
use crate::results::benchfmt::{Config, Health, Input};

/// The figures of a result in any of the formats or in hyperfine's, wherever they stand in a line.
static RESULT_LIKE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        Benchmark\S* \s+ [0-9]+ \s+ [0-9.]+ \s+ \S+/\S
      | (?:^|\s) [0-9]+ \s+ [0-9.,]+ \s+ ns/op
      | bench: \s+ [0-9][0-9,.]* \s+ \S+/iter
      | (?:time|thrpt): \s+ \[ \s* [0-9]
      | [0-9]\ \S?s \s+ \S{1,3} \ [0-9.]+\ \S?s \s+ \S{1,3} \ [0-9.]+\ \S?s
      | Instructions: \s{2,} [0-9]
      | Time\ \(mean\ .{1,6}\):
      | "(?: benchmark-complete | criterion_estimates_v1 | benchmark_exe )"
      | "type": \s* "bench""#;
    Regex::new(pattern).expect("a valid regex")
});

/// A row of a harness that is not read: a name, and a time in a column or with its error.
static TIMED_ROW: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        \S (?: \s{2,} | \t | \s* [|│\[] \s* ) [0-9][0-9.,]* (?: ±[0-9.]+ )? \ ? [pnµμum]s \b
      | [0-9] \ ? [pnµμum]s \s* (?: ± | \+/- | \(R² )";
    Regex::new(pattern).expect("a valid regex")
});

pub(super) struct FileReader<'a, V> {
    reader: &'a mut Reader,
    input: &'a Input,
    visit: V,
    chatter: Chatter,
    formats: Formats,
    health: Health,
    /// The last line, if it was no result, and its number. It waits for the next, which may show
    /// it to be a benchmark's name.
    waiting: Option<String>,
    waiting_number: usize,
    /// How many results of the batch came before that line.
    results_above: usize,
    has_results: bool,
}

impl<'a, V: FnMut(Record)> FileReader<'a, V> {
    pub(super) fn new(reader: &'a mut Reader, input: &'a Input, visit: V) -> Self {
        reader.config.clear();
        Self {
            reader,
            input,
            visit,
            chatter: Chatter::default(),
            formats: Formats::new(),
            health: Health::new(&input.label),
            waiting: None,
            waiting_number: 0,
            results_above: 0,
            has_results: false,
        }
    }

    pub(super) fn piece(&mut self, number: usize, piece: Piece) {
        match piece {
            Piece::Line(line) => self.line(number, line),
            Piece::Json(object) => {
                self.finish_waiting();
                self.formats.json(number, object);
                self.foreign_events(number);
            }
            Piece::BrokenJson(text, error) => {
                self.finish_waiting();
                if text.starts_with("{\"Time\"") {
                    self.report(number, Flaw::BadEvent);
                } else if RESULT_LIKE.is_match(text) {
                    self.report(number, error.into());
                }
            }
        }
    }

    pub(super) fn folder(&mut self, folder: &str, baseline: Option<&str>) -> Result<(), ReadError> {
        for (path, flaw) in criterion_folder::read(folder, baseline, &mut self.formats.batch)? {
            let path = &path.to_string_lossy();
            self.pass_on_flaw(Location { path, line: None }, flaw);
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Health, ReadError> {
        self.finish_waiting();
        self.foreign_results(self.formats.batch.len());
        self.health.close();
        match self.has_results {
            true => Ok(self.health),
            false => Err(ReadError::NoResults {
                path: self.input.path.clone(),
            }),
        }
    }

    fn line(&mut self, number: usize, line: Line) {
        let content = line.text.trim_start();
        let is_chatter = self.chatter.claims(line.text) && !foreign::is_estimate(line);
        if is_chatter || content.is_empty() {
            return self.mark(Mark::of_line(content));
        }
        if let Some(name) = self.reader.result_line(content) {
            self.finish_waiting();
            self.foreign_results(self.formats.batch.len());
            self.reader.config.settle(line.is_shifted());
            return self.result(name, Origin::Native);
        }
        let earlier = self.formats.batch.len();
        let is_taken = self.formats.line(number, line, &mut self.waiting);
        let begins_result = self.formats.batch.len() > earlier;
        self.finish_waiting();
        if begins_result {
            self.reader.config.settle(line.is_shifted());
        }
        self.foreign_events(number);
        if !is_taken {
            self.mark(Mark::of_line(content));
            self.waiting = Some(line.whole.to_owned());
            (self.waiting_number, self.results_above) = (number, self.formats.batch.len());
        }
    }

    /// Takes in the waiting line, which is now known to be no part of a result.
    fn finish_waiting(&mut self) {
        let Some(whole) = self.waiting.take() else {
            return;
        };
        let (number, line) = (self.waiting_number, Line::new(&whole));
        let content = line.text.trim_start();
        // A benchmark's log is indented, and may say anything.
        let is_indented = content.len() < line.text.len();
        let is_result_like = RESULT_LIKE.is_match(content);
        if let Some(rest) = content.strip_prefix(PREFIX) {
            // `-v` prints the bare name before a benchmark starts.
            let fields = rest.split_once(char::is_whitespace);
            if let Some((_, fields)) = fields.filter(|_| is_result_like || !is_indented)
                && let Err(flaw) = result_fields(fields, |_, _| {})
            {
                self.health.spoiled += usize::from(is_result_like && !flaw.spoils_a_result());
                self.report(number, flaw);
            }
        } else if content.split(char::is_whitespace).next() == Some("Unit") {
            for flaw in self.reader.unit_line(content) {
                if !line.is_shifted() {
                    self.report(number, flaw);
                }
            }
        } else {
            let is_config = Config::is_line(content);
            if is_result_like || (!is_indented && !is_config && TIMED_ROW.is_match(content)) {
                self.report(number, Flaw::UnknownFormat);
            }
            if is_config {
                self.foreign_results(self.results_above);
                self.reader.config.read_line(content, line.is_shifted());
            } else if !is_indented {
                self.reader.config.interrupt();
            }
        }
    }

    fn foreign_events(&mut self, number: usize) {
        for event in std::mem::take(&mut self.formats.batch.events) {
            match event {
                Event::Mark(mark) => self.mark(Some(mark)),
                Event::Flaw(flaw) => self.report(number, flaw),
            }
        }
    }

    fn mark(&mut self, mark: Option<Mark>) {
        if matches!(mark, Some(Mark::Began | Mark::Ended)) {
            self.foreign_results(self.formats.batch.len());
        }
        mark.into_iter().for_each(|mark| self.health.see(mark));
    }

    /// Passes on the first `count` results of the batch, a sample at a time.
    fn foreign_results(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        let native = std::mem::take(&mut self.reader.measurements);
        for result in self.formats.batch.take(count) {
            if let Some(clash) = result.clash {
                self.report(result.line, clash);
            }
            let mut samples = 0;
            for (unit, (kind, values)) in &result.figures {
                self.reader.metadata.set_kind(unit, *kind);
                samples = samples.max(values.len());
            }
            for sample in 0..samples {
                self.reader.measurements.clear();
                for (unit, (_, values)) in &result.figures {
                    if let Some(value) = values.get(sample) {
                        self.reader.push_measurement(*value, unit);
                    }
                }
                let origin = match sample {
                    0 => Origin::Foreign,
                    _ => Origin::SameRun,
                };
                self.result(&result.name[PREFIX.len()..], origin);
            }
        }
        self.reader.measurements = native;
    }

    /// Passes on the result whose measurements the reader holds.
    fn result(&mut self, name: &str, origin: Origin) {
        self.has_results = true;
        self.health.see_result();
        (self.visit)(Record::Result(&BenchResult {
            name,
            file_label: &self.input.label,
            config: &self.reader.config,
            measurements: &self.reader.measurements,
            origin,
        }));
    }

    fn report(&mut self, number: usize, flaw: Flaw) {
        let (path, line) = (&self.input.path, Some(number));
        self.pass_on_flaw(Location { path, line }, flaw);
    }

    fn pass_on_flaw(&mut self, location: Location, flaw: Flaw) {
        self.health.spoiled += usize::from(flaw.spoils_a_result());
        (self.visit)(Record::Flaw(location, flaw));
    }
}
