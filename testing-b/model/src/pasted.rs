//! A benchmark's name, pasted from a report into `-bench` or `-skip`.
//!
//! A binary reads those as Go does, so the brackets of `BenchmarkU64[0]/itoa-2` would be a class, and
//! its `-2` a part of the name. The command gives it a pattern that also has the name as plain text.

use std::thread;

use regex::Regex;
use testing_b_protocol::Flag;

const NOTHING: &str = "^$";
/// A name for `-bench` may come from another machine's report. That is taken to have no more CPUs.
const MOST_CPUS_ELSEWHERE: usize = 128;

/// A binary's arguments, as it is to get them. `own_prefix` is what a report would put before its
/// benchmarks' names, if it belongs to a target.
pub fn arguments_for(own_prefix: Option<&str>, arguments: &[String]) -> Vec<String> {
    let list = arguments
        .iter()
        .rev()
        .find_map(|it| it.strip_prefix(&Flag::Cpu.with("")));
    let cpus: Vec<usize> = match list {
        Some(list) => list.split(',').flat_map(|it| it.trim().parse()).collect(),
        None => thread::available_parallelism()
            .map(usize::from)
            .into_iter()
            .collect(),
    };
    let rewritten = |argument: &String| {
        [Flag::Bench, Flag::Skip].into_iter().find_map(|flag| {
            // To run one benchmark too many does no harm, but to skip one does.
            let is_cpus = |count| {
                count > 1
                    && (cpus.contains(&count)
                        || (flag == Flag::Bench && count <= MOST_CPUS_ELSEWHERE))
            };
            let text = argument.strip_prefix(&flag.with(""))?;
            Some(flag.with(pattern_for(own_prefix, text, is_cpus)?))
        })
    };
    Vec::from_iter(
        arguments
            .iter()
            .map(|it| rewritten(it).unwrap_or_else(|| it.clone())),
    )
}

/// `None` if `text` is no name. `is_cpus` tells whether the number at its end can be a count of CPUs.
fn pattern_for(
    own_prefix: Option<&str>,
    text: &str,
    is_cpus: impl Fn(usize) -> bool,
) -> Option<String> {
    let (prefix, name) = text.split_at(text.find("Benchmark")?);
    let is_prefix = |c: char| c.is_alphanumeric() || "-_/():".contains(c);
    if !prefix.is_empty() {
        (prefix.ends_with(':') && prefix.contains('/') && prefix.chars().all(is_prefix))
            .then_some(())?;
        if own_prefix.is_some_and(|own| own != prefix) {
            return Some(NOTHING.to_owned());
        }
    }
    let split = name.rsplit_once('-');
    let without_cpu = split
        .filter(|(_, count)| count.parse().is_ok_and(&is_cpus))
        .map(|(name, _)| name);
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

    fn argument_for(own_prefix: Option<&str>, given: &str) -> String {
        arguments_for(own_prefix, &[given, "-cpu=1,6"].map(String::from)).remove(0)
    }

    #[test]
    fn a_number_that_is_no_count_of_cpus_stays_in_the_name() {
        for (given, matches_without) in [
            ("-skip=BenchmarkSha-256", false),
            ("-skip=BenchmarkSha-1", false),
            ("-skip=BenchmarkSha-4", false),
            ("-skip=BenchmarkSha-6", true),
            ("-bench=BenchmarkSha-4", true),
            ("-bench=BenchmarkSha-256", false),
        ] {
            assert_eq!(
                argument_for(None, given).contains("^BenchmarkSha$"),
                matches_without,
                "{given}"
            );
        }
    }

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
