//! The one run that a process may have at a time, and what free functions can ask of it.

use std::sync::{Mutex, MutexGuard};

use testing_b_protocol::variables;

use super::flags::Flags;
use crate::b::host::Pace;
use crate::lock;
use crate::measure::alloc::{self, Scope};
use crate::run::pools;

/// Held by the run in progress. The allocator has one gate, so runs take turns.
static RUNNING: Mutex<()> = Mutex::new(());
static CURRENT: Mutex<Option<Ambient>> = Mutex::new(None);

/// The flags that code without a `B` can see.
#[derive(Clone, Copy)]
pub(super) struct Ambient {
    pub(super) pace: Pace,
    pub(super) maxwall_ns: Option<u64>,
    short: bool,
    verbose: bool,
}

impl Ambient {
    pub(super) fn of(flags: &Flags) -> Self {
        Self {
            pace: flags.pace,
            maxwall_ns: flags.maxwall_ns,
            short: flags.short,
            verbose: flags.verbose,
        }
    }

    /// Makes these the flags of the run in progress.
    pub(super) fn publish(self) {
        *lock(&CURRENT) = Some(self);
    }

    /// Those of the run in progress. Outside one, as in a `#[test]`, they come from the environment.
    pub(super) fn get() -> Self {
        let current = *lock(&CURRENT);
        current.unwrap_or_else(|| {
            let _harness = Scope::uncounted();
            match Flags::parse(variables::flags()) {
                Ok(flags) => Self::of(&flags),
                Err(error) => panic!("{}: {}", variables::FLAGS, error.message),
            }
        })
    }
}

/// The right to run benchmarks. Dropping it puts back what an enclosing run had.
pub(super) struct RunLock {
    outer: Option<Ambient>,
    outer_was_counting: bool,
    _lock: Option<MutexGuard<'static, ()>>,
}

impl RunLock {
    pub(super) fn acquire() -> Self {
        // A run that a benchmark starts already holds it.
        let held = (!pools::is_benchmark_thread()).then(|| lock(&RUNNING));
        let acquired = Self {
            outer: *lock(&CURRENT),
            outer_was_counting: alloc::is_counting(),
            _lock: held,
        };
        alloc::set_counting(false);
        acquired
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        *lock(&CURRENT) = self.outer;
        alloc::set_counting(self.outer_was_counting);
    }
}

/// Whether `-short` is set. Outside a benchmark run, it looks in `TESTING_B_FLAGS`.
///
/// ```
/// fn huge(b: &mut testing_b::B) {
///     if testing_b::short() {
///         b.skip("takes a minute");
///     }
/// }
/// ```
#[doc(alias = "Short")]
pub fn short() -> bool {
    Ambient::get().short
}

/// Whether `-v` is set. Outside a benchmark run, it looks in `TESTING_B_FLAGS`.
#[doc(alias = "Verbose")]
pub fn verbose() -> bool {
    Ambient::get().verbose
}
