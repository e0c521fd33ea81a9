//! criterion's timing loops, with the same things on the clock.

use std::time::Instant;

use testing_b::__private::adopt;
use testing_b::B;

use crate::measurement::{Measurement, WallTime};
use crate::pacing::{self, Pace, Pacing};
use crate::run::Loops;

/// How many inputs `iter_batched` may make ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::manual_non_exhaustive)] // A suite may name the last variant.
pub enum BatchSize {
    SmallInput,
    LargeInput,
    PerIteration,
    NumBatches(u64),
    NumIterations(u64),
    #[doc(hidden)]
    __NonExhaustive,
}

impl BatchSize {
    /// The most inputs that may exist at once, which a suite can rely on for a scarce resource.
    /// The other sizes are fractions of a sample, and are left to the harness, which bounds a
    /// batch by its time and memory.
    pub(crate) fn limit(self) -> u64 {
        match self {
            Self::PerIteration => 1,
            Self::NumIterations(count) => count.max(1),
            _ => u64::MAX,
        }
    }
}

/// What a benchmark's closure is given.
pub struct Bencher<'a, M: Measurement = WallTime> {
    b: &'a mut B,
    loops: Loops,
    measurement: &'a M,
    /// Of a measurement other than wall time, in the latest loop.
    total: M::Value,
}

impl<M: Measurement> Bencher<'_, M> {
    /// Calls a benchmark's closure, which must time something, and returns the measurement's total.
    pub(crate) fn call(
        b: &mut B,
        measurement: &M,
        f: &mut dyn FnMut(&mut Bencher<'_, M>),
    ) -> M::Value {
        let mut total = measurement.zero();
        let has_loop = Loops::measure_last(b, |b, loops| {
            let mut bencher = Bencher {
                b,
                loops,
                measurement,
                total: measurement.zero(),
            };
            f(&mut bencher);
            total = bencher.total;
            bencher.loops
        });
        if !has_loop {
            b.fatal("the benchmark called none of the `iter` methods");
        }
        total
    }

    /// Begins a loop, which `pacing` paces with the harness if it is the one to measure.
    pub(crate) fn begin<'s>(
        &'s mut self,
        pacing: impl FnOnce(Option<&'s mut B>) -> Pacing<'s>,
    ) -> Measuring<'s, M> {
        self.total = self.measurement.zero();
        Measuring {
            pacing: pacing(self.loops.measures_next().then_some(&mut *self.b)),
            measurement: self.measurement,
            started: None,
            total: &mut self.total,
        }
    }

    /// Times `routine`, and the dropping of what it returns.
    #[inline(never)]
    pub fn iter<O, R>(&mut self, routine: R)
    where
        R: FnMut() -> O,
    {
        pacing::repeat(&mut self.begin(Pacing::unbroken::<O>), routine);
    }

    /// Lets `routine` run a number of iterations and measure them itself.
    pub fn iter_custom<R>(&mut self, mut routine: R)
    where
        R: FnMut(u64) -> M::Value,
    {
        let routine: &mut dyn FnMut(u64) -> M::Value = std::hint::black_box(&mut routine);
        if !self.loops.measures_next() {
            return drop(routine(1));
        }
        self.total = self.measurement.zero();
        adopt::iter_custom(self.b, |iterations| {
            let began = Instant::now();
            let value = routine(iterations);
            M::wall_time(&value).unwrap_or_else(|| {
                self.total = self.measurement.add(&self.total, &value);
                began.elapsed()
            })
        });
    }

    /// Times `routine` on inputs from `setup`. Its results are dropped off the clock.
    pub fn iter_batched<I, O, S, R>(&mut self, setup: S, routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> O,
    {
        let mut pace = self.begin(|b| Pacing::batched::<I, O>(b, size.limit(), true));
        pacing::by_value(&mut pace, setup, routine);
    }

    /// Like [`iter_batched`](Self::iter_batched), but the inputs are dropped off the clock too.
    pub fn iter_batched_ref<I, O, S, R>(&mut self, setup: S, routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(&mut I) -> O,
    {
        let mut pace = self.begin(|b| Pacing::batched::<I, O>(b, size.limit(), false));
        pacing::by_reference(&mut pace, setup, routine);
    }

    /// Times `routine`, and drops its results off the clock.
    pub fn iter_with_large_drop<O, R>(&mut self, mut routine: R)
    where
        R: FnMut() -> O,
    {
        self.iter_batched(|| (), |()| routine(), BatchSize::SmallInput);
    }

    /// Times `routine`, with one call of `setup` right before each.
    pub fn iter_with_setup<I, O, S, R>(&mut self, setup: S, routine: R)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> O,
    {
        self.iter_batched(setup, routine, BatchSize::PerIteration);
    }

    /// Times `routine` on inputs that are made ahead.
    pub fn iter_with_large_setup<I, O, S, R>(&mut self, setup: S, routine: R)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> O,
    {
        self.iter_batched(setup, routine, BatchSize::NumBatches(1));
    }
}

/// A loop's pace, with the suite's own measurement running during each step.
pub(crate) struct Measuring<'a, M: Measurement> {
    pacing: Pacing<'a>,
    measurement: &'a M,
    started: Option<M::Intermediate>,
    total: &'a mut M::Value,
}

impl<M: Measurement> Pace for Measuring<'_, M> {
    fn next_batch(&mut self) -> Option<u64> {
        self.pacing.next_batch()
    }

    fn next_step(&mut self) -> Option<u64> {
        if M::is_wall_time() {
            return self.pacing.next_step();
        }
        if let Some(started) = self.started.take() {
            let value = self.measurement.end(started);
            *self.total = self.measurement.add(self.total, &value);
        }
        let count = self.pacing.next_step()?;
        self.started = Some(self.measurement.start());
        Some(count)
    }
}
