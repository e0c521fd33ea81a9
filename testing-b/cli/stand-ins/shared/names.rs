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
    let levels: Vec<String> = path.split("::").map(camel_case).collect();
    format!("{PREFIX}{}", levels.join("/"))
}

/// The names for a target's functions. Those that would share one, as `mul_16_4` and `mul_1_64`
/// would, keep their own spelling. A number would pair the wrong two once either is removed.
pub(crate) fn from_paths(paths: &[&str]) -> Vec<String> {
    let mut owners = BTreeMap::<_, BTreeSet<_>>::new();
    for path in paths {
        owners.entry(from_path(path)).or_default().insert(path);
    }
    let name = |path: &&str| match from_path(path) {
        shared if owners[&shared].len() > 1 => from_id(&path.replace(' ', "").replace("::", "/")),
        own => own,
    };
    paths.iter().map(name).collect()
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
