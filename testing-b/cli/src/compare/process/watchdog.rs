//! Ends the wait for a reply that will not come: a worker takes too long, or it is dead and a child
//! that it forked holds the pipe open.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::janitor::{Leftover, Registration};
use super::lock;

/// How often it looks at the process.
const PERIOD: Duration = Duration::from_millis(200);

/// Owns a process that leads a group, and kills that group when it is dropped.
pub(super) struct Watchdog {
    watched: Arc<Mutex<Watched>>,
    _keeps_thread: mpsc::Sender<()>,
}

struct Watched {
    child: Child,
    /// Kills the group when it is dropped.
    group: Option<Registration>,
    deadline: Option<Instant>,
    has_hung: bool,
}

impl Watchdog {
    pub(super) fn new(child: Child) -> Result<Self> {
        let (keeps_thread, is_over) = mpsc::channel();
        let watched = Arc::new(Mutex::new(Watched {
            group: Some(Registration::new(Leftover::Group(child.id()))?),
            child,
            deadline: None,
            has_hung: false,
        }));
        let watchdog = Self {
            watched: Arc::clone(&watched),
            _keeps_thread: keeps_thread,
        };
        thread::Builder::new().spawn(move || watch(&watched, &is_over))?;
        Ok(watchdog)
    }

    /// Has the process killed if it is still waited for after `limit`. `None` ends the wait.
    pub(super) fn set_limit(&self, limit: Option<Duration>) {
        lock(&self.watched).deadline = limit.map(|limit| Instant::now() + limit);
    }

    pub(super) fn has_hung(&self) -> bool {
        lock(&self.watched).has_hung
    }

    /// Waits for the process to end. It polls, because the watching thread needs the child too.
    pub(super) fn wait(&self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = lock(&self.watched).child.try_wait()? {
                return Ok(status);
            }
            thread::sleep(Duration::from_micros(100));
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let mut watched = lock(&self.watched);
        watched.kill();
        let _ = watched.child.wait();
    }
}

impl Watched {
    fn kill(&mut self) {
        self.group = None;
        let _ = self.child.kill();
    }
}

fn watch(watched: &Mutex<Watched>, is_over: &mpsc::Receiver<()>) {
    while is_over.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
        let mut watched = lock(watched);
        let is_dead = matches!(watched.child.try_wait(), Ok(Some(_)));
        watched.has_hung = !is_dead && watched.deadline.is_some_and(|it| it < Instant::now());
        if is_dead || watched.has_hung || crate::system::stop::is_requested() {
            return watched.kill();
        }
    }
}
