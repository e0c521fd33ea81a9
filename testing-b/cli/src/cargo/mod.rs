//! Finds and builds the testing-b benchmark binaries of a Cargo workspace.

mod build;
mod selection;

pub(crate) use build::{BenchBinary, BuildOptions, build, has_harness};
pub(crate) use selection::Selection;
