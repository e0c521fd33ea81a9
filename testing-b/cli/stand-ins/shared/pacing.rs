//! How many iterations a stand-in's loop runs, and when its clock does.
//!
//! The stand-ins write their timed loops themselves, so that the compiler sees what it would in the
//! suite's own harness. Each loop goes through its iterations in *batches*, before which it may make
//! inputs off the clock, and through each batch in *steps*, which are on the clock.

#![allow(dead_code, reason = "each stand-in needs only some of the loops")]

use std::hint;
use std::iter::repeat_with;

use testing_b::__private::adopt::{self, Batches};
use testing_b::B;

// The stand-in's own, since the harnesses hide a value in different ways.
use crate::black_box;

/// What a loop asks.
pub(crate) trait Pace {
    /// How many iterations the next batch has. `None` ends the loop.
    fn next_batch(&mut self) -> Option<u64>;

    /// How many of them to run now. `None` ends the batch.
    fn next_step(&mut self) -> Option<u64>;
}

/// The pace that the harness sets. Without a harness the loop is not measured, and runs once.
pub(crate) struct Pacing<'a> {
    pub(crate) b: Option<&'a mut B>,
    /// Set if the timer stops between batches.
    batches: Option<Batches>,
    /// Otherwise a batch is one step of this length.
    step: Option<u64>,
    has_begun: bool,
}

impl<'a> Pacing<'a> {
    /// For a loop that does nothing between batches. Its routine returns an `O`.
    pub(crate) fn unbroken<O>(mut b: Option<&'a mut B>) -> Self {
        if let Some(b) = &mut b {
            adopt::note_return_type::<O>(b);
        }
        Self {
            b,
            batches: None,
            step: None,
            has_begun: false,
        }
    }

    /// For a loop that keeps a batch of inputs and results alive, of at most `limit`.
    pub(crate) fn batched<I, O>(mut b: Option<&'a mut B>, limit: u64, moves_inputs: bool) -> Self {
        let batches = (b.as_mut()).map(|b| Batches::new::<I, O>(b, limit, moves_inputs));
        Self {
            batches,
            ..Self::unbroken::<O>(b)
        }
    }
}

impl Pace for Pacing<'_> {
    fn next_batch(&mut self) -> Option<u64> {
        self.step = match (&mut self.b, &mut self.batches) {
            (Some(b), Some(batches)) => return batches.next_batch(b),
            (Some(b), None) => adopt::take_iterations(b),
            (None, _) => (!self.has_begun).then_some(1),
        };
        self.has_begun = true;
        self.step
    }

    #[inline]
    fn next_step(&mut self) -> Option<u64> {
        match (&mut self.b, &mut self.batches) {
            (Some(b), Some(batches)) => batches.next_step(b),
            _ => self.step.take(),
        }
    }
}

// Each of these calls `routine` in one place, as the other harnesses do. A second call, as for a loop
// that is not measured, would make the compiler less willing to inline it.

/// Times `routine`, and the dropping of its result.
#[inline(always)]
pub(crate) fn repeat<O>(pace: &mut dyn Pace, mut routine: impl FnMut() -> O) {
    while pace.next_batch().is_some() {
        while let Some(count) = pace.next_step() {
            for _ in 0..count {
                black_box(routine());
            }
        }
    }
}

/// Times `routine` on inputs that it takes. Results are dropped off the clock.
#[inline(never)]
pub(crate) fn by_value<I, O>(
    pace: &mut dyn Pace,
    mut setup: impl FnMut() -> I,
    mut routine: impl FnMut(I) -> O,
) {
    let mut held = Held::new();
    while let Some(len) = pace.next_batch() {
        let (inputs, outputs) = held.renew(len, &mut setup);
        let mut inputs = inputs.drain(..);
        while let Some(count) = pace.next_step() {
            outputs.extend(inputs.by_ref().take(count as usize).map(&mut routine));
        }
    }
}

/// Times `routine` on inputs that it borrows. Those too are dropped off the clock.
#[inline(never)]
pub(crate) fn by_reference<I, O>(
    pace: &mut dyn Pace,
    mut setup: impl FnMut() -> I,
    mut routine: impl FnMut(&mut I) -> O,
) {
    let mut held = Held::new();
    while let Some(len) = pace.next_batch() {
        let (inputs, outputs) = held.renew(len, &mut setup);
        while let Some(count) = pace.next_step() {
            let next = &mut inputs[outputs.len()..][..count as usize];
            outputs.extend(next.iter_mut().map(&mut routine));
        }
    }
}

/// What a batch keeps alive. The results come first, and so are dropped first.
pub(crate) struct Held<I, O> {
    outputs: Vec<O>,
    inputs: Vec<I>,
}

impl<I, O> Held<I, O> {
    pub(crate) fn new() -> Self {
        Self {
            outputs: Vec::new(),
            inputs: Vec::new(),
        }
    }

    /// Drops the last batch, and makes room for one of `len`. The compiler must take what is put
    /// there to be read and changed by any call.
    pub(crate) fn clear(&mut self, len: u64) -> (&mut Vec<I>, &mut Vec<O>) {
        self.outputs.clear();
        self.inputs.clear();
        self.outputs.reserve(len as usize);
        self.inputs.reserve(len as usize);
        hint::black_box((self.inputs.as_mut_ptr(), self.outputs.as_mut_ptr()));
        (&mut self.inputs, &mut self.outputs)
    }

    /// The same, and makes the inputs.
    pub(crate) fn renew(
        &mut self,
        len: u64,
        setup: impl FnMut() -> I,
    ) -> (&mut Vec<I>, &mut Vec<O>) {
        let (inputs, outputs) = self.clear(len);
        inputs.extend(repeat_with(setup).take(len as usize));
        (inputs, outputs)
    }
}
