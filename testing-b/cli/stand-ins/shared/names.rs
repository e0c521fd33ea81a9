//! What an adopted benchmark is called.
//!
//! The stand-ins name benchmarks with this file, and the command reads other harnesses' saved
//! output with it, so that the two can be compared.

#![allow(dead_code, reason = "each stand-in needs only some of the rules")]

use std::collections::{BTreeMap, BTreeSet};

const PREFIX: &str = "Benchmark";

/// The name for a criterion id: `parse/big file` becomes `BenchmarkParse/big_file`.
pub(crate) fn from_id(id: &str) -> String {
    let id = id.replace(char::is_whitespace, "_");
    format!("{PREFIX}{}", capitalised(&id))
}

/// The name for a function's path: `parse::bench_big_file` becomes `BenchmarkParse/BigFile`. Each
/// level is written as `#[benchmark]` writes a function's name.
pub(crate) fn from_path(path: &str) -> String {
    in_camel_case(&levels_of(path))
}

/// The names for a target's functions.
pub(crate) fn from_paths(paths: &[&str]) -> Vec<String> {
    from_levels(&Vec::from_iter(paths.iter().map(|path| levels_of(path))))
}

/// The names for a target's benchmarks, each given as its levels. Those of divan's are what its
/// table shows below the target, which does not tell a function from a type or an argument.
///
/// Benchmarks that would share a name, as `mul_16_4` and `mul_1_64` would, keep their own spelling.
/// A number would pair the wrong two once either is removed.
pub(crate) fn from_levels(benchmarks: &[Vec<&str>]) -> Vec<String> {
    let mut owners = BTreeMap::<_, BTreeSet<_>>::new();
    for levels in benchmarks {
        owners
            .entry(in_camel_case(levels))
            .or_default()
            .insert(levels);
    }
    let name = |levels: &Vec<&str>| match in_camel_case(levels) {
        shared if owners[&shared].len() > 1 => from_id(&levels.join("/")),
        own => own,
    };
    benchmarks.iter().map(name).collect()
}

fn levels_of(path: &str) -> Vec<&str> {
    path.split("::").map(str::trim).collect()
}

fn in_camel_case(levels: &[&str]) -> String {
    from_id(&Vec::from_iter(levels.iter().map(|level| camel_case(level))).join("/"))
}

fn camel_case(identifier: &str) -> String {
    let identifier = identifier.trim().trim_start_matches("r#");
    let stem = (identifier.strip_prefix("benchmark_"))
        .or_else(|| identifier.strip_prefix("bench_"))
        .unwrap_or(identifier);
    stem.split('_').map(capitalised).collect()
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_keeps_its_spelling_after_the_first_letter() {
        for (id, name) in [
            ("parse/json/1024", "BenchmarkParse/json/1024"),
            ("fib 20", "BenchmarkFib_20"),
            ("über_all/a\tb", "BenchmarkÜber_all/a_b"),
            ("1k", "Benchmark1k"),
        ] {
            assert_eq!(from_id(id), name);
        }
    }

    #[test]
    fn functions_that_would_share_a_name_keep_their_spelling() {
        assert_eq!(
            from_paths(&["mul_16_4", "mul_1_64", "mul_2_2"]),
            ["BenchmarkMul_16_4", "BenchmarkMul_1_64", "BenchmarkMul22"]
        );
    }

    #[test]
    fn a_level_may_be_any_text() {
        let benchmarks = [
            vec!["sum", "Vec<std::fs::File>", "two words"],
            vec!["sum", "u8", "a"],
            vec!["sum", "u8", "A"],
        ];
        assert_eq!(
            from_levels(&benchmarks).join(" "),
            "BenchmarkSum/Vec<std::fs::File>/Two_words BenchmarkSum/u8/a BenchmarkSum/u8/A"
        );
    }

    #[test]
    fn a_path_has_a_level_for_each_module() {
        for (path, name) in [
            ("bench_add", "BenchmarkAdd"),
            ("benchmark_bench_press", "BenchmarkBenchPress"),
            ("parse::tests::big_file", "BenchmarkParse/Tests/BigFile"),
            ("bench_io :: r#match", "BenchmarkIo/Match"),
        ] {
            assert_eq!(from_path(path), name);
        }
    }
}
