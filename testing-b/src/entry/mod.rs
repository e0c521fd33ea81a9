//! The ways in: from `main` and its arguments to an exit code.

pub(crate) mod ambient;
mod flags;
pub(crate) mod registry;
pub(crate) mod standalone;
pub(crate) mod suite;
