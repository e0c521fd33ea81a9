//! divan's timing loops. All of them make inputs, and drop results, off the clock.

use std::fmt;
use std::hint::black_box;
use std::mem::needs_drop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use testing_b::B;

use crate::counter::{AsCount, Counter, Counts, IntoCounter, Kind};
use crate::pacing::{self, Pace, Pacing};
use crate::team;

/// One call of a benchmark function.
pub(crate) struct Call<'b> {
    /// Without it, the loop runs once and is not measured.
    pub(crate) b: Option<&'b mut B>,
    pub(crate) threads: usize,
    /// The most inputs and results that a thread may have alive.
    pub(crate) limit: u64,
    pub(crate) counts: Counts,
    pub(crate) has_looped: bool,
}

impl Call<'_> {
    /// The pace of a loop that keeps its inputs and results, or of one that has nothing to keep.
    fn pacing<I, O>(&mut self, has_inputs: bool, moves_inputs: bool) -> Pacing<'_> {
        self.has_looped = true;
        let b = self.b.as_deref_mut();
        match has_inputs || needs_drop::<O>() || self.threads > 1 {
            true => Pacing::batched::<I, O>(b, self.limit, moves_inputs),
            false => Pacing::unbroken::<O>(b),
        }
    }
}

/// What a benchmark function is given.
#[must_use = "nothing is measured until a `bench` method is called"]
pub struct Bencher<'a, 'b, C = ()> {
    pub(crate) call: &'a mut Call<'b>,
    pub(crate) inputs: C,
}

impl<C> fmt::Debug for Bencher<'_, '_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bencher").finish_non_exhaustive()
    }
}

impl<C> Bencher<'_, '_, C> {
    /// Says how much work each iteration does.
    pub fn counter<K: IntoCounter>(self, counter: K) -> Self {
        self.call.counts = self.call.counts.with(counter);
        self
    }
}

impl<'a, 'b> Bencher<'a, 'b> {
    /// Times `routine` on each of the benchmark's threads.
    pub fn bench<O, R: Fn() -> O + Sync>(self, routine: R) {
        let threads = self.call.threads;
        let pacing = self.call.pacing::<(), O>(false, false);
        team::run(threads, pacing, &|pace| without_inputs(pace, &routine));
    }

    /// Times `routine` on this thread alone.
    pub fn bench_local<O, R: FnMut() -> O>(self, routine: R) {
        self.call.threads = 1;
        without_inputs(&mut self.call.pacing::<(), O>(false, false), routine);
    }

    /// Has each iteration take a fresh input from `make`.
    // A bound on `make` would settle which `Fn` traits a closure has, before it is known which it needs.
    pub fn with_inputs<G, I>(self, make: G) -> Bencher<'a, 'b, Inputs<G, I>> {
        Bencher {
            call: self.call,
            inputs: Inputs {
                make,
                counters: InputCounters::default(),
            },
        }
    }
}

impl<I, G: FnMut() -> I> Bencher<'_, '_, Inputs<G, I>> {
    /// Works out each iteration's amount of work from its input.
    pub fn input_counter<K, F>(self, count: F) -> Self
    where
        K: IntoCounter,
        F: Fn(&I) -> K + Sync + 'static,
    {
        let amount = move |input: &I| count(input).into_counter().amount();
        self.counting(K::Counter::KIND, Box::new(amount))
    }

    /// Takes the inputs themselves for amounts.
    pub fn count_inputs_as<K: Counter>(self) -> Self
    where
        I: AsCount,
    {
        self.counting(K::KIND, Box::new(|input: &I| input.as_count()))
    }

    fn counting(mut self, kind: Kind, amount: Box<Amount<I>>) -> Self {
        (self.inputs.counters.each).push((kind, amount, AtomicU64::new(0)));
        self
    }

    /// Times `routine` on each thread. It takes its input, so dropping that is timed.
    pub fn bench_values<O, R: Fn(I) -> O + Sync>(self, routine: R)
    where
        G: Fn() -> I + Sync,
    {
        let (Inputs { make, counters }, threads) = (self.inputs, self.call.threads);
        team::run(threads, self.call.pacing::<I, O>(true, true), &|pace| {
            by_value(pace, || counters.count(make()), &routine);
        });
        counters.average_into(&mut self.call.counts);
    }

    /// Times `routine` on each thread. It borrows its input.
    pub fn bench_refs<O, R: Fn(&mut I) -> O + Sync>(self, routine: R)
    where
        G: Fn() -> I + Sync,
    {
        let (Inputs { make, counters }, threads) = (self.inputs, self.call.threads);
        team::run(threads, self.call.pacing::<I, O>(true, false), &|pace| {
            by_reference(pace, || counters.count(make()), &routine);
        });
        counters.average_into(&mut self.call.counts);
    }

    /// As [`bench_values`](Self::bench_values), on this thread alone.
    pub fn bench_local_values<O, R: FnMut(I) -> O>(self, routine: R) {
        let Inputs { mut make, counters } = self.inputs;
        let setup = || counters.count(make());
        by_value(&mut self.call.pacing::<I, O>(true, true), setup, routine);
        counters.average_into(&mut self.call.counts);
    }

    /// As [`bench_refs`](Self::bench_refs), on this thread alone.
    pub fn bench_local_refs<O, R: FnMut(&mut I) -> O>(self, routine: R) {
        let Inputs { mut make, counters } = self.inputs;
        let setup = || counters.count(make());
        by_reference(&mut self.call.pacing::<I, O>(true, false), setup, routine);
        counters.average_into(&mut self.call.counts);
    }
}

// divan stores a result only if it has something to drop. Any other it hides and forgets.

#[inline(never)]
fn without_inputs<O>(pace: &mut dyn Pace, mut routine: impl FnMut() -> O) {
    if const { needs_drop::<O>() } {
        pacing::by_value(pace, || (), move |()| routine());
    } else {
        pacing::repeat(pace, routine);
    }
}

fn by_value<I, O>(pace: &mut dyn Pace, setup: impl FnMut() -> I, mut routine: impl FnMut(I) -> O) {
    if const { needs_drop::<O>() } {
        pacing::by_value(pace, setup, routine);
    } else {
        pacing::by_value(pace, setup, move |input| _ = black_box(routine(input)));
    }
}

fn by_reference<I, O>(
    pace: &mut dyn Pace,
    setup: impl FnMut() -> I,
    mut routine: impl FnMut(&mut I) -> O,
) {
    if const { needs_drop::<O>() } {
        pacing::by_reference(pace, setup, routine);
    } else {
        pacing::by_reference(pace, setup, move |input| _ = black_box(routine(input)));
    }
}

/// How a [`Bencher`] makes and counts its inputs.
pub struct Inputs<G, I> {
    make: G,
    counters: InputCounters<I>,
}

type Amount<I> = dyn Fn(&I) -> u64 + Sync;

struct InputCounters<I> {
    /// Each with its total so far. Of two with one kind, the later counts.
    each: Vec<(Kind, Box<Amount<I>>, AtomicU64)>,
    inputs: AtomicU64,
}

impl<I> Default for InputCounters<I> {
    fn default() -> Self {
        Self {
            each: Vec::new(),
            inputs: AtomicU64::new(0),
        }
    }
}

impl<I> InputCounters<I> {
    fn count(&self, input: I) -> I {
        if !self.each.is_empty() {
            self.inputs.fetch_add(1, Relaxed);
        }
        for (_, amount, total) in &self.each {
            total.fetch_add(amount(&input), Relaxed);
        }
        input
    }

    fn average_into(self, counts: &mut Counts) {
        let inputs = self.inputs.into_inner() as f64;
        for (kind, _, total) in self.each {
            counts.set(kind, total.into_inner() as f64 / inputs);
        }
    }
}
