//! Lines of words, in which requests and replies travel.

use std::fmt::{self, Display, Write};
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
///
/// It allocates nothing. Times of more or fewer digits would leave the benchmark's heap in another state.
pub(crate) fn write<'a>(
    out: &mut dyn Write,
    words: impl IntoIterator<Item = &'a dyn Display>,
) -> fmt::Result {
    write!(out, "\n{}", PREFIX.trim_end())?;
    for word in words {
        out.write_char(' ')?;
        write!(Escaping(out), "{word}")?;
    }
    out.write_char('\n')
}

pub(crate) fn split(line: &str) -> Vec<String> {
    let words = line.trim_end_matches(['\r', '\n']).split(' ');
    words.map(unescape).collect()
}

/// What would end a word or a line is percent-encoded.
const ESCAPES: [(char, &str); 4] = [('%', "%25"), (' ', "%20"), ('\n', "%0A"), ('\r', "%0D")];

struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        (text.chars()).try_for_each(|c| match ESCAPES.iter().find(|(plain, _)| *plain == c) {
            Some((_, code)) => self.0.write_str(code),
            None => self.0.write_char(c),
        })
    }
}

pub(crate) fn escape(text: &str) -> String {
    let mut word = String::new();
    let _ = Escaping(&mut word).write_str(text);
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
