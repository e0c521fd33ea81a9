//! Puts a pipe in the place of standard output while benchmarks run.
//!
//! Only so can the harness know that one has left a line unfinished, or wrap its lines in JSON.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::sync::{Arc, Mutex, Once, Weak};
use std::thread::{self, JoinHandle};

use super::sink::Sink;
use crate::lock;
use crate::measure::alloc::Scope;

/// As much as a pipe holds, so that one read empties it.
const PIPE_CAPACITY: usize = 64 << 10;

/// For a benchmark that calls `process::exit` just after it has printed why.
static FLUSH_AT_EXIT: Mutex<Weak<Mutex<Sink>>> = Mutex::new(Weak::new());

pub(super) struct Prints {
    pipe: Arc<PipeReader>,
    buffer: Vec<u8>,
}

impl Prints {
    /// What is in the pipe now. It never waits.
    pub(super) fn read(&mut self) -> &[u8] {
        let [is_ready] = poll([self.pipe.as_raw_fd()], 0);
        let length = if is_ready {
            (&*self.pipe).read(&mut self.buffer).unwrap_or(0)
        } else {
            0
        };
        &self.buffer[..length]
    }
}

pub(super) struct Relay {
    real_stdout: OwnedFd,
    sink: Arc<Mutex<Sink>>,
    /// Kept open, so that the pipe never reads as ended.
    _writer: PipeWriter,
    /// Writing to the pipe ends the thread.
    thread: Option<(PipeWriter, JoinHandle<()>)>,
}

impl Relay {
    pub(super) fn start(sink: &Arc<Mutex<Sink>>) -> io::Result<Self> {
        io::stdout().flush()?;
        let real_stdout = io::stdout().as_fd().try_clone_to_owned()?;
        let (pipe, writer) = io::pipe()?;
        let (stopped, stop) = io::pipe()?;
        let pipe = Arc::new(pipe);
        {
            let mut sink = lock(sink);
            sink.stdout = Box::new(File::from(real_stdout.try_clone()?));
            sink.prints = Some(Prints {
                pipe: Arc::clone(&pipe),
                buffer: vec![0; PIPE_CAPACITY],
            });
        }
        let shared = Arc::clone(sink);
        let pass_on = move || {
            while !poll([pipe.as_raw_fd(), stopped.as_raw_fd()], -1)[1] {
                lock(&shared).relay();
            }
        };
        let thread = crate::measure::background::spawn("relay", Box::new(pass_on))?;
        become_stdout(&writer)?;
        flush_at_exit(sink);
        Ok(Self {
            real_stdout,
            sink: Arc::clone(sink),
            _writer: writer,
            thread: Some((stop, thread)),
        })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = become_stdout(&self.real_stdout);
        if let Some((mut stop, thread)) = self.thread.take() {
            let _ = stop.write(&[0]);
            let _ = thread.join();
        }
        lock(&self.sink).relay();
    }
}

fn flush_at_exit(sink: &Arc<Mutex<Sink>>) {
    extern "C" fn flush() {
        let _harness = Scope::uncounted();
        let Some(sink) = lock(&FLUSH_AT_EXIT).upgrade() else {
            return;
        };
        // Not `lock`: a timeout exits while it holds the sink.
        for _ in 0..100 {
            if let Ok(mut sink) = sink.try_lock() {
                return sink.relay();
            }
            thread::sleep(std::time::Duration::from_millis(1));
        }
    }
    static REGISTERED: Once = Once::new();
    *lock(&FLUSH_AT_EXIT) = Arc::downgrade(sink);
    // SAFETY: `flush` takes no arguments and does not unwind.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(flush) });
}

fn become_stdout(file: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: both descriptors are open, and standard output stays so.
    match unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Which of `files` can be read without waiting. A negative timeout waits until one can.
fn poll<const N: usize>(files: [RawFd; N], timeout_ms: i32) -> [bool; N] {
    let mut polled = files.map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: the pointer and the length describe `polled`.
    while unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, timeout_ms) } == -1
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    polled.map(|file| file.revents != 0)
}
