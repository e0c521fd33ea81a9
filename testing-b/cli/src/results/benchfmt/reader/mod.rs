//! Sorts the lines of a file into results, configuration and the rest.

use std::io::Read;
use std::num::IntErrorKind;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use foldhash::HashMap;
use regex::Regex;

use super::chatter::Chatter;
use super::foreign::{self, Foreign};
use super::lines::{self, Line};
use super::name::PREFIX;
use super::unit::{Metadata, Unit};
use super::{Config, Input};

/// The figures of a result in any of the formats, wherever they stand in a line.
static RESULT_LIKE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        Benchmark\S* \s+ [0-9]+ \s+ [0-9.]+ \s+ \S+/\S
      | (?:^|\s) [0-9]+ \s+ [0-9.,]+ \s+ ns/op
      | bench: \s+ [0-9][0-9,.]* \s+ \S+/iter
      | (?:time|thrpt): \s+ \[ \s* [0-9]";
    Regex::new(pattern).expect("a valid regex")
});

/// What a line of a file turned out to be.
pub(crate) enum Record<'a> {
    Result(&'a BenchResult<'a>),
    /// `FILE:LINE: what is wrong`. Reading goes on.
    Malformed(String),
}

pub(crate) struct BenchResult<'a> {
    /// The full name, less `Benchmark`.
    pub(crate) name: &'a str,
    pub(crate) file_label: &'a str,
    pub(crate) config: &'a Config,
    pub(crate) measurements: &'a [Measurement],
    /// From libtest or criterion, which print neither a header nor a CPU count.
    pub(crate) is_foreign: bool,
}

pub(crate) struct Measurement {
    written_value: f64,
    written_unit: Rc<Unit>,
}

impl Measurement {
    /// The value in [`Self::unit`].
    pub(crate) fn value(&self) -> f64 {
        self.written_value * self.written_unit.factor
    }

    /// The base unit. As in benchstat, a value that conversion leaves alone keeps the written one.
    pub(crate) fn unit(&self) -> &str {
        if self.value() == self.written_value {
            self.written_unit()
        } else {
            &self.written_unit.base
        }
    }

    pub(crate) fn written_unit(&self) -> &str {
        &self.written_unit.written
    }
}

/// Reads one file after another, and gathers their unit metadata.
#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) metadata: Metadata,
    config: Config,
    units: HashMap<String, Rc<Unit>>,
    measurements: Vec<Measurement>,
}

/// The reading of one file.
struct FileReader<'a, V> {
    reader: &'a mut Reader,
    input: &'a Input,
    visit: V,
    chatter: Chatter,
    foreign: Foreign,
    /// The last line, if it was no result, and its number. It waits for the next, which may show
    /// it to be a long criterion id.
    waiting: Option<String>,
    waiting_number: usize,
    has_results: bool,
}

impl<V: FnMut(Record)> FileReader<'_, V> {
    fn line(&mut self, number: usize, line: Line) {
        let is_chatter = self.chatter.claims(line.text) && !foreign::is_estimate(line);
        if is_chatter || line.text.trim_start().is_empty() {
            return;
        }
        if let Some(name) = self.reader.result_line(line.text.trim_start()) {
            self.finish_waiting();
            return self.result(name, line, false);
        }
        let foreign = self.foreign.read_line(line, &mut self.waiting);
        self.finish_waiting();
        match foreign {
            Some(Ok(parsed)) => {
                if let Some(clash) = self.foreign.name_clash(&parsed.name) {
                    self.problem(number, &clash);
                }
                self.reader.measurements.clear();
                for (value, unit) in &parsed.measurements {
                    self.reader.push_measurement(*value, unit);
                }
                self.result(&parsed.name[PREFIX.len()..], line, true);
            }
            Some(Err(problem)) => self.problem(number, &problem),
            None if foreign::is_change(line) => {}
            None => (self.waiting, self.waiting_number) = (Some(line.whole.to_owned()), number),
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
                && let Err(problem) = result_fields(fields, |_, _| {})
            {
                self.problem(number, problem);
            }
        } else if content.split(char::is_whitespace).next() == Some("Unit") {
            for problem in self.reader.unit_line(content) {
                if !line.is_shifted() {
                    self.problem(number, &problem);
                }
            }
        } else {
            if is_result_like {
                self.problem(number, "not read, though it looks like a result");
            }
            let config = &mut self.reader.config;
            if !config.read_line(content, line.is_shifted()) && !is_indented {
                config.interrupt();
            }
        }
    }

    /// Passes on the result whose measurements the reader holds.
    fn result(&mut self, name: &str, line: Line, is_foreign: bool) {
        self.has_results = true;
        self.reader.config.settle(line.is_shifted());
        (self.visit)(Record::Result(&BenchResult {
            name,
            file_label: &self.input.label,
            config: &self.reader.config,
            measurements: &self.reader.measurements,
            is_foreign,
        }));
    }

    fn problem(&mut self, number: usize, problem: &str) {
        let message = format!("{}:{number}: {problem}", self.input.path);
        (self.visit)(Record::Malformed(message));
    }
}

impl Reader {
    /// Passes each record of `bytes` to `visit`. A file without results is an error.
    pub(crate) fn read(
        &mut self,
        input: &Input,
        bytes: impl Read,
        visit: impl FnMut(Record),
    ) -> Result<()> {
        self.config.clear();
        let mut file = FileReader {
            reader: self,
            input,
            visit,
            chatter: Chatter::default(),
            foreign: Foreign::default(),
            waiting: None,
            waiting_number: 0,
            has_results: false,
        };
        lines::for_each(&input.path, bytes, |number, line| match line {
            Ok(line) => file.line(number, line),
            Err(problem) => {
                file.finish_waiting();
                file.problem(number, problem);
            }
        })?;
        file.finish_waiting();
        if !file.has_results {
            let name = match input.path.as_str() {
                "-" => "standard input",
                path => path,
            };
            bail!(
                "{name} has no benchmark results: no line reads like \
                 `BenchmarkName 100 12.3 ns/op`, or like a result of libtest or criterion"
            );
        }
        Ok(())
    }

    /// If `text` is a result in Go's format, returns its name and keeps its measurements.
    fn result_line<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (name, fields) = (text.strip_prefix(PREFIX)?).split_once(char::is_whitespace)?;
        self.measurements.clear();
        result_fields(fields, |value, unit| self.push_measurement(value, unit)).ok()?;
        Some(name)
    }

    fn push_measurement(&mut self, written_value: f64, unit: &str) {
        let written_unit = self.units.get(unit).cloned().unwrap_or_else(|| {
            let parsed = Rc::new(Unit::new(unit));
            self.units.insert(unit.to_owned(), Rc::clone(&parsed));
            parsed
        });
        self.measurements.push(Measurement {
            written_value,
            written_unit,
        });
    }

    /// Takes in a line such as `Unit B assume=exact`, and returns what is wrong with it.
    fn unit_line(&mut self, line: &str) -> Vec<String> {
        let mut fields = line.split_whitespace().skip(1);
        let Some(unit) = fields.next() else {
            return vec!["missing unit".to_owned()];
        };
        let problem = |setting: &str| match setting.split_once('=') {
            None | Some(("", _)) => Some("expected key=value".to_owned()),
            Some((key, value)) => {
                let old = self.metadata.set(unit, key, value).err()?;
                Some(format!(
                    "metadata {key} of unit {unit} already set to {old}"
                ))
            }
        };
        fields.filter_map(problem).collect()
    }
}

/// Visits each value and unit of what follows the name in a result line.
fn result_fields(fields: &str, mut visit: impl FnMut(f64, &str)) -> Result<(), &'static str> {
    let mut fields = fields.split_whitespace().peekable();
    let iterations = fields.next().ok_or("missing iteration count")?;
    iterations
        .parse::<i64>()
        .map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => {
                "parsing iteration count: value out of range"
            }
            _ => "parsing iteration count: invalid syntax",
        })?;
    fields.peek().ok_or("missing measurements")?;
    while let Some(number) = fields.next() {
        let value: f64 = number
            .parse()
            .map_err(|_| "parsing measurement: invalid syntax")?;
        if value.is_infinite() && number.contains(|c: char| c.is_ascii_digit()) {
            return Err("parsing measurement: value out of range");
        }
        visit(value, fields.next().ok_or("missing units")?);
    }
    Ok(())
}

#[cfg(test)]
mod tests;
