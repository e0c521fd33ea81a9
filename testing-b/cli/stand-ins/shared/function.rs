//! Benchmarks that are plain functions of a [`Bencher`], as libtest and the bencher crate have them.

use std::ptr::NonNull;

use testing_b::__private::adopt::Terms;
use testing_b::__private::outline::Code;
use testing_b::B;

use crate::pacing::Pacing;
use crate::run::{self, Loops};

const TERMS: Terms = Terms {
    awaiting: "b.iter(|| runtime.block_on(work()))",
    ..Terms::NATIVE
};

/// What a benchmark function is given.
pub struct Bencher {
    /// A pointer, because suites name this type without a lifetime. It is valid for as long as
    /// they can reach it: [`offer`] makes the only `Bencher`, and lends it for one call.
    b: NonNull<B>,
    loops: Loops,
    /// How many bytes one iteration processes, which adds MB/s to the result.
    pub bytes: u64,
}

// SAFETY: the pointer stands for a `&mut B`, and the bound says that one may be sent.
unsafe impl Send for Bencher where B: Send {}
// SAFETY: nothing reaches the `B` through a shared `Bencher`.
unsafe impl Sync for Bencher {}

impl Bencher {
    /// Begins a loop whose routine returns a `T`.
    pub(crate) fn begin<T>(&mut self) -> Pacing<'_> {
        let is_measured = self.loops.measures_next();
        Pacing::unbroken::<T>(is_measured.then_some(self.harness()))
    }

    pub(crate) fn harness(&mut self) -> &mut B {
        // SAFETY: the `B` outlives this `Bencher`, and is not used otherwise while that is lent.
        unsafe { self.b.as_mut() }
    }
}

/// Offers a function to the harness. An ignored one is skipped, which `-v` shows.
pub(crate) fn offer(
    name: &str,
    is_ignored: bool,
    code: Code,
    mut function: impl FnMut(&mut Bencher) -> Result<(), String>,
) {
    // To ignore a benchmark is to change what it leaves for later ones.
    let nothing: fn() = || {};
    let code = if is_ignored {
        Code::of_function(nothing as *const ())
    } else {
        code
    };
    run::offer(name, &TERMS, code, |b| {
        if is_ignored {
            b.skip_now();
        }
        let has_loop = Loops::measure_last(b, |b, loops| {
            let mut bencher = Bencher {
                b: NonNull::from(&mut *b),
                loops,
                bytes: 0,
            };
            if let Err(message) = function(&mut bencher) {
                b.fatal(message);
            }
            b.set_bytes(bencher.bytes.try_into().unwrap_or(i64::MAX));
            bencher.loops
        });
        if !has_loop {
            // Such functions return early to skip themselves, and their own harness lets them.
            b.skip("the function did not call `iter`");
        }
    });
}
