//! Builds the benchmarks of the working tree and of revisions.

pub(crate) mod adopt;
pub(crate) mod cargo;
pub(crate) mod revision;
