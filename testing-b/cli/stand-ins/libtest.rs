//! Stands in for the compiler's `test` crate, and runs `#[bench]` functions on testing-b.
//!
//! `rustc --test` describes each `#[test]` and `#[bench]` function, and writes a `main` that passes
//! them to `test_main_static` or, in newer compilers, `test_main_env_args`. The items here replace
//! those that mention a `Bencher`. All else, such as `TestDesc`, is the real crate's, so that it
//! suits the compiler.

#![feature(test)]

extern crate test as real;

#[path = "shared/function.rs"]
mod function;
#[path = "shared/names.rs"]
mod names;
#[path = "shared/pacing.rs"]
mod pacing;
#[path = "shared/run.rs"]
mod run;

pub use std::process::ExitCode;

pub use real::*;
use testing_b::__private::adopt;
use testing_b::__private::outline::{self, Code};

pub use self::TestFn::{StaticBenchFn, StaticTestFn};
pub use crate::function::Bencher;

/// The other path to [`Bencher`].
pub mod bench {
    pub use real::bench::black_box;

    pub use crate::Bencher;
}

/// A function that the compiler found, with its name and attributes.
pub struct TestDescAndFn {
    pub desc: TestDesc,
    pub testfn: TestFn,
}

/// A `#[test]` or a `#[bench]` function.
pub enum TestFn {
    StaticTestFn(fn() -> Result<(), String>),
    StaticBenchFn(fn(&mut Bencher) -> Result<(), String>),
}

/// As in the real crate, this is called in several places. So it is compiled into a benchmark, and
/// sees the values that a routine captures, only if the routine is small.
fn repeat<T>(count: u64, routine: &mut impl FnMut() -> T) {
    for _ in 0..count {
        black_box(routine());
    }
}

impl Bencher {
    /// Measures calls of `routine`, and the dropping of what it returns.
    pub fn iter<T, F: FnMut() -> T>(&mut self, mut routine: F) {
        let Some(b) = self.begin::<T>().b else {
            return repeat(1, &mut routine);
        };
        while let Some(count) = adopt::take_iterations(b) {
            repeat(count, &mut routine);
        }
    }

    /// Calls `function`, whose `iter` is measured. There is no summary of samples to return.
    pub fn bench<F>(&mut self, mut function: F) -> Result<Option<stats::Summary>, String>
    where
        F: FnMut(&mut Bencher) -> Result<(), String>,
    {
        function(self).map(|()| None)
    }
}

/// The target's `main`. As under `cargo bench`, tests do not run.
pub fn test_main_static(functions: &[&TestDescAndFn]) {
    test_main_env_args(functions);
}

/// The same, as newer compilers call it.
pub fn test_main_env_args(functions: &[&TestDescAndFn]) -> ExitCode {
    run::main(|| {
        outline::rule_out_setup();
        let benchmarks = Vec::from_iter(functions.iter().filter_map(|it| match it.testfn {
            StaticBenchFn(benchmark) => Some((&it.desc, benchmark)),
            StaticTestFn(_) => None,
        }));
        let paths = Vec::from_iter(benchmarks.iter().map(|(desc, _)| desc.name.as_slice()));
        for ((desc, benchmark), name) in benchmarks.iter().zip(names::from_paths(&paths)) {
            let code = Code::of_function(*benchmark as *const ());
            function::offer(&name, desc.ignore, code, benchmark);
        }
        if benchmarks.is_empty() {
            note_absence();
        }
    })
}

/// Many crates keep their `#[bench]` functions behind a feature, to build on stable Rust.
fn note_absence() {
    let program = std::env::current_exe().unwrap_or_default();
    let file = program.file_name().unwrap_or_default().to_string_lossy();
    let target = file.rsplit_once('-').map_or(&*file, |(name, _hash)| name);
    adopt::note(adopt::Note::NoBenchFunctions(target.to_owned()));
}
