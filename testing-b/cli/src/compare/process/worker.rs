//! One benchmark process: its requests and replies, and what ends it.
//!
//! A worker leads a process group, so that whatever it starts is stopped and killed with it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow, bail};

use super::group::{self, Signal};
use super::janitor::{Leftover, Registration};
use super::protocol::{Reply, Request, VERSION};

/// How much of a dead worker's output an error shows.
const TAIL_BYTES: u64 = 2000;
/// How often the watchdog looks at a worker.
const WATCH_PERIOD: Duration = Duration::from_millis(200);

/// Held while a process starts or a binary is written. A new process holds all open files for a
/// moment, and a binary that is open for writing cannot run.
pub(super) static STARTING: Mutex<()> = Mutex::new(());

pub(super) struct Worker {
    watched: Arc<Mutex<Watched>>,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    /// What it printed. A file, so that it never waits for a reader.
    output: File,
    timeout: Duration,
    /// The version of the protocol that was agreed on.
    pub(super) version: u64,
    is_stopped: bool,
    _keeps_watchdog: mpsc::Sender<()>,
}

/// What the watchdog's thread shares.
struct Watched {
    child: Child,
    /// Kills the group when it is dropped.
    group: Option<Registration>,
    waiting_since: Option<Instant>,
    /// How many times the timeout a reply may take.
    patience: u32,
    has_hung: bool,
}

impl Worker {
    /// Starts `command` as a worker and agrees on a version.
    pub(super) fn start(mut command: Command, timeout: Duration) -> Result<Self> {
        let output = tempfile::tempfile().context("cannot create a temporary file")?;
        let starting = STARTING.lock();
        let mut child = (group::lead(&mut command).arg(format!("-worker={VERSION}")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(output.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        drop(starting);
        let (keeps_watchdog, is_over) = mpsc::channel();
        let mut worker = Self {
            requests: child.stdin.take().expect("stdin is piped"),
            replies: BufReader::new(child.stdout.take().expect("stdout is piped")),
            watched: Arc::new(Mutex::new(Watched {
                group: Some(Registration::new(Leftover::Group(child.id()))?),
                child,
                waiting_since: None,
                patience: 1,
                has_hung: false,
            })),
            output,
            timeout,
            version: 1,
            is_stopped: false,
            _keeps_watchdog: keeps_watchdog,
        };
        let watched = Arc::clone(&worker.watched);
        thread::Builder::new().spawn(move || watch(&watched, &is_over, timeout))?;
        match worker.receive()? {
            Reply::Hello(version @ 1..=VERSION) => {
                worker.version = version;
                Ok(worker)
            }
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

    /// Stops the worker with all its threads and children, or lets them go on.
    pub(super) fn set_stopped(&mut self, is_stopped: bool) {
        if std::mem::replace(&mut self.is_stopped, is_stopped) != is_stopped {
            group::signal(
                self.id(),
                if is_stopped {
                    Signal::Stop
                } else {
                    Signal::Continue
                },
            );
        }
    }

    /// Allows for a worker that has only part of a core from now on.
    pub(super) fn share_core(&self) {
        lock(&self.watched).patience = 3;
    }

    /// If the worker is gone, the next [`receive`](Self::receive) says why.
    pub(super) fn send(&mut self, request: &Request<'_>) {
        self.set_stopped(false);
        let _ = self.requests.write_all(request.to_string().as_bytes());
    }

    pub(super) fn receive(&mut self) -> Result<Reply> {
        lock(&self.watched).waiting_since = Some(Instant::now());
        let mut line = Vec::new();
        loop {
            line.clear();
            if self.replies.read_until(b'\n', &mut line)? == 0 {
                let status = self.wait()?;
                return Err(self.cause_of_end(status));
            }
            if let Some(reply) = Reply::parse(&String::from_utf8_lossy(&line), self.version)? {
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
            status => Err(self.cause_of_end(status)),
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

    /// Why the worker ended, with the last that it printed.
    fn cause_of_end(&mut self, status: ExitStatus) -> Error {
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

impl Watched {
    fn kill(&mut self) {
        self.group = None;
        let _ = self.child.kill();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let mut watched = lock(&self.watched);
        watched.kill();
        let _ = watched.child.wait();
    }
}

pub(super) fn unexpected(reply: &Reply) -> Error {
    anyhow!("sent a reply out of turn: {reply:?}")
}

/// Ends the wait for a reply that will not come: the worker takes too long, or it is dead and a
/// child that it forked holds the pipe open.
fn watch(watched: &Mutex<Watched>, is_over: &mpsc::Receiver<()>, timeout: Duration) {
    while is_over.recv_timeout(WATCH_PERIOD) == Err(RecvTimeoutError::Timeout) {
        let mut watched = lock(watched);
        let is_dead = matches!(watched.child.try_wait(), Ok(Some(_)));
        let waited = watched.waiting_since.map(|since| since.elapsed());
        watched.has_hung =
            !is_dead && waited.is_some_and(|waited| waited > timeout * watched.patience);
        if is_dead || watched.has_hung {
            return watched.kill();
        }
    }
}

fn lock(watched: &Mutex<Watched>) -> MutexGuard<'_, Watched> {
    watched.lock().expect("nothing panics with the lock")
}
