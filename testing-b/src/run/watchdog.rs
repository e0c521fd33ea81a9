//! Watches for the two ways in which a run fails to reach its end: it takes longer than `-timeout`,
//! or a benchmark calls `exit`. Either is reported with the benchmark's name.

use std::io;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Duration;

use super::context::Context;
use crate::measure::alloc::Scope;
use crate::measure::background::Ticker;
use crate::measure::profile;
use crate::{lock, platform};

/// The run that an `exit` would cut short.
static WATCHED: Mutex<Weak<Context>> = Mutex::new(Weak::new());

/// Watches until it is dropped.
pub(crate) struct Watchdog {
    _timeout: Option<Ticker>,
    /// The run whose benchmark started this one, if any.
    outer: Weak<Context>,
}

impl Watchdog {
    pub(crate) fn start(context: &Arc<Context>, timeout: Option<Duration>) -> io::Result<Self> {
        static HOOKED: Once = Once::new();
        HOOKED.call_once(|| platform::at_exit(report_early_exit));
        let timeout = timeout.map(|timeout| {
            let context = Arc::clone(context);
            let cause = format!("timed out after {timeout:?} (-timeout)");
            Ticker::start(
                "timeout",
                timeout,
                Box::new(move || fail_and_exit(&context, &cause)),
            )
        });
        Ok(Self {
            _timeout: timeout.transpose()?,
            outer: std::mem::replace(&mut lock(&WATCHED), Arc::downgrade(context)),
        })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        *lock(&WATCHED) = std::mem::take(&mut self.outer);
    }
}

/// A status of 0 would pass for success, so it becomes a failure. Any other is kept.
fn report_early_exit(status: Option<i32>) {
    let _harness = Scope::uncounted();
    let Some(context) = lock(&WATCHED).upgrade() else {
        return;
    };
    if status == Some(0) {
        fail_and_exit(&context, "called exit(0) before the run was over");
    }
    let record = context.running.record();
    let culprit = if record.name.is_empty() {
        "the program"
    } else {
        &record.name
    };
    // This also passes on what the benchmark has just printed, which often says why.
    (context.output).print_stderr(format_args!(
        "testing: {culprit} called exit before the run was over"
    ));
}

/// A thread cannot be stopped from outside, so the whole process goes.
fn fail_and_exit(context: &Context, cause: &str) -> ! {
    let record = context.running.record();
    let log = format!("{}    {cause}\n", record.take_log());
    profile::write_before_exit();
    context.output.conclude_cut_short(&record.name, &log);
    context.running.close_status_file();
    platform::exit_now(1)
}
