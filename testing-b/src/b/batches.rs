//! Fresh input for each iteration, made in batches so that one pause serves many.

use std::hint::black_box;

use super::B;
use crate::measure::alloc::{self, Probe, peak};

/// Long enough that the clock reading in it is a thousandth of the time.
const BATCH_TIMED_NS: u64 = 50_000;
/// Bounds memory that the allocator does not show us, since making much of it takes time.
const BATCH_UNTIMED_NS: u64 = 5_000_000;
const BATCH_BYTES: u64 = 8 << 20;
const MAX_BATCH: u64 = 1 << 15;

/// What a batch cost.
#[derive(Default)]
struct Batch {
    len: u64,
    timed_ns: u64,
    untimed_ns: u64,
    bytes: u64,
}

impl Batch {
    /// It starts at one and at most doubles, so that a huge input is found before there are two.
    fn next_len(&self) -> u64 {
        let fitting = |limit: u64, cost: u64| limit * self.len / cost.max(1);
        fitting(BATCH_TIMED_NS, self.timed_ns)
            .min(fitting(BATCH_UNTIMED_NS, self.untimed_ns))
            .min(fitting(BATCH_BYTES, self.bytes))
            .min(2 * self.len)
            .clamp(1, MAX_BATCH)
    }
}

impl B {
    /// Measures calls of `f`, each on a fresh input from `setup`.
    ///
    /// ```
    /// fn sort(b: &mut testing_b::B) {
    ///     let input = vec![5, 3, 8, 1];
    ///     b.iter_with(|| input.clone(), |mut v| { v.sort(); v });
    /// }
    /// ```
    ///
    /// # Timing model
    ///
    /// Inputs are made in batches while the timer is stopped, and results are dropped then too.
    /// Neither counts in the time or the allocations. Return the input, as above, to keep its drop
    /// off the clock. A batch holds about 50 µs of work and at most 8 MiB, or else one input.
    #[track_caller]
    pub fn iter_with<I, R>(&mut self, mut setup: impl FnMut() -> I, mut f: impl FnMut(I) -> R) {
        self.looped.note_return_type(std::any::type_name::<R>());
        self.looped.is_batched = true;
        let watches_peak = self.session.settings.metrics.peak;
        let inline_bytes = (size_of::<I>() + size_of::<R>()) as u64;
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        let mut last = Batch::default();

        while self.has_iterations() {
            self.stop_timer();
            while let remaining @ 1.. = self.looped.suspended() {
                let timed_before = self.timer.elapsed_ns();
                let paused_before = self.timer.pauses().total_ns;
                black_box(&mut outputs).clear();
                let setup_bytes = fill(&mut inputs, last.next_len().min(remaining), &mut setup);
                outputs.reserve(inputs.len());
                let len = inputs.len() as u64;
                self.looped.reserve(len);
                let counted_before = alloc::own_counts();

                self.start_timer();
                if watches_peak {
                    // The results that the batch holds on to are not the next iteration's doing.
                    outputs.extend(inputs.drain(..).inspect(|_| peak::resume(0)).map(&mut f));
                } else {
                    consume(&mut inputs, &mut outputs, &mut f);
                }
                self.stop_timer();

                let timed_bytes = alloc::own_counts().since(counted_before).bytes;
                last = Batch {
                    len,
                    timed_ns: self.timer.elapsed_ns() - timed_before,
                    untimed_ns: self.timer.pauses().total_ns - paused_before,
                    bytes: setup_bytes + timed_bytes + len * inline_bytes,
                };
            }
            self.start_timer();
        }
        black_box(outputs);
    }
}

/// Makes up to `len` inputs, fewer if they turn out large. Returns the bytes that it allocated.
fn fill<I>(inputs: &mut Vec<I>, len: u64, setup: &mut impl FnMut() -> I) -> u64 {
    inputs.reserve(len as usize);
    let probe = Probe::start();
    while (inputs.len() as u64) < len && probe.counts().bytes < BATCH_BYTES {
        inputs.push(setup());
    }
    probe.counts().bytes
}

#[inline(always)]
fn consume<I, R>(inputs: &mut Vec<I>, outputs: &mut Vec<R>, f: &mut impl FnMut(I) -> R) {
    outputs.extend(
        black_box(inputs)
            .drain(..)
            .map(|input| black_box(&mut *f)(input)),
    );
}
