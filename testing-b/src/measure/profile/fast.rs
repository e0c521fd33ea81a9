//! Sampling more often than the kernel's tick, which is as often as a timer on CPU time fires.
//!
//! While a thread runs without waiting, each sample sets a timer on the wall clock for the next.
//! That timer would also wake a thread that waits, and blame the wait. So once the thread has
//! waited, its timer on CPU time takes over, until it has run from one tick to the next. Whichever
//! timer takes a sample, it stands for the thread's CPU time since the last one.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::cpu::Rate;
use super::hash::mix;
use crate::measure::alloc;
use crate::platform::profiling::timers::{self, ThreadTimer};

/// The tag of a fast timer's signals.
pub(super) const OWN_TAG: usize = usize::MAX;

/// The tag of the signals of the timer on CPU time that goes with `fast_timer`. It is never 0.
pub(super) fn tag(fast_timer: &ThreadTimer) -> usize {
    fast_timer.id as usize + 1
}

/// The fields are atomic because the signal handler shares them with the thread.
struct Thread {
    /// Names its fast timer. 0 until that is known.
    tag: AtomicUsize,
    is_fast: AtomicBool,
    /// It stopped being fast for a wait off the clock, which says nothing of the timed code.
    may_resume: AtomicBool,
    /// Its CPU time that samples have accounted for.
    sampled_ns: AtomicU64,
    waits: AtomicU64,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            tag: AtomicUsize::new(0),
            is_fast: AtomicBool::new(false),
            may_resume: AtomicBool::new(false),
            sampled_ns: AtomicU64::new(0),
            waits: AtomicU64::new(0),
        }
    };
}

impl Thread {
    fn has_waited(&self) -> bool {
        let waits = timers::thread_waits();
        self.waits.swap(waits, Relaxed) != waits
    }

    /// Sets the fast timer. The gap varies by a quarter each way, so that no loop keeps step.
    fn schedule_next(&self, rate: Rate) {
        let period = rate.period_ns();
        let gap = period * 3 / 4 + mix(self.sampled_ns.load(Relaxed)) % (period / 2);
        let id = (self.tag.load(Relaxed) as libc::c_int).wrapping_sub(1);
        self.is_fast.store(timers::schedule(id, gap, 0), Relaxed);
    }
}

/// Handles a signal from one of this thread's timers. `sample` is given the CPU time that a sample
/// here stands for, unless there is to be none. Async-signal-safe.
pub(super) fn on_signal(tag: usize, periods: u64, rate: Rate, sample: impl FnOnce(u64)) {
    THREAD.with(|thread| {
        let now = timers::thread_cpu_ns();
        if tag != OWN_TAG && thread.tag.swap(tag, Relaxed) != tag {
            let timed = periods * rate.cpu_timer_ns();
            thread.sampled_ns.store(now.saturating_sub(timed), Relaxed);
            thread.is_fast.store(false, Relaxed);
        }
        let unsampled = now.saturating_sub(thread.sampled_ns.load(Relaxed));
        if tag != OWN_TAG && thread.is_fast.load(Relaxed) && unsampled < 2 * rate.period_ns() {
            return;
        }
        let has_waited = thread.has_waited();
        // The signal may have woken the thread, which then is not where it spent the time.
        if tag != OWN_TAG || !has_waited {
            thread.sampled_ns.store(now, Relaxed);
            sample(unsampled);
        }
        if !has_waited {
            thread.schedule_next(rate);
        } else if thread.is_fast.swap(false, Relaxed) {
            thread.may_resume.store(!alloc::is_counting(), Relaxed);
        }
    });
}

/// Tells this thread of its fast timer, so that a measurement need not wait two ticks for it.
pub(super) fn begin(fast_timer: &ThreadTimer, rate: Rate) {
    THREAD.with(|thread| {
        thread.tag.store(tag(fast_timer), Relaxed);
        thread.is_fast.store(false, Relaxed);
        thread.may_resume.store(true, Relaxed);
    });
    resume(rate);
}

/// Forgets the waits while the benchmark's timer was stopped, such as that for the next slice.
pub(super) fn resume(rate: Rate) {
    THREAD.with(|thread| {
        if thread.is_fast.load(Relaxed) || thread.may_resume.load(Relaxed) {
            thread.waits.store(timers::thread_waits(), Relaxed);
        }
        if thread.may_resume.swap(false, Relaxed) && !thread.is_fast.load(Relaxed) {
            thread.sampled_ns.store(timers::thread_cpu_ns(), Relaxed);
            thread.schedule_next(rate);
        }
    });
}
