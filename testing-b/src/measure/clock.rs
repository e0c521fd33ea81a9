//! Where the timer's time comes from: the system, or a [`Clock`] that a test moves by hand.

use std::sync::Arc;
use std::time::Duration;

use crate::platform;

/// A source of time for [`Suite::clock`](crate::Suite::clock), so that a test can decide how
/// long everything takes.
///
/// ```
/// use std::sync::Mutex;
/// use std::time::Duration;
///
/// struct FakeClock(Mutex<Duration>);
///
/// impl testing_b::Clock for FakeClock {
///     fn now(&self) -> Duration {
///         *self.0.lock().unwrap()
///     }
/// }
/// ```
pub trait Clock: Send + Sync {
    /// The time since any fixed moment. It must never decrease.
    fn now(&self) -> Duration;
}

impl<C: Clock + ?Sized> Clock for Arc<C> {
    fn now(&self) -> Duration {
        C::now(self)
    }
}

/// The clock in use. The real one is no trait object, to keep a pause short.
#[derive(Clone)]
pub(crate) enum TimeSource {
    Real,
    Injected(Arc<dyn Clock>),
}

impl TimeSource {
    /// Nanoseconds, modulo 2^64: only differences mean anything.
    #[inline]
    pub(crate) fn now(&self) -> u64 {
        match self {
            Self::Real => platform::monotonic_ns(),
            Self::Injected(clock) => clock.now().as_nanos() as u64,
        }
    }

    pub(crate) fn is_real(&self) -> bool {
        matches!(self, Self::Real)
    }

    #[inline]
    pub(crate) fn since(&self, earlier: u64) -> u64 {
        self.now().wrapping_sub(earlier)
    }
}
