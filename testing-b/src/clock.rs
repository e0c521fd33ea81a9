//! Where time comes from.

use std::sync::Arc;
use std::time::Duration;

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
            Self::Real => monotonic_ns(),
            Self::Injected(clock) => clock.now().as_nanos() as u64,
        }
    }

    pub(crate) fn since(&self, earlier: u64) -> u64 {
        self.now().wrapping_sub(earlier)
    }
}

#[cfg(unix)]
#[inline]
pub(crate) fn read_system_clock(id: libc::clockid_t) -> u64 {
    let mut time = std::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is valid for one write, and all zeros is a `timespec` too.
    let time = unsafe {
        libc::clock_gettime(id, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The clock behind `Instant`, without the cost of subtracting two of those.
#[cfg(target_os = "linux")]
#[inline]
fn monotonic_ns() -> u64 {
    read_system_clock(libc::CLOCK_MONOTONIC)
}

#[cfg(not(target_os = "linux"))]
fn monotonic_ns() -> u64 {
    use std::sync::LazyLock;
    use std::time::Instant;

    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// The CPU time that all threads of the process have used.
#[cfg(unix)]
pub(crate) fn cpu_ns() -> u64 {
    read_system_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

#[cfg(windows)]
pub(crate) fn cpu_ns() -> u64 {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentProcess() -> isize;
        fn GetProcessTimes(
            process: isize,
            created: &mut u64,
            exited: &mut u64,
            kernel: &mut u64,
            user: &mut u64,
        ) -> i32;
    }
    let [mut created, mut exited, mut kernel, mut user] = [0; 4];
    // SAFETY: a FILETIME is a little-endian 64-bit count of 100 ns, and the handle is always valid.
    unsafe {
        GetProcessTimes(
            GetCurrentProcess(),
            &mut created,
            &mut exited,
            &mut kernel,
            &mut user,
        );
    }
    (kernel + user) * 100
}
