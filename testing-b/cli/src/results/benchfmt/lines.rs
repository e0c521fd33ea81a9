//! Turns a saved file back into the lines that a harness printed.
//!
//! On its way to the file, output may have been encoded as UTF-16, wrapped in `-json` events,
//! coloured, or given a log's prefix on each line.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr2, memchr3};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::flaw::ReadError;
use super::json::Gatherer;
use super::name::PREFIX;

const MAX_LINE_BYTES: usize = 1 << 20;

/// A terminal's control sequences. Some log viewers spell the escape character as `^[`.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?: \x1b | \^\[ ) (?: \[ [0-?]* [@-~] | \(B )
      | \x1b [\]_] [^\x07\x1b]* (?: \x07 | \x1b\\ )
      | \x0f";
    Regex::new(pattern).expect("a valid regex")
});

/// What CI services and log collectors put before each line.
static LOG_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^(?: [0-9-]{10}T[0-9:.]+Z \ [0-9]{2}[OE]\+    # GitLab's continued line
      | (?:
        (?: [^\t]*\t [^\t]*\t \x{feff}? )?                      # a job and a step
        (?: [0-9]{4} [-/][0-9]{2} [-/][0-9]{2} [T\ ] | [A-Z][a-z]{2} \ +[0-9]{1,2}\ )?
        [0-9]{2}:[0-9]{2}:[0-9]{2} (?: [.,][0-9]+ )? (?: Z | [-+][0-9]{2}:?[0-9]{2} )?
        (?: \ [0-9]{2}[OE] | \ std(?:out|err)\ F | \ [!-~]+ \ [!-~]+\[[0-9]+\]: )?  # a stream
      | \[ [^\]]* \] (?: [\ iWEF]?: (?: \t\ \[[^\]]*\] )? | \ +\| )?                  # with TeamCity's level or act's bar
      | Step\ \#[0-9]+ (?: \ -\ \x22 [^\x22]* \x22 )? :         # Cloud Build's step
      | [[:word:].-]+ \ +\|                                     # a container
      | \#[0-9]+ \ [0-9]+\.[0-9]+                               # an image's build step
    ) (?: [\ \t] | $ ) )+";
    Regex::new(pattern).expect("a valid regex")
});

/// One line, without its colour or its ending.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) whole: &'a str,
    /// What follows a log's prefix, if there seems to be one.
    pub(super) text: &'a str,
}

impl<'a> Line<'a> {
    pub(super) fn new(whole: &'a str) -> Self {
        // Nearly every line of a large file is a plain result, which needs no search.
        let is_plain = whole.starts_with(PREFIX) && memchr2(b':', b'|', whole.as_bytes()).is_none();
        let prefix = (!is_plain).then(|| LOG_PREFIX.find(whole)).flatten();
        let text = &whole[prefix.map_or(0, |prefix| prefix.end())..];
        Self { whole, text }
    }

    /// Whether a prefix or an indentation stands before the content.
    pub(super) fn is_shifted(self) -> bool {
        self.text.trim_start().len() < self.whole.len()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    output: String,
}

/// A part of a file.
pub(super) enum Piece<'a> {
    Line(Line<'a>),
    /// An object that is no event of Go's.
    Json(&'a Value),
    /// Text that starts as JSON and is none.
    BrokenJson(&'a str, serde_json::Error),
}

/// Visits each piece of a file, along with the number of its line.
pub(super) fn for_each(
    path: &str,
    bytes: impl Read,
    visit: impl FnMut(usize, Piece),
) -> Result<(), ReadError> {
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let mut decoded = BufReader::with_capacity(1 << 16, decoded);
    let mut raw = Vec::new();
    let mut json = Gatherer::default();
    let mut pieces = Pieces {
        visit,
        carried: String::new(),
    };
    for number in 1.. {
        raw.clear();
        let read = decoded
            .by_ref()
            .take(MAX_LINE_BYTES as u64 + 1)
            .read_until(b'\n', &mut raw);
        let read = read.map_err(|source| ReadError::Read {
            path: path.to_owned(),
            source,
        })?;
        if read == 0 {
            json.finish(|number, text| pieces.json(number, text));
            pieces.pass_on(number - 1, pieces.carried.len());
            break;
        }
        if raw.len().max(pieces.carried.len()) > MAX_LINE_BYTES {
            return Err(ReadError::LongLine {
                path: path.to_owned(),
                line: number,
            });
        }
        split(&String::from_utf8_lossy(&raw), |line| {
            if !json.claims(number, line, |number, text| pieces.json(number, text)) {
                (pieces.visit)(number, Piece::Line(line));
            }
        });
    }
    Ok(())
}

/// Unwraps Go's events, and passes on other JSON as it is.
struct Pieces<V> {
    visit: V,
    /// The text of events, up to its line's end. Go spreads one result over several events.
    carried: String,
}

impl<V: FnMut(usize, Piece)> Pieces<V> {
    fn json(&mut self, number: usize, text: &str) {
        // Most are events, which need no tree of values.
        if let Ok(event) = serde_json::from_str(text) {
            return self.event(number, event);
        }
        for value in serde_json::Deserializer::from_str(text).into_iter() {
            let objects = match value {
                Ok(Value::Array(items)) => items,
                Ok(value) => vec![value],
                Err(error) => return (self.visit)(number, Piece::BrokenJson(text, error)),
            };
            for object in objects.iter().filter(|value| value.is_object()) {
                match Event::deserialize(object) {
                    Ok(event) => self.event(number, event),
                    Err(_) => (self.visit)(number, Piece::Json(object)),
                }
            }
        }
    }

    fn event(&mut self, number: usize, event: Event) {
        if event.action == "output" {
            self.carried += &event.output;
            if let Some(end) = self.carried.rfind('\n') {
                self.pass_on(number, end + 1);
            }
        }
    }

    /// Visits the lines in the first `length` bytes of the carried text.
    fn pass_on(&mut self, number: usize, length: usize) {
        split(self.carried.drain(..length).as_str(), |line| {
            (self.visit)(number, Piece::Line(line));
        });
    }
}

/// Visits the lines of `text`. A lone carriage return, with which progress is redrawn, ends one too.
fn split(text: &str, mut visit: impl FnMut(Line)) {
    let plain = match memchr3(0x1b, b'^', 0x0f, text.as_bytes()) {
        Some(_) => ESCAPES.replace_all(text, ""),
        None => Cow::Borrowed(text),
    };
    let mut rest = plain.trim_end_matches(['\n', '\r']);
    loop {
        let end = memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        // Files joined with `cat` keep their byte-order marks.
        visit(Line::new(rest[..end].trim_start_matches('\u{feff}')));
        match rest[end..].strip_prefix("\r\n").or(rest.get(end + 1..)) {
            Some(next) => rest = next,
            None => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(saved: &str) -> Vec<String> {
        let mut texts = Vec::new();
        split(saved, |line| texts.push(line.text.to_owned()));
        texts
    }

    #[test]
    fn a_logs_prefix_goes_and_the_indentation_stays() {
        for prefix in [
            "2026-01-02T03:04:05.0000000Z ",
            "bench (linux)\tRun cargo bench\t2026-01-02T03:04:05.1Z ",
            "2026-01-02T03:04:05.123456Z 01O ",
            "2026-01-02T03:04:05.1+01:00 stdout F ",
            "[2026-01-02T03:04:05.123Z] ",
            "03:04:05 ",
            "Jan  2 03:04:05 host cargo[17]: ",
            "[03:04:05] [Step 1/2] ",
            "[03:04:05]i:\t [Step 1/2] ",
            "2026-01-02T03:04:05.123456Z 01O+",
            "[CI/bench]   | ",
            "Step #1 - \"bench\": ",
            "bench-1  | ",
            "#12 3.456 ",
            "\x1b_bk;t=1767323045000\x07",
        ] {
            assert_eq!(
                texts(&format!("{prefix}  a: b\r\n")),
                ["  a: b"],
                "{prefix}"
            );
        }
        for line in ["date: 2026-01-02 03:04:05 UTC", "# BenchmarkA 1 2 x"] {
            assert_eq!(texts(line), [line]);
        }
    }

    #[test]
    fn colour_and_redrawn_progress_go() {
        assert_eq!(
            texts("wait\r\x1b[2K\x1b[1;32ma\x1b(B\x1b[m\x0f\t^[[0mb^2\n"),
            ["wait", "a\tb^2"]
        );
    }
}
