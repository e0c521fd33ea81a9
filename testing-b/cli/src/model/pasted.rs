//! A benchmark's name, pasted from a report into `-bench` or `-skip`.
//!
//! A binary reads those as Go does, so the brackets of `BenchmarkU64[0]/itoa-2` would be a class, and
//! its `-2` a part of the name. The command gives it a pattern that also has the name as plain text.

use regex::Regex;
use testing_b_protocol::Flag;

const NOTHING: &str = "^$";

/// One of a binary's arguments, as it is to get it. `own_prefix` is what a report would put before its
/// benchmarks' names, if it belongs to a target.
pub(crate) fn argument_for(own_prefix: Option<&str>, argument: &str) -> String {
    let rewritten = [Flag::Bench, Flag::Skip].into_iter().find_map(|flag| {
        let text = argument.strip_prefix(&flag.with(""))?;
        Some(flag.with(pattern_for(own_prefix, text)?))
    });
    rewritten.unwrap_or_else(|| argument.to_owned())
}

/// `None` if `text` is no name.
fn pattern_for(own_prefix: Option<&str>, text: &str) -> Option<String> {
    let (prefix, name) = text.split_at(text.find("Benchmark")?);
    let is_prefix = |c: char| c.is_alphanumeric() || "-_/():".contains(c);
    if !prefix.is_empty() {
        (prefix.ends_with(':') && prefix.contains('/') && prefix.chars().all(is_prefix))
            .then_some(())?;
        if own_prefix.is_some_and(|own| own != prefix) {
            return Some(NOTHING.to_owned());
        }
    }
    let without_cpu = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let without_cpu = without_cpu
        .strip_suffix('-')
        .filter(|_| without_cpu != name);
    let exactly = |name: &str| {
        let levels = name.split('/').map(|it| format!("^{}$", regex::escape(it)));
        Vec::from_iter(levels).join("/")
    };
    let mut alternatives =
        Vec::from_iter([Some(name), without_cpu].into_iter().flatten().map(exactly));
    // What it means as a pattern stands. Go has some escapes that this crate lacks.
    if Regex::new(name).is_ok() || name.contains('\\') {
        alternatives.push(name.to_owned());
    }
    Some(alternatives.join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_added_as_plain_text_with_and_without_its_cpu() {
        for (given, expected) in [
            (
                "-bench=BenchmarkU[0]/a-2",
                r"-bench=^BenchmarkU\[0\]$/^a\-2$|^BenchmarkU\[0\]$/^a$|BenchmarkU[0]/a-2",
            ),
            ("-skip=BenchmarkA/f(", r"-skip=^BenchmarkA$/^f\($"),
            (
                "-bench=app/one:BenchmarkA",
                "-bench=^BenchmarkA$|BenchmarkA",
            ),
            ("-bench=app/two(lib):BenchmarkA", "-bench=^$"),
        ] {
            assert_eq!(argument_for(Some("app/one:"), given), expected);
        }
    }

    #[test]
    fn other_arguments_and_patterns_stay() {
        for given in [
            "-bench=Sort/8$",
            "-bench=^BenchmarkA",
            "-bench=(?:Benchmark)",
            "-cpu=BenchmarkA",
        ] {
            assert_eq!(argument_for(Some("app/one:"), given), given);
        }
    }
}
