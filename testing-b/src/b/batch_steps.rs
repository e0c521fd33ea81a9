//! The timer's part in a loop that makes its inputs in batches.

use std::any::type_name;

use super::B;
use super::batch_size::{Batch, MAX_BYTES, Sizer};
use crate::measure::alloc::{self, Counts, Probe, peak};

/// Takes a loop through its batches, and each batch through its steps:
///
/// ```text
/// while let Some(len) = next_batch():
///     drop the last batch, and make `len` inputs
///     while let Some(count) = next_step():
///         run `count` iterations, on the clock
/// ```
///
/// A batch is one step, unless `-metrics` must see each iteration. Make it before the lists of
/// inputs and results, so that it is dropped after them.
pub struct Batches {
    sizer: Sizer,
    /// What an input and a result take up in their lists.
    inline_bytes: u64,
    /// Of the current batch: its iterations, and those that have not been in a step.
    len: u64,
    left: u64,
    step: u64,
    takes_laps: bool,
    takes_peaks: bool,
    /// Counts what the making of its inputs allocates.
    probe: Option<Probe>,
    setup_bytes: u64,
    timed_before: u64,
    paused_before: u64,
    counted_before: Counts,
    /// Of the whole loop, for the peak: what was live before it, and what its iterations allocated.
    live_before: i64,
    loop_bytes: u64,
}

impl Batches {
    /// For inputs of type `I` and results of type `R`, of which at most `max_len` may be alive.
    pub fn new<I, R>(b: &mut B, max_len: u64, moves_inputs: bool) -> Self {
        let moved_bytes = if moves_inputs { size_of::<I>() } else { 0 };
        let sizer = Sizer::new(max_len, type_name::<(I, R)>(), moved_bytes);
        b.note_return_type::<R>();
        b.call.looped.batching = Some(sizer.batching);
        Self {
            sizer,
            inline_bytes: (size_of::<I>() + size_of::<R>()) as u64,
            len: 0,
            left: 0,
            step: 0,
            takes_laps: false,
            takes_peaks: false,
            probe: None,
            setup_bytes: 0,
            timed_before: 0,
            paused_before: 0,
            counted_before: Counts::default(),
            live_before: peak::live(),
            loop_bytes: 0,
        }
    }

    /// Stops the timer, and says how many inputs to make. `None` once the loop has ended.
    #[track_caller]
    pub fn next_batch(&mut self, b: &mut B) -> Option<u64> {
        let live = peak::live();
        let len = self.begin_batch(b);
        // What the harness keeps for itself is no leak of the loop's.
        self.live_before += peak::live() - live;
        len
    }

    #[track_caller]
    fn begin_batch(&mut self, b: &mut B) -> Option<u64> {
        if self.len > 0 {
            self.account(b);
        }
        while b.call.looped.suspended() == 0 {
            b.start_timer();
            if !b.has_iterations() {
                b.call.looped.batching = Some(self.sizer.batching);
                self.loop_bytes = b.timer.allocated().bytes;
                return None;
            }
            b.stop_timer();
        }
        self.timed_before = b.timer.elapsed_ns();
        self.paused_before = b.timer.pauses().total_ns;
        self.len = self.sizer.begin(b, b.call.looped.suspended());
        self.probe = Some(Probe::start());
        Some(self.len)
    }

    /// Calls `make` for each input, and shortens the batch if they turn out large.
    pub(super) fn make_inputs(&mut self, mut make: impl FnMut()) {
        let probe = self.probe.insert(Probe::start());
        let mut made = 0;
        while made < self.len && probe.counts().bytes < MAX_BYTES {
            make();
            made += 1;
        }
        self.len = made;
    }

    /// Says how many iterations to run now, with the timer running. `None` ends the batch.
    #[inline]
    pub fn next_step(&mut self, b: &mut B) -> Option<u64> {
        if self.probe.is_some() {
            self.prepare(b);
            b.start_timer();
        } else {
            if self.left == 0 {
                b.stop_timer();
            }
            if self.takes_laps {
                b.timer.lap();
            }
            if self.left == 0 {
                return None;
            }
        }
        if self.takes_peaks {
            // The results that the batch holds on to are not this iteration's doing.
            peak::resume(0);
        }
        self.left -= self.step;
        Some(self.step)
    }

    /// The inputs are made.
    fn prepare(&mut self, b: &mut B) {
        self.setup_bytes = self.probe.take().map_or(0, |probe| probe.counts().bytes);
        self.sizer.inputs_made();
        b.call.looped.reserve(self.len);
        self.counted_before = alloc::own_counts();
        self.takes_laps = b.context.metrics.latency && !b.call.looped.supplies_time;
        self.takes_peaks = b.context.metrics.peak;
        self.left = self.len;
        self.step = match self.takes_laps || self.takes_peaks {
            true => 1,
            false => self.len,
        };
    }

    /// Tells the sizer what the batch that has ended cost.
    fn account(&mut self, b: &B) {
        let timed_bytes = alloc::own_counts().since(self.counted_before).bytes;
        self.sizer.end(Batch {
            len: self.len,
            timed_ns: b.timer.elapsed_ns().saturating_sub(self.timed_before),
            untimed_ns: b.timer.pauses().total_ns - self.paused_before,
            bytes: self.setup_bytes + timed_bytes + self.len * self.inline_bytes,
        });
        self.len = 0;
    }
}

impl Drop for Batches {
    /// What is still live now is in no batch. The iterations have kept or leaked it.
    fn drop(&mut self) {
        if self.takes_peaks {
            peak::raise((peak::live() - self.live_before).min(self.loop_bytes as i64));
        }
    }
}
