//! A clock that moves only when someone sleeps.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

#[derive(Default)]
pub struct FakeClock {
    ns: AtomicU64,
}

impl FakeClock {
    /// Advances the clock. As in Go, a negative sleep returns at once.
    pub fn sleep(&self, ns: i64) {
        self.ns
            .fetch_add(ns.try_into().unwrap_or(0), Ordering::SeqCst);
    }
}

impl testing_b::Clock for FakeClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.ns.load(Ordering::SeqCst))
    }
}

/// Makes the equal sleeps of several threads overlap: as under Go's `faketime`, the clock moves
/// once all of them are asleep.
pub(crate) struct Lockstep<'a> {
    clock: &'a FakeClock,
    ns: i64,
    state: Mutex<Sleepers>,
    woken: Condvar,
}

#[derive(Default)]
struct Sleepers {
    awake: usize,
    asleep: usize,
    ticks: u64,
}

impl<'a> Lockstep<'a> {
    pub(crate) fn new(clock: &'a FakeClock, ns: i64, threads: usize) -> Self {
        let state = Mutex::new(Sleepers {
            awake: threads,
            ..Sleepers::default()
        });
        Self {
            clock,
            ns,
            state,
            woken: Condvar::new(),
        }
    }

    pub(crate) fn sleep(&self) {
        let mut state = self.state.lock().unwrap();
        let ticks = state.ticks;
        state.asleep += 1;
        self.one_less_awake(&mut state);
        drop(self.woken.wait_while(state, |now| now.ticks == ticks));
    }

    /// The calling thread will sleep no more.
    pub(crate) fn leave(&self) {
        self.one_less_awake(&mut self.state.lock().unwrap());
    }

    fn one_less_awake(&self, state: &mut MutexGuard<'_, Sleepers>) {
        state.awake -= 1;
        if state.awake == 0 && state.asleep > 0 {
            self.clock.sleep(self.ns);
            state.awake = std::mem::take(&mut state.asleep);
            state.ticks += 1;
            self.woken.notify_all();
        }
    }
}
