//! How many inputs to make at once for the loops of [`batches`](super::batches).
//!
//! A long batch hides the cost of pausing the timer, but its inputs are all alive together. So the
//! length starts at one and at most doubles, until time, memory or file descriptors bound it. Along
//! the way this looks for signs that the inputs are not independent of each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::B;
use crate::measure::background::Ticker;
use crate::platform;

/// Long enough that the clock reading in it is a thousandth of the time.
const TIMED_NS: u64 = 50_000;
/// Bounds memory that the allocator does not show us, since making much of it takes time.
const UNTIMED_NS: u64 = 5_000_000;
pub(super) const MAX_BYTES: u64 = 8 << 20;
/// Inputs are kept within a core's own cache, so that a call does not pay for fetching one from
/// memory. That gives way if the batch would be too short to hide its pause.
const CACHED_BYTES: u64 = 512 << 10;
const LEN_THAT_HIDES_A_PAUSE: u64 = 64;
/// A quarter of what macOS allows a process by default.
const MAX_DESCRIPTORS: u64 = 64;
const MAX_LEN: u64 = 1 << 15;
/// After this many iterations, and each tenfold of it, a few run alone for comparison.
const FIRST_TRIAL_AFTER: u64 = 100;
const ALONE_PER_TRIAL: u64 = 3;
/// Hundreds of times what a batch's setups are expected to take.
const STALL: Duration = Duration::from_secs(2);
/// Types of which a second would wait for the first, in the standard library and its usual peers.
const GUARDS: [&str; 4] = [
    "MutexGuard<",
    "WriteGuard<",
    "SemaphorePermit",
    "cell::RefMut<",
];

/// What the warnings need to know of a loop that makes inputs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Batching {
    /// Each input is made right before its call.
    pub(crate) is_one_at_a_time: bool,
    /// That is because the input or result is a lock's guard, not because the benchmark asked.
    pub(crate) holds_guard: bool,
    /// The size of an input, if it is passed by value.
    pub(crate) moved_bytes: usize,
    /// The least time that an iteration took alone, after it had been in longer batches.
    pub(crate) alone_ns: Option<u64>,
}

/// What a batch cost.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) len: u64,
    pub(super) timed_ns: u64,
    pub(super) untimed_ns: u64,
    pub(super) bytes: u64,
}

impl Batch {
    fn next_len(&self) -> u64 {
        let fitting = |limit: u64, cost: u64| limit * self.len / cost.max(1);
        fitting(TIMED_NS, self.timed_ns)
            .min(fitting(UNTIMED_NS, self.untimed_ns))
            .min(fitting(MAX_BYTES, self.bytes))
            .min(fitting(CACHED_BYTES, self.bytes).max(LEN_THAT_HIDES_A_PAUSE))
            .min(2 * self.len)
    }
}

/// Chooses the length of each batch of one loop. For each, call [`begin`](Self::begin),
/// [`inputs_made`](Self::inputs_made) and [`end`](Self::end), all off the clock.
pub(super) struct Sizer {
    pub(super) batching: Batching,
    max_len: u64,
    last: Batch,
    longest: u64,
    iterations: u64,
    next_trial_after: u64,
    /// The iterations of the current trial that are still to run alone.
    alone_left: u64,
    /// The lowest free descriptor before this batch, if it is the longest so far.
    free_descriptor: Option<u64>,
    stall_watch: Option<StallWatch>,
}

impl Sizer {
    /// `held_types` names what a batch keeps alive: the inputs and the results.
    pub(super) fn new(max_len: u64, held_types: &str, moved_bytes: usize) -> Self {
        let max_len = max_len.clamp(1, MAX_LEN);
        let holds_guard = max_len > 1 && GUARDS.iter().any(|guard| held_types.contains(guard));
        let max_len = if holds_guard { 1 } else { max_len };
        Self {
            batching: Batching {
                is_one_at_a_time: max_len == 1,
                holds_guard,
                moved_bytes,
                alone_ns: None,
            },
            max_len,
            last: Batch::default(),
            longest: 0,
            iterations: 0,
            next_trial_after: FIRST_TRIAL_AFTER,
            alone_left: 0,
            free_descriptor: None,
            stall_watch: None,
        }
    }

    /// The length of the next batch, at most `remaining`.
    pub(super) fn begin(&mut self, b: &B, remaining: u64) -> u64 {
        // A count of instructions must repeat, so it may depend on no clock and no other thread.
        let is_counted = b.context.instructions.is_counting();
        if is_counted {
            (self.last.timed_ns, self.last.untimed_ns) = (0, 0);
        }
        let len = self.last.next_len().clamp(1, self.max_len).min(remaining);
        if len > 1 && self.iterations >= self.next_trial_after {
            self.next_trial_after = 10 * self.iterations;
            self.alone_left = ALONE_PER_TRIAL;
        }
        if self.alone_left > 0 {
            return 1;
        }
        if len > 1 && !is_counted {
            let watch = self.stall_watch.get_or_insert_with(|| StallWatch::start(b));
            watch.batch.store(self.iterations, Relaxed);
        }
        if len > self.longest {
            self.longest = len;
            self.free_descriptor = platform::lowest_free_descriptor();
        }
        len
    }

    pub(super) fn inputs_made(&mut self) {
        if let Some(watch) = &self.stall_watch {
            watch.batch.store(0, Relaxed);
        }
        self.bound_descriptors();
    }

    pub(super) fn end(&mut self, batch: Batch) {
        // The results may hold some too.
        self.bound_descriptors();
        self.free_descriptor = None;
        self.iterations += batch.len;
        if self.alone_left == 0 {
            self.last = batch;
            return;
        }
        self.alone_left -= 1;
        let least_ns = self.batching.alone_ns.get_or_insert(u64::MAX);
        *least_ns = batch.timed_ns.min(*least_ns);
    }

    /// A few descriptors may be another thread's doing, so they are ignored.
    fn bound_descriptors(&mut self) {
        let Some(before) = self.free_descriptor else {
            return;
        };
        let held =
            platform::lowest_free_descriptor().map_or(u64::MAX, |now| now.saturating_sub(before));
        if held >= MAX_DESCRIPTORS / 2 {
            self.max_len = (MAX_DESCRIPTORS * self.longest / held).clamp(1, self.max_len);
        }
    }
}

/// Says so if a setup blocks while earlier inputs are alive, which would otherwise be a silent hang.
struct StallWatch {
    /// A number for the batch whose inputs are being made, or else 0.
    batch: Arc<AtomicU64>,
    _ticker: Option<Ticker>,
}

impl StallWatch {
    fn start(b: &B) -> Self {
        let batch = Arc::new(AtomicU64::new(0));
        let (current, output) = (Arc::clone(&batch), Arc::clone(&b.context.output));
        let (last_seen, stalls) = (AtomicU64::new(0), AtomicU64::new(0));
        let warning = format!(
            "Warning: {} is stuck in a setup, perhaps waiting for something that an earlier input \
             of the batch holds. Use {}, which makes one input at a time.",
            b.name(),
            b.terms.one_at_a_time
        );
        let check = move || {
            let batch = current.load(Relaxed);
            let is_stuck = last_seen.swap(batch, Relaxed) == batch && batch != 0;
            if is_stuck && stalls.fetch_add(1, Relaxed) == 0 {
                output.print_stderr(&warning);
            }
        };
        Self {
            batch,
            _ticker: Ticker::start("stall watch", STALL, Box::new(check)).ok(),
        }
    }
}
