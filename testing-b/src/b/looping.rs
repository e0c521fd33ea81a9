//! The loop that finds its own N within one call of the benchmark function.

use std::hint::black_box;
use std::mem;

use super::B;
use crate::go::ramp::{BenchTime, predict_n};
use crate::measure::maxwall::LoopLimit;

#[derive(Default)]
pub(crate) struct Loop {
    /// Iterations that may start without a look at the clock.
    remaining: u64,
    /// Holds `remaining` while the timer is stopped, so that one test covers both conditions.
    suspended: u64,
    /// The total that the loop is heading for; 0 before it begins.
    target: u64,
    is_done: bool,
    limit: Option<LoopLimit>,
    pub(crate) was_cut: bool,
    pub(crate) is_batched: bool,
    pub(crate) returns_future: bool,
}

impl Loop {
    pub(crate) fn has_begun(&self) -> bool {
        self.target > 0
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        self.has_begun() && !self.is_done
    }

    #[inline]
    pub(super) fn suspend(&mut self) {
        self.suspended += mem::take(&mut self.remaining);
    }

    #[inline]
    pub(super) fn resume(&mut self) {
        self.remaining += mem::take(&mut self.suspended);
    }

    /// Charges untimed work to `-maxwall`, and ends the suspended loop if that is spent.
    #[inline]
    pub(super) fn charge(&mut self, untimed_ns: u64) {
        let is_first = self.target == 1;
        if self
            .limit
            .as_mut()
            .is_some_and(|limit| limit.is_spent_by(untimed_ns, is_first))
        {
            self.target -= mem::take(&mut self.suspended);
            self.was_cut = true;
        }
    }

    /// How many iterations may start once the timer runs again.
    pub(super) fn suspended(&self) -> u64 {
        self.suspended
    }

    /// Sets aside `count` of them for a batch.
    pub(super) fn reserve(&mut self, count: u64) {
        self.suspended -= count;
    }

    /// Stable Rust cannot ask whether a type is a future, but its name gives it away.
    pub(super) fn note_return_type(&mut self, name: &str) {
        let boxed = name.strip_prefix("core::pin::Pin<alloc::boxed::Box<");
        let inner = boxed
            .and_then(|boxed| boxed.strip_suffix(">>"))
            .unwrap_or(name);
        self.returns_future =
            inner.ends_with("{{closure}}") || inner.starts_with("dyn core::future::");
    }
}

impl B {
    /// Returns true as long as the benchmark should run another iteration.
    ///
    /// ```
    /// use testing_b::{B, black_box};
    ///
    /// fn search(b: &mut B) {
    ///     let numbers: Vec<u32> = (0..1000).collect(); // not timed
    ///     while b.looping() {
    ///         black_box(black_box(&numbers).binary_search(&999).is_ok());
    ///     }
    /// }
    /// ```
    ///
    /// # Timing model
    ///
    /// The first call resets the timer and the last stops it, so only the loop is measured. Leaving
    /// the loop early, or calling this with the timer stopped, fails the benchmark.
    ///
    /// Unlike Go's compiler, Rust's does not keep the body's inputs and results alive. Pass them
    /// through [`black_box`], or use [`iter`](Self::iter).
    #[doc(alias = "Loop")]
    #[inline]
    #[track_caller]
    pub fn looping(&mut self) -> bool {
        // Subtracting first makes it two instructions, too short to straddle a cache line.
        let (remaining, has_run_out) = self.looped.remaining.overflowing_sub(1);
        self.looped.remaining = remaining;
        !has_run_out || self.refill_and_take_one()
    }

    #[cold]
    #[track_caller]
    fn refill_and_take_one(&mut self) -> bool {
        self.looped.remaining = 0;
        let has_more = self.has_iterations();
        self.looped.remaining -= u64::from(has_more);
        has_more
    }

    /// Measures calls of `f`, and keeps the compiler from removing them or moving them out of the
    /// loop.
    ///
    /// ```
    /// fn join(b: &mut testing_b::B) {
    ///     let words = ["a", "b", "c"]; // not timed
    ///     b.iter(|| words.join(" "));
    /// }
    /// ```
    ///
    /// # Timing model
    ///
    /// As for [`looping`](Self::looping). Dropping the result is timed. What `f` captures is opaque
    /// to the compiler, but a literal inside `f` is not: pass that through [`black_box`].
    #[inline]
    #[track_caller]
    pub fn iter<R>(&mut self, mut f: impl FnMut() -> R) {
        self.looped.note_return_type(std::any::type_name::<R>());
        while self.has_iterations() {
            call_repeatedly(mem::take(&mut self.looped.remaining), &mut f);
        }
    }

    /// Whether any iterations remain, after extending the loop if none did.
    #[track_caller]
    pub(super) fn has_iterations(&mut self) -> bool {
        if self.looped.remaining == 0 {
            self.looped.remaining = self.extend_loop();
        }
        self.looped.remaining > 0
    }

    /// Begins, extends or ends the loop. Returns how many more iterations to run.
    #[cold]
    #[track_caller]
    fn extend_loop(&mut self) -> u64 {
        if !self.timer.is_running() {
            self.fatal("B.Loop called with timer stopped");
        }
        let done = self.looped.target;
        if done == 0 {
            self.n = 0;
            self.reset_timer();
            self.resets = 0;
        }
        self.looped.target = self.next_loop_target();
        if self.looped.target == done {
            self.looped.limit = None;
            self.stop_timer();
            self.n = done as usize;
            self.looped.is_done = true;
        }
        self.looped.target - done
    }

    fn next_loop_target(&mut self) -> u64 {
        let done = self.looped.target;
        if let Some(target) = self.next_slice(done) {
            return target;
        }
        let settings = &self.session.settings;
        let goal_ns = match settings.benchtime {
            BenchTime::Iterations(count) => return count,
            BenchTime::Nanoseconds(goal_ns) => goal_ns,
        };
        if done == 0 {
            self.looped.limit = settings.untimed_budget_ns().map(LoopLimit::new);
            return 1;
        }
        let elapsed_ns = self.timer.elapsed_ns();
        self.looped.was_cut &= elapsed_ns < goal_ns;
        if elapsed_ns >= goal_ns || self.looped.was_cut {
            return done;
        }
        predict_n(goal_ns, done, elapsed_ns, done)
    }
}

/// Hiding only the result would let the compiler do the work once, before the loop.
#[inline(always)]
pub(crate) fn call_repeatedly<R>(mut iterations: u64, f: &mut impl FnMut() -> R) {
    loop {
        // The compiler unrolls this for a tiny `f` only, whose loop would otherwise take twice as
        // long whenever it happened to straddle a cache line.
        for _ in 0..4 {
            if iterations == 0 {
                return;
            }
            iterations -= 1;
            black_box(black_box(&mut *f)());
        }
    }
}
