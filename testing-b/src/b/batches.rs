//! The loops that give each iteration a fresh input.
//!
//! Inputs are made off the clock, in batches so that one pause of the timer serves many.
//! [`batch_size`](super::batch_size) decides how many.

use std::hint::black_box;
use std::mem::{self, ManuallyDrop};

use super::B;
use super::batch_steps::Batches;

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
    /// ```text
    /// for each batch:
    ///     inputs = setup(), setup(), ...
    ///     start the timer
    ///     results = f(input), f(input), ...
    ///     stop the timer
    ///     drop(results)
    /// ```
    ///
    /// A batch holds about 50 µs of work, and at most 8 MiB and 64 open files, or else one input.
    /// All its setups run first, so they must not depend on the calls between them: for that there
    /// is [`iter_each`](Self::iter_each).
    ///
    /// Moving the input into `f` is timed, and so is dropping it unless `f` returns it, as above.
    /// [`iter_with_ref`](Self::iter_with_ref) does neither.
    #[doc(alias("iter_batched", "with_inputs", "bench_values"))]
    #[track_caller]
    pub fn iter_with<I, R>(&mut self, setup: impl FnMut() -> I, f: impl FnMut(I) -> R) {
        self.iter_by_value(u64::MAX, setup, f);
    }

    /// Like [`iter_with`](Self::iter_with), but the input stays where it is, and is dropped off the
    /// clock.
    ///
    /// ```
    /// fn sort(b: &mut testing_b::B) {
    ///     let input: [u32; 1024] = std::array::from_fn(|i| i as u32 * 7919 % 1000);
    ///     b.iter_with_ref(|| input, |numbers| numbers.sort_unstable());
    /// }
    /// ```
    ///
    /// # Timing model
    ///
    /// ```text
    /// for each batch:
    ///     inputs = setup(), setup(), ...
    ///     start the timer
    ///     results = f(&mut input), f(&mut input), ...
    ///     stop the timer
    ///     drop(results), drop(inputs)
    /// ```
    #[doc(alias("iter_batched_ref", "bench_refs"))]
    #[track_caller]
    pub fn iter_with_ref<I, R>(
        &mut self,
        setup: impl FnMut() -> I,
        mut f: impl FnMut(&mut I) -> R,
    ) {
        self.iter_batches::<I, R, false>(u64::MAX, setup, |input| black_box(&mut f)(input));
    }

    /// Runs one `setup` right before each call of `f`: for shared state and scarce resources.
    ///
    /// ```
    /// fn drain(b: &mut testing_b::B) {
    ///     let queue = std::cell::RefCell::new(Vec::new());
    ///     b.iter_each(
    ///         || queue.borrow_mut().extend((0..100).map(|n| n.to_string())),
    ///         |()| queue.borrow_mut().drain(..).map(|text| text.len()).sum::<usize>(),
    ///     );
    /// }
    /// ```
    ///
    /// # Timing model
    ///
    /// ```text
    /// N times:
    ///     input = setup()
    ///     start the timer
    ///     result = f(input)
    ///     stop the timer
    ///     drop(result)
    /// ```
    ///
    /// Each iteration's time includes about one reading of the clock, some tens of nanoseconds.
    #[doc(alias = "PerIteration")]
    #[track_caller]
    pub fn iter_each<I, R>(&mut self, setup: impl FnMut() -> I, f: impl FnMut(I) -> R) {
        self.iter_by_value(1, setup, f);
    }

    #[track_caller]
    fn iter_by_value<I, R>(
        &mut self,
        max_len: u64,
        setup: impl FnMut() -> I,
        mut f: impl FnMut(I) -> R,
    ) {
        self.iter_batches::<I, R, true>(max_len, setup, |input| {
            // In this order the input goes from its batch to `f` with no stop on the way.
            let f = black_box(&mut f);
            // SAFETY: `Inputs` gives each out once, and with `TAKEN` it does not drop those.
            f(unsafe { std::ptr::read(&raw const **input) })
        });
    }

    /// `TAKEN` says whether `f` moves its input out.
    #[track_caller]
    fn iter_batches<I, R, const TAKEN: bool>(
        &mut self,
        max_len: u64,
        mut setup: impl FnMut() -> I,
        mut f: impl FnMut(&mut ManuallyDrop<I>) -> R,
    ) {
        let mut batches = Batches::new::<I, R>(self, max_len, TAKEN);
        let mut inputs = Inputs::<I, TAKEN>::new();
        let mut outputs = Vec::new();
        while let Some(len) = batches.next_batch(self) {
            black_box(&mut outputs).clear();
            inputs.clear();
            inputs.slots.reserve(len as usize);
            outputs.reserve(len as usize);
            batches.make_inputs(|| inputs.slots.push(ManuallyDrop::new(setup())));
            while let Some(count) = batches.next_step(self) {
                inputs.call_next(count as usize, &mut f, &mut outputs);
            }
        }
        black_box(outputs);
    }
}

/// The inputs of one batch. `Vec::drain` would do, but it copies a large input several times.
struct Inputs<I, const TAKEN: bool> {
    slots: Vec<ManuallyDrop<I>>,
    /// How many have been given to a call. With `TAKEN`, those are gone.
    used: usize,
}

impl<I, const TAKEN: bool> Inputs<I, TAKEN> {
    fn new() -> Self {
        Self {
            slots: Vec::new(),
            used: 0,
        }
    }

    #[inline(always)]
    fn call_next<R>(
        &mut self,
        count: usize,
        f: &mut impl FnMut(&mut ManuallyDrop<I>) -> R,
        outputs: &mut Vec<R>,
    ) {
        let Self { slots, used } = self;
        let next = black_box(&mut slots[*used..][..count]);
        outputs.extend(next.iter_mut().map(|input| {
            *used += 1;
            f(input)
        }));
    }

    /// Drops the inputs that are still here.
    fn clear(&mut self) {
        let used = mem::take(&mut self.used);
        let first_left = if TAKEN { used } else { 0 };
        let len = self.slots.len();
        // SAFETY: the slots from `first_left` hold inputs, laid out as `I` is. The length goes to
        // zero first, so that a panic in a destructor cannot have them dropped again.
        unsafe {
            self.slots.set_len(0);
            let left = self.slots.as_mut_ptr().add(first_left).cast::<I>();
            std::ptr::slice_from_raw_parts_mut(left, len - first_left).drop_in_place();
        }
    }
}

impl<I, const TAKEN: bool> Drop for Inputs<I, TAKEN> {
    fn drop(&mut self) {
        self.clear();
    }
}
