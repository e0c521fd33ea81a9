//! The timing loops for async routines. Each whole loop runs inside one `block_on`, setup included,
//! so that entering the executor is not timed and setup can use the runtime.

use crate::async_executor::AsyncExecutor;
use crate::measurement::{Measurement, WallTime};
use crate::pacing::{Held, Pace, Pacing};
use crate::{BatchSize, Bencher, black_box};

/// A [`Bencher`] with an executor.
pub struct AsyncBencher<'a, 'b, A: AsyncExecutor, M: Measurement = WallTime> {
    pub(crate) bencher: &'b mut Bencher<'a, M>,
    pub(crate) executor: A,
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
    #[inline(never)]
    pub fn iter<O, R, F>(&mut self, mut routine: R)
    where
        R: FnMut() -> F,
        F: Future<Output = O>,
    {
        let pace: &mut dyn Pace = &mut self.bencher.begin(Pacing::unbroken::<()>);
        self.executor.block_on(async {
            while pace.next_batch().is_some() {
                while let Some(count) = pace.next_step() {
                    for _ in 0..count {
                        black_box(routine().await);
                    }
                }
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
    pub fn iter_batched<I, O, S, R, F>(&mut self, mut setup: S, routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> F,
        F: Future<Output = O>,
    {
        self.iter_batched_async_setup(|| std::future::ready(setup()), routine, size);
    }

    /// criterion2's form of that, whose setup is async too.
    #[inline(never)]
    pub fn iter_batched_async_setup<G, I, O, S, R, F>(
        &mut self,
        mut setup: S,
        mut routine: R,
        size: BatchSize,
    ) where
        S: FnMut() -> G,
        G: Future<Output = I>,
        R: FnMut(I) -> F,
        F: Future<Output = O>,
    {
        let pacing = |b| Pacing::batched::<I, O>(b, size.limit(), true);
        let pace: &mut dyn Pace = &mut self.bencher.begin(pacing);
        self.executor.block_on(async {
            let mut held = Held::new();
            while let Some(len) = pace.next_batch() {
                let (inputs, outputs) = held.clear(len);
                for _ in 0..len {
                    inputs.push(setup().await);
                }
                let mut inputs = inputs.drain(..);
                while let Some(count) = pace.next_step() {
                    for input in inputs.by_ref().take(count as usize) {
                        outputs.push(routine(input).await);
                    }
                }
            }
        });
    }

    /// As [`Bencher::iter_batched_ref`].
    #[inline(never)]
    pub fn iter_batched_ref<I, O, S, R, F>(&mut self, mut setup: S, mut routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(&mut I) -> F,
        F: Future<Output = O>,
    {
        let pacing = |b| Pacing::batched::<I, O>(b, size.limit(), false);
        let pace: &mut dyn Pace = &mut self.bencher.begin(pacing);
        self.executor.block_on(async {
            let mut held = Held::new();
            while let Some(len) = pace.next_batch() {
                let (inputs, outputs) = held.renew(len, &mut setup);
                while let Some(count) = pace.next_step() {
                    for input in &mut inputs[outputs.len()..][..count as usize] {
                        outputs.push(routine(input).await);
                    }
                }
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
