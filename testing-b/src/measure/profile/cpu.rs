//! CPU samples: timers send SIGPROF, and the handler notes the interrupted stack.
//!
//! The handler may interrupt anything, even the allocator, the loader or a panic's unwinding. So it
//! never allocates, never waits for a lock and reads only tables that no longer change.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::fast;
use super::samples::{CpuTime, Samples};
use super::thread_timers::{self, ThreadTimers};
use super::unwind::{self, MAX_DEPTH, Readable};
use crate::lock;
use crate::measure::alloc;
use crate::platform::profiling::Registers;
use crate::platform::profiling::timers::{self, Sender};

/// Linux looks at CPU timers once a tick, and this many ticks a second is its usual setting.
const TICKS_A_SECOND: u64 = 250;
/// The buffers together hold 100 ms of the deepest stacks from 160 busy cores, at that rate.
const BUFFER_WORDS: usize = 1 << 15;
const HEADER_WORDS: usize = 3;

/// Records of the number of samples, their time, the depth, and that many addresses. There are
/// several buffers so that a handler finds one free; `try_lock` and unlocking are plain atomics
/// and a futex call.
static BUFFERS: [Mutex<Vec<usize>>; 16] = [const { Mutex::new(Vec::new()) }; 16];
static NEXT_BUFFER: AtomicUsize = AtomicUsize::new(0);
static DROPPED: AtomicU64 = AtomicU64::new(0);
/// The [`Rate`] of the sampler that started last.
static RATE: AtomicU64 = AtomicU64::new(TICKS_A_SECOND);

/// Samples for each second of a thread's CPU time.
#[derive(Clone, Copy)]
pub(super) struct Rate(u64);

impl Rate {
    pub(super) fn current() -> Self {
        Self(RATE.load(Relaxed))
    }

    /// Whether it needs the timers of [`fast`].
    pub(super) fn is_fast(self) -> bool {
        self.0 > TICKS_A_SECOND
    }

    pub(super) fn period_ns(self) -> u64 {
        1_000_000_000 / self.0
    }

    /// The period of the timers on CPU time.
    pub(super) fn cpu_timer_ns(self) -> u64 {
        Self(self.0.min(TICKS_A_SECOND)).period_ns()
    }
}

/// Samples until it is dropped.
///
/// Each thread gets a timer of its own, since the process's timer loses signals when many cores
/// are busy. That one covers the threads which have not been found yet.
pub(super) struct Sampler {
    thread_timers: ThreadTimers,
}

impl Sampler {
    pub(super) fn start(rate: Option<u64>) -> io::Result<Self> {
        let rate = Rate(rate.unwrap_or(TICKS_A_SECOND));
        RATE.store(rate.0, Relaxed);
        for buffer in &BUFFERS {
            // Few stacks are a quarter as deep as the deepest.
            let scale = rate.0.div_ceil(4 * TICKS_A_SECOND) as usize;
            *lock(buffer) = Vec::with_capacity(BUFFER_WORDS * scale);
        }
        timers::on_expiry(on_signal);
        timers::set_process_timer(Duration::from_nanos(rate.cpu_timer_ns()))?;
        let mut thread_timers = ThreadTimers::default();
        thread_timers.update(rate);
        Ok(Self { thread_timers })
    }

    pub(super) fn follow_threads(&mut self) {
        self.thread_timers.update(Rate::current());
    }

    /// Brings the calling thread up to a high rate at once.
    pub(super) fn begin_fast(&mut self) {
        let thread = timers::this_thread();
        if self.thread_timers.fast_timer_of(thread).is_none() {
            self.follow_threads();
        }
        if let Some(timer) = self.thread_timers.fast_timer_of(thread) {
            fast::begin(timer, Rate::current());
        }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        let _ = timers::set_process_timer(Duration::ZERO);
    }
}

/// While the process's timer is set, Linux advances the process's CPU clock only at ticks, or when
/// a thread reads its own.
pub(crate) fn update_process_clock() {
    timers::thread_cpu_ns();
}

fn on_signal(sender: Sender, registers: Registers) {
    let rate = Rate::current();
    let periods = match sender {
        Sender::Thread { tag, periods } if rate.is_fast() => {
            let sample = |ns| record(registers, CpuTime { samples: 1, ns });
            return fast::on_signal(tag, periods, rate, sample);
        }
        Sender::Thread { periods, .. } => periods,
        Sender::Process if thread_timers::covers_this_thread() => return,
        Sender::Process => 1,
    };
    let time = CpuTime {
        samples: periods,
        ns: periods * rate.cpu_timer_ns(),
    };
    record(registers, time);
}

fn record(registers: Registers, time: CpuTime) {
    if !alloc::is_counting() || !alloc::is_counted() {
        return;
    }
    let first = NEXT_BUFFER.fetch_add(1, Relaxed);
    for step in 0..BUFFERS.len() {
        if let Ok(mut buffer) = BUFFERS[first.wrapping_add(step) % BUFFERS.len()].try_lock()
            && buffer.capacity() - buffer.len() >= HEADER_WORDS + MAX_DEPTH
        {
            buffer.extend([time.samples as usize, time.ns as usize, 0]);
            let start = buffer.len();
            unwind::walk(registers, Readable::NOTHING, |address| buffer.push(address));
            buffer[start - 1] = buffer.len() - start;
            return;
        }
    }
    DROPPED.fetch_add(time.samples, Relaxed);
}

/// Moves what the handler has recorded into `samples`.
pub(super) fn collect(samples: &mut Samples) {
    for buffer in &BUFFERS {
        let mut buffer = lock(buffer);
        let mut records = buffer.as_slice();
        while let [count, ns, depth, rest @ ..] = records {
            let (stack, later) = rest.split_at(*depth);
            let time = CpuTime {
                samples: *count as u64,
                ns: *ns as u64,
            };
            samples.add_cpu(stack, time);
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
