//! Suites for criterion, bencher and `#[bench]`, run by `cargo testb` with no edit.
//!
//! No test depends on real time. Allocation counts show what was on the clock, and `iter_custom`
//! supplies times.

mod harnesses;
mod projects;

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::assert::Assert;

/// A workspace of suites, which is also valid for the real crates.
fn suites() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/adopt/suites")
}

/// One for all tests, so that the harness is built once.
fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("adopt-target")
}

/// `cargo testb` in `directory`, unoptimised.
fn testb(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-testb"));
    command
        .args(arguments.split(' '))
        .arg("--profile=dev")
        .current_dir(directory)
        .env("CARGO_TARGET_DIR", target_dir())
        .env_remove("RAYON_NUM_THREADS")
        .env_remove("TESTING_B_FLAGS");
    command
}

fn stdout(assert: &Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stdout).into_owned()
}

fn stderr(assert: &Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stderr).into_owned()
}

/// `NAME=VALUE` for each result that has the unit, without `Benchmark`.
fn column(assert: &Assert, unit: &str) -> Vec<String> {
    let in_line = |line: &str| {
        let words: Vec<_> = line.strip_prefix("Benchmark")?.split_whitespace().collect();
        let pair = words.chunks_exact(2).find(|pair| pair[1] == unit)?;
        Some(format!("{}={}", words[0], pair[0]))
    };
    stdout(assert).lines().filter_map(in_line).collect()
}

/// The names of the results, without `Benchmark`.
fn names(assert: &Assert) -> Vec<String> {
    let name = |cell: String| Some(cell.rsplit_once('=')?.0.to_owned());
    column(assert, "ns/op")
        .into_iter()
        .filter_map(name)
        .collect()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in:\n{text}");
}
