//! What the profiler needs of Linux and of the processor. It is built only where both are known.

pub(crate) mod loader;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
pub(crate) mod processor;
pub(crate) mod signals;
pub(crate) mod stacks;
pub(crate) mod timers;

/// The registers from which a stack can be walked.
#[derive(Clone, Copy)]
pub(crate) struct Registers {
    pub(crate) instruction: usize,
    pub(crate) stack: usize,
    pub(crate) frame: usize,
    /// The return address, where a call leaves it in a register. Otherwise 0.
    pub(crate) link: usize,
}

/// Runs `work`, and gives `errno` back the value that the benchmark may still want.
fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the location is this thread's `errno`, which lives as long as the thread.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let answer = work();
        *errno = before;
        answer
    }
}
