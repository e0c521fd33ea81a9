//! Finds and builds the benchmark binaries of a Cargo workspace.
//!
//! A [`Selection`] says what the user asked for, and a [`Site`] where cargo runs for it: in the
//! working tree or in an exported revision, with the user's target directory or with one *apart*,
//! under `target/testb`. [`build()`] then runs `cargo bench`.
//!
//! Cargo works out flags, features and the environment itself. To learn them and add to them, this
//! program has cargo call it back in two roles: as the [`runner`] of each benchmark, and in a build
//! apart as the compiler's [`wrapper`].

mod adoption;
mod artifacts;
mod binary;
mod build;
mod cache;
mod config;
pub(crate) mod in_library;
mod relink;
mod runner;
mod selection;
mod sharing;
mod site;
mod targets;
mod wrapper;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

pub(crate) use binary::{BenchBinary, has_harness};
pub(crate) use build::{Build, BuildFailed, build};
pub(crate) use cache::Cache;
pub(crate) use config::{cargo_home, config_file_in, with_includes};
pub(crate) use selection::Selection;
pub(crate) use sharing::forget_build_scripts;
pub(crate) use site::{Apart, Site};
pub(crate) use targets::{HARNESS_PACKAGE, TargetId, directory_of, suites};

/// Builds the working tree as `cargo bench` does, and shares its compiled files.
pub(crate) fn build_in_place(selection: &Selection) -> Result<Build> {
    build(&Site::working_tree(selection)?)
}

/// Builds the working tree under `target/testb`, as a comparison does: with aligned functions and
/// debug information.
pub(crate) fn build_apart(selection: &Selection) -> Result<Build> {
    let mut site = Site::working_tree(selection)?;
    site.apart = Some(Cache::open(&site.metadata()?)?.working_tree());
    build(&site)
}

/// Plays the runner or the wrapper, if that is what cargo started this process as.
pub(crate) fn answer_callback(args: &[OsString]) -> Option<Result<ExitCode>> {
    runner::answer(args).or_else(|| wrapper::answer(args))
}
