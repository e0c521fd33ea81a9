//! Reads the tokens of Go's regular expressions: characters, classes and repeat operators.

use super::char_set::CharSet;

pub(super) type Parsed<T> = Result<T, String>;

/// An error in Go's form: the cause, and the part of the pattern that has it.
pub(super) fn fault(cause: &str, text: &str) -> String {
    format!("{cause}: `{text}`")
}

/// The part of a pattern that is still to be read. A copy marks a place.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self(source)
    }

    pub(super) fn since(self, mark: Self) -> &'a str {
        &mark.0[..mark.0.len() - self.0.len()]
    }

    pub(super) fn next(&mut self) -> Option<char> {
        let first = self.0.chars().next()?;
        self.0 = &self.0[first.len_utf8()..];
        Some(first)
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.0.strip_prefix(prefix);
        rest.map(|rest| self.0 = rest).is_some()
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let start = *self;
        self.0 = self.0.trim_start_matches(wanted);
        self.since(start)
    }

    /// The text before `end`, after which reading goes on.
    pub(super) fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.0.split_once(end)?;
        self.0 = after;
        Some(before)
    }

    /// The least and most of a repeat operator. A `{` that starts no count is left as a character.
    pub(super) fn repeat(&mut self) -> Option<(u32, Option<u32>)> {
        let mut ahead = *self;
        let bounds = match ahead.next()? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => {
                let least = ahead.count()?;
                if ahead.eat(",}") {
                    (least, None)
                } else {
                    let most = if ahead.eat(",") {
                        ahead.count()?
                    } else {
                        least
                    };
                    ahead.eat("}").then_some((least, Some(most)))?
                }
            }
            _ => return None,
        };
        ahead.eat("?");
        *self = ahead;
        Some(bounds)
    }

    fn count(&mut self) -> Option<u32> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        let is_number = digits == "0" || !(digits.is_empty() || digits.starts_with('0'));
        is_number.then(|| digits.parse().unwrap_or(u32::MAX))
    }

    /// One code point, plain or escaped. Go lets it be a surrogate, which matches nothing.
    pub(super) fn character(&mut self) -> Parsed<u32> {
        let start = *self;
        let escaped = self.eat("\\");
        let first = self.next();
        let first = first.ok_or_else(|| fault("trailing backslash at end of expression", ""))?;
        let code = match first {
            _ if !escaped => Some(first.into()),
            'a' => Some(0x07),
            't' => Some(0x09),
            'n' => Some(0x0a),
            'v' => Some(0x0b),
            'f' => Some(0x0c),
            'r' => Some(0x0d),
            'x' => self.hexadecimal(),
            '0'..='7' => self.octal(first),
            _ => (first.is_ascii() && !first.is_ascii_alphanumeric()).then_some(first.into()),
        };
        code.ok_or_else(|| fault("invalid escape sequence", self.since(start)))
    }

    fn hexadecimal(&mut self) -> Option<u32> {
        if !self.eat("{") {
            return Some(self.next()?.to_digit(16)? * 16 + self.next()?.to_digit(16)?);
        }
        let digits = self.take_while(|c| c.is_ascii_hexdigit());
        let code = u32::from_str_radix(digits, 16).ok()?;
        (self.eat("}") && code <= char::MAX.into()).then_some(code)
    }

    fn octal(&mut self, first: char) -> Option<u32> {
        let more = self.0.chars().take(2).map_while(|c| c.to_digit(8));
        let (length, code) = more.fold((0, first.to_digit(8)?), |(length, code), digit| {
            (length + 1, code * 8 + digit)
        });
        self.0 = &self.0[length..];
        // `\1` alone would be a back reference.
        (first == '0' || length > 0).then_some(code)
    }

    /// A class in brackets, or one such as `\d`, if that is what comes next.
    pub(super) fn class(&mut self, ignore_case: bool) -> Parsed<Option<CharSet>> {
        let start = *self;
        if !self.eat("[") {
            return self.escaped_class(ignore_case);
        }
        let negated = self.eat("^");
        let mut set = CharSet::default();
        // The first item may be a `]`.
        loop {
            if self.0.is_empty() {
                return Err(fault("missing closing ]", start.0));
            }
            set.add(self.class_item(ignore_case)?);
            if self.eat("]") {
                return Ok(Some(set.negated_if(negated)));
            }
        }
    }

    fn escaped_class(&mut self, ignore_case: bool) -> Parsed<Option<CharSet>> {
        let start = *self;
        let mut ahead = start;
        let (true, Some(letter)) = (ahead.eat("\\"), ahead.next()) else {
            return Ok(None);
        };
        let set = match letter.to_ascii_lowercase() {
            'p' => {
                let cause = "Unicode classes are not supported; list the characters instead";
                return Err(fault(cause, ahead.since(start)));
            }
            letter => CharSet::escaped(letter),
        };
        Ok(set.map(|set| {
            *self = ahead;
            set.folded_if(ignore_case).negated_if(letter.is_uppercase())
        }))
    }

    fn class_item(&mut self, ignore_case: bool) -> Parsed<CharSet> {
        let start = *self;
        let bad_range = |end: Self| fault("invalid character class range", end.since(start));
        let mut ahead = start;
        if let Some(Some(name)) = ahead.eat("[:").then(|| ahead.until(":]")) {
            *self = ahead;
            let positive = name.strip_prefix('^');
            let set = CharSet::named(positive.unwrap_or(name)).ok_or_else(|| bad_range(ahead))?;
            return Ok(set.folded_if(ignore_case).negated_if(positive.is_some()));
        }
        if let Some(set) = self.escaped_class(ignore_case)? {
            return Ok(set);
        }
        let low = self.character()?;
        let is_range = self.0.len() > 1 && !self.0.starts_with("-]") && self.eat("-");
        let high = if is_range { self.character()? } else { low };
        if high < low {
            return Err(bad_range(*self));
        }
        Ok(CharSet::range(low, high).folded_if(ignore_case))
    }
}
