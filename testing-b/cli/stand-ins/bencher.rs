//! Stands in for the bencher crate, and runs its suites on testing-b.
//!
//! A group is a function that returns a list of benchmarks, and `main` joins the lists and runs
//! them. Suites that make benchmarks at run time build such lists by hand.

#[path = "shared/function.rs"]
mod function;
#[path = "shared/names.rs"]
mod names;
#[path = "shared/pacing.rs"]
mod pacing;
#[path = "shared/run.rs"]
mod run;
#[path = "shared/volatile.rs"]
mod volatile;

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use testing_b::__private::adopt;

use testing_b::__private::outline::Code;

pub use self::TestFn::{DynBenchFn, StaticBenchFn};
pub use crate::function::Bencher;
pub use crate::volatile::black_box;

/// A benchmark's name.
pub type TestName = Cow<'static, str>;

/// A benchmark's name, and whether to skip it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestDesc {
    pub name: TestName,
    pub ignore: bool,
}

/// A benchmark that carries its own data.
pub trait TDynBenchFn: Send {
    fn run(&self, harness: &mut Bencher);
}

/// A benchmark's code.
pub enum TestFn {
    StaticBenchFn(fn(&mut Bencher)),
    DynBenchFn(Box<dyn TDynBenchFn>),
}

/// One benchmark of a group.
pub struct TestDescAndFn {
    pub desc: TestDesc,
    pub testfn: TestFn,
}

/// The options of a hand-written `main`. Only `run_ignored` counts: such a `main` takes its filter
/// from the arguments, which here are testing-b's flags.
#[derive(Default)]
pub struct TestOpts {
    pub filter: Option<String>,
    pub run_ignored: bool,
    pub logfile: Option<PathBuf>,
    pub quiet: bool,
    pub test_threads: Option<usize>,
}

impl Bencher {
    /// Measures calls of `routine`, and the dropping of what it returns.
    pub fn iter<T, F: FnMut() -> T>(&mut self, routine: F) {
        pacing::repeat(&mut self.begin::<T>(), routine);
    }

    /// Calls `function`, whose `iter` is measured. The harness chooses the count, and says so.
    pub fn bench_n<F: FnOnce(&mut Bencher)>(&mut self, _count: u64, function: F) {
        adopt::note(adopt::Note::OwnCountIgnored);
        function(self);
    }

    /// The time that the loop took.
    pub fn ns_elapsed(&mut self) -> u64 {
        (self.harness().elapsed().as_nanos().try_into()).unwrap_or(u64::MAX)
    }

    /// The time that each of its iterations took.
    pub fn ns_per_iter(&mut self) -> u64 {
        (self.ns_elapsed().checked_div(self.harness().n() as u64)).unwrap_or(0)
    }
}

/// Runs `benchmarks` in the order of their names. The harness reports failures, and sets the exit
/// code when the process ends.
pub fn run_tests_console(
    options: &TestOpts,
    mut benchmarks: Vec<TestDescAndFn>,
) -> io::Result<bool> {
    let _running = run::Running::begin();
    benchmarks.sort_by(|a, b| a.desc.name.cmp(&b.desc.name));
    let names = names::from_paths(&Vec::from_iter(benchmarks.iter().map(|it| &*it.desc.name)));
    for (TestDescAndFn { desc, testfn }, name) in benchmarks.into_iter().zip(names) {
        let code = match &testfn {
            StaticBenchFn(function) => Code::of_function(*function as *const ()),
            DynBenchFn(benchmark) => {
                Code::of_closure(&|bencher: &mut Bencher| benchmark.run(bencher))
            }
        };
        // `run_ignored` asks for the ignored benchmarks in place of the others.
        function::offer(&name, desc.ignore != options.run_ignored, code, |bencher| {
            match &testfn {
                StaticBenchFn(function) => function(bencher),
                DynBenchFn(benchmark) => benchmark.run(bencher),
            }
            Ok(())
        });
    }
    Ok(true)
}

#[doc(hidden)]
pub fn __main(groups: &[fn() -> Vec<TestDescAndFn>]) {
    run::main(|| {
        let benchmarks = groups.iter().flat_map(|group| group()).collect();
        let _never_fails = run_tests_console(&TestOpts::default(), benchmarks);
    });
}

#[doc(hidden)]
pub fn __describe(path: &'static str, function: fn(&mut Bencher)) -> TestDescAndFn {
    TestDescAndFn {
        desc: TestDesc {
            name: path.into(),
            ignore: false,
        },
        testfn: StaticBenchFn(function),
    }
}

/// Defines a group of benchmark functions.
#[macro_export]
macro_rules! benchmark_group {
    ($group:ident, $($function:path),+ $(,)?) => {
        pub fn $group() -> ::std::vec::Vec<$crate::TestDescAndFn> {
            ::std::vec![$($crate::__describe(::std::stringify!($function), $function)),+]
        }
    };
}

/// Defines a `main` that runs the groups.
#[macro_export]
macro_rules! benchmark_main {
    ($($group:path),+ $(,)?) => {
        fn main() {
            $crate::__main(&[$($group),+]);
        }
    };
}
