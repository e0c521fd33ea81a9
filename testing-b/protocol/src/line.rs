//! The form of what a binary tells the command: a line of words, and optional fields before it.
//!
//! ```text
//! @testing-b+ kind:peak-B peak
//! @testing-b done 0 true peak-B 4.096e3
//! ```
//!
//! A verb's words never change. What a later release has to add goes into fields, which are pairs of
//! a name and a value. A reader passes over those that it does not know, and does without those that
//! it does not get.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{self, BufRead};

/// These set the lines apart from whatever else the program prints.
const WORDS_PREFIX: &str = "@testing-b ";
const FIELDS_PREFIX: &str = "@testing-b+ ";

#[derive(Debug)]
pub enum ReadError {
    Io(io::Error),
    /// A line with the prefix, but with words that its verb does not have.
    Malformed(String),
}

pub(crate) struct Line {
    /// The verb comes first.
    pub(crate) words: Vec<String>,
    pub(crate) fields: BTreeMap<String, String>,
}

impl Line {
    pub(crate) fn new(verb: &str, words: &[&dyn Display]) -> Self {
        let words = words.iter().map(ToString::to_string);
        Self {
            words: [verb.to_owned()].into_iter().chain(words).collect(),
            fields: BTreeMap::new(),
        }
    }

    pub(crate) fn with(mut self, field: &str, value: &str) -> Self {
        self.fields.insert(field.to_owned(), value.to_owned());
        self
    }

    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    /// The next line with the prefix. `None` at the end of the input.
    pub(crate) fn read(input: &mut dyn BufRead) -> io::Result<Option<Self>> {
        let mut fields = BTreeMap::new();
        loop {
            let mut bytes = Vec::new();
            if input.read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            let text = String::from_utf8_lossy(&bytes);
            if let Some(words) = text.strip_prefix(WORDS_PREFIX).map(split) {
                return Ok(Some(Self { words, fields }));
            }
            let words = text.strip_prefix(FIELDS_PREFIX).map(split);
            if let Some([name, value]) = words.as_deref() {
                fields.insert(name.clone(), value.clone());
            }
        }
    }
}

/// It starts with a line break, since the program may have printed half a line.
impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.fields {
            write!(f, "\n{FIELDS_PREFIX}{} {}", escape(name), escape(value))?;
        }
        let words: Vec<_> = self.words.iter().map(|word| escape(word)).collect();
        writeln!(f, "\n{WORDS_PREFIX}{}", words.join(" "))
    }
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
