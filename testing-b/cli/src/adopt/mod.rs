//! Runs suites that were written for other harnesses on testing-b, with no edit.

#[path = "../../stand-ins/shared/names.rs"]
pub(crate) mod names;
