//! The timers that send SIGPROF, and what the kernel knows of a thread's time.
//!
//! Linux looks at timers on CPU time only at its ticks, commonly 250 a second. Timers on the wall
//! clock fire when they are due, but also while their thread sleeps.

use std::ffi::{c_int, c_void};
use std::mem::{self, MaybeUninit};
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, io, ptr};

use super::{Registers, keeping_errno, signals};

pub(crate) type ThreadId = libc::pid_t;

/// The timer that sent a signal.
#[derive(Clone, Copy)]
pub(crate) enum Sender {
    /// The one on the whole process's CPU time.
    Process,
    /// One of this thread's, with its tag. Several periods have passed if the kernel was late.
    Thread { tag: usize, periods: u64 },
}

/// Has `handler` called with the interrupted registers, from now on. It must be async-signal-safe.
///
/// The handler stays for good, because a signal that is still on its way would be fatal.
pub(crate) fn on_expiry(handler: fn(Sender, Registers)) {
    static HANDLER: OnceLock<fn(Sender, Registers)> = OnceLock::new();
    extern "C" fn on_signal(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the kernel passes a valid `siginfo_t` and `ucontext_t`, and the code says which
        // of the former's fields are set.
        let (sender, registers) = unsafe {
            let sender = match (*info).si_code {
                libc::SI_TIMER => Sender::Thread {
                    tag: (*info).si_value().sival_ptr.addr(),
                    // `si_overrun`, which older versions of `libc` lack, lies where `si_uid` does.
                    periods: 1 + u64::from((*info).si_uid()),
                },
                _ => Sender::Process,
            };
            (sender, Registers::interrupted(&*context.cast()))
        };
        if let Some(handler) = HANDLER.get() {
            keeping_errno(|| handler(sender, registers));
        }
    }
    HANDLER.get_or_init(|| handler);
    signals::set_handler(libc::SIGPROF, on_signal);
}

/// Signals whichever thread is running, for each period of the process's CPU time. Zero stops it.
pub(crate) fn set_process_timer(period: Duration) -> io::Result<()> {
    let period = libc::timeval {
        tv_sec: period.as_secs() as _,
        tv_usec: period.subsec_micros().into(),
    };
    let timer = libc::itimerval {
        it_interval: period,
        it_value: period,
    };
    // SAFETY: `timer` is valid for the call, and the old value is not asked for.
    match unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, ptr::null_mut()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// A timer that signals one thread, until it is dropped.
pub(crate) struct ThreadTimer {
    /// The kernel's own id. The C library's `timer_t` is a pointer, which cannot change threads.
    pub(crate) id: c_int,
}

impl ThreadTimer {
    pub(crate) fn on_cpu_time(thread: ThreadId, tag: usize) -> Option<Self> {
        // How Linux names a thread's CPU clock, as `pthread_getcpuclockid` does for a `pthread_t`.
        Self::new((!thread << 3) | 0b110, thread, tag)
    }

    pub(crate) fn on_wall_time(thread: ThreadId, tag: usize) -> Option<Self> {
        Self::new(libc::CLOCK_MONOTONIC, thread, tag)
    }

    fn new(clock: libc::clockid_t, thread: ThreadId, tag: usize) -> Option<Self> {
        let mut id: c_int = 0;
        // SAFETY: all zeros is a valid `sigevent`, and each pointer is valid for the call.
        let answer = unsafe {
            let mut event: libc::sigevent = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = thread;
            event.sigev_signo = libc::SIGPROF;
            event.sigev_value.sival_ptr = ptr::without_provenance_mut(tag);
            libc::syscall(libc::SYS_timer_create, clock, &event, &mut id)
        };
        (answer == 0).then(|| Self { id })
    }
}

impl Drop for ThreadTimer {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.id) };
    }
}

/// Makes a timer fire after `first_ns`, and then every `period_ns` unless that is 0. Returns
/// whether the timer still exists. Async-signal-safe.
pub(crate) fn schedule(id: c_int, first_ns: u64, period_ns: u64) -> bool {
    let after = |ns: u64| libc::timespec {
        tv_sec: (ns / 1_000_000_000) as _,
        tv_nsec: (ns % 1_000_000_000) as _,
    };
    let times = libc::itimerspec {
        it_interval: after(period_ns),
        it_value: after(first_ns),
    };
    let no_old_value = ptr::null_mut::<libc::itimerspec>();
    // SAFETY: `times` is valid for the call.
    unsafe { libc::syscall(libc::SYS_timer_settime, id, 0, &times, no_old_value) == 0 }
}

/// Empty without `/proc`.
pub(crate) fn threads() -> impl Iterator<Item = ThreadId> {
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// Async-signal-safe.
pub(crate) fn this_thread() -> ThreadId {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as ThreadId }
}

/// The CPU time that this thread has used. Async-signal-safe.
pub(crate) fn thread_cpu_ns() -> u64 {
    crate::platform::unix::time::read_system_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// How often this thread has given up its core to wait. Async-signal-safe.
pub(crate) fn thread_waits() -> u64 {
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the pointer is valid for one write, and all zeros is a `rusage` too.
    unsafe {
        libc::getrusage(libc::RUSAGE_THREAD, usage.as_mut_ptr());
        usage.assume_init_ref().ru_nvcsw as u64
    }
}
