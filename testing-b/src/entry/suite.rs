//! One run of a benchmark binary, from its arguments to its exit code.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::OpenOptions;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::b::B;
use crate::drive::runner::{self, Body};
use crate::drive::worker::Worker;
use crate::entry::ambient::{Ambient, Turn};
use crate::entry::flags::{self, Flags, RunError};
use crate::go::matcher::{self, Match};
use crate::go::ramp::BenchTime;
use crate::go::shuffle;
use crate::measure::alloc::peak;
use crate::measure::clock::{Clock, TimeSource};
use crate::measure::profile::Profiler;
use crate::run::output::{Output, Stream};
use crate::run::pools;
use crate::run::session::{Session, Settings};
use crate::run::watchdog;

/// `cargo testb` tells our binaries from others by these bytes.
const MARKER: &str = concat!("testing-b:harness:", env!("CARGO_PKG_VERSION"));
/// Names a file to add a line to if anything matched. With several binaries, only the caller can
/// tell that nothing did.
const MATCH_FILE_VARIABLE: &str = "TESTING_B_MATCH_FILE";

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
    benchmarks: Vec<(String, Box<Body<'a>>)>,
    args: Vec<OsString>,
    clock: TimeSource,
    /// Whether `-maxwall` may take the clock's time for real.
    clock_is_wall: bool,
    default_cpu: Option<usize>,
    stdout: Option<Stream>,
    stderr: Option<Stream>,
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
            clock: TimeSource::Real,
            clock_is_wall: true,
            default_cpu: None,
            stdout: None,
            stderr: None,
        }
    }

    /// Adds a benchmark. `name` is used as it is; tools expect one word that starts with
    /// `Benchmark`.
    pub fn benchmark(mut self, name: impl Into<String>, f: impl FnMut(&mut B) + Send + 'a) -> Self {
        self.benchmarks.push((name.into(), Box::new(f)));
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
        self.clock = TimeSource::Injected(Arc::new(clock));
        self.clock_is_wall = false;
        self
    }

    /// Lets a test of `-maxwall` use a fake clock.
    #[cfg(test)]
    pub(crate) fn wall_clock(self, clock: impl Clock + 'static) -> Self {
        Self {
            clock_is_wall: true,
            ..self.clock(clock)
        }
    }

    /// The number of threads when `-cpu` is not given, instead of the number of cores.
    #[doc(alias = "GOMAXPROCS")]
    pub fn default_cpu(mut self, threads: usize) -> Self {
        self.default_cpu = Some(threads.clamp(1, pools::MAX_THREADS));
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
        std::hint::black_box(MARKER);
        let turn = Turn::wait();
        let output = Arc::new(Output::new(
            &self.package,
            self.stdout.take(),
            self.stderr.take(),
        ));
        let passed = Flags::parse(std::mem::take(&mut self.args)).and_then(|flags| {
            turn.publish(Ambient::of(&flags));
            self.obey(&flags, &output)
        });
        let lost = output
            .close()
            .map(|error| RunError::failure(format!("cannot write output: {error}")));
        match lost.map_or(passed, Err) {
            Ok(passed) => u8::from(!passed),
            Err(error) => {
                output.print_stderr(error.message);
                error.code
            }
        }
    }

    /// Returns whether everything passed.
    fn obey(self, flags: &Flags, output: &Arc<Output>) -> Result<bool, RunError> {
        if flags.help {
            output.print(flags::USAGE);
        } else if let Some(version) = flags.worker {
            self.work(version, flags, output)?;
        } else if flags.libtest.ignored {
            // No benchmark is ignored, so there is nothing to list or to run.
        } else if flags.libtest.list {
            let matcher = flags.matcher()?;
            self.list(output, ": benchmark", |name| {
                matcher.test(name) != Match::None
            })?;
        } else if !flags.list.is_empty() {
            let regex = matcher::compile(&flags.list).map_err(|cause| {
                RunError::failure(format!(
                    "invalid regexp in -test.list ({:?}): {cause}",
                    flags.list
                ))
            })?;
            self.list(output, "", |name| regex.is_match(name))?;
        } else {
            return self.run_benchmarks(flags, output);
        }
        Ok(true)
    }

    fn list(
        &self,
        output: &Output,
        suffix: &str,
        selects: impl Fn(&str) -> bool,
    ) -> Result<(), RunError> {
        let names = self
            .benchmarks
            .iter()
            .map(|(name, _)| name)
            .filter(|name| selects(name));
        let lines: String = names.map(|name| format!("{name}{suffix}\n")).collect();
        output.print(&lines);
        report_match_to_caller(!lines.is_empty()).map(drop)
    }

    fn run_benchmarks(mut self, flags: &Flags, output: &Arc<Output>) -> Result<bool, RunError> {
        let cannot_start = |error| RunError::failure(format!("cannot start: {error}"));
        let seed = flags.shuffle_seed()?;
        let settings = self.settings(flags)?;
        let matcher = flags.matcher()?;
        let profiler = Profiler::start(&flags.profiles, &self.package, output.notifier())
            .map_err(RunError::failure)?;

        output.begin(flags.verbose, flags.json);
        if flags.measures() || flags.json {
            output.relay_prints().map_err(cannot_start)?;
        }
        if let Some(seed) = seed {
            output.print(&format!("-test.shuffle {seed}\n"));
            shuffle::shuffle(&mut self.benchmarks, seed);
        }
        let session = Session::new(settings, matcher, self.clock, Arc::clone(output));
        let timeout = flags.timeout_ns.map(Duration::from_nanos);
        let watchdog = timeout.map(|timeout| watchdog::start(&session, timeout));
        let watchdog = watchdog.transpose().map_err(cannot_start)?;

        for (name, _) in self
            .benchmarks
            .iter()
            .filter(|(name, _)| session.select(name) != Match::None)
        {
            session.reserve_name_width(name);
        }
        peak::set_watching(session.settings.metrics.peak);
        for (name, body) in &mut self.benchmarks {
            runner::run_selected(&session, name, body);
        }
        peak::set_watching(false);
        drop(watchdog);
        let written = profiler.map_or(Ok(()), Profiler::finish);

        // A job from `rayon::spawn` may panic after its benchmark has ended.
        let between = Arc::clone(&crate::lock(&session.running));
        if between.failed() {
            output.failure(&self.package, &between.take_log());
        }
        let passed = !session.has_failure.load(Relaxed) && !between.failed();
        let has_match = session.has_match.load(Relaxed) || !passed || output.is_broken();
        if !report_match_to_caller(has_match)? && !has_match && flags.measures() {
            output.print_stderr(format_args!(
                "Warning: no benchmark matches {}",
                flags.describe_selection()
            ));
        }
        output.conclude(passed && written.is_ok());
        written.map(|()| passed).map_err(RunError::failure)
    }

    /// Does one job for `cargo testb diff`, which hears of failures through the protocol.
    fn work(mut self, version: u64, flags: &Flags, output: &Arc<Output>) -> Result<(), RunError> {
        let (settings, matcher) = (self.settings(flags)?, flags.matcher()?);
        let worker = Worker::greet(version)
            .map_err(|error| RunError::failure(format!("cannot start: {error}")))?;
        let settings = Settings {
            cpus: settings.cpus,
            metrics: settings.metrics,
            worker,
            ..Settings::plain(BenchTime::Iterations(1), 1)
        };
        let session = Session::new(settings, matcher, self.clock, Arc::clone(output));
        if let Some(worker) = &session.settings.worker {
            peak::set_watching(session.settings.metrics.peak);
            for (name, body) in &mut self.benchmarks {
                worker.visit(&session, name, body);
            }
            peak::set_watching(false);
            worker.end();
        }
        Ok(())
    }

    fn settings(&self, flags: &Flags) -> Result<Settings, RunError> {
        let cpus = flags.cpus(self.default_cpu.unwrap_or_else(pools::default_size))?;
        let once = Settings {
            benchmem: flags.benchmem,
            failfast: flags.failfast,
            profiles: flags.profiles.requested().next().is_some(),
            ..Settings::plain(BenchTime::Iterations(1), cpus[0])
        };
        if !flags.measures() {
            return Ok(once);
        }
        Ok(Settings {
            benchtime: flags.benchtime,
            count: flags.count,
            cpus,
            metrics: flags.metrics,
            maxwall_ns: if self.clock_is_wall {
                flags.maxwall_ns
            } else {
                Some(0)
            },
            warns: true,
            ..once
        })
    }
}

/// Returns whether the caller has asked to be told.
fn report_match_to_caller(has_match: bool) -> Result<bool, RunError> {
    let Some(path) = std::env::var_os(MATCH_FILE_VARIABLE) else {
        return Ok(false);
    };
    if has_match {
        let file = OpenOptions::new().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(b"matched\n"))
            .map_err(|error| {
                RunError::failure(format!("cannot write {}: {error}", path.display()))
            })?;
    }
    Ok(true)
}
