//! Sub-benchmark names: one printable word each, and no two alike.

mod printable;

use std::collections::HashMap;
use std::fmt::Write;

pub(crate) use self::printable::is_printable;

/// Turns white space into `_` and unprintable characters into Go's escapes.
pub(crate) fn rewrite(name: &str) -> String {
    let mut word = String::with_capacity(name.len());
    for c in name.chars() {
        let _ = match u32::from(c) {
            _ if c.is_whitespace() => word.write_char('_'),
            _ if is_printable(c) => word.write_char(c),
            0x07 => word.write_str("\\a"),
            0x08 => word.write_str("\\b"),
            code @ ..0x80 => write!(word, "\\x{code:02x}"),
            code @ ..0x1_0000 => write!(word, "\\u{code:04x}"),
            code => write!(word, "\\U{code:08x}"),
        };
    }
    word
}

/// A name with the suffix that says how many threads it ran on.
pub(crate) fn with_cpu(name: &str, cpu: usize) -> String {
    if cpu == 1 {
        name.to_owned()
    } else {
        format!("{name}-{cpu}")
    }
}

/// Gives out full names, numbering those that repeat.
#[derive(Default)]
pub(crate) struct Names {
    /// For each name asked for, the number that its next repeat tries.
    next_number: HashMap<String, u64>,
}

impl Names {
    pub(crate) fn unique(&mut self, parent: &str, child: &str) -> String {
        self.number_repeat(format!("{parent}/{}", rewrite(child)), child.is_empty())
    }

    /// The same for a name that comes with all its levels.
    pub(crate) fn unique_whole(&mut self, name: &str) -> String {
        self.number_repeat(rewrite(name), false)
    }

    /// An empty last level gets a number even the first time.
    fn number_repeat(&mut self, asked: String, is_empty: bool) -> String {
        let first_number = self.next_number.get(&asked).copied();
        let mut number = first_number.unwrap_or(0);
        if first_number.is_none() && !is_empty {
            number = 1;
            if !self.was_given_as_repeat(&asked) {
                self.next_number.insert(asked.clone(), number);
                return asked;
            }
        }
        loop {
            let numbered = format!("{asked}#{number:02}");
            number += 1;
            if !self.next_number.contains_key(&numbered) {
                self.next_number.insert(asked, number);
                return numbered;
            }
        }
    }

    /// Whether `name`, such as `a#01`, already went to a repeat of `a`.
    fn was_given_as_repeat(&self, name: &str) -> bool {
        let Some((stem, digits)) = name.rsplit_once('#') else {
            return false;
        };
        let is_padded = digits.len() == 2 || (digits.len() > 2 && !digits.starts_with('0'));
        // Only the empty name starts at zero.
        let can_be_given = is_padded && (digits != "00" || stem.ends_with('/'));
        // Signed, because Go takes `#+1` for a number too.
        let number = digits
            .parse::<i32>()
            .ok()
            .and_then(|number| u64::try_from(number).ok());
        can_be_given
            && number
                .zip(self.next_number.get(stem))
                .is_some_and(|(n, &next)| n < next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewrites_spaces_and_unprintables() {
        assert_eq!(rewrite("a b\t\u{a0}é世"), "a_b__é世");
        assert_eq!(
            rewrite("\x07\x1b\x7f\u{200b}\u{e0001}"),
            r"\a\x1b\x7f\u200b\U000e0001"
        );
    }

    #[test]
    fn numbers_repeats_and_clashes() {
        let mut names = Names::default();
        let given = ["a", "a", "a#01", "a#02", "a", "", "", "#00"].map(|n| names.unique("P", n));
        let expected = [
            "a", "a#01", "a#01#01", "a#02", "a#03", "#00", "#01", "#00#01",
        ];
        assert_eq!(given, expected.map(|name| format!("P/{name}")));
    }
}
