//! Sampling more often than the kernel's tick, which is as often as a timer on CPU time fires.
//!
//! While a thread runs without waiting, each sample sets a timer on the wall clock for the next.
//! That timer would also wake a thread that waits, and blame the wait. So once the thread has
//! waited, its timer on CPU time takes over, until it has run from one tick to the next, or from a
//! start of the benchmark's timer to the stop. Whichever timer takes a sample, it stands for the
//! thread's CPU time since the last one.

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
    /// Its CPU time that samples have accounted for.
    sampled_ns: AtomicU64,
    /// How often it had waited at the last signal or start.
    waits: AtomicU64,
    // The rest is only for the thread that starts and stops the benchmark's timer.
    waits_at_start: AtomicU64,
    /// It did not wait between the last start and stop.
    may_resume: AtomicBool,
    /// Timed CPU time from before the last stop, for the next tick's sample to stand for.
    owed_ns: AtomicU64,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            tag: AtomicUsize::new(0),
            is_fast: AtomicBool::new(false),
            may_resume: AtomicBool::new(false),
            sampled_ns: AtomicU64::new(0),
            waits: AtomicU64::new(0),
            waits_at_start: AtomicU64::new(0),
            owed_ns: AtomicU64::new(0),
        }
    };
}

impl Thread {
    fn has_waited(&self) -> bool {
        let waits = timers::thread_waits();
        self.waits.swap(waits, Relaxed) != waits
    }

    fn schedule(&self, gap_ns: u64) {
        let id = (self.tag.load(Relaxed) as i32).wrapping_sub(1);
        self.is_fast.store(timers::schedule(id, gap_ns, 0), Relaxed);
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
            let pays = tag != OWN_TAG && alloc::is_counting();
            sample(
                unsampled
                    + if pays {
                        thread.owed_ns.swap(0, Relaxed)
                    } else {
                        0
                    },
            );
        }
        if !has_waited {
            // The gap varies widely, or a loop whose cycle is a few periods keeps step with it.
            let period = rate.period_ns();
            thread.schedule(period / 4 + mix(now) % (period * 3 / 2));
        } else {
            thread.is_fast.store(false, Relaxed);
        }
    });
}

/// Tells this thread of its fast timer, so that a measurement need not wait two ticks for it.
pub(super) fn begin(fast_timer: &ThreadTimer, rate: Rate) {
    THREAD.with(|thread| {
        thread.tag.store(tag(fast_timer), Relaxed);
        thread.is_fast.store(false, Relaxed);
        thread.may_resume.store(true, Relaxed);
        thread.owed_ns.store(0, Relaxed);
    });
    on_start(rate);
}

/// Forgets what happened while the benchmark's timer was stopped, such as the wait for a slice.
pub(super) fn on_start(rate: Rate) {
    THREAD.with(|thread| {
        let waits = timers::thread_waits();
        thread.waits.store(waits, Relaxed);
        thread.waits_at_start.store(waits, Relaxed);
        if thread.is_fast.load(Relaxed) {
            return;
        }
        let (now, period) = (timers::thread_cpu_ns(), rate.period_ns());
        thread.sampled_ns.store(now, Relaxed);
        if thread.may_resume.load(Relaxed) {
            // As if a period were under way, or the start of a short slice would never be sampled.
            let passed = mix(now) % period;
            thread.sampled_ns.store(now.saturating_sub(passed), Relaxed);
            thread.schedule(period - passed);
        }
    });
}

pub(super) fn on_stop() {
    THREAD.with(|thread| {
        let has_waited = timers::thread_waits() != thread.waits_at_start.load(Relaxed);
        thread.may_resume.store(!has_waited, Relaxed);
        if !thread.is_fast.load(Relaxed) {
            let now = timers::thread_cpu_ns();
            let unsampled = now.saturating_sub(thread.sampled_ns.swap(now, Relaxed));
            thread.owed_ns.fetch_add(unsampled, Relaxed);
        }
    });
}
