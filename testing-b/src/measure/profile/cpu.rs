//! CPU samples: timers on CPU time send SIGPROF, and the handler notes the interrupted stack.
//!
//! The handler may interrupt anything, even the allocator, the loader or a panic's unwinding. So it
//! never allocates, never waits for a lock and reads only tables that no longer change.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{io, ptr};

use super::samples::Samples;
use super::signals;
use super::thread_timers::{self, ThreadTimers};
use super::unwind::{self, MAX_DEPTH, Readable, Registers};
use crate::lock;
use crate::measure::alloc;

/// Linux looks at CPU timers once a tick, and 250 ticks a second is its usual setting.
pub(super) const PERIOD: Duration = Duration::from_millis(4);
/// The buffers together hold 100 ms of the deepest stacks from 160 busy cores.
const BUFFER_WORDS: usize = 1 << 15;
const HEADER_WORDS: usize = 2;

/// Records of the number of periods, the depth, and that many addresses. There are several buffers
/// so that a handler finds one free; `try_lock` and unlocking are plain atomics and a futex call.
static BUFFERS: [Mutex<Vec<usize>>; 16] = [const { Mutex::new(Vec::new()) }; 16];
static NEXT_BUFFER: AtomicUsize = AtomicUsize::new(0);
static DROPPED: AtomicU64 = AtomicU64::new(0);

/// Samples until it is dropped.
///
/// Each thread gets a timer of its own, since the process's timer loses signals when many cores
/// are busy. That one covers the threads which have not been found yet.
pub(super) struct Sampler {
    thread_timers: ThreadTimers,
}

impl Sampler {
    pub(super) fn start() -> io::Result<Self> {
        for buffer in &BUFFERS {
            *lock(buffer) = Vec::with_capacity(BUFFER_WORDS);
        }
        // The handler stays for good, because a signal that is still on its way would be fatal.
        signals::set_handler(libc::SIGPROF, take_sample);
        set_process_timer(PERIOD)?;
        let mut thread_timers = ThreadTimers::default();
        thread_timers.update();
        Ok(Self { thread_timers })
    }

    pub(super) fn follow_threads(&mut self) {
        self.thread_timers.update();
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        let _ = set_process_timer(Duration::ZERO);
    }
}

fn set_process_timer(period: Duration) -> io::Result<()> {
    let period = libc::timeval {
        tv_sec: 0,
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

/// While the process's timer is set, Linux advances the process's CPU clock only at ticks, or when
/// a thread reads its own.
pub(crate) fn update_process_clock() {
    let mut unused = MaybeUninit::uninit();
    // SAFETY: the call only fills in `unused`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, unused.as_mut_ptr()) };
}

extern "C" fn take_sample(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    if !alloc::is_counting() || !alloc::is_counted() {
        return;
    }
    // SAFETY: the kernel passes a valid `siginfo_t` and `ucontext_t`, and `errno` is this thread's.
    unsafe {
        let periods = match (*info).si_code {
            // `si_overrun`, which older versions of `libc` lack, lies where `si_uid` does.
            libc::SI_TIMER => 1 + (*info).si_uid() as usize,
            _ if thread_timers::covers_this_thread() => return,
            _ => 1,
        };
        let errno = libc::__errno_location();
        let interrupted_errno = *errno;
        record(Registers::interrupted(&*context.cast()), periods);
        *errno = interrupted_errno;
    }
}

fn record(registers: Registers, periods: usize) {
    let first = NEXT_BUFFER.fetch_add(1, Relaxed);
    let free = (0..BUFFERS.len())
        .filter_map(|step| {
            BUFFERS[first.wrapping_add(step) % BUFFERS.len()]
                .try_lock()
                .ok()
        })
        .find(|buffer| buffer.capacity() - buffer.len() >= HEADER_WORDS + MAX_DEPTH);
    let Some(mut buffer) = free else {
        DROPPED.fetch_add(periods as u64, Relaxed);
        return;
    };
    let start = buffer.len();
    buffer.extend([periods, 0]);
    unwind::walk(registers, &mut Readable::default(), |address| {
        buffer.push(address)
    });
    buffer[start + 1] = buffer.len() - start - HEADER_WORDS;
}

/// Moves what the handler has recorded into `samples`.
pub(super) fn collect(samples: &mut Samples) {
    for buffer in &BUFFERS {
        let mut buffer = lock(buffer);
        let mut records = buffer.as_slice();
        while let [periods, depth, rest @ ..] = records {
            let (stack, later) = rest.split_at(*depth);
            samples.add_cpu(stack, *periods as u64);
            records = later;
        }
        buffer.clear();
    }
    samples.add_dropped(DROPPED.swap(0, Relaxed));
}

pub(super) fn discard() {
    BUFFERS.iter().for_each(|buffer| lock(buffer).clear());
    DROPPED.store(0, Relaxed);
}
