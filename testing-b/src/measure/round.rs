//! What the timer saw of one call of a benchmark function.

use super::timer::Pauses;

/// One finished call of a benchmark function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Round {
    pub(crate) n: u64,
    pub(crate) timed_ns: u64,
    pub(crate) untimed_ns: u64,
    pub(crate) pauses: Pauses,
    /// The function returned with the timer stopped.
    pub(crate) ended_stopped: bool,
}
