//! Whole runs on a fake clock. What needs a process of its own is tested in `e2e/`.

mod inputs;
mod json;
mod latency;
mod loops;
mod maxwall;
mod parallel;
mod selection;
mod verdicts;
mod warm_up;
mod warnings;

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::{B, Clock, Suite, lock};

const US: u64 = 1_000;
const MS: u64 = 1_000_000;
const SECOND: u64 = 1_000_000_000;

#[derive(Clone, Default)]
struct FakeClock {
    now_ns: Arc<AtomicU64>,
    /// What looking at it costs.
    read_ns: u64,
}

impl FakeClock {
    fn sleep(&self, ns: u64) {
        self.now_ns.fetch_add(ns, SeqCst);
    }

    /// A classic loop whose iterations take `ns` each.
    fn work(&self, b: &B, ns: u64) {
        self.sleep(ns * b.n() as u64);
    }

    fn pause(&self, b: &mut B, ns: u64) {
        b.stop_timer();
        self.sleep(ns);
        b.start_timer();
    }
}

impl Clock for FakeClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.now_ns.fetch_add(self.read_ns, SeqCst))
    }
}

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl Captured {
    fn text(&self) -> String {
        String::from_utf8(lock(&self.0).clone()).unwrap()
    }
}

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug)]
struct Run {
    stdout: String,
    stderr: String,
    code: u8,
}

impl Run {
    fn of(suite: Suite<'_>, args: &str) -> Self {
        let (stdout, stderr) = (Captured::default(), Captured::default());
        let suite = suite.default_cpu(1).args(args.split_whitespace());
        let code = suite.stdout(stdout.clone()).stderr(stderr.clone()).run();
        Self {
            stdout: stdout.text(),
            stderr: stderr.text(),
            code,
        }
    }

    /// Standard output without the header, the padding and the places of log lines.
    fn lines(&self) -> Vec<String> {
        let is_header = |line: &str| {
            ["goos: ", "goarch: ", "pkg: ", "cpu: "]
                .iter()
                .any(|key| line.starts_with(key))
        };
        let tidy = |line: &str| {
            let words = line
                .split_whitespace()
                .filter(|word| !word.contains(".rs:"));
            words.collect::<Vec<_>>().join(" ")
        };
        self.stdout
            .lines()
            .filter(|line| !is_header(line))
            .map(tidy)
            .collect()
    }

    /// N of the first result.
    fn n(&self) -> u64 {
        self.lines()[0].split(' ').nth(1).unwrap().parse().unwrap()
    }
}

fn suite<'a>(clock: &FakeClock) -> Suite<'a> {
    Suite::new("tests").clock(clock.clone())
}

/// Runs `body` as `BenchmarkA`.
fn run(args: &str, mut body: impl FnMut(&mut B, &FakeClock) + Send) -> Run {
    let clock = FakeClock::default();
    Run::of(
        suite(&clock).benchmark("BenchmarkA", |b| body(b, &clock)),
        args,
    )
}
