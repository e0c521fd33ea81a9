//! Stands in for each package that only a replaced harness needed, and for its build script.

#![allow(dead_code, reason = "only a build script needs a `main`")]

/// Cargo watches the variables that a crate reads. This one lists the emptied packages, so one that
/// is needed after all is compiled again from its own source.
const _: Option<&str> = option_env!("TESTING_B_UNNEEDED");

fn main() {}
