//! `-timeout`: a thread that ends the process when the run takes too long.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use crate::lock;
use crate::measure::background::Ticker;
use crate::measure::profile;
use crate::run::session::Session;

/// Watches until the answer is dropped.
pub(crate) fn start(session: &Arc<Session>, timeout: Duration) -> io::Result<Ticker> {
    let session = Arc::clone(session);
    Ticker::start(
        "timeout",
        timeout,
        Box::new(move || give_up(&session, timeout)),
    )
}

/// A thread cannot be stopped from outside, so the whole process goes.
fn give_up(session: &Session, timeout: Duration) -> ! {
    let record = Arc::clone(&lock(&session.running));
    let log = format!(
        "{}    timed out after {timeout:?} (-timeout)\n",
        record.take_log()
    );
    profile::write_before_exit();
    session.output.conclude_hung(&record.name, &log);
    std::process::exit(1)
}
