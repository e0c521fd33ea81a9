//! Words, quoted strings and regular expressions, for both languages.

use anyhow::{Error, Result, anyhow};
use regex::Regex;

/// These end a bare word. `-` and `*` are operators too, but only where a word would start.
const PUNCTUATION: [char; 5] = ['(', ')', ':', '@', ','];

pub(super) struct Scanner<'a> {
    text: &'a str,
    /// Never starts with white space.
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            rest: text.trim_start(),
        }
    }

    pub(super) fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(super) fn eat(&mut self, operator: char) -> bool {
        let found = self.peek() == Some(operator);
        if found {
            self.advance(operator.len_utf8());
        }
        found
    }

    pub(super) fn at_keyword(&self, keyword: &str) -> bool {
        self.bare() == keyword
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.advance(keyword.len());
        }
        found
    }

    /// A bare or quoted word. If there is none, the error says `complaint`.
    pub(super) fn word(&mut self, complaint: &str) -> Result<String> {
        if self.peek() == Some('"') {
            return self.quoted();
        }
        let word = self.bare();
        if matches!(word, "" | "AND" | "OR") || word.starts_with(['-', '*']) {
            return Err(self.error(complaint));
        }
        self.advance(word.len());
        Ok(word.to_owned())
    }

    /// A word that names a key.
    pub(super) fn key(&mut self, complaint: &str) -> Result<String> {
        let start = self.position();
        let key = self.word(complaint)?;
        if key.is_empty() {
            return Err(self.error_at(start, "key must not be empty"));
        }
        Ok(key)
    }

    /// `/expression/`. A slash inside brackets or parentheses does not end it.
    pub(super) fn regex(&mut self) -> Result<Regex> {
        let (mut brackets, mut parentheses) = (0_usize, 0_isize);
        let mut chars = self.rest.char_indices().skip(1);
        let end = loop {
            match chars.next() {
                None => return Err(self.error("missing close \"/\"")),
                Some((end, '/')) if brackets == 0 && parentheses == 0 => break end,
                Some((_, '\\')) => _ = chars.next(),
                Some((_, '[')) => brackets += 1,
                Some((_, ']')) => brackets = brackets.saturating_sub(1),
                Some((_, '(')) if brackets == 0 => parentheses += 1,
                Some((_, ')')) if brackets == 0 => parentheses -= 1,
                Some(_) => {}
            }
        };
        let regex = Regex::new(&self.rest[1..end]).map_err(|error| {
            let message = error.to_string();
            let reason = message
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            self.error(&format!("bad regexp: {reason}"))
        })?;
        let may_follow = |c: char| ends_word(c) || c == '-' || c == '*';
        if self.rest[end + 1..].starts_with(|c| !may_follow(c)) {
            let complaint = "regexp must be followed by space or an operator (unescaped \"/\"?)";
            return Err(self.error_at(self.position() + end + 1, complaint));
        }
        self.advance(end + 1);
        Ok(regex)
    }

    pub(super) fn error(&self, complaint: &str) -> Error {
        self.error_at(self.position(), complaint)
    }

    /// An error that shows the text, with a caret under `position`.
    pub(super) fn error_at(&self, position: usize, complaint: &str) -> Error {
        const SHOWN_EACH_SIDE: usize = 60;
        let (before, after) = self.text.split_at(position);
        let length = before.chars().count();
        let column = length.min(SHOWN_EACH_SIDE);
        let shown = before
            .chars()
            .skip(length - column)
            .chain(after.chars().take(SHOWN_EACH_SIDE));
        anyhow!(
            "syntax error: {complaint}\n\t{}\n\t{:column$}^",
            shown.collect::<String>(),
            ""
        )
    }

    fn bare(&self) -> &'a str {
        self.rest.split(ends_word).next().unwrap_or_default()
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    /// A string with Go's escapes.
    fn quoted(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        let mut rest = &self.rest[1..];
        loop {
            let special = rest
                .find(['"', '\\'])
                .ok_or_else(|| self.error("missing end quote"))?;
            bytes.extend(rest[..special].bytes());
            let after = &rest[special + 1..];
            if rest[special..].starts_with('"') {
                self.rest = after.trim_start();
                return Ok(String::from_utf8_lossy(&bytes).into_owned());
            }
            rest = unescape(after, &mut bytes).ok_or_else(|| self.error("bad escape sequence"))?;
        }
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || PUNCTUATION.contains(&c)
}

/// Decodes the escape whose backslash came just before `text`, and returns what follows it.
fn unescape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let kind = text.chars().next()?;
    if let Some(index) = "abfnrtv\\\"".find(kind) {
        bytes.push(b"\x07\x08\x0c\n\r\t\x0b\\\""[index]);
        return Some(&text[1..]);
    }
    let (digits, radix) = match kind {
        '0'..='7' => (0..3, 8),
        'x' => (1..3, 16),
        'u' => (1..5, 16),
        'U' => (1..9, 16),
        _ => return None,
    };
    let code = u32::from_str_radix(text.get(digits.clone())?, radix).ok()?;
    match kind {
        'u' | 'U' => bytes.extend(char::from_u32(code)?.to_string().bytes()),
        _ => bytes.push(code.try_into().ok()?),
    }
    Some(&text[digits.end..])
}
