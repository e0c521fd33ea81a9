//! The one run that a process may have at a time, and what free functions can ask of it.

use std::sync::{Mutex, MutexGuard};

use crate::entry::flags::{self, Flags};
use crate::go::ramp::BenchTime;
use crate::lock;
use crate::measure::alloc::{self, Scope};
use crate::run::pools;

/// The allocator has one gate, so runs take turns.
static TURN: Mutex<()> = Mutex::new(());
static CURRENT: Mutex<Option<Ambient>> = Mutex::new(None);

#[derive(Clone, Copy)]
pub(crate) struct Ambient {
    pub(crate) benchtime: BenchTime,
    pub(crate) maxwall_ns: Option<u64>,
    short: bool,
    verbose: bool,
}

impl Ambient {
    pub(crate) fn of(flags: &Flags) -> Self {
        let Flags {
            benchtime,
            maxwall_ns,
            short,
            verbose,
            ..
        } = *flags;
        Self {
            benchtime,
            maxwall_ns,
            short,
            verbose,
        }
    }

    /// Outside a run, as in a `#[test]`, the flags come from the environment.
    pub(crate) fn get() -> Self {
        let current = *lock(&CURRENT);
        current.unwrap_or_else(|| {
            let _harness = Scope::uncounted();
            match Flags::parse(flags::from_environment()) {
                Ok(flags) => Self::of(&flags),
                Err(error) => panic!("{}: {}", flags::VARIABLE, error.message),
            }
        })
    }
}

/// The right to run benchmarks. Dropping it puts back what an enclosing run had.
pub(crate) struct Turn {
    outer: Option<Ambient>,
    outer_was_counting: bool,
    _lock: Option<MutexGuard<'static, ()>>,
}

impl Turn {
    pub(crate) fn wait() -> Self {
        // A run that a benchmark starts already has the turn.
        let held = (!pools::is_benchmark_thread()).then(|| lock(&TURN));
        let turn = Self {
            outer: *lock(&CURRENT),
            outer_was_counting: alloc::is_counting(),
            _lock: held,
        };
        alloc::set_counting(false);
        turn
    }

    pub(crate) fn publish(&self, ambient: Ambient) {
        *lock(&CURRENT) = Some(ambient);
    }
}

impl Drop for Turn {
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
