//! The timing loops for async routines. Each whole loop runs inside one `block_on`, setup included,
//! so that entering the executor is not timed and setup can use the runtime.

use std::hint::black_box;
use std::iter::repeat_with;
use std::time::{Duration, Instant};

use testing_b::B;

use crate::async_executor::AsyncExecutor;
use crate::measurement::{Measurement, WallTime};
use crate::{BatchSize, Bencher};

/// A batch grows until it outlasts a pause of the timer by far, or is slow to make.
const BATCH_TIMED: Duration = Duration::from_micros(50);
const BATCH_UNTIMED: Duration = Duration::from_millis(1);

/// A [`Bencher`] with an executor.
pub struct AsyncBencher<'a, 'b, A: AsyncExecutor, M: Measurement = WallTime> {
    bencher: &'b mut Bencher<'a, M>,
    executor: A,
}

impl<'a, M: Measurement> Bencher<'a, M> {
    /// Times async routines on `executor`.
    pub fn to_async<'b, A: AsyncExecutor>(&'b mut self, executor: A) -> AsyncBencher<'a, 'b, A, M> {
        AsyncBencher {
            bencher: self,
            executor,
        }
    }
}

impl<A: AsyncExecutor, M: Measurement> AsyncBencher<'_, '_, A, M> {
    /// As [`Bencher::iter`].
    pub fn iter<O, R, F>(&mut self, mut routine: R)
    where
        R: FnMut() -> F,
        F: Future<Output = O>,
    {
        let measured = self.bencher.measured();
        self.executor.block_on(async {
            let Some(b) = measured else {
                return drop(routine().await);
            };
            while b.looping() {
                black_box(black_box(&mut routine)().await);
            }
        });
    }

    /// As [`Bencher::iter_custom`].
    pub fn iter_custom<R, F>(&mut self, mut routine: R)
    where
        R: FnMut(u64) -> F,
        F: Future<Output = M::Value>,
    {
        let executor = &self.executor;
        (self.bencher).iter_custom(|count| executor.block_on(async { routine(count).await }));
    }

    /// As [`Bencher::iter_batched`].
    pub fn iter_batched<I, O, S, R, F>(&mut self, mut setup: S, mut routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> F,
        F: Future<Output = O>,
    {
        let consume = |input: &mut Option<I>| routine(input.take().expect("inputs are used once"));
        self.iter_batched_ref(|| Some(setup()), consume, size);
    }

    /// As [`Bencher::iter_batched_ref`].
    pub fn iter_batched_ref<I, O, S, R, F>(&mut self, mut setup: S, mut routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(&mut I) -> F,
        F: Future<Output = O>,
    {
        let measured = self.bencher.measured();
        self.executor.block_on(async {
            match measured {
                Some(b) => in_batches(b, size.limit(), setup, routine).await,
                None => drop(routine(&mut setup()).await),
            }
        });
    }

    /// As [`Bencher::iter_with_large_drop`].
    pub fn iter_with_large_drop<O, R, F>(&mut self, mut routine: R)
    where
        R: FnMut() -> F,
        F: Future<Output = O>,
    {
        self.iter_batched(|| (), |()| routine(), BatchSize::SmallInput);
    }

    /// As [`Bencher::iter_with_setup`].
    pub fn iter_with_setup<I, O, S, R, F>(&mut self, setup: S, routine: R)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> F,
        F: Future<Output = O>,
    {
        self.iter_batched(setup, routine, BatchSize::PerIteration);
    }

    /// As [`Bencher::iter_with_large_setup`].
    pub fn iter_with_large_setup<I, O, S, R, F>(&mut self, setup: S, routine: R)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> F,
        F: Future<Output = O>,
    {
        self.iter_batched(setup, routine, BatchSize::NumBatches(1));
    }
}

/// What `B::iter_with_ref` does, for a routine that must be awaited. Inputs are made, and inputs and
/// results dropped, while the timer is stopped.
async fn in_batches<I, F: Future>(
    b: &mut B,
    limit: u64,
    mut setup: impl FnMut() -> I,
    mut routine: impl FnMut(&mut I) -> F,
) {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    let (mut timed_before, mut setup_time) = (Duration::ZERO, Duration::ZERO);
    while b.looping() {
        if outputs.len() == inputs.len() {
            b.stop_timer();
            let timed = b.elapsed().saturating_sub(timed_before);
            let grows = timed < BATCH_TIMED && setup_time < BATCH_UNTIMED;
            let len = ((inputs.len() as u64) << u8::from(grows)).clamp(1, limit) as usize;
            black_box(&mut outputs).clear();
            inputs.clear();

            let began = Instant::now();
            inputs.extend(repeat_with(&mut setup).take(len));
            outputs.reserve(len);
            (timed_before, setup_time) = (b.elapsed(), began.elapsed());
            b.start_timer();
        }
        let input = black_box(&mut inputs[outputs.len()]);
        outputs.push(routine(input).await);
    }
    black_box(outputs);
}
