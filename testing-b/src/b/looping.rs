//! The loops that find their own N within one call of the benchmark function.
//!
//! The [`Pacer`](super::host::Pacer) grants iterations many at a time. The timed path only counts
//! them down, and asks again when they run out.

use std::hint::black_box;
use std::mem;
use std::time::Duration;

use super::B;
use super::batch_size::Batching;
use crate::measure::maxwall::LoopLimit;
use crate::measure::timer::Timer;

/// A call of `iter_custom`'s function cannot be interrupted, so it is kept to about this long.
const CUSTOM_CALL_NS: u64 = 1_000_000_000;

/// What a loop and its pacer both know.
#[derive(Default)]
pub(crate) struct Progress {
    /// The iterations granted so far. They are all done whenever the pacer is asked.
    pub(crate) n: u64,
    /// Calls of `reset_timer`, counted anew from the start of the loop.
    pub(crate) resets: u64,
    /// The pacer's bound on untimed work.
    pub(crate) limit: Option<LoopLimit>,
    /// That bound has been reached.
    pub(crate) was_cut: bool,
    /// The time of the first iteration, if the pacer has noted it.
    pub(crate) first_ns: u64,
    pub(crate) warm_up_n: u64,
    pub(super) warm_up_ns: u64,
}

impl Progress {
    /// Takes everything so far for a warm-up, and measures anew from here.
    pub(crate) fn end_warm_up(&mut self, timer: &mut Timer) {
        self.warm_up_n = mem::take(&mut self.n);
        self.warm_up_ns = timer.elapsed_ns();
        timer.reset();
    }

    pub(super) fn note_reset(&mut self) {
        self.resets += 1;
        self.warm_up_ns = 0;
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    NotBegun,
    Running,
    Done,
}

/// The loop of one call. A granted iteration that has not started is in one of its three counts.
#[derive(Default)]
pub(super) struct Loop {
    /// Iterations that may start without a look at the clock.
    remaining: u64,
    /// Holds `remaining` while the timer is stopped, so that one test covers both conditions.
    suspended: u64,
    /// Iterations that become `remaining` one at a time, so that each can be timed. This keeps
    /// `-metrics=latency` off the usual path.
    withheld: u64,
    stage: Stage,
    pub(super) progress: Progress,
    /// It is [`B::looping`], whose count lives in the `B` and not in a register.
    pub(super) counts_in_memory: bool,
    pub(super) returns_future: bool,
    pub(super) supplies_time: bool,
    /// Set by the loops that make inputs.
    pub(super) batching: Option<Batching>,
}

impl Loop {
    pub(super) fn has_begun(&self) -> bool {
        self.stage != Stage::NotBegun
    }

    pub(super) fn is_running(&self) -> bool {
        self.stage == Stage::Running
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
        let Progress {
            n, limit, was_cut, ..
        } = &mut self.progress;
        if limit
            .as_mut()
            .is_some_and(|limit| limit.is_spent_by(untimed_ns, *n == 1))
        {
            *n -= mem::take(&mut self.suspended) + mem::take(&mut self.withheld);
            *was_cut = true;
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

    /// Notes whether the body returns a future. Stable Rust cannot ask, but the name gives it away.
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
    /// The condition of a `while` loop whose body is the code to measure. It turns false once enough
    /// iterations have been timed.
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
    /// ```text
    /// first call: reset the timer
    /// N times: the body, and the dropping of its locals
    /// last call: stop the timer
    /// ```
    ///
    /// Leaving the loop early, or calling this with the timer stopped, fails the benchmark.
    ///
    /// Unlike Go's compiler, Rust's does not keep the body's inputs and results alive. Pass them
    /// through [`black_box`], or use [`iter`](Self::iter).
    #[doc(alias = "Loop")]
    #[inline]
    #[track_caller]
    pub fn looping(&mut self) -> bool {
        take_one(&mut self.call.looped.remaining) || self.refill_and_take_one()
    }

    #[cold]
    #[track_caller]
    fn refill_and_take_one(&mut self) -> bool {
        self.call.looped.remaining = 0;
        self.call.looped.counts_in_memory = true;
        let has_more = self.has_iterations();
        self.call.looped.remaining -= u64::from(has_more);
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
    /// ```text
    /// start the timer
    /// N times: drop(f())
    /// stop the timer
    /// ```
    ///
    /// So dropping the result is timed, and the code around the call is not. What `f` captures is
    /// opaque to the compiler, but a literal inside `f` is not: pass that through [`black_box`].
    #[inline]
    #[track_caller]
    pub fn iter<R>(&mut self, mut f: impl FnMut() -> R) {
        self.note_return_type::<R>();
        while let Some(iterations) = self.take_iterations() {
            call_repeatedly(iterations, &mut f);
        }
    }

    /// Has `f` run and time each number of iterations itself, as criterion's `iter_custom` does.
    #[track_caller]
    pub(crate) fn iter_custom(&mut self, f: &mut dyn FnMut(u64) -> Duration) {
        self.call.looped.supplies_time = true;
        let mut most = 1;
        while self.has_iterations() {
            let n = self.call.looped.remaining.min(most);
            self.call.looped.remaining -= n;
            let began_at = self.context.clock.now();
            let timed_ns = u64::try_from(f(n).as_nanos()).unwrap_or(u64::MAX);
            let wall_ns = self.context.clock.since(began_at);
            self.timer.supply(timed_ns);
            self.call.looped.suspend();
            self.call.looped.charge(wall_ns.saturating_sub(timed_ns));
            self.call.looped.resume();
            // The next call may at least double, since the time may be setup that each call repeats.
            most = (CUSTOM_CALL_NS.saturating_mul(n) / wall_ns.max(1)).max(2 * n);
        }
    }

    /// Takes all the iterations that may start now, for a loop that counts them itself.
    #[track_caller]
    pub(crate) fn take_iterations(&mut self) -> Option<u64> {
        (self.has_iterations()).then(|| mem::take(&mut self.call.looped.remaining))
    }

    pub(crate) fn note_return_type<R>(&mut self) {
        (self.call.looped).note_return_type(std::any::type_name::<R>());
    }

    /// Adds time that the loop has measured itself. Only such time then counts.
    pub(crate) fn supply_time(&mut self, time: Duration) {
        self.call.looped.supplies_time = true;
        (self.timer).supply(u64::try_from(time.as_nanos()).unwrap_or(u64::MAX));
    }

    /// Forgets this call's loop, so that another can be measured in its place.
    pub(crate) fn start_over(&mut self) {
        self.call.looped = Loop::default();
        self.start_timer();
    }

    /// Whether any iterations remain, after asking for more if none did.
    #[inline]
    #[track_caller]
    pub(super) fn has_iterations(&mut self) -> bool {
        if self.call.looped.remaining == 0 {
            self.call.looped.remaining = self.refill();
        }
        self.call.looped.remaining > 0
    }

    /// How many iterations may start now: all that the pacer grants, or one if each is timed.
    #[cold]
    #[track_caller]
    fn refill(&mut self) -> u64 {
        if !self.timer.is_running() {
            self.fatal("B.Loop called with timer stopped");
        }
        let looped = &self.call.looped;
        if !self.context.metrics.latency || looped.batching.is_some() || looped.supplies_time {
            return self.ask_pacer();
        }
        if looped.is_running() {
            self.timer.lap();
        }
        if self.call.looped.withheld == 0 {
            self.call.looped.withheld = self.ask_pacer();
        }
        let one = self.call.looped.withheld.min(1);
        self.call.looped.withheld -= one;
        one
    }

    /// Begins, extends or ends the loop. Returns how many more iterations to run.
    #[inline(never)]
    fn ask_pacer(&mut self) -> u64 {
        if !self.call.looped.has_begun() {
            self.call.n = 0;
            self.reset_timer();
            self.call.looped.progress.resets = 0;
            self.call.looped.stage = Stage::Running;
        }
        let progress = &mut self.call.looped.progress;
        let more = self.pacer.next(progress, &mut self.timer, &self.record);
        progress.n += more;
        if more == 0 {
            progress.limit = None;
            self.call.n = (progress.warm_up_n + progress.n) as usize;
            self.stop_timer();
            self.call.looped.stage = Stage::Done;
        }
        more
    }
}

/// Counts `remaining` down. False if it had run out, and is now to be set anew.
#[inline(always)]
pub(crate) fn take_one(remaining: &mut u64) -> bool {
    // Subtracting first makes it two instructions, too short to straddle a cache line.
    let has_run_out;
    (*remaining, has_run_out) = remaining.overflowing_sub(1);
    !has_run_out
}

/// Calls `f` through a pointer that is hidden from the compiler. Hiding only the result would let it
/// do the work once, before the loop.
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
