//! Standard output, whose reader may have seen enough, as `head` does.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Passes on the result of a write, and remembers if it met a closed pipe.
pub(crate) fn watched<T>(written: io::Result<T>) -> io::Result<T> {
    written
        .inspect_err(|error| _ = IS_CLOSED.fetch_or(error.kind() == ErrorKind::BrokenPipe, Relaxed))
}

/// Whether the reader has gone. The error that comes of that is nobody's fault.
pub(crate) fn is_closed() -> bool {
    IS_CLOSED.load(Relaxed)
}
