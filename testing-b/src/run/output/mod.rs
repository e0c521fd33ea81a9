//! Everything that the harness prints. Standard output is Go's; our own lines go to standard error.
//!
//! [`Output`] words each line, and [`sink`] writes it as text or as a [`json`] event.

mod header;
mod json;
mod relay;
mod sink;

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use self::json::Action;
use self::sink::Sink;
use crate::go::names;
use crate::go::result::BenchmarkResult;
use crate::lock;
use crate::measure::profile_flags::Notify;

pub(crate) type Stream = Box<dyn Write + Send>;

const MAX_LOG_LINES: usize = 10;

/// One measurement's place in the table.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) name: &'a str,
    pub(crate) cpu: usize,
    pub(crate) width: usize,
}

impl Row<'_> {
    pub(crate) fn label(&self) -> String {
        names::with_cpu(self.name, self.cpu)
    }

    fn first_column(&self) -> String {
        // A format's own width stops at 65535.
        let label = self.label();
        let padding = self.width.saturating_sub(label.chars().count());
        label + &" ".repeat(padding) + "\t"
    }
}

pub(crate) struct Output {
    sink: Arc<Mutex<Sink>>,
    package: String,
    is_process_stdout: bool,
    shows_results: bool,
    verbose: AtomicBool,
    has_header: AtomicBool,
    relay: Mutex<Option<relay::Relay>>,
}

impl Output {
    /// `None` stands for the process's own stream.
    pub(crate) fn new(package: &str, stdout: Option<Stream>, stderr: Option<Stream>) -> Self {
        Self {
            package: package.to_owned(),
            is_process_stdout: stdout.is_none(),
            sink: Arc::new(Mutex::new(Sink::new(stdout, stderr))),
            shows_results: true,
            verbose: AtomicBool::new(false),
            has_header: AtomicBool::new(false),
            relay: Mutex::default(),
        }
    }

    /// For a caller that takes results as values. Failures and warnings go to standard error.
    pub(crate) fn failures_only() -> Self {
        let output = Self::new(
            "",
            Some(Box::new(io::stderr())),
            Some(Box::new(io::stderr())),
        );
        Self {
            shows_results: false,
            ..output
        }
    }

    pub(crate) fn package(&self) -> &str {
        &self.package
    }

    /// Chooses the form of what follows.
    pub(crate) fn begin(&self, verbose: bool, json: bool) {
        self.verbose.store(verbose, Relaxed);
        if json {
            lock(&self.sink).start_json(&self.package);
        }
    }

    /// From now on, what benchmarks print passes through us, and so cannot break a line of ours.
    pub(crate) fn relay_prints(&self) -> io::Result<()> {
        if self.is_process_stdout {
            *lock(&self.relay) = relay::Relay::start(&self.sink)?;
        }
        Ok(())
    }

    fn is_verbose(&self) -> bool {
        self.verbose.load(Relaxed)
    }

    /// Takes the sink, after whatever benchmarks have printed so far.
    fn sink(&self) -> MutexGuard<'_, Sink> {
        if self.is_process_stdout {
            // A failure here shows again in our own write.
            let _ = io::stdout().flush();
        }
        lock(&self.sink)
    }

    /// Whole lines that belong to no benchmark.
    pub(crate) fn print(&self, lines: &str) {
        self.sink().print(None, lines);
    }

    /// Prints `goos:` and the lines after it, the first time only.
    pub(crate) fn header(&self) {
        if self.shows_results && !self.has_header.swap(true, Relaxed) {
            self.print(&header::lines(&self.package));
        }
    }

    /// Under `-v`, says that a benchmark begins.
    pub(crate) fn announce(&self, name: &str) {
        if self.is_verbose() {
            self.header();
            let mut sink = self.sink();
            sink.announce(name);
            sink.print(Some(name), &format!("{name}\n"));
        }
    }

    /// Prints a log entry at once under `-v`. Otherwise it returns false, and the entry must wait.
    #[inline(never)]
    #[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
    pub(crate) fn stream_log(&self, name: &str, entry: &str) -> bool {
        if self.is_verbose() {
            self.sink().print(Some(name), entry);
        }
        self.is_verbose()
    }

    pub(crate) fn result(
        &self,
        row: Row<'_>,
        result: &BenchmarkResult,
        shows_memory: bool,
        log: &str,
    ) {
        if !self.shows_results {
            return;
        }
        let memory = if shows_memory {
            result.mem_string()
        } else {
            String::new()
        };
        let tab = if memory.is_empty() { "" } else { "\t" };
        let line = format!("{}{result}{tab}{memory}\n", row.first_column());
        let mut sink = self.sink();
        sink.result(row, &line, result, shows_memory);
        if !log.is_empty() {
            sink.print(
                Some(row.name),
                &format!("--- BENCH: {}\n{}", row.label(), shorten(log)),
            );
        }
    }

    /// A failure before there is a row: in the first run, or of a parent.
    pub(crate) fn failure(&self, name: &str, log: &str) {
        self.sink()
            .verdict(Action::Fail, name, &format!("--- FAIL: {name}\n{log}"));
    }

    pub(crate) fn row_failure(&self, row: Row<'_>, log: &str) {
        // Go has printed the first column by now, unless it is verbose.
        let column = if self.is_verbose() {
            String::new()
        } else {
            row.first_column()
        };
        let lines = format!("{column}--- FAIL: {}\n{log}", row.label());
        self.sink().verdict(Action::Fail, row.name, &lines);
    }

    pub(crate) fn skip(&self, name: &str, label: &str) {
        if self.is_verbose() {
            self.sink()
                .verdict(Action::Skip, name, &format!("--- SKIP: {label}\n"));
        }
    }

    pub(crate) fn conclude(&self, passed: bool) {
        self.sink().conclude(passed);
    }

    /// Fails the run while a benchmark is still in it. It does not flush Rust's standard output,
    /// whose lock a hung benchmark may hold, and it keeps the sink, so that nothing follows `FAIL`.
    pub(crate) fn conclude_cut_short(&self, name: &str, log: &str) {
        let name = if name.is_empty() { &self.package } else { name };
        let mut sink = lock(&self.sink);
        sink.verdict(Action::Fail, name, &format!("--- FAIL: {name}\n{log}"));
        sink.conclude(false);
        std::mem::forget(sink);
    }

    /// A line on standard error. Since people save both streams in one file, it must start with
    /// neither `Benchmark` nor a lower-case `key:` once benchmarks have begun.
    pub(crate) fn print_stderr(&self, line: impl Display) {
        lock(&self.sink).print_stderr(&line.to_string());
    }

    /// [`print_stderr`](Self::print_stderr), for the profiler.
    pub(crate) fn notifier(self: &Arc<Self>) -> Notify {
        let output = Arc::clone(self);
        Arc::new(move |line| output.print_stderr(line))
    }

    /// Shows what is running, if standard error is a terminal.
    pub(crate) fn progress(&self, status: impl Display) {
        lock(&self.sink).show_progress(&status);
    }

    /// Whether a write to standard output has failed, so that further results would be lost.
    pub(crate) fn is_broken(&self) -> bool {
        lock(&self.sink).error.is_some()
    }

    /// Gives standard output back, and returns why any output was lost. A reader that has left,
    /// such as `head`, wants no more and is no fault.
    pub(crate) fn close(&self) -> Option<io::Error> {
        lock(&self.relay).take();
        lock(&self.sink)
            .error
            .take()
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
    }
}

/// The start of a passing benchmark's log, which repeats in every round.
fn shorten(log: &str) -> String {
    match log.match_indices('\n').nth(MAX_LOG_LINES - 1) {
        Some((end, _)) => format!("{}\n\t... [output truncated]\n", &log[..end]),
        None => log.to_owned(),
    }
}
