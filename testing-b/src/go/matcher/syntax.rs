//! Go's regular expressions, on regex-lite.
//!
//! The two syntaxes disagree in many corners, some silently: `\<`, `[a&&b]`, `(?i)é`. So a pattern
//! is read by Go's rules and written again in a plain form that has only one meaning.

use regex_lite::{Regex, RegexBuilder};

use super::char_set::CharSet;
use super::cursor::{Cursor, Parsed, fault};

/// The most copies of anything that counted repeats may ask for, nested ones multiplied.
const MAX_COPIES: u32 = 1000;

/// regex-lite recurses once for each level.
const NEST_LIMIT: u32 = 250;

pub(crate) fn compile(source: &str) -> Result<Regex, String> {
    let build = |plain: String| {
        let built = RegexBuilder::new(&plain).nest_limit(NEST_LIMIT).build();
        built.map_err(|error| error.to_string())
    };
    let compiled = translate(source).and_then(build);
    compiled.map_err(|cause| format!("error parsing regexp: {cause}"))
}

#[derive(Clone, Copy, Default)]
struct Modes {
    ignore_case: bool,
    multi_line: bool,
    dot_takes_newline: bool,
}

/// A piece of the output that a repeat could apply to.
#[derive(Clone, Copy)]
struct Atom {
    start: usize,
    copies: u32,
}

/// An open group, with the modes that its `)` brings back.
struct Group {
    atom: Atom,
    outer_modes: Modes,
}

struct Translator<'a> {
    input: Cursor<'a>,
    output: String,
    modes: Modes,
    groups: Vec<Group>,
    last: Option<Atom>,
}

fn translate(source: &str) -> Parsed<String> {
    let mut translator = Translator {
        input: Cursor::new(source),
        output: String::new(),
        modes: Modes::default(),
        groups: Vec::new(),
        last: None,
    };
    loop {
        translator.repeat()?;
        let start = translator.input;
        match translator.input.next() {
            Some(')') => translator.close().ok_or(fault("unexpected )", source))?,
            Some(first) => translator.item(first, start)?,
            None if translator.groups.is_empty() => return Ok(translator.output),
            None => return Err(fault("missing closing )", source)),
        }
    }
}

impl<'a> Translator<'a> {
    fn item(&mut self, first: char, start: Cursor<'a>) -> Parsed<()> {
        let modes = self.modes;
        match first {
            '(' => self.open(start)?,
            '|' => {
                self.output.push('|');
                self.last = None;
            }
            '^' => self.atom(if modes.multi_line { "(?m:^)" } else { "^" }),
            '$' => self.atom(if modes.multi_line { "(?m:$)" } else { "$" }),
            '.' if modes.dot_takes_newline => self.atom("(?s:.)"),
            '.' => self.atom("."),
            '\\' if self.input.eat("Q") => {
                let quoted = self.input.until(r"\E");
                let quoted = quoted.unwrap_or_else(|| self.input.take_while(|_| true));
                quoted.chars().for_each(|c| self.literal(c.into()));
            }
            '\\' if ["A", "z", "b", "B"].iter().any(|name| self.input.eat(name)) => {
                self.atom(self.input.since(start));
            }
            _ => {
                self.input = start;
                match self.input.class(modes.ignore_case)? {
                    Some(set) => self.atom(&set.to_string()),
                    None => {
                        let code = self.input.character()?;
                        self.literal(code);
                    }
                }
            }
        }
        Ok(())
    }

    fn literal(&mut self, code: u32) {
        let set = CharSet::range(code, code).folded_if(self.modes.ignore_case);
        self.atom(&set.to_string());
    }

    fn atom(&mut self, plain: &str) {
        self.last = Some(self.next_atom());
        self.output.push_str(plain);
    }

    fn next_atom(&self) -> Atom {
        let start = self.output.len();
        Atom { start, copies: 1 }
    }

    /// Reads what follows `(`. Nothing is captured, since only whether a name matches counts.
    fn open(&mut self, start: Cursor<'a>) -> Parsed<()> {
        let outer_modes = self.modes;
        if self.input.eat("?P<") || self.input.eat("?<") {
            let name = self
                .input
                .take_while(|c| c.is_ascii_alphanumeric() || c == '_');
            if name.is_empty() || !self.input.eat(">") {
                self.input.until(">");
                return Err(fault("invalid named capture", self.input.since(start)));
            }
        } else if self.input.eat("?") {
            let end = self.set_modes().and_then(|()| self.input.next());
            match end {
                Some(')') => return Ok(()),
                Some(':') => {}
                _ => {
                    let text = self.input.since(start);
                    return Err(fault("invalid or unsupported Perl syntax", text));
                }
            }
        }
        let atom = self.next_atom();
        self.groups.push(Group { atom, outer_modes });
        self.output.push_str("(?:");
        self.last = None;
        Ok(())
    }

    /// Reads the `im-s` of `(?im-s)`.
    fn set_modes(&mut self) -> Option<()> {
        for on in [true, false] {
            if !on && !self.input.eat("-") {
                break;
            }
            let letters = self.input.take_while(|c| "imsU".contains(c));
            if !on && letters.is_empty() {
                return None;
            }
            for letter in letters.chars() {
                match letter {
                    'i' => self.modes.ignore_case = on,
                    'm' => self.modes.multi_line = on,
                    's' => self.modes.dot_takes_newline = on,
                    // Greed cannot change whether a name matches.
                    _ => {}
                }
            }
        }
        Some(())
    }

    fn close(&mut self) -> Option<()> {
        let group = self.groups.pop()?;
        self.output.push(')');
        self.modes = group.outer_modes;
        self.finish_atom(group.atom);
        Some(())
    }

    fn finish_atom(&mut self, atom: Atom) {
        if let Some(group) = self.groups.last_mut() {
            group.atom.copies = group.atom.copies.max(atom.copies);
        }
        self.last = Some(atom);
    }

    /// Applies the repeat operator that comes next, if one does.
    fn repeat(&mut self) -> Parsed<()> {
        let start = self.input;
        let Some((least, most)) = self.input.repeat() else {
            return Ok(());
        };
        let operator = self.input.since(start);
        let bad_count = || fault("invalid repeat count", operator);
        let count = most.unwrap_or(least);
        if least > count || count > MAX_COPIES {
            return Err(bad_count());
        }
        let no_argument = || fault("missing argument to repetition operator", operator);
        let mut atom = self.last.ok_or_else(no_argument)?;
        atom.copies *= count.max(1);
        if atom.copies > MAX_COPIES {
            return Err(bad_count());
        }
        if self.input.repeat().is_some() {
            let operators = self.input.since(start);
            return Err(fault("invalid nested repetition operator", operators));
        }
        self.output.insert_str(atom.start, "(?:");
        self.output.push(')');
        self.output.push_str(operator);
        self.finish_atom(atom);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn means_what_go_means() {
        for (pattern, matching, other) in [
            ("a{", "a{", "a"),
            ("a{,2}", "a{,2}", "aa"),
            ("^a{2}$", "aa", "a{2}"),
            (r"\Q[1]+\E$", "[1]+", "1"),
            ("[[a]", "[", "b"),
            ("[a&&b]", "&", "c"),
            ("[]a]", "]", "["),
            (r"[\d-z]", "-", "y"),
            ("[[:^alpha:]]", "é", "e"),
            (r"Vec\<u8\>", "Vec<u8>", "Vec u8"),
            (r"\101\x{e9}", "Aé", "101"),
            ("(?i)É", "é", "e"),
            ("(?i)[^k]", "j", "\u{212a}"),
            ("((?i)a)b", "Ab", "AB"),
            (r"\s", "\t", "\x0b"),
        ] {
            let regex = compile(pattern).unwrap();
            assert!(regex.is_match(matching), "{pattern} on {matching}");
            assert!(!regex.is_match(other), "{pattern} on {other}");
        }
    }

    #[test]
    fn a_refusal_gives_the_cause_and_the_place() {
        for (pattern, cause) in [
            ("(", "missing closing ): `(`"),
            ("a)", "unexpected ): `a)`"),
            ("x[a", "missing closing ]: `[a`"),
            ("*", "missing argument to repetition operator: `*`"),
            ("a**", "invalid nested repetition operator: `**`"),
            ("(a{40}){40}", "invalid repeat count: `{40}`"),
            (r"\u200b", r"invalid escape sequence: `\u`"),
            ("(?x)", "invalid or unsupported Perl syntax: `(?x`"),
            ("[z-a]", "invalid character class range: `z-a`"),
            (
                r"\pL",
                r"Unicode classes are not supported; list the characters instead: `\p`",
            ),
        ] {
            let message = compile(pattern).unwrap_err();
            assert_eq!(message, format!("error parsing regexp: {cause}"));
        }
    }

    #[test]
    fn a_pattern_nested_past_the_limit_is_refused() {
        assert!(compile(&("(".repeat(10_000) + &")".repeat(10_000))).is_err());
    }
}
