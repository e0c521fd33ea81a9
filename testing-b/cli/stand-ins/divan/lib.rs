//! Stands in for divan, and runs its suites on testing-b.
//!
//! The attributes are the real ones, from divan-macros. They register each benchmark before `main`,
//! through the items of [`__private`]. [`Divan`] then lists the benchmarks as divan would, and offers
//! each to the harness. Settings of sampling and of the table have no effect.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod allocator;
mod bencher;
mod cases;
pub mod counter;
#[path = "../shared/names.rs"]
mod names;
#[path = "../shared/pacing.rs"]
mod pacing;
#[path = "../shared/run.rs"]
mod run;
mod runner;
mod team;

pub use std::hint::black_box;

pub use divan_macros::{bench, bench_group};

pub use crate::allocator::AllocProfiler;
pub use crate::bencher::Bencher;
pub use crate::runner::Divan;

/// What most suites need.
pub mod prelude {
    pub use crate::{AllocProfiler, Bencher, Divan, bench, bench_group, black_box, black_box_drop};
}

/// Runs all the benchmarks.
pub fn main() {
    Divan::from_args().main();
}

/// Hides a value from the compiler, and drops it.
#[inline]
pub fn black_box_drop<T>(value: T) {
    drop(black_box(value));
}
