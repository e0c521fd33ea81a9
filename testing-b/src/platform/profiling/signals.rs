//! Signal handlers, the one that holds off Ctrl-C until the profiles are written, and `fork`.

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering::Relaxed};
use std::{mem, process, ptr};

pub(super) type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// The signal that asked the process to end, or 0.
static INTERRUPTION: AtomicI32 = AtomicI32::new(0);
static PROFILED_PROCESS: AtomicU32 = AtomicU32::new(0);
static IS_FORKED_CHILD: AtomicBool = AtomicBool::new(false);

/// `handler` must be async-signal-safe.
///
/// It runs on the thread's alternate stack, which Rust gives every thread that it starts: a small
/// thread or a coroutine may have no room for it. That stack has room for one handler at a time.
pub(super) fn set_handler(signal: c_int, handler: Handler) {
    // SAFETY: all zeros is a valid `sigaction`, and `handler` has the type that SA_SIGINFO calls.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

fn current_handler(signal: c_int) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, and the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn restore_default(signal: c_int) {
    // SAFETY: the default action runs no code of this process.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

fn die_of(signal: c_int) {
    restore_default(signal);
    // SAFETY: neither call takes a pointer.
    unsafe { libc::kill(libc::getpid(), signal) };
}

/// While this lives, a signal that would end the process is only noted.
pub(crate) struct Interruptions(Vec<c_int>);

impl Interruptions {
    /// It leaves alone a signal that is ignored, as under `nohup`, or that has a handler.
    pub(crate) fn catch() -> Self {
        PROFILED_PROCESS.store(process::id(), Relaxed);
        let mut signals = vec![libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
        signals.retain(|&signal| current_handler(signal) == libc::SIG_DFL);
        for &signal in &signals {
            set_handler(signal, note_interruption);
        }
        Self(signals)
    }
}

impl Drop for Interruptions {
    fn drop(&mut self) {
        for &signal in &self.0 {
            if current_handler(signal) == note_interruption as Handler as usize {
                restore_default(signal);
            }
        }
    }
}

extern "C" fn note_interruption(signal: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    if process::id() == PROFILED_PROCESS.load(Relaxed) {
        INTERRUPTION.store(signal, Relaxed);
    } else {
        // A forked child has the handler, but no collector to act on the note.
        die_of(signal);
    }
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTION.load(Relaxed) != 0
}

/// Ends the process by the signal that was held off, if any, so that the shell sees the cause.
pub(crate) fn exit_if_interrupted() {
    match INTERRUPTION.load(Relaxed) {
        0 => {}
        signal => die_of(signal),
    }
}

/// Makes [`is_forked_child`] true in the children that are forked from now on.
pub(crate) fn watch_forks() {
    extern "C" fn in_child() {
        IS_FORKED_CHILD.store(true, Relaxed);
    }
    static ONCE: Once = Once::new();
    // SAFETY: `in_child` only stores a flag, which is safe after a fork.
    ONCE.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

/// Such a child has none of the other threads, and a lock that one of them held stays held.
#[inline]
pub(crate) fn is_forked_child() -> bool {
    IS_FORKED_CHILD.load(Relaxed)
}
