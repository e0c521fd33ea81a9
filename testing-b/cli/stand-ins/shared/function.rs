//! Benchmarks that are plain functions of a [`Bencher`], as libtest and the bencher crate have them.

use std::hint::black_box;
use std::ptr::NonNull;

use testing_b::B;

use crate::run::{self, Loops};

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
    /// Measures calls of `routine`, and the dropping of what it returns.
    pub fn iter<T, F: FnMut() -> T>(&mut self, mut routine: F) {
        // SAFETY: the `B` outlives this `Bencher`, and is not used otherwise while that is lent.
        let b = unsafe { self.b.as_mut() };
        if self.loops.measures_next(b) {
            b.iter(routine);
        } else {
            black_box(routine());
        }
    }
}

/// Offers a function to the harness. An ignored one is skipped, which `-v` shows.
pub(crate) fn offer(
    name: &str,
    is_ignored: bool,
    mut function: impl FnMut(&mut Bencher) -> Result<(), String>,
) {
    run::offer(name, |b| {
        if is_ignored {
            b.skip_now();
        }
        let mut bencher = Bencher {
            b: NonNull::from(&mut *b),
            loops: Loops::default(),
            bytes: 0,
        };
        if let Err(message) = function(&mut bencher) {
            b.fatal(message);
        }
        if bencher.loops.is_empty() {
            // Such functions return early to skip themselves, and their own harness lets them.
            b.skip("the function did not call `iter`");
        }
        b.set_bytes(bencher.bytes.try_into().unwrap_or(i64::MAX));
    });
}
