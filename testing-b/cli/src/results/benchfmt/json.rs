//! Finds JSON among the lines of a log: a value on one line, or one that is laid out over many.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::Line;

/// A line of nothing but JSON's tokens.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"^(?:[\s\[\]{},:]|"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*|true|false|null)*$"#;
    Regex::new(pattern).expect("a valid regex")
});

/// Gathers the lines of one value at a time.
#[derive(Default)]
pub(super) struct Gatherer {
    text: String,
    first_line: usize,
    /// How many brackets are open.
    depth: isize,
}

impl Gatherer {
    /// Whether `line` is JSON. `visit` gets each value that is over, whole or not, with the number
    /// of its first line.
    pub(super) fn claims(
        &mut self,
        number: usize,
        line: Line,
        mut visit: impl FnMut(usize, &str),
    ) -> bool {
        if self.depth > 0 {
            // What is in square brackets can pass for a log's prefix, so the whole line goes first.
            let mut readings = [line.whole, line.text].into_iter();
            if let Some(text) = readings.find(|text| TOKENS.is_match(text)) {
                self.push(text);
                if self.depth <= 0 {
                    self.finish(visit);
                }
                return true;
            }
            self.finish(&mut visit);
        }
        let readings = [line.whole, line.text].map(str::trim);
        if let Some(text) = readings.iter().find(|text| opens_an_object(text)) {
            visit(number, text);
        } else if let Some(text) = readings.iter().find(|t| matches!(**t, "{" | "[" | "[{")) {
            self.first_line = number;
            self.push(text);
        } else {
            return false;
        }
        true
    }

    /// Passes on the value in hand, if there is one.
    pub(super) fn finish(&mut self, mut visit: impl FnMut(usize, &str)) {
        let Self {
            text, first_line, ..
        } = std::mem::take(self);
        if !text.is_empty() {
            visit(first_line, &text);
        }
    }

    fn push(&mut self, tokens: &str) {
        let (mut in_string, mut bytes) = (false, tokens.bytes());
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => _ = bytes.next(),
                b'"' => in_string = !in_string,
                b'{' | b'[' if !in_string => self.depth += 1,
                b'}' | b']' if !in_string => self.depth -= 1,
                _ => {}
            }
        }
        self.text.extend([tokens, "\n"]);
    }
}

/// Whether `text` starts with an object's first key, which may be in an array.
fn opens_an_object(text: &str) -> bool {
    let object = text.strip_prefix('[').unwrap_or(text).trim_start();
    (object.strip_prefix('{')).is_some_and(|rest| rest.trim_start().starts_with('"'))
}
