//! A timer on the CPU time of each thread of the process.

use std::collections::{HashMap, HashSet};
use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, mem, ptr};

use super::cpu::PERIOD;
use super::hash::mix;

/// Linux's `PID_MAX_LIMIT`.
const THREAD_IDS: usize = 1 << 22;

/// A bit for each thread that has a timer. Only the words in use are ever paged in.
static COVERED: [AtomicU64; THREAD_IDS / 64] = [const { AtomicU64::new(0) }; THREAD_IDS / 64];

fn covered_bit(thread: libc::pid_t) -> (&'static AtomicU64, u64) {
    let index = thread as usize % THREAD_IDS;
    (&COVERED[index / 64], 1 << (index % 64))
}

/// Async-signal-safe.
pub(super) fn covers_this_thread() -> bool {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    let (word, bit) = covered_bit(unsafe { libc::syscall(libc::SYS_gettid) } as libc::pid_t);
    word.load(Relaxed) & bit != 0
}

#[derive(Default)]
pub(super) struct ThreadTimers(HashMap<libc::pid_t, Timer>);

impl ThreadTimers {
    /// Follows the threads that have started and ended. One that gets no timer, for lack of
    /// `/proc` or of room for more, is left to the process's timer.
    pub(super) fn update(&mut self) {
        let entries = fs::read_dir("/proc/self/task").into_iter().flatten();
        let threads: HashSet<libc::pid_t> = entries
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .collect();
        self.0.retain(|thread, _| threads.contains(thread));
        for thread in threads {
            if !self.0.contains_key(&thread) {
                self.0
                    .extend(Timer::start(thread).map(|timer| (thread, timer)));
            }
        }
    }
}

struct Timer {
    thread: libc::pid_t,
    /// The kernel's own id. The C library's `timer_t` is a pointer, which cannot change threads.
    id: c_int,
}

impl Timer {
    fn start(thread: libc::pid_t) -> Option<Self> {
        // How Linux names a thread's CPU clock, as `pthread_getcpuclockid` does for a `pthread_t`.
        let clock: libc::clockid_t = (!thread << 3) | 0b110;
        let after = |ns: u64| libc::timespec {
            tv_sec: 0,
            tv_nsec: ns as _,
        };
        let period_ns = u64::from(PERIOD.subsec_nanos());
        let schedule = libc::itimerspec {
            it_interval: after(period_ns),
            // A whole first period would leave out the threads that use less.
            it_value: after(1 + mix(thread as u64) % period_ns),
        };
        let mut id: c_int = 0;
        // SAFETY: all zeros is a valid `sigevent`, and each pointer is valid for its call.
        unsafe {
            let mut event: libc::sigevent = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = thread;
            event.sigev_signo = libc::SIGPROF;
            if libc::syscall(libc::SYS_timer_create, clock, &event, &mut id) != 0 {
                return None;
            }
            let timer = Self { thread, id };
            let no_old_value = ptr::null_mut::<libc::itimerspec>();
            if libc::syscall(libc::SYS_timer_settime, id, 0, &schedule, no_old_value) != 0 {
                return None;
            }
            let (word, bit) = covered_bit(thread);
            word.fetch_or(bit, Relaxed);
            Some(timer)
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is ours, and is not used again.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.id) };
        let (word, bit) = covered_bit(self.thread);
        word.fetch_and(!bit, Relaxed);
    }
}
