//! Which benchmarks run, and for how many iterations.
//!
//! One [`walk`] goes over the benchmarks and their sub-benchmarks, and hands each to a driver:
//! [`rounds`] measures it as Go does, and [`slices`] runs it on request for a comparison. To find
//! names without measuring, [`listing`] only enters each once.

pub(crate) mod listing;
pub(crate) mod rounds;
pub(crate) mod slices;
pub(crate) mod walk;
mod warnings;
