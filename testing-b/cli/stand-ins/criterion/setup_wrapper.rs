//! criterion2's loop for a routine that borrows from its setup.

use std::marker::PhantomData;

use crate::measurement::Measurement;
use crate::pacing::{Pace, Pacing};
use crate::{Bencher, black_box};

impl<'a, M: Measurement> Bencher<'a, M> {
    /// Calls `setup` for each iteration. Only what that passes to [`WrapperRunner::run`] is timed.
    #[inline(never)]
    pub fn iter_with_setup_wrapper<S>(&mut self, mut setup: S)
    where
        S: FnMut(&mut WrapperRunner<'a, '_, M>),
    {
        let mut pace = self.begin(|b| Pacing::batched::<(), ()>(b, 1, false));
        while pace.next_batch().is_some() {
            let mut runner = WrapperRunner {
                pace: Some(&mut pace),
                measurement: PhantomData,
            };
            setup(&mut runner);
            assert!(runner.pace.is_none(), "the setup did not call `run`");
        }
    }
}

/// What the setup of one iteration is given.
pub struct WrapperRunner<'a, 'b, M: Measurement> {
    /// `None` once the iteration has run.
    pace: Option<&'b mut dyn Pace>,
    measurement: PhantomData<&'a M>,
}

impl<M: Measurement> WrapperRunner<'_, '_, M> {
    /// Times `routine`.
    pub fn run<O, R: FnOnce() -> O>(&mut self, routine: R) -> O {
        let pace = self.pace.take().expect("the setup called `run` twice");
        pace.next_step();
        let output = routine();
        pace.next_step();
        black_box(output)
    }
}
