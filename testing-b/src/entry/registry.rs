//! The benchmarks that `#[benchmark]` has registered, and the two ways to run them: the `main` of a
//! bench target, and a hidden test for those inside a library.

#![allow(missing_docs, reason = "only the macros use these items")]

use std::collections::{BinaryHeap, HashMap};
use std::ffi::OsString;
use std::fmt::Display;
use std::process::ExitCode;

use testing_b_protocol::{marks, variables};

use super::error::RunError;
use super::flags;
use super::job::{self, Origin};
use super::suite::Suite;
use crate::b::B;
use crate::b::host::Pace;
use crate::run::outline::Code;
use crate::run::output::Output;

#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub function: fn(&mut B),
    pub benchtime: Option<&'static str>,
    pub warmup: Option<&'static str>,
    pub file: &'static str,
    pub line: u32,
    /// Orders the benchmarks that one macro call defines, which share a line.
    pub ordinal: usize,
}

impl Entry {
    /// The macro has checked the form of these options, but not their range.
    fn defaults(&self) -> Result<Pace, RunError> {
        let invalid = |option: &str, reason: &str| {
            RunError::failure(format!(
                "{}:{}: {reason} for the option {option}",
                self.file, self.line
            ))
        };
        let benchtime = self.benchtime.map(flags::benchtime).transpose();
        let warmup_ns = self.warmup.map(flags::duration_or_zero).transpose();
        Ok(Pace {
            benchtime: benchtime.map_err(|reason| invalid("benchtime", reason))?,
            warmup_ns: warmup_ns.map_err(|reason| invalid("warmup", reason))?,
        })
    }
}

#[linkme::distributed_slice]
pub static BENCHMARKS: [Entry];

pub fn main(package: &str) -> ExitCode {
    run_all(package, std::env::args_os().skip(1).collect()).into()
}

/// The body of the ignored test that stands for the benchmark `name` among a library's unit tests.
///
/// `cargo testb` starts those tests, and the first to run takes over the process as `main` would.
/// Under `cargo test -- --ignored`, each runs its own benchmark once.
pub fn library_test(package: &str, name: &str) {
    std::hint::black_box(marks::IN_LIBRARY);
    let mut arguments = std::env::args_os()
        .skip_while(|argument| argument != "--")
        .skip(1);
    if arguments
        .next()
        .is_some_and(|filter| filter == marks::LIBRARY_TEST_PREFIX)
    {
        std::process::exit(run_all(package, arguments.collect()).into());
    }
    for entry in BENCHMARKS.iter().filter(|entry| entry.name == name) {
        let code = Suite::new(package).benchmark(name, entry.function).run();
        assert!(code == 0, "{name} failed");
    }
}

/// The name of the sub-benchmark for one item of `args`.
pub fn label(parameter: &str, argument: &dyn Display) -> String {
    format!("{parameter}={argument}")
}

fn run_all(package: &str, arguments: Vec<OsString>) -> u8 {
    match registered_suite(package) {
        Ok(suite) => suite.args(variables::flags()).args(arguments).run(),
        Err(error) => job::exit_code(Err(error), &Output::new(package, None, None)),
    }
}

fn registered_suite(package: &str) -> Result<Suite<'static>, RunError> {
    let entries = in_source_order();
    if let Some((first, second)) = find_namesakes(&entries) {
        return Err(RunError::failure(format!(
            "two benchmarks are named {}, at {}:{} and {}:{}; rename one, or give it \
             #[benchmark(name = \"...\")]",
            first.name, first.file, first.line, second.file, second.line,
        )));
    }
    let mut suite = Suite::new(package);
    suite.setup.origin = Origin::Main;
    for entry in entries {
        suite = suite.paced_benchmark(
            entry.name.to_owned(),
            entry.defaults()?,
            Code::of_function(entry.function as *const ()),
            Box::new(entry.function),
        );
    }
    Ok(suite)
}

/// The entries by file and line. It sorts with a heap, since each use of `sort` adds a fortieth to the
/// crate's build time.
fn in_source_order() -> Vec<&'static Entry> {
    let places = BENCHMARKS
        .iter()
        .enumerate()
        .map(|(index, entry)| (entry.file, entry.line, entry.ordinal, index));
    let sorted = places.collect::<BinaryHeap<_>>().into_sorted_vec();
    sorted
        .iter()
        .map(|&(.., index)| &BENCHMARKS[index])
        .collect()
}

fn find_namesakes<'a>(entries: &[&'a Entry]) -> Option<(&'a Entry, &'a Entry)> {
    let mut by_name = HashMap::new();
    entries
        .iter()
        .find_map(|&entry| Some((by_name.insert(entry.name, entry)?, entry)))
}

/// Defines the `main` of a bench target, which runs every [`#[benchmark]`](crate::benchmark) in it.
///
/// It also installs a [`CountingAlloc`](crate::CountingAlloc) over the system allocator:
///
/// ```
/// testing_b::main!();
/// ```
///
/// Or over another, such as `tikv_jemallocator::Jemalloc`:
///
/// ```
/// testing_b::main!(allocator = std::alloc::System);
/// ```
///
/// A program has one global allocator. If the crate under test declares it, install none. Unless
/// that one is a `CountingAlloc`, B/op and allocs/op are then left out.
///
/// ```
/// testing_b::main!(allocator = none);
/// ```
#[macro_export]
macro_rules! main {
    () => {
        $crate::main!(allocator = ::std::alloc::System);
    };
    (allocator = none $(,)?) => {
        // Counts as a use. In a library's tests nothing calls it, and only the allocator is wanted.
        const _: fn() -> ::std::process::ExitCode = main;

        fn main() -> ::std::process::ExitCode {
            $crate::__private::main(::core::env!("CARGO_PKG_NAME"))
        }
    };
    // Not `path`, which would take `Arena::new()` too and then fail obscurely.
    (allocator = $($segment:ident)::+ $(,)?) => {
        $crate::main!(@install $($segment)::+);
    };
    (allocator = :: $($segment:ident)::+ $(,)?) => {
        $crate::main!(@install ::$($segment)::+);
    };
    (@install $allocator:path) => {
        #[global_allocator]
        static __TESTING_B_ALLOCATOR: $crate::CountingAlloc<$allocator> =
            $crate::CountingAlloc::new($allocator);
        $crate::main!(allocator = none);
    };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "write `main!()`, `main!(allocator = path::to::UnitStruct)` or `main!(allocator = none)`; \
             the last lets you declare a `testing_b::CountingAlloc` over any allocator yourself"
        );
        fn main() {}
    };
}
