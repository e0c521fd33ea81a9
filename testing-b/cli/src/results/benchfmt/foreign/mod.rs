//! What other harnesses print or save, read as results.
//!
//! Each format is a file here, and a line in [`Formats::new`] or [`JSON`]. It is shown the lines or
//! the JSON objects of a log, takes those that are its own, and puts what they say in a [`Batch`].
//! So one log may mix any of them.
//!
//! Each result gets the name and the units that the same benchmark has when its suite is adopted,
//! so that old files compare with new runs.

mod batch;
mod cargo_criterion;
mod counts;
mod critcmp;
mod criterion;
mod criterion_data;
pub(super) mod criterion_folder;
mod divan;
mod gungraun;
mod gungraun_json;
mod hyperfine;
mod iai;
mod libtest;
mod libtest_json;
mod units;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use self::batch::Batch;
pub(super) use self::batch::Event;
pub(super) use self::criterion::is_estimate;
use super::flaw::Flaw;
use super::lines::Line;

/// A format of lines, which follows one file.
trait Text {
    /// Whether `line` is of this format. `above` is the line before, unless a format took that. It
    /// is taken if it turns out to be a name.
    fn line(&mut self, line: Line, above: &mut Option<String>, batch: &mut Batch) -> bool;
}

/// A format of JSON objects. It returns whether the object is of that format.
type Json = fn(&Value, &mut Batch) -> Result<bool, Flaw>;

const JSON: [Json; 5] = [
    libtest_json::read,
    cargo_criterion::read,
    critcmp::read,
    gungraun_json::read,
    hyperfine::read,
];

const NO_BREAK: char = '\u{a0}';

/// cargo's line before the output of each executable.
static EXECUTABLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s*Running .*[/\\](?:deps|out)[/\\]([^)\s]+)\)?\s*$"));

/// All of the formats, following one file.
pub(super) struct Formats {
    texts: [Box<dyn Text>; 5],
    pub(super) batch: Batch,
}

impl Formats {
    pub(super) fn new() -> Self {
        Self {
            texts: [
                Box::new(libtest::Libtest::default()),
                Box::new(criterion::Criterion::default()),
                Box::new(divan::Divan::default()),
                Box::new(gungraun::Gungraun::default()),
                Box::new(iai::Iai::default()),
            ],
            batch: Batch::default(),
        }
    }

    /// Whether some format takes the line. See [`Text::line`].
    pub(super) fn line(&mut self, number: usize, line: Line, above: &mut Option<String>) -> bool {
        self.batch.line = number;
        // A table that is copied from a web page has these in place of spaces.
        let spaced = (line.whole.contains(NO_BREAK)).then(|| line.whole.replace(NO_BREAK, " "));
        let line = spaced.as_deref().map_or(line, Line::new);
        if let Some(found) = EXECUTABLE.captures(line.text) {
            self.batch.executable = Some(found[1].to_owned());
        }
        (self.texts.iter_mut()).any(|format| format.line(line, above, &mut self.batch))
    }

    /// Gives the object to its format, if it has one.
    pub(super) fn json(&mut self, number: usize, object: &Value) {
        self.batch.line = number;
        for read in JSON {
            match read(object, &mut self.batch) {
                Ok(false) => {}
                Ok(true) => return,
                Err(flaw) => return self.batch.report(flaw),
            }
        }
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}
