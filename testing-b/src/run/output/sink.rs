//! The two streams behind [`Output`](super::Output). It tracks the state of their last lines, so
//! that neither a benchmark's half-printed line nor the progress line runs into a result.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use super::json::{Action, Events};
use super::relay::Prints;
use super::{Row, Stream};
use crate::go::result::BenchmarkResult;

const ERASE_LINE: &str = "\r\x1b[K";

pub(super) struct Sink {
    stdout: Stream,
    stderr: Stream,
    events: Option<Events>,
    /// The first failed write to standard output. Nothing is written after it.
    pub(super) error: Option<io::Error>,
    /// What benchmarks print arrives here.
    prints: Option<Prints>,
    /// A benchmark has printed part of a line.
    is_mid_line: bool,
    can_show_progress: bool,
    shows_progress: bool,
    /// Standard output is no terminal, but may lead to one through a pipe.
    is_stdout_indirect: bool,
    /// Whether standard output was written to since progress was last shown.
    has_written: bool,
}

impl Sink {
    pub(super) fn new(stdout: Option<Stream>, stderr: Option<Stream>) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        Self {
            can_show_progress: stderr.is_none() && io::stderr().is_terminal() && !is_dumb,
            stdout: stdout.unwrap_or_else(|| Box::new(io::stdout())),
            stderr: stderr.unwrap_or_else(|| Box::new(io::stderr())),
            events: None,
            error: None,
            prints: None,
            is_mid_line: false,
            shows_progress: false,
            is_stdout_indirect: !io::stdout().is_terminal(),
            has_written: false,
        }
    }

    pub(super) fn begin_relay(&mut self, real_stdout: Stream, prints: Prints) {
        self.stdout = real_stdout;
        self.prints = Some(prints);
    }

    pub(super) fn start_json(&mut self, package: &str) {
        self.events = Some(Events::new(package));
        self.event(Action::Start, None);
    }

    pub(super) fn print(&mut self, name: Option<&str>, lines: &str) {
        self.end_printed_line();
        match &self.events {
            Some(events) => self.write(events.output(name, lines).as_bytes()),
            None => self.write(lines.as_bytes()),
        }
    }

    pub(super) fn announce(&mut self, name: &str) {
        if self.events.is_some() {
            self.event(Action::Run, Some(name));
            self.print(Some(name), &format!("=== RUN   {name}\n"));
        }
    }

    pub(super) fn result(
        &mut self,
        row: Row<'_>,
        line: &str,
        result: &BenchmarkResult,
        shows_memory: bool,
    ) {
        self.end_printed_line();
        match &self.events {
            Some(events) => self.write(events.result(row, line, result, shows_memory).as_bytes()),
            None => self.write(line.as_bytes()),
        }
    }

    pub(super) fn verdict(&mut self, action: Action, name: &str, lines: &str) {
        self.print(Some(name), lines);
        self.event(action, Some(name));
    }

    pub(super) fn conclude(&mut self, passed: bool) {
        self.print(None, if passed { "PASS\n" } else { "FAIL\n" });
        self.event(if passed { Action::Pass } else { Action::Fail }, None);
    }

    fn event(&mut self, action: Action, name: Option<&str>) {
        self.end_printed_line();
        if let Some(line) = self
            .events
            .as_mut()
            .map(|events| events.action(action, name))
        {
            self.write(line.as_bytes());
        }
    }

    /// Passes on what benchmarks have printed.
    pub(super) fn relay(&mut self) {
        if let Some(mut prints) = self.prints.take() {
            self.write_printed(prints.read());
            self.prints = Some(prints);
        }
    }

    /// Passes on what benchmarks have printed, and ends its last line if they have not.
    fn end_printed_line(&mut self) {
        self.relay();
        if self.is_mid_line {
            self.write_printed(b"\n");
        }
    }

    fn write_printed(&mut self, printed: &[u8]) {
        let Some(&last) = printed.last() else { return };
        self.is_mid_line = last != b'\n';
        match self.events.as_mut().map(|events| events.printed(printed)) {
            Some(lines) => self.write(lines.as_bytes()),
            None => self.write(printed),
        }
    }

    /// Writes to standard output and flushes at once, so that a result outlives whatever happens next.
    fn write(&mut self, bytes: &[u8]) {
        self.erase_progress();
        self.has_written = true;
        if self.error.is_none() {
            self.error = self
                .stdout
                .write_all(bytes)
                .and_then(|()| self.stdout.flush())
                .err();
        }
    }

    pub(super) fn print_stderr(&mut self, line: &str) {
        self.end_printed_line();
        self.erase_progress();
        self.write_stderr(&format!("{line}\n"));
    }

    pub(super) fn show_progress(&mut self, status: &dyn Display) {
        if self.can_show_progress {
            self.end_printed_line();
            if std::mem::take(&mut self.has_written) && self.is_stdout_indirect {
                // Lets `tee` bring the last row to the terminal first.
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
            // With wrapping off, since only one line can be erased.
            self.write_stderr(&format!(
                "{ERASE_LINE}\x1b[?7l\x1b[2m{status} \x1b[0m\x1b[?7h"
            ));
            self.shows_progress = true;
        }
    }

    fn erase_progress(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            self.write_stderr(ERASE_LINE);
        }
    }

    /// Ignores a failure, which has nowhere to be reported.
    fn write_stderr(&mut self, text: &str) {
        let _ = self.stderr.write_all(text.as_bytes());
    }
}
