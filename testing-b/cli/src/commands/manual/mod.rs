//! Tests that the manual agrees with the command and with itself. They only read files.
//!
//! Its Rust examples are doctests of `testing-b-e2e`, and `make lint-workflow` checks its workflows.

mod examples;
mod links;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, TextMergeStream};
use walkdir::{DirEntry, WalkDir};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The repository's files that are `wanted`, each with its path from the root and its text.
fn files(wanted: impl Fn(&str) -> bool) -> Vec<(PathBuf, String)> {
    let is_generated = |entry: &DirEntry| {
        [".git", "node_modules", "target"].contains(&&*entry.file_name().to_string_lossy())
    };
    (WalkDir::new(root()).sort_by_file_name().into_iter())
        .filter_entry(|entry| !is_generated(entry))
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .filter(|entry| wanted(&entry.file_name().to_string_lossy()))
        .map(|entry| {
            let path = entry.path().strip_prefix(root()).unwrap().to_owned();
            (path, fs::read_to_string(entry.path()).unwrap())
        })
        .collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    files(|name| name.ends_with(".md"))
}

fn events(page: &str) -> impl Iterator<Item = Event<'_>> {
    TextMergeStream::new(Parser::new_ext(page, Options::ENABLE_TABLES))
}

/// Fails with all of the `faults` at once.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
