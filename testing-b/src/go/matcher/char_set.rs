//! Sets of characters, with the case folding that regex-lite has only for ASCII.

use std::fmt;
use std::sync::LazyLock;

use crate::go::names::is_printable;

/// Inclusive ranges of code points, in any order.
#[derive(Default)]
pub(super) struct CharSet(Vec<(u32, u32)>);

impl CharSet {
    pub(super) fn range(low: u32, high: u32) -> Self {
        Self(vec![(low, high)])
    }

    fn ascii(has: impl Fn(&u8) -> bool) -> Self {
        let members = (0..0x80).filter(has);
        Self(members.map(|byte| (byte.into(), byte.into())).collect())
    }

    /// The set of `\d`, `\s` or `\w`.
    pub(super) fn escaped(letter: char) -> Option<Self> {
        match letter {
            'd' => Self::named("digit"),
            's' => Some(Self::ascii(u8::is_ascii_whitespace)),
            'w' => Self::named("word"),
            _ => None,
        }
    }

    /// The set of `[:name:]`.
    pub(super) fn named(name: &str) -> Option<Self> {
        let has: fn(&u8) -> bool = match name {
            "alnum" => u8::is_ascii_alphanumeric,
            "alpha" => u8::is_ascii_alphabetic,
            "ascii" => u8::is_ascii,
            "blank" => |byte| matches!(byte, b'\t' | b' '),
            "cntrl" => u8::is_ascii_control,
            "digit" => u8::is_ascii_digit,
            "graph" => u8::is_ascii_graphic,
            "lower" => u8::is_ascii_lowercase,
            "print" => |byte| !byte.is_ascii_control(),
            "punct" => u8::is_ascii_punctuation,
            "space" => |byte| matches!(byte, b'\t'..=b'\r' | b' '),
            "upper" => u8::is_ascii_uppercase,
            "word" => |byte| byte.is_ascii_alphanumeric() || *byte == b'_',
            "xdigit" => u8::is_ascii_hexdigit,
            _ => return None,
        };
        Some(Self::ascii(has))
    }

    pub(super) fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn negated_if(self, negate: bool) -> Self {
        if !negate {
            return self;
        }
        let sorted = std::collections::BinaryHeap::from(self.0).into_sorted_vec();
        let past_the_end = u32::from(char::MAX) + 1;
        let (mut gaps, mut next) = (Vec::new(), 0);
        for (low, high) in sorted.into_iter().chain([(past_the_end, past_the_end)]) {
            if low > next {
                gaps.push((next, low - 1));
            }
            next = next.max(high + 1);
        }
        Self(gaps)
    }

    /// Adds each character that differs from a member only in case.
    pub(super) fn folded_if(mut self, ignore_case: bool) -> Self {
        if ignore_case {
            // By way of the lower case, so that `K` reaches the Kelvin sign.
            self.follow(CASE_PAIRS.iter().copied());
            self.follow(CASE_PAIRS.iter().map(|&(other, lower)| (lower, other)));
        }
        self
    }

    fn follow(&mut self, pairs: impl Iterator<Item = (u32, u32)>) {
        let has = |code| {
            self.0
                .iter()
                .any(|&(low, high)| low <= code && code <= high)
        };
        let reached = pairs.filter(|&(from, _)| has(from));
        self.add(Self(reached.map(|(_, to)| (to, to)).collect()));
    }
}

/// Each letter that is not its own plain lower case, and that lower case.
static CASE_PAIRS: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| {
    fn sole(mut mapping: impl ExactSizeIterator<Item = char>, otherwise: char) -> char {
        match (mapping.len(), mapping.next()) {
            (1, Some(mapped)) => mapped,
            _ => otherwise,
        }
    }
    let pair = |letter: char| {
        let upper = sole(letter.to_uppercase(), letter);
        let lower = sole(upper.to_lowercase(), upper);
        // Dotless i folds only in Turkish, and Go knows no letter newer than its own tables.
        let folds = lower != letter && letter != 'ı' && is_printable(letter) && is_printable(lower);
        folds.then_some((letter.into(), lower.into()))
    };
    // Only the first two planes have case.
    ('A'..'\u{20000}').filter_map(pair).collect()
});

/// In regex-lite's syntax.
impl fmt::Display for CharSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let without_surrogates = self.0.iter().filter_map(|&(low, high)| {
            let low = char::from_u32(low).map_or(0xe000, u32::from);
            let high = char::from_u32(high).map_or(0xd7ff, u32::from);
            (low <= high).then(|| format!(r"\x{{{low:x}}}-\x{{{high:x}}}"))
        });
        match without_surrogates.collect::<String>().as_str() {
            "" => f.write_str(r"[^\x00-\x{10ffff}]"),
            ranges => write!(f, "[{ranges}]"),
        }
    }
}
