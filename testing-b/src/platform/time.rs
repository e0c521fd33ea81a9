//! The system's clocks: one for the wall, and those that count CPU time.

#[cfg(unix)]
#[inline]
pub(super) fn read_system_clock(id: libc::clockid_t) -> u64 {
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
pub(crate) fn monotonic_ns() -> u64 {
    read_system_clock(libc::CLOCK_MONOTONIC)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn monotonic_ns() -> u64 {
    use std::sync::LazyLock;
    use std::time::Instant;

    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// The CPU time that all threads of the process have used.
#[cfg(unix)]
fn process_cpu_ns() -> u64 {
    read_system_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

#[cfg(windows)]
fn process_cpu_ns() -> u64 {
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

/// The CPU time of the child processes that have ended and been waited for.
#[cfg(unix)]
fn children_cpu_ns() -> u64 {
    let mut usage = std::mem::MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the pointer is valid for one write, and all zeros is a `rusage` too.
    let children = unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init()
    };
    let ns = |t: libc::timeval| t.tv_sec as u64 * 1_000_000_000 + t.tv_usec as u64 * 1000;
    ns(children.ru_utime) + ns(children.ru_stime)
}

#[cfg(windows)]
fn children_cpu_ns() -> u64 {
    0
}

/// The CPU time of all threads of the process, and on Unix of the children that it has waited for.
pub(crate) fn cpu_ns() -> u64 {
    process_cpu_ns() + children_cpu_ns()
}

/// [`cpu_ns`] in two parts. Both are zero where the system does not tell them apart.
#[derive(Clone, Copy, Default)]
pub(crate) struct CpuTime {
    /// The calling thread's.
    pub(crate) own_ns: u64,
    /// That of other threads and of child processes.
    pub(crate) other_ns: u64,
}

impl CpuTime {
    #[cfg(unix)]
    pub(crate) fn now() -> Self {
        let own_ns = read_system_clock(libc::CLOCK_THREAD_CPUTIME_ID);
        Self {
            own_ns,
            other_ns: cpu_ns().saturating_sub(own_ns),
        }
    }

    #[cfg(windows)]
    pub(crate) fn now() -> Self {
        Self::default()
    }
}
