//! criterion's timing loops, each as the testing-b loop that has the same things on the clock.

use std::hint::black_box;
use std::marker::PhantomData;
use std::time::Instant;

use testing_b::__private::adopt;
use testing_b::B;

use crate::measurement::{Measurement, WallTime};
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
    measurement: PhantomData<&'a M>,
}

impl<'a, M: Measurement> Bencher<'a, M> {
    /// Calls a benchmark's closure, which must time something.
    pub(crate) fn call(b: &'a mut B, f: &mut dyn FnMut(&mut Bencher<'_, M>)) {
        let mut bencher = Self {
            b,
            loops: Loops::default(),
            measurement: PhantomData,
        };
        f(&mut bencher);
        if bencher.loops.is_empty() {
            (bencher.b).fatal("the benchmark called none of the `iter` methods");
        }
    }

    /// The harness, if the loop that is beginning is the one to measure. Any other runs once.
    pub(crate) fn measured(&mut self) -> Option<&mut B> {
        self.loops.measures_next(self.b).then_some(self.b)
    }

    /// Times `routine`, and the dropping of what it returns.
    pub fn iter<O, R>(&mut self, mut routine: R)
    where
        R: FnMut() -> O,
    {
        match self.measured() {
            Some(b) => b.iter(routine),
            None => drop(black_box(routine())),
        }
    }

    /// Lets `routine` run a number of iterations and say how long they took. If it answers in
    /// another measurement than wall time, the whole call is timed instead.
    pub fn iter_custom<R>(&mut self, mut routine: R)
    where
        R: FnMut(u64) -> M::Value,
    {
        let Some(b) = self.measured() else {
            return drop(routine(1));
        };
        adopt::iter_custom(b, |iterations| {
            let began = Instant::now();
            let value = routine(iterations);
            M::wall_time(&value).unwrap_or_else(|| began.elapsed())
        });
    }

    /// Times `routine` on inputs from `setup`. Its results are dropped off the clock.
    pub fn iter_batched<I, O, S, R>(&mut self, mut setup: S, mut routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> O,
    {
        let Some(b) = self.measured() else {
            return drop(black_box(routine(setup())));
        };
        adopt::limit_batches(b, size.limit());
        b.iter_with(setup, routine);
    }

    /// Like [`iter_batched`](Self::iter_batched), but the inputs are dropped off the clock too.
    pub fn iter_batched_ref<I, O, S, R>(&mut self, mut setup: S, mut routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(&mut I) -> O,
    {
        let Some(b) = self.measured() else {
            return drop(black_box(routine(&mut setup())));
        };
        adopt::limit_batches(b, size.limit());
        b.iter_with_ref(setup, routine);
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
