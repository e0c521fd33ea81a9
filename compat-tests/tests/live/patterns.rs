//! Regular expressions. `-list` shows what one matches, neither split nor rewritten.

use compat_tests::{go, in_process};
use rayon::prelude::*;
use serde_json::json;
use testing_b::{B, Suite};

use crate::common::assert_none;
use crate::jumbles;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "a", "A", "aa", "ab", "aab", "b", "k", "K", "\u{212a}", "s", "ſ", "é", "É", "世", "1", "12", "a1",
    "_", "-", "&", "~", "[", "]", "{", "}", "a{1}", "a{,2}", "<a>", "\\", "^", "$", ".", ":", "a b",
    "\t", "\x0b", "a\nb", "\x07", "\x01", "(", "|", "*", "Q", "E", "😀",
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "a", "b", "A", "k", "s", "é", "世", "1", "0", "_", " ", "#", ",", ":", "<", ">", "&", "&&",
    "~~", "-", "-", "--", ".", "^", "$", "|", "(", "(", ")", ")", "[", "[", "[^", "]", "]", "]", "{", "}",
    "*", "+", "?", "{1}", "{2}", "{0}", "{1,}", "{,2}", "{1,2}", "{2,1}", "{01}", "{ 1}", "{40}",
    "{1001}", "(?", "(?:", "(?i)", "(?i)", "(?i:", "(?-i)", "(?s)", "(?m)", "(?U)", "(?x)", "(?u)",
    "(?P<n>", "(?<n>", "(?<1>", "(?=", "(?<!", "(a)", "(a|b)", "[a-k]", "[^a]", "[:alpha:]", "[:^upper:]",
    "[:", ":]", "\\", r"\\", r"\A", r"\z", r"\Z", r"\b", r"\B", r"\C", r"\d", r"\D", r"\s", r"\S", r"\w",
    r"\W", r"\Q", r"\E", r"\<", r"\>", r"\_", r"\a", r"\v", r"\n", r"\1", r"\0", r"\101", r"\8", r"\x",
    r"\x41", r"\x{e9}", r"\x{d800}", r"\x{110000}", r"\u0041", r"\b{start}",
];

/// What `-list=pattern` prints, or its complaint.
fn list(pattern: &str, names: &[String]) -> Result<String, String> {
    let mut suite = Suite::new("patterns").args([format!("-list={pattern}")]);
    for name in names {
        suite = suite.benchmark(name, |_: &mut B| {});
    }
    let run = in_process::run(suite);
    if run.code == 0 {
        Ok(run.stdout)
    } else {
        Err(run.stderr)
    }
}

fn compare(patterns: &[String], names: impl Iterator<Item = String>) {
    let names: Vec<String> = names.collect();
    let question = |pattern| json!({"Pattern": pattern, "Names": names});
    let questions: Vec<_> = patterns.iter().map(question).collect();
    let answers: Vec<Option<Vec<String>>> = go::ask("pattern", &questions).unwrap();
    let pairs = patterns.par_iter().zip(answers);
    let mismatches = pairs.filter_map(|(pattern, go)| {
        let go = go.map(|names| {
            names
                .into_iter()
                .map(|name| name + "\n")
                .collect::<String>()
        });
        let ours = list(pattern, &names);
        let same = ours.as_ref().ok() == go.as_ref();
        (!same).then(|| format!("{pattern}\n  Go: {go:?}\nours: {ours:?}"))
    });
    assert_none(mismatches.collect(), patterns.len());
}

#[test]
#[ignore = "needs Go"]
fn random_patterns_match_what_gos_do() {
    let names = NAMES.iter().map(|&name| name.to_owned());
    compare(&jumbles(PIECES, 7, 20_000), names);
}

#[test]
#[ignore = "needs Go"]
fn named_classes_hold_what_gos_do() {
    let names =
        "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
    let named = names.split(' ').map(|name| format!("[[:{name}:]]"));
    let classes = named.chain([r"\d", r"\s", r"\w"].map(String::from));
    compare(
        &classes.collect::<Vec<_>>(),
        ('\0'..='\u{ff}').map(String::from),
    );
}

#[test]
#[ignore = "needs Go"]
fn case_is_ignored_as_in_go() {
    let has_case = |&c: &char| !c.to_lowercase().eq([c]) || !c.to_uppercase().eq([c]);
    let letters: Vec<char> = ('\0'..=char::MAX).filter(has_case).collect();
    // Neighbours are often each other's cases, so a class takes letters that are far apart.
    const CLASSES: usize = 200;
    let classes = (0..CLASSES).map(|first| {
        let members: String = letters[first..].iter().step_by(CLASSES).collect();
        format!("(?i)[{members}]")
    });
    compare(
        &classes.collect::<Vec<_>>(),
        letters.iter().map(char::to_string),
    );
}
