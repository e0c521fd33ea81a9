//! Reads results from text, or from the `-json` events that carry that text.

use std::io::{BufRead, BufReader, Read};
use std::num::IntErrorKind;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Input;
use super::chatter::Chatter;
use super::unit::{Metadata, Unit};

const MAX_LINE_BYTES: usize = 1 << 20;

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

/// The `key: value` lines in force.
#[derive(Default)]
pub(crate) struct Config {
    values: IndexMap<String, String, RandomState>,
    revision: u64,
}

impl Config {
    /// The value of `key`, or nothing if it is not set.
    pub(crate) fn get(&self, key: &str) -> &str {
        self.values.get(key).map_or("", String::as_str)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// Changes whenever a key is added.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    fn set(&mut self, key: &str, value: &str) {
        if value.is_empty() {
            self.values.swap_remove(key);
        } else if self
            .values
            .insert(key.to_owned(), value.to_owned())
            .is_none()
        {
            self.revision += 1;
        }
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

#[derive(serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    output: String,
}

impl Reader {
    /// Passes each record of `bytes` to `visit`. A file without results is an error.
    pub(crate) fn read(
        &mut self,
        input: &Input,
        bytes: impl Read,
        mut visit: impl FnMut(Record),
    ) -> Result<()> {
        self.config.values.clear();
        let mut chatter = Chatter::default();
        let mut has_results = false;
        for_each_line(&input.path, bytes, |number, line| {
            let mut problems = Vec::new();
            match line {
                Err(problem) => problems.push(problem),
                Ok(line) if chatter.claims(line) => {}
                Ok(line) => {
                    if let Some(name) = self.line(line, &mut problems) {
                        has_results = true;
                        visit(Record::Result(&BenchResult {
                            name,
                            file_label: &input.label,
                            config: &self.config,
                            measurements: &self.measurements,
                        }));
                    }
                }
            }
            for problem in problems {
                visit(Record::Malformed(format!(
                    "{}:{number}: {problem}",
                    input.path
                )));
            }
        })?;
        if !has_results {
            bail!(
                "{} has no benchmark results: no line reads like `BenchmarkName 100 12.3 ns/op`",
                if input.path == "-" {
                    "standard input"
                } else {
                    &input.path
                }
            );
        }
        Ok(())
    }

    /// Takes in a line. If it is a result, returns the name and leaves the measurements in `self`.
    fn line<'a>(&mut self, line: &'a str, problems: &mut Vec<String>) -> Option<&'a str> {
        if let Some(rest) = line.strip_prefix("Benchmark") {
            // `-v` prints the bare name before a benchmark starts.
            let (name, fields) = rest.split_once(char::is_whitespace)?;
            match self.result_fields(fields) {
                Ok(()) => return Some(name),
                Err(problem) => problems.push(problem.to_owned()),
            }
        } else if line.split(char::is_whitespace).next() == Some("Unit") {
            self.unit_line(line, problems);
        } else if let Some((key, value)) = config_line(line) {
            self.config.set(key, value);
        }
        None
    }

    fn result_fields(&mut self, fields: &str) -> Result<(), &'static str> {
        let mut fields = fields.split_whitespace();
        let iterations = fields.next().ok_or("missing iteration count")?;
        iterations
            .parse::<i64>()
            .map_err(|error| match error.kind() {
                IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => {
                    "parsing iteration count: value out of range"
                }
                _ => "parsing iteration count: invalid syntax",
            })?;
        self.measurements.clear();
        while let Some(number) = fields.next() {
            let written_value: f64 = number
                .parse()
                .map_err(|_| "parsing measurement: invalid syntax")?;
            if written_value.is_infinite() && number.contains(|c: char| c.is_ascii_digit()) {
                return Err("parsing measurement: value out of range");
            }
            let written_unit = self.unit(fields.next().ok_or("missing units")?);
            self.measurements.push(Measurement {
                written_value,
                written_unit,
            });
        }
        if self.measurements.is_empty() {
            Err("missing measurements")
        } else {
            Ok(())
        }
    }

    fn unit(&mut self, written: &str) -> Rc<Unit> {
        if let Some(unit) = self.units.get(written) {
            return Rc::clone(unit);
        }
        let unit = Rc::new(Unit::new(written));
        self.units.insert(written.to_owned(), Rc::clone(&unit));
        unit
    }

    fn unit_line(&mut self, line: &str, problems: &mut Vec<String>) {
        let mut fields = line.split_whitespace().skip(1);
        let Some(unit) = fields.next() else {
            return problems.push("missing unit".to_owned());
        };
        for setting in fields {
            match setting.split_once('=') {
                None | Some(("", _)) => problems.push("expected key=value".to_owned()),
                Some((key, value)) => {
                    if let Err(old) = self.metadata.set(unit, key, value) {
                        problems.push(format!(
                            "metadata {key} of unit {unit} already set to {old}"
                        ));
                    }
                }
            }
        }
    }
}

fn config_line(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.trim_start_matches([' ', '\t']);
    let is_key = key.starts_with(char::is_lowercase)
        && !key.contains(|c: char| c.is_whitespace() || c.is_uppercase());
    (is_key && (rest.is_empty() || value.len() < rest.len())).then_some((key, value))
}

/// Visits each line of text with its number in the file. Events give way to the text they carry.
fn for_each_line(
    path: &str,
    bytes: impl Read,
    mut visit: impl FnMut(usize, Result<&str, String>),
) -> Result<()> {
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let mut decoded = BufReader::with_capacity(1 << 16, decoded);
    let mut raw = Vec::new();
    // Go spreads one result line over several events.
    let mut carried = String::new();
    for number in 1.. {
        raw.clear();
        let read = decoded
            .by_ref()
            .take(MAX_LINE_BYTES as u64 + 1)
            .read_until(b'\n', &mut raw);
        if read.with_context(|| format!("cannot read {path}"))? == 0 {
            visit(number - 1, Ok(&carried));
            break;
        }
        if raw.len().max(carried.len()) > MAX_LINE_BYTES {
            bail!("{path}:{number}: the line is longer than the limit of 1 MiB");
        }
        let text = String::from_utf8_lossy(&raw);
        // Files joined with `cat` keep their byte-order marks.
        let line = without_ending(&text).trim_start_matches('\u{feff}');
        if !line.starts_with("{\"") {
            visit(number, Ok(line));
            continue;
        }
        match serde_json::from_str::<Event>(line) {
            Ok(event) if event.action == "output" => {
                for piece in event.output.split_inclusive('\n') {
                    carried += piece;
                    if piece.ends_with('\n') {
                        visit(number, Ok(without_ending(&carried)));
                        carried.clear();
                    }
                }
            }
            Err(_) if line.starts_with("{\"Time\"") => {
                visit(number, Err("malformed JSON event".to_owned()));
            }
            _ => {}
        }
    }
    Ok(())
}

fn without_ending(line: &str) -> &str {
    line.trim_end_matches(['\n', '\r'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Each record as a line of text.
    fn records(bytes: impl Read) -> Result<Vec<String>> {
        let input = Input {
            label: "f".into(),
            path: "f".into(),
        };
        let mut seen = Vec::new();
        Reader::default().read(&input, bytes, |record| match record {
            Record::Malformed(message) => seen.push(message),
            Record::Result(result) => {
                let config = result
                    .config
                    .keys()
                    .map(|k| format!(" {k}={}", result.config.get(k)));
                let values = result
                    .measurements
                    .iter()
                    .map(|m| format!(" {} {}", m.value(), m.unit()));
                seen.push(result.name.to_owned() + &config.chain(values).collect::<String>());
            }
        })?;
        Ok(seen)
    }

    #[test]
    fn configuration_holds_until_changed_or_cleared() {
        let text = "a: 1\nb:\t2\nC: 3\nd:4\ne f: 5\nBenchmarkX 1 2 MB/s\na:\nb: 6\nBenchmarkY\nBenchmarkY 1 3 x";
        assert_eq!(
            records(text.as_bytes()).unwrap(),
            ["X a=1 b=2 2000000 B/s", "Y b=6 3 x"]
        );
    }

    #[test]
    fn malformed_lines_are_placed_and_the_rest_is_used() {
        let text = "BenchmarkA \nBenchmarkA x\nBenchmarkA 1\nBenchmarkA 1 2\nBenchmarkA 1 1,5 x\n\
                    BenchmarkA 1 1e999 x\nUnit\nUnit x y\n{\"Time\":\nBenchmarkA 1 2 x\n";
        assert_eq!(
            records(text.as_bytes()).unwrap(),
            [
                "f:1: missing iteration count",
                "f:2: parsing iteration count: invalid syntax",
                "f:3: missing measurements",
                "f:4: missing units",
                "f:5: parsing measurement: invalid syntax",
                "f:6: parsing measurement: value out of range",
                "f:7: missing unit",
                "f:8: expected key=value",
                "f:9: malformed JSON event",
                "A 2 x",
            ]
        );
    }

    #[test]
    fn a_result_may_span_events() {
        let text = r#"{"Action":"start"}
{"Action":"output","Output":"pkg: p\nBenchmarkA-2 \t"}
{"Action":"output","Output":" 10\t 2 x\n"}"#;
        assert_eq!(records(text.as_bytes()).unwrap(), ["A-2 pkg=p 2 x"]);
    }

    #[test]
    fn a_compilers_notes_are_not_the_users() {
        let text = "warning: unused\n --> a.rs:1:1\nnote: defined here\nhelp: remove it\n\n\
                    warning: 1 warning\n    Finished `bench`\nnote: mine\nBenchmarking fib: Analyzing\n\
                    note: run with `RUST_BACKTRACE=1`\nBenchmarkA 1 2 x\nerror: bench failed";
        assert_eq!(records(text.as_bytes()).unwrap(), ["A note=mine 2 x"]);
    }

    #[test]
    fn an_endless_line_is_refused() {
        let error = records(std::io::repeat(b'x')).unwrap_err();
        assert_eq!(
            error.to_string(),
            "f:1: the line is longer than the limit of 1 MiB"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_text_panics(text in r#"(Benchmark|Unit|\{"Action":"output","Output":"|"\}|ns/op|[ \t\n\r:=é1a.-]|NaN|\u{a0}){0,40}"#) {
            let _ = records(text.as_bytes());
        }

        #[test]
        fn no_bytes_panic(mark in prop::sample::select(vec![&b""[..], b"\xff\xfe"]), bytes: Vec<u8>) {
            let _ = records(mark.chain(bytes.as_slice()));
        }
    }
}
