//! One benchmark process: requests, replies, and a certain end.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow, bail};

use super::protocol::{Reply, Request, VERSION};

/// How much of a dead worker's output an error shows.
const TAIL_BYTES: u64 = 2000;

pub(super) struct Worker {
    watched: Arc<Mutex<Watched>>,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    /// What it printed. A file, so that it never waits for a reader.
    output: File,
    timeout: Duration,
    _keeps_watchdog: mpsc::Sender<()>,
}

struct Watched {
    child: Child,
    waiting_since: Option<Instant>,
    has_hung: bool,
}

impl Worker {
    /// Starts `command` as a worker and agrees on a version.
    pub(super) fn start(mut command: Command, timeout: Duration) -> Result<Self> {
        let output = tempfile::tempfile().context("cannot create a temporary file")?;
        let mut child = (command.arg(format!("-worker={VERSION}")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(output.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let (keeps_watchdog, is_over) = mpsc::channel();
        let mut worker = Self {
            requests: child.stdin.take().expect("stdin is piped"),
            replies: BufReader::new(child.stdout.take().expect("stdout is piped")),
            watched: Arc::new(Mutex::new(Watched {
                child,
                waiting_since: None,
                has_hung: false,
            })),
            output,
            timeout,
            _keeps_watchdog: keeps_watchdog,
        };
        let watched = Arc::clone(&worker.watched);
        thread::Builder::new().spawn(move || watch(&watched, &is_over, timeout))?;
        match worker.receive()? {
            Reply::Hello(1..=VERSION) => Ok(worker),
            Reply::Hello(version) => bail!(
                "speaks version {version} of the worker protocol, and this cargo-testb speaks up to \
                 {VERSION}; update cargo-testb"
            ),
            other => Err(unexpected(&other)),
        }
    }

    pub(super) fn id(&self) -> u32 {
        lock(&self.watched).child.id()
    }

    /// If the worker is gone, the next [`receive`](Self::receive) says why.
    pub(super) fn send(&mut self, request: &Request<'_>) {
        let _ = self.requests.write_all(request.to_string().as_bytes());
    }

    pub(super) fn receive(&mut self) -> Result<Reply> {
        lock(&self.watched).waiting_since = Some(Instant::now());
        let mut line = Vec::new();
        loop {
            line.clear();
            if self.replies.read_until(b'\n', &mut line)? == 0 {
                let status = self.wait()?;
                return Err(self.obituary(status));
            }
            if let Some(reply) = Reply::parse(&String::from_utf8_lossy(&line))? {
                lock(&self.watched).waiting_since = None;
                return Ok(reply);
            }
        }
    }

    /// Waits for a worker that has sent its last reply to exit with success.
    pub(super) fn close(mut self) -> Result<()> {
        lock(&self.watched).waiting_since = Some(Instant::now());
        match self.wait()? {
            status if status.success() => Ok(()),
            status => Err(self.obituary(status)),
        }
    }

    /// Polls, because the watchdog needs the child too.
    fn wait(&self) -> Result<ExitStatus> {
        loop {
            if let Some(status) = lock(&self.watched).child.try_wait()? {
                return Ok(status);
            }
            thread::sleep(Duration::from_micros(100));
        }
    }

    fn obituary(&mut self, status: ExitStatus) -> Error {
        let mut tail = Vec::new();
        let length = self.output.metadata().map_or(0, |file| file.len());
        let _ = (self.output).seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)));
        let _ = (&self.output).take(TAIL_BYTES).read_to_end(&mut tail);
        let tail = String::from_utf8_lossy(&tail);
        if tail.contains("not defined: -worker") {
            return anyhow!("was built with a testing-b that has no worker protocol");
        }
        let tail: String = tail.lines().map(|line| format!("\n    {line}")).collect();
        if lock(&self.watched).has_hung {
            anyhow!("hung: no reply within {:?} (-timeout){tail}", self.timeout)
        } else {
            anyhow!("ended early ({status}){tail}")
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let child = &mut lock(&self.watched).child;
        let _ = child.kill();
        let _ = child.wait();
    }
}

pub(super) fn unexpected(reply: &Reply) -> Error {
    anyhow!("sent a reply out of turn: {reply:?}")
}

/// Kills a worker that takes too long, which ends the wait for its reply.
fn watch(watched: &Mutex<Watched>, is_over: &mpsc::Receiver<()>, timeout: Duration) {
    let mut left = timeout;
    while is_over.recv_timeout(left) == Err(RecvTimeoutError::Timeout) {
        let mut watched = lock(watched);
        let waited = watched.waiting_since.map(|since| since.elapsed());
        left = timeout.saturating_sub(waited.unwrap_or_default());
        if left.is_zero() {
            watched.has_hung = true;
            let _ = watched.child.kill();
            return;
        }
    }
}

fn lock(watched: &Mutex<Watched>) -> MutexGuard<'_, Watched> {
    watched.lock().expect("nothing panics with the lock")
}
