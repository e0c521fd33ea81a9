//! A request to stop measuring and report what is known: a signal, the end of the time allowed, or
//! a failure under `-failfast`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

static IS_HEEDED: AtomicBool = AtomicBool::new(false);
static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static DEADLINE: OnceLock<Instant> = OnceLock::new();

/// From now on a first signal is a request to stop, and so is reaching `deadline`.
pub(crate) fn heed(deadline: Option<Instant>) -> std::io::Result<()> {
    if let Some(deadline) = deadline {
        DEADLINE.get_or_init(|| deadline);
    }
    IS_HEEDED.store(true, SeqCst);
    super::child::listen_for_signals()
}

/// Takes a signal as a request. False if nothing heeds one, or one has come already.
#[cfg(unix)]
pub(super) fn take_signal() -> bool {
    IS_HEEDED.load(SeqCst) && !IS_SIGNALLED.swap(true, SeqCst)
}

/// Asks for a stop from within the program.
pub(crate) fn request() {
    IS_SIGNALLED.store(true, SeqCst);
}

pub(crate) fn is_requested() -> bool {
    IS_SIGNALLED.load(SeqCst) || DEADLINE.get().is_some_and(|it| *it <= Instant::now())
}
