//! Lines of words, in which requests and replies travel.

use std::fmt::Display;
use std::io::{self, BufRead};

/// Sets a reply apart from whatever else the program prints.
const PREFIX: &str = "@testing-b ";

#[derive(Debug)]
pub enum ReadError {
    Io(io::Error),
    /// A line with the prefix, but with words that its verb does not have.
    Malformed(String),
}

/// The words of the next line with the prefix. `None` at the end of the input.
pub(crate) fn read(input: &mut dyn BufRead) -> io::Result<Option<Vec<String>>> {
    loop {
        let mut bytes = Vec::new();
        if input.read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if let Some(words) = String::from_utf8_lossy(&bytes).strip_prefix(PREFIX) {
            return Ok(Some(split(words)));
        }
    }
}

/// A line with the prefix. It starts with a line break, since the program may have printed half a line.
pub(crate) fn write(words: &[&dyn Display]) -> String {
    let words = Vec::from_iter(words.iter().map(|word| escape(&word.to_string())));
    format!("\n{PREFIX}{}\n", words.join(" "))
}

pub(crate) fn split(line: &str) -> Vec<String> {
    let words = line.trim_end_matches(['\r', '\n']).split(' ');
    words.map(unescape).collect()
}

/// What would end a word or a line is percent-encoded.
const ESCAPES: [(char, &str); 4] = [('%', "%25"), (' ', "%20"), ('\n', "%0A"), ('\r', "%0D")];

pub(crate) fn escape(text: &str) -> String {
    let mut word = String::with_capacity(text.len());
    for c in text.chars() {
        match ESCAPES.iter().find(|(plain, _)| *plain == c) {
            Some((_, code)) => word.push_str(code),
            None => word.push(c),
        }
    }
    word
}

fn unescape(word: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(word.len()), word);
    while let Some(at) = rest.find('%') {
        let mut escapes = ESCAPES.into_iter();
        let found = escapes.find(|(_, code)| rest[at..].starts_with(code));
        let (plain, code) = found.unwrap_or(('%', "%"));
        text.push_str(&rest[..at]);
        text.push(plain);
        rest = &rest[at + code.len()..];
    }
    text + rest
}
