//! Passes on what benchmarks print, through a pipe in the place of standard output.
//!
//! Only so can the harness know that one has left a line unfinished, or wrap its lines in JSON.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::sink::Sink;
use crate::lock;
use crate::measure::background;
use crate::platform::CapturedStdout;

/// As much as a pipe holds, so that one read empties it.
const PIPE_CAPACITY: usize = 64 << 10;

/// The reading end, which the sink empties before each line of its own.
pub(super) struct Prints {
    captured: Arc<CapturedStdout>,
    buffer: Vec<u8>,
}

impl Prints {
    /// What is in the pipe now. It never waits.
    pub(super) fn read(&mut self) -> &[u8] {
        let length = self.captured.read(&mut self.buffer);
        &self.buffer[..length]
    }
}

/// A thread that empties the pipe in between, until this is dropped.
pub(super) struct Relay {
    captured: Arc<CapturedStdout>,
    sink: Arc<Mutex<Sink>>,
    thread: Option<JoinHandle<()>>,
}

impl Relay {
    /// `None` where standard output cannot be captured.
    pub(super) fn start(sink: &Arc<Mutex<Sink>>) -> io::Result<Option<Self>> {
        io::stdout().flush()?;
        let Some((captured, real_stdout)) = CapturedStdout::start()? else {
            return Ok(None);
        };
        let (captured, sink) = (Arc::new(captured), Arc::clone(sink));
        let prints = Prints {
            captured: Arc::clone(&captured),
            buffer: vec![0; PIPE_CAPACITY],
        };
        lock(&sink).begin_relay(Box::new(real_stdout), prints);
        let mut relay = Self {
            captured: Arc::clone(&captured),
            sink: Arc::clone(&sink),
            thread: None,
        };
        let pass_on = move || {
            while captured.wait() {
                lock(&sink).relay();
            }
        };
        relay.thread = Some(background::spawn("relay", Box::new(pass_on))?);
        Ok(Some(relay))
    }
}

impl Drop for Relay {
    #[inline(never)]
    #[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
    fn drop(&mut self) {
        self.captured.release();
        let _ = self.thread.take().map(JoinHandle::join);
        lock(&self.sink).relay();
    }
}
