//! Which benchmarks run, and how many iterations.

pub(crate) mod runner;
pub(crate) mod warnings;
pub(crate) mod worker;
