//! [`Suite`]: a list of benchmarks that is known beforehand, run from its arguments to an exit code.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::Write;
use std::sync::Arc;

use super::ambient::RunLock;
use super::job::{self, Job, Origin, Setup};
use crate::b::B;
use crate::b::host::{Pace, SendFunction};
use crate::drive::walk::Body;
use crate::go::shuffle::shuffle;
use crate::measure::clock::{Clock, TimeSource};
use crate::run::outline::{self, Code};
use crate::run::output::{Output, Stream};
use crate::run::pools;

/// Runs named closures as benchmarks, without the macros. [`main!`](crate::main) is built on it.
///
/// ```
/// use testing_b::Suite;
///
/// let exit_code = Suite::new("example")
///     .benchmark("BenchmarkVec", |b| b.iter(|| vec![0_u8; 64]))
///     .args(["-bench=.", "-benchtime=100x"])
///     .run();
/// assert_eq!(exit_code, 0);
/// ```
#[must_use = "a suite does nothing until it is run"]
pub struct Suite<'a> {
    package: String,
    benchmarks: Vec<Benchmark<'a>>,
    args: Vec<OsString>,
    pub(super) setup: Setup,
    stdout: Option<Stream>,
    stderr: Option<Stream>,
}

struct Benchmark<'a> {
    name: String,
    defaults: Pace,
    code: Code,
    function: Box<SendFunction<'a>>,
}

impl fmt::Debug for Suite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Suite")
            .field("package", &self.package)
            .field("args", &self.args)
            .finish_non_exhaustive()
    }
}

impl<'a> Suite<'a> {
    /// An empty suite. `package` is what the `pkg:` line says.
    pub fn new(package: &str) -> Self {
        Self {
            package: package.to_owned(),
            benchmarks: Vec::new(),
            args: Vec::new(),
            setup: Setup::new(Origin::Suite),
            stdout: None,
            stderr: None,
        }
    }

    /// Adds a benchmark. `name` is used as it is; tools expect one word that starts with
    /// `Benchmark`.
    pub fn benchmark(self, name: impl Into<String>, f: impl FnMut(&mut B) + Send + 'a) -> Self {
        let function: Box<SendFunction<'a>> = Box::new(f);
        let code = Code::of_closure(&*function);
        self.paced_benchmark(name.into(), Pace::default(), code, function)
    }

    /// Adds a benchmark that has its own defaults for `-benchtime` and `-warmup`.
    pub(crate) fn paced_benchmark(
        mut self,
        name: String,
        defaults: Pace,
        code: Code,
        function: Box<SendFunction<'a>>,
    ) -> Self {
        self.benchmarks.push(Benchmark {
            name,
            defaults,
            code,
            function,
        });
        self
    }

    /// Adds command-line arguments, without the program's name. A suite sees no others.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Times benchmarks by `clock`. So that results depend on it alone, `-maxwall` is then off.
    pub fn clock(mut self, clock: impl Clock + 'static) -> Self {
        self.setup.clock = TimeSource::Injected(Arc::new(clock));
        self.setup.clock_is_wall = false;
        self
    }

    /// Lets a test of `-maxwall` use a fake clock.
    #[cfg(test)]
    pub(crate) fn wall_clock(self, clock: impl Clock + 'static) -> Self {
        let mut suite = self.clock(clock);
        suite.setup.clock_is_wall = true;
        suite
    }

    /// The number of threads when `-cpu` is not given, instead of the number of cores.
    #[doc(alias = "GOMAXPROCS")]
    pub fn default_cpu(mut self, threads: usize) -> Self {
        self.setup.default_cpu = Some(threads.clamp(1, pools::MAX_THREADS));
        self
    }

    /// Writes results to `writer` instead of standard output.
    pub fn stdout(mut self, writer: impl Write + Send + 'static) -> Self {
        self.stdout = Some(Box::new(writer));
        self
    }

    /// Writes errors and warnings to `writer` instead of standard error.
    pub fn stderr(mut self, writer: impl Write + Send + 'static) -> Self {
        self.stderr = Some(Box::new(writer));
        self
    }

    /// Does what the arguments ask, and returns the exit code: 0 for success, 1 for a failure and 2
    /// for a bad flag. A `-timeout` that expires ends the process instead.
    ///
    /// Suites on several threads take turns.
    #[must_use = "the exit code says whether a benchmark failed"]
    pub fn run(mut self) -> u8 {
        let _only_run = RunLock::acquire();
        let output = Arc::new(Output::new(&self.package, self.stdout, self.stderr));
        let passed = job::start(self.args, &self.setup, &output).and_then(|job| match job {
            Some(mut job) => {
                hand_over(&mut self.benchmarks, &mut *job);
                job.finish()
            }
            None => Ok(true),
        });
        job::exit_code(passed, &output)
    }
}

fn hand_over(benchmarks: &mut [Benchmark<'_>], job: &mut dyn Job) {
    if let Some(seed) = job.shuffle_seed() {
        shuffle(benchmarks, seed);
    }
    for benchmark in &*benchmarks {
        job.expect(&benchmark.name);
    }
    for Benchmark {
        name,
        defaults,
        code,
        function,
    } in benchmarks
    {
        let _within = outline::enter(name, *code);
        job.take(name, *defaults, Body::Pooled(function));
    }
}
