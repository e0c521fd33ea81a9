//! What an adopted benchmark is called.
//!
//! The stand-ins name benchmarks with this file, and the command reads other harnesses' saved
//! output with it, so that the two can be compared.

#![allow(dead_code, reason = "each stand-in needs only one of the two rules")]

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
