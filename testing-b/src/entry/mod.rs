//! The ways in: from `main` and its arguments to an exit code.
//!
//! `main!` fills a [`suite`] from the [`registry`], while another harness's stand-in offers its
//! benchmarks one by one through [`adopt`]. Either way the [`flags`] choose a [`job`], which is given
//! each benchmark in turn. [`standalone`] measures a single function, with no flags of its own.

pub(crate) mod adopt;
pub(crate) mod ambient;
mod error;
mod flags;
mod job;
#[cfg(not(carried))]
pub(crate) mod registry;
pub(crate) mod standalone;
pub(crate) mod suite;
