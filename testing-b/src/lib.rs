//! Go's `testing.B` for Rust: its timers, allocation counts, sub-benchmarks, flags and output.
//!
//! Give a bench target `harness = false` in `Cargo.toml`, and write:
//!
//! ```no_run
//! use testing_b::{B, benchmark, black_box};
//!
//! #[benchmark]
//! fn parse(b: &mut B) {
//!     b.iter(|| black_box("73847363").parse::<u64>());
//! }
//!
//! #[benchmark]
//! fn sort(b: &mut B) {
//!     for size in [8, 1024] {
//!         b.run(format!("size={size}"), |b| {
//!             let input: Vec<u32> = (0..size).rev().collect();
//!             b.iter_with(|| input.clone(), |mut v| { v.sort(); v });
//!         });
//!     }
//! }
//!
//! testing_b::main!();
//! ```
//!
//! `cargo bench --bench NAME -- -benchmem` then measures them, and `-h` lists the flags.
//! [`B`] has everything that a benchmark can do. Searching these pages for a Go name,
//! such as `ResetTimer`, finds its Rust form.

#![warn(missing_docs)]

mod alloc;
mod ambient;
mod b;
mod background;
mod clock;
mod duration;
mod flags;
mod matcher;
mod maxwall;
mod names;
mod output;
mod panics;
mod parallel;
mod pools;
#[cfg_attr(not(can_profile), path = "profile/unsupported.rs")]
mod profile;
mod ramp;
mod record;
mod registry;
mod result;
mod runner;
mod session;
mod shuffle;
mod suite;
#[cfg(test)]
mod tests;
mod timer;
mod warnings;
mod watchdog;
mod worker;

pub use std::hint::black_box;

/// Registers a `fn(&mut B)` as a benchmark for [`main!`] to run.
///
/// Its name is `Benchmark` plus the function's name in CamelCase, less a leading `bench_` or
/// `benchmark_`. Benchmarks run in source order, file by file.
///
/// ```
/// use testing_b::{B, benchmark};
///
/// #[benchmark] // BenchmarkEmptyVec
/// fn empty_vec(b: &mut B) {
///     b.iter(Vec::<u8>::new);
/// }
///
/// #[benchmark(name = "UTF8")] // BenchmarkUTF8
/// fn utf8(b: &mut B) {
///     b.iter(|| str::from_utf8(testing_b::black_box(b"text")));
/// }
/// ```
pub use testing_b_macros::benchmark;

pub use crate::alloc::{CountingAlloc, allocs_per_run};
pub use crate::ambient::{short, verbose};
pub use crate::b::B;
pub use crate::clock::Clock;
pub use crate::parallel::PB;
pub use crate::result::BenchmarkResult;
pub use crate::runner::run_benchmark;
pub use crate::suite::Suite;

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use linkme;

    pub use crate::registry::{BENCHMARKS, Entry, main};
}

/// Locks a mutex even if a benchmark panicked while it was held.
fn lock<T: ?Sized>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The settings of every property test: the same cases each time, and no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
