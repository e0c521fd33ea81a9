//! Leaving a benchmark early: on purpose, or by a panic whose place must be found.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once};

use crate::lock;
use crate::measure::alloc::Scope;
use crate::measure::profile;
use crate::run::pools;
use crate::run::record;

/// What `fatal` and `skip` unwind with, after they have recorded their verdict.
struct Exit;

/// Unwinds to [`catch`] without a message, as Go's `runtime.Goexit` does.
pub(crate) fn exit_benchmark() -> ! {
    panic::resume_unwind(Box::new(Exit))
}

/// A panic, as the hook saw it.
#[derive(Clone)]
struct Seen {
    message: String,
    file: String,
    line: u32,
}

// A payload does not say where it came from; only the hook is told.
thread_local!(static LAST_HERE: RefCell<Option<Seen>> = const { RefCell::new(None) });
/// For a panic that rayon carried over from another thread.
static LAST_ANYWHERE: Mutex<Option<Seen>> = Mutex::new(None);

/// Notes the place of each panic on a benchmark's threads. Those panics are reported with their
/// benchmark, so the earlier hook gets them only if it has a backtrace to add.
pub(crate) fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let wants_backtrace = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let _harness = Scope::uncounted();
            let Some(place) = panic.location().filter(|_| pools::is_benchmark_thread()) else {
                return earlier(panic);
            };
            let message = message_of(panic.payload()).to_owned();
            let seen = Seen {
                message,
                file: place.file().to_owned(),
                line: place.line(),
            };
            let _ = LAST_HERE.try_with(|last| last.replace(Some(seen.clone())));
            *lock(&LAST_ANYWHERE) = Some(seen);
            if wants_backtrace || cfg!(panic = "abort") {
                earlier(panic);
            }
        }));
    });
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<&str>().copied();
    text.or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("Box<dyn Any>")
}

/// The log entry for a panic.
pub(crate) fn describe(payload: &(dyn Any + Send)) -> String {
    let message = message_of(payload);
    let candidates = [LAST_HERE.take(), lock(&LAST_ANYWHERE).clone()];
    let seen = candidates
        .into_iter()
        .flatten()
        .find(|seen| seen.message == message);
    let (file, line) = seen.map_or(("???".to_owned(), 1), |seen| (seen.file, seen.line));
    record::entry(&file, line, format_args!("panic: {message}"))
}

/// How a piece of the user's code ended.
pub(crate) enum Ending {
    Returned,
    /// By `fatal`, `skip` or their kin.
    Exited,
    /// With this log entry.
    Panicked(String),
}

/// Calls the user's code, and stops any unwinding here.
pub(crate) fn catch(user_code: impl FnOnce()) -> Ending {
    match profile::as_root(|| panic::catch_unwind(AssertUnwindSafe(user_code))) {
        Ok(()) => Ending::Returned,
        Err(payload) if payload.is::<Exit>() => Ending::Exited,
        Err(payload) => Ending::Panicked(describe(&*payload)),
    }
}
