//! Keeps a timer on the CPU time of each thread of the process, and for a high rate a second one.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cpu::Rate;
use super::fast;
use super::hash::mix;
use crate::platform::profiling::timers::{self, ThreadId, ThreadTimer};

/// Linux's `PID_MAX_LIMIT`.
const THREAD_IDS: usize = 1 << 22;

/// A bit for each thread that has a timer. Only the words in use are ever paged in.
static COVERED: [AtomicU64; THREAD_IDS / 64] = [const { AtomicU64::new(0) }; THREAD_IDS / 64];

fn covered_bit(thread: ThreadId) -> (&'static AtomicU64, u64) {
    let index = thread as usize % THREAD_IDS;
    (&COVERED[index / 64], 1 << (index % 64))
}

/// Async-signal-safe.
pub(super) fn covers_this_thread() -> bool {
    let (word, bit) = covered_bit(timers::this_thread());
    word.load(Relaxed) & bit != 0
}

#[derive(Default)]
pub(super) struct ThreadTimers(HashMap<ThreadId, Covered>);

impl ThreadTimers {
    /// Follows the threads that have started and ended. One that gets no timer, for lack of
    /// `/proc` or of room for more, is left to the process's timer.
    pub(super) fn update(&mut self, rate: Rate) {
        let threads: HashSet<ThreadId> = timers::threads().collect();
        self.0.retain(|thread, _| threads.contains(thread));
        for thread in threads {
            if !self.0.contains_key(&thread) {
                let covered = Covered::start(thread, rate);
                self.0.extend(covered.map(|covered| (thread, covered)));
            }
        }
    }

    pub(super) fn fast_timer_of(&self, thread: ThreadId) -> Option<&ThreadTimer> {
        self.0.get(&thread)?.fast_timer.as_ref()
    }
}

struct Covered {
    thread: ThreadId,
    _cpu_timer: ThreadTimer,
    fast_timer: Option<ThreadTimer>,
}

impl Covered {
    fn start(thread: ThreadId, rate: Rate) -> Option<Self> {
        let fast_timer = match rate.is_fast() {
            true => Some(ThreadTimer::on_wall_time(thread, fast::OWN_TAG)?),
            false => None,
        };
        let cpu_timer = ThreadTimer::on_cpu_time(thread, fast_timer.as_ref().map_or(0, fast::tag))?;
        let period_ns = rate.cpu_timer_ns();
        // A whole first period would leave out the threads that use less.
        let first_ns = 1 + mix(thread as u64) % period_ns;
        timers::schedule(cpu_timer.id, first_ns, period_ns).then_some(())?;
        let (word, bit) = covered_bit(thread);
        word.fetch_or(bit, Relaxed);
        Some(Self {
            thread,
            _cpu_timer: cpu_timer,
            fast_timer,
        })
    }
}

impl Drop for Covered {
    fn drop(&mut self) {
        let (word, bit) = covered_bit(self.thread);
        word.fetch_and(!bit, Relaxed);
    }
}
