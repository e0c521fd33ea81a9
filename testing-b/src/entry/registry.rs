//! The benchmarks that `#[benchmark]` has registered, and the `main` that runs them.

#![allow(missing_docs, reason = "only the macros use these items")]

use std::collections::{BinaryHeap, HashMap};
use std::process::ExitCode;

use crate::b::B;
use crate::entry::flags;
use crate::entry::suite::Suite;
use crate::run::output::Output;

#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub function: fn(&mut B),
    pub file: &'static str,
    pub line: u32,
    /// Orders the benchmarks that one macro call defines, which share a line.
    pub ordinal: usize,
}

#[linkme::distributed_slice]
pub static BENCHMARKS: [Entry];

pub fn main(package: &str) -> ExitCode {
    let entries = in_source_order();
    if let Some((first, second)) = find_namesakes(&entries) {
        Output::new(package, None, None).print_stderr(format_args!(
            "testing: two benchmarks are named {}, at {}:{} and {}:{}; rename one, or give it \
             #[benchmark(name = \"...\")]",
            first.name, first.file, first.line, second.file, second.line,
        ));
        return ExitCode::FAILURE;
    }
    let suite = Suite::new(package)
        .args(flags::from_environment())
        .args(std::env::args_os().skip(1));
    entries
        .iter()
        .fold(suite, |suite, entry| {
            suite.benchmark(entry.name, entry.function)
        })
        .run()
        .into()
}

/// By a heap, since each use of `sort` adds a fortieth to the crate's build time.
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
