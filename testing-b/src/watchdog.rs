//! `-timeout`: a thread that ends the process when the run takes too long.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::session::Session;
use crate::{lock, pools, profile};

/// Watches until it is dropped.
pub(crate) struct Watchdog {
    finished: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Watchdog {
    pub(crate) fn start(session: &Arc<Session>, timeout: Duration) -> io::Result<Self> {
        let (finished, is_finished) = mpsc::channel();
        let session = Arc::clone(session);
        let thread = pools::spawn_helper("timeout", move || {
            if is_finished.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                give_up(&session, timeout);
            }
        })?;
        Ok(Self {
            finished,
            thread: Some(thread),
        })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.finished.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// A thread cannot be stopped from outside, so the whole process goes.
fn give_up(session: &Session, timeout: Duration) -> ! {
    let record = Arc::clone(&lock(&session.running));
    let log = format!(
        "{}    timed out after {timeout:?} (-timeout)\n",
        record.take_log()
    );
    profile::write_before_exit();
    session.output.conclude_hung(&record.name, &log);
    std::process::exit(1)
}
