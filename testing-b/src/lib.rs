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

// The layers, from the top. Each uses only those below it; `tests/layers.rs` checks that.
mod entry;

mod drive;

mod b;

mod run;

mod measure;

mod platform;

mod go;

#[cfg(test)]
mod tests;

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
///
/// # Options
///
/// | Option | Meaning |
/// |---|---|
/// | `name = "UTF8"` | the name, with or without `Benchmark` |
/// | `types = [u32, String]` | a sub-benchmark `type=u32` for each, as the one type parameter |
/// | `args = [8, 1024]` | a sub-benchmark for each item, as the second parameter, and named after it |
/// | `benchtime = "20x"` | its default for `-benchtime`; the flag wins |
/// | `warmup = "200ms"` | its default for `-warmup`; the flag wins |
///
/// `args` takes anything that `for` does, with items that are `Display + Clone + Send`.
///
/// ```
/// use testing_b::{B, benchmark};
///
/// #[benchmark(types = [u32, String], args = [8, 1024])] // BenchmarkFill/type=u32/size=8
/// fn fill<T: Default + Clone>(b: &mut B, size: usize) {
///     b.iter(|| vec![T::default(); size]);
/// }
///
/// #[benchmark(benchtime = "20x", warmup = "200ms")]
/// fn slow(b: &mut B) {
///     b.iter(|| std::process::Command::new("true").status());
/// }
/// ```
///
/// # Inside a library
///
/// To reach private functions, put benchmarks in a `#[cfg(test)]` module of the library itself.
/// `cargo testb` runs them, and `cargo test` lists them as ignored. B/op and allocs/op need one
/// [`main!`] in any such module, which installs the allocator.
#[cfg(not(carried))]
pub use testing_b_macros::benchmark;

pub use crate::b::B;
pub use crate::b::parallel::PB;
pub use crate::entry::ambient::{short, verbose};
pub use crate::entry::standalone::run_benchmark;
pub use crate::entry::suite::Suite;
pub use crate::go::result::BenchmarkResult;
pub use crate::measure::alloc::{CountingAlloc, allocs_per_run};
pub use crate::measure::clock::Clock;

/// What the macros and the stand-ins use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(not(carried))]
    pub use linkme;

    #[cfg(not(carried))]
    pub use crate::entry::registry::{BENCHMARKS, Entry, label, library_test, main};

    /// For counting in front of another allocator. A release that has it here sets the mark `COUNTS`.
    pub use crate::measure::alloc::CountingAlloc;

    /// For the stand-ins to say where a suite's code lies.
    pub mod outline {
        pub use testing_b_protocol::boundary;

        pub use crate::run::outline::{Code, Within, enter, lend, rule_out_setup};
    }

    /// For the stand-ins that `cargo testb` puts in the place of other harnesses.
    pub mod adopt {
        pub use crate::b::batch_steps::Batches;
        pub use crate::b::terms::Terms;
        pub use crate::drive::slices::lengthen_plain_run;
        pub use testing_b_protocol::Note;

        pub use crate::entry::adopt::{
            abandon, begin, finish, is_compared, iter_custom, live_bytes, note, note_return_type,
            offer, start_over, supply_time, take_iterations, wants_more,
        };
    }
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
