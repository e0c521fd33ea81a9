//! One benchmark process, and the command's half of the protocol.
//!
//! A worker leads a process group, so that whatever it starts is stopped and killed with it.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::Sender;
use std::time::Duration;

use anyhow::Context;
use testing_b_protocol::{Flag, ReadError, Reply, Request, Summary, Target, VERSION};

use super::group::{self, Signal};
use super::procfs;
use super::watchdog::Watchdog;
use crate::compare::method::Slice;
use crate::model::note::WorkerNote;
use crate::model::{Fault, Output};
use crate::system::{child, files};

type Result<T> = std::result::Result<T, Fault>;

pub(in crate::compare) struct Worker {
    id: u32,
    watchdog: Watchdog,
    requests: ChildStdin,
    replies: BufReader<Counted>,
    notes: Sender<WorkerNote>,
    /// What it printed. A file, so that it never waits for a reader.
    output: File,
    timeout: Duration,
    is_stopped: bool,
    /// The CPU time of its live descendants, when that was last read.
    descendants_ns: u64,
}

impl Worker {
    /// Starts `command` as a worker, and waits for its hello.
    pub(super) fn start(
        mut command: Command,
        timeout: Duration,
        notes: Sender<WorkerNote>,
    ) -> Result<Self> {
        if crate::system::stop::is_requested() {
            return Err(Fault::Stopped);
        }
        let output = tempfile::tempfile().and_then(|file| Ok((file.try_clone()?, file)));
        let (stderr, output) = output.context("cannot create a temporary file")?;
        // Cargo's `--bench` tells many suites to use their full sizes.
        command.arg(Flag::Worker.with(VERSION)).arg("--bench");
        command.env_remove(testing_b_protocol::variables::FLAGS);
        group::lead(&mut command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr);
        let mut child = child::spawn_when_closed(&mut command)
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let mut worker = Self {
            id: child.id(),
            requests: child.stdin.take().expect("stdin is piped"),
            replies: BufReader::new(Counted(child.stdout.take().expect("stdout is piped"), 0)),
            watchdog: Watchdog::new(child)?,
            notes,
            output,
            timeout,
            is_stopped: false,
            descendants_ns: 0,
        };
        let hello = worker.receive().map_err(|fault| match fault {
            Fault::Crashed { .. } if worker.wait().is_ok_and(|it| it.success()) => Fault::Returned,
            fault => fault,
        });
        match hello? {
            Reply::Hello(VERSION) => Ok(worker),
            Reply::Hello(..VERSION) => Err(Fault::TooOld),
            Reply::Hello(version) => Err(Fault::TooNew { version }),
            other => Err(out_of_turn(&other)),
        }
    }

    pub(super) fn id(&self) -> u32 {
        self.id
    }

    /// Whether it may share a file, a lock or a port with another process.
    pub(super) fn touches_outside(&self) -> bool {
        let printed = self.output.metadata().map_or(0, |file| file.len());
        procfs::touches_outside(self.id, self.replies.get_ref().1 + printed)
    }

    /// Stops the worker with all its threads and children, or lets them go on.
    pub(super) fn set_stopped(&mut self, is_stopped: bool) {
        if std::mem::replace(&mut self.is_stopped, is_stopped) != is_stopped {
            let signal = if is_stopped {
                Signal::Stop
            } else {
                Signal::Continue
            };
            group::signal(self.id, signal);
        }
    }

    pub(super) fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// If the worker is gone, the next [`receive`](Self::receive) says why.
    pub(super) fn send(&mut self, request: &Request) {
        self.set_stopped(false);
        let _ = self.requests.write_all(request.to_string().as_bytes());
    }

    /// The next reply that is no note.
    pub(super) fn receive(&mut self) -> Result<Reply> {
        loop {
            self.begin_wait();
            match Reply::read(&mut self.replies) {
                Ok(Some(Reply::Note(note))) => _ = self.notes.send(note),
                Ok(Some(reply)) => {
                    self.watchdog.set_limit(None);
                    return Ok(reply);
                }
                Err(ReadError::Malformed(line)) => return Err(Fault::BadReply(line)),
                Ok(None) | Err(ReadError::Io(_)) => {
                    let status = self.wait()?;
                    return Err(self.cause_of_end(status));
                }
            }
        }
    }

    /// The next reply that answers a request.
    fn answer(&mut self) -> Result<Reply> {
        loop {
            match self.receive()? {
                Reply::Enter(_) => {}
                Reply::Failed { log, .. } => return Err(Fault::Failed { log }),
                Reply::Skipped(_) => return Err(Fault::Skipped),
                Reply::CannotProfile(need) => return Err(Fault::CannotProfile(need)),
                reply => return Ok(reply),
            }
        }
    }

    /// Sends it to the start of a benchmark.
    pub(super) fn enter(&mut self, target: Target) -> Result<()> {
        self.send(&Request::Bench(target));
        match self.answer()? {
            Reply::Ready => Ok(()),
            Reply::End => Err(Fault::NotFoundAgain),
            other => Err(out_of_turn(&other)),
        }
    }

    pub(in crate::compare) fn run(&mut self, n: u64) -> Result<Slice> {
        self.send(&Request::Run(n));
        match self.answer()? {
            Reply::Slice(mut slice) => {
                // Reading this takes a while, so it is done only if the thread has waited.
                if !slice.only_preempted && slice.own_cpu_ns < slice.wall_ns / 10 * 9 {
                    let before = std::mem::replace(
                        &mut self.descendants_ns,
                        procfs::descendants_cpu_ns(self.id),
                    );
                    slice.other_cpu_ns += self.descendants_ns.saturating_sub(before);
                }
                Ok(slice.into())
            }
            other => Err(out_of_turn(&other)),
        }
    }

    /// Ends the benchmark. The worker can then be sent to a later one, or be closed.
    pub(in crate::compare) fn finish(&mut self) -> Result<Summary> {
        self.send(&Request::Next);
        match self.answer()? {
            Reply::Done(summary) => Ok(summary),
            other => Err(out_of_turn(&other)),
        }
    }

    /// Has it run the rest of its cleanups and write its profiles, and waits for it to exit.
    pub(super) fn close(mut self) -> Result<()> {
        self.send(&Request::Stop);
        match self.answer()? {
            Reply::End => self.wait_for_success(),
            other => Err(out_of_turn(&other)),
        }
    }

    /// Lets it run its cleanups, whatever it is in the middle of, and ends it.
    pub(in crate::compare) fn dismiss(mut self) {
        self.send(&Request::Stop);
        while self.receive().is_ok_and(|reply| reply != Reply::End) {}
    }

    /// Waits for a worker that has sent its last reply to exit.
    pub(super) fn wait_for_success(self) -> Result<()> {
        self.begin_wait();
        match self.wait()? {
            status if status.success() => Ok(()),
            status => Err(self.cause_of_end(status)),
        }
    }

    fn begin_wait(&self) {
        self.watchdog.set_limit(Some(self.timeout));
    }

    fn wait(&self) -> Result<ExitStatus> {
        Ok(self.watchdog.wait().context("cannot wait for a worker")?)
    }

    fn cause_of_end(&self, status: ExitStatus) -> Fault {
        let output = Output(files::tail(&self.output).unwrap_or_default());
        let (timeout, status) = (self.timeout, status.to_string());
        match self.watchdog.has_hung() {
            true => Fault::Hung { timeout, output },
            false => Fault::Crashed { status, output },
        }
    }
}

pub(super) fn out_of_turn(reply: &Reply) -> Fault {
    Fault::BadReply(format!("{reply:?}"))
}

/// A worker's standard output, and how many bytes have come from it.
struct Counted(ChildStdout, u64);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1 += bytes as u64)
    }
}
