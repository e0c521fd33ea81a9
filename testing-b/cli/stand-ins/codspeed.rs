//! Stands in for CodSpeed's wrappers. Outside CodSpeed's own runs, each only re-exports a harness,
//! which has a stand-in of its own. This saves the build of the wrapper's other dependencies.

#[cfg(wraps = "bencher")]
pub use bencher::*;
#[cfg(wraps = "criterion")]
pub use criterion::*;
#[cfg(wraps = "divan")]
pub use divan::*;
