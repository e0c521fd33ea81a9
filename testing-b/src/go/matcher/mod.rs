//! Which benchmarks `-bench`, `-skip` and `-list` select.
//!
//! As in Go's `testing/match.go`, a [`Pattern`] has one regular expression for each level of a name.
//! [`syntax`] reads each by Go's rules.

mod char_set;
mod cursor;
mod syntax;

use regex_lite::Regex;

pub(crate) use self::syntax::compile;
use crate::go::names;

/// How well a name fits a pattern. The best alternative decides, whatever their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    None,
    /// The name fits as far as it goes, so its sub-benchmarks may match.
    Partial,
    Full,
}

/// Alternatives, each with one expression for each level of a name.
#[derive(Debug)]
pub(crate) struct Pattern(Vec<Vec<Regex>>);

impl Pattern {
    /// Reads Go's `a/b|c` form. `flag` is for the error message.
    pub(crate) fn parse(text: &str, flag: &str) -> Result<Self, String> {
        let alternatives = split(text);
        let has_several = alternatives.len() > 1;
        let compile_level = |alternative: usize, level: usize, source: &str| {
            let source = names::rewrite(source);
            compile(&source).map_err(|cause| {
                let which = format!("alternation {alternative} of ");
                let which = if has_several { &which } else { "" };
                format!("invalid regexp for {which}element {level} of {flag} ({source:?}): {cause}")
            })
        };
        let compiled = alternatives
            .iter()
            .enumerate()
            .map(|(alternative, levels)| {
                let levels = levels.iter().enumerate();
                levels
                    .map(|(level, source)| compile_level(alternative, level, source))
                    .collect()
            });
        compiled.collect::<Result<_, _>>().map(Self)
    }

    /// Matches any of `words` as libtest does: as plain text, and with `exact` as a whole name.
    pub(crate) fn literal(words: &[String], exact: bool) -> Result<Self, String> {
        let compile_level = |text| compile_literal(text, exact);
        let compiled = words
            .iter()
            .map(|word| word.split('/').map(compile_level).collect());
        compiled.collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn test(&self, name: &str) -> Match {
        let depth = name.split('/').count();
        let test_alternative = |levels: &Vec<Regex>| {
            if !levels
                .iter()
                .zip(name.split('/'))
                .all(|(level, part)| level.is_match(part))
            {
                Match::None
            } else if depth < levels.len() {
                Match::Partial
            } else {
                Match::Full
            }
        };
        self.0
            .iter()
            .map(test_alternative)
            .max()
            .unwrap_or(Match::None)
    }
}

/// An expression that finds `text`, or with `exact` matches nothing else.
pub(crate) fn compile_literal(text: &str, exact: bool) -> Result<Regex, String> {
    let text = regex_lite::escape(text);
    compile(&if exact { format!("^{text}$") } else { text })
}

/// Splits at each `|` and `/` that is outside brackets, parentheses and escapes.
pub(crate) fn split(text: &str) -> Vec<Vec<&str>> {
    let (mut alternatives, mut levels) = (Vec::new(), Vec::new());
    let (mut start, mut brackets, mut parentheses) = (0, 0_usize, 0_isize);
    let mut characters = text.char_indices();
    while let Some((at, c)) = characters.next() {
        match c {
            '\\' => _ = characters.next(),
            '[' => brackets += 1,
            ']' => brackets = brackets.saturating_sub(1),
            _ if brackets > 0 => {}
            '(' => parentheses += 1,
            ')' => parentheses -= 1,
            '/' | '|' if parentheses == 0 => {
                levels.push(&text[start..at]);
                start = at + 1;
                if c == '|' {
                    alternatives.push(std::mem::take(&mut levels));
                }
            }
            _ => {}
        }
    }
    levels.push(&text[start..]);
    alternatives.push(levels);
    alternatives
}

/// Selects the names that fit every filter and no skip. The default selects all.
#[derive(Debug, Default)]
pub(crate) struct Matcher {
    pub(crate) filters: Vec<Pattern>,
    pub(crate) skips: Vec<Pattern>,
    /// From libtest's `--skip`. Each is tested against the whole name, slashes and all.
    pub(crate) whole_name_skips: Vec<Regex>,
}

impl Matcher {
    pub(crate) fn test(&self, name: &str) -> Match {
        if self.skips.iter().any(|skip| skip.test(name) == Match::Full)
            || self.whole_name_skips.iter().any(|skip| skip.is_match(name))
        {
            return Match::None;
        }
        self.filters
            .iter()
            .map(|filter| filter.test(name))
            .min()
            .unwrap_or(Match::Full)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn test(pattern: &str, name: &str) -> Match {
        Pattern::parse(pattern, "-bench").unwrap().test(name)
    }

    #[test]
    fn splits_outside_brackets_parentheses_and_escapes() {
        assert_eq!(
            split(r"a/[/|]|(b|c/d)/\/"),
            [vec!["a", "[/|]"], vec!["(b|c/d)", r"\/"]]
        );
    }

    #[test]
    fn each_level_is_unanchored() {
        assert_eq!(test("nc/a b", "BenchmarkEnc/xa_b"), Match::Full);
        assert_eq!(test("nc/a", "BenchmarkEnc"), Match::Partial);
        assert_eq!(test("nc/a", "BenchmarkEnc/b"), Match::None);
    }

    #[test]
    fn the_order_of_alternatives_does_not_matter() {
        assert_eq!(test("a/x|a", "a"), Match::Full);
        assert_eq!(test("a|a/x", "a"), Match::Full);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_pattern_compiles_or_names_its_flag(text in r"([\[\]()|/\\*+?{}^$.,a1é]|\PC){0,12}") {
            match Pattern::parse(&text, "-bench") {
                Ok(pattern) => _ = pattern.test("Benchmark/a1é"),
                Err(message) => prop_assert!(message.contains("-bench")),
            }
        }

        #[test]
        fn an_exact_name_matches_itself(name in r"\PC{0,20}") {
            let pattern = Pattern::literal(std::slice::from_ref(&name), true).unwrap();
            prop_assert_eq!(pattern.test(&name), Match::Full);
        }
    }
}
