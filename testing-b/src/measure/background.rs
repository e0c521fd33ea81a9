//! Threads of the harness's own, whose allocations are never counted.
//!
//! They use no channels, which would add a twentieth to the crate's build time.

use std::io;
use std::sync::{Arc, Barrier, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::lock;
use crate::measure::alloc::Scope;

pub(crate) fn spawn(name: &str, work: Box<dyn FnOnce() + Send>) -> io::Result<JoinHandle<()>> {
    let started = Arc::new(Barrier::new(2));
    let has_started = Arc::clone(&started);
    let thread = thread::Builder::new()
        .name(name.to_owned())
        .spawn(move || {
            let _harness = Scope::uncounted();
            started.wait();
            work();
        })?;
    // Starting a thread allocates, and must be over before a timer runs.
    has_started.wait();
    Ok(thread)
}

/// Does something at intervals until it is dropped.
pub(crate) struct Ticker {
    stop: Arc<(Mutex<bool>, Condvar)>,
    thread: Option<JoinHandle<()>>,
}

impl Ticker {
    #[inline(never)]
    #[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
    pub(crate) fn start(
        name: &str,
        interval: Duration,
        tick: Box<dyn Fn() + Send>,
    ) -> io::Result<Self> {
        let stop = Arc::new((Mutex::new(false), Condvar::new()));
        let shared = Arc::clone(&stop);
        let is_due = move || {
            let (is_stopped, changed) = &*shared;
            let woken = changed.wait_timeout_while(lock(is_stopped), interval, |stopped| !*stopped);
            woken.unwrap_or_else(PoisonError::into_inner).1.timed_out()
        };
        let keep_ticking = move || {
            while is_due() {
                tick();
            }
        };
        let thread = Some(spawn(name, Box::new(keep_ticking))?);
        Ok(Self { stop, thread })
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        let (is_stopped, changed) = &*self.stop;
        *lock(is_stopped) = true;
        changed.notify_one();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
