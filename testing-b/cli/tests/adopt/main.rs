//! Suites for criterion, divan, bencher and `#[bench]`, run by `cargo testb` with no edit.
//!
//! No test depends on real time. Allocation counts show what was on the clock, and `iter_custom`
//! supplies times.

mod divan_table;
mod harnesses;
mod projects;

use std::path::{Path, PathBuf};

use scratch::{Outcome, Scratch, lasting_directory};

/// A workspace of suites, which is also valid for the real crates.
fn suites() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/adopt/suites")
}

/// An empty project with the lockfile of the suites. All share a target directory, so that the
/// harness is built once.
fn project(name: &str) -> Scratch {
    let project = Scratch::lasting(&format!("adopt-{name}")).with_registry();
    std::fs::copy(suites().join("Cargo.lock"), project.root.join("Cargo.lock")).unwrap();
    project.with_variable("CARGO_TARGET_DIR", lasting_directory("adopt-target"))
}

/// `NAME=VALUE` for each result that has the unit, without `Benchmark`.
fn column(run: &Outcome, unit: &str) -> Vec<String> {
    let in_line = |line: &str| {
        let words: Vec<_> = line.strip_prefix("Benchmark")?.split_whitespace().collect();
        let pair = words.chunks_exact(2).find(|pair| pair[1] == unit)?;
        Some(format!("{}={}", words[0], pair[0]))
    };
    run.stdout.lines().filter_map(in_line).collect()
}

/// The names of the results, without `Benchmark`.
fn names(run: &Outcome) -> Vec<String> {
    let name = |cell: String| Some(cell.rsplit_once('=')?.0.to_owned());
    column(run, "ns/op").into_iter().filter_map(name).collect()
}
