//! The system's clocks, and the scheduler's account of where a thread's time went.

use std::mem::MaybeUninit;

#[inline]
pub(in crate::platform) fn read_system_clock(id: libc::clockid_t) -> u64 {
    let mut time = MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is valid for one write, and all zeros is a `timespec` too.
    let time = unsafe {
        libc::clock_gettime(id, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn resource_usage(whose: libc::c_int) -> libc::rusage {
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the pointer is valid for one write, and all zeros is a `rusage` too.
    unsafe {
        libc::getrusage(whose, usage.as_mut_ptr());
        usage.assume_init()
    }
}

/// The clock behind `Instant`, without the cost of subtracting two of those.
#[inline]
pub(crate) fn monotonic_ns() -> u64 {
    #[cfg(target_vendor = "apple")]
    return read_system_clock(libc::CLOCK_UPTIME_RAW);
    #[cfg(not(target_vendor = "apple"))]
    read_system_clock(libc::CLOCK_MONOTONIC)
}

/// The CPU time of all threads of the process, and of the child processes that it has waited for.
pub(crate) fn cpu_ns() -> u64 {
    read_system_clock(libc::CLOCK_PROCESS_CPUTIME_ID) + children_cpu_ns()
}

/// The children's part of [`cpu_ns`].
pub(crate) fn children_cpu_ns() -> u64 {
    let children = resource_usage(libc::RUSAGE_CHILDREN);
    let ns = |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
    ns(children.ru_utime) + ns(children.ru_stime)
}

/// The calling thread's part of [`cpu_ns`].
pub(crate) fn thread_cpu_ns() -> u64 {
    read_system_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// How often the calling thread has given up its CPU to wait for something.
pub(crate) fn voluntary_switches() -> Option<u64> {
    #[cfg(target_os = "linux")]
    return Some(resource_usage(libc::RUSAGE_THREAD).ru_nvcsw as u64);
    #[cfg(not(target_os = "linux"))]
    None
}

/// How long the calling thread has been ready to run with no CPU free. Only Linux has this file.
pub(crate) fn waited_for_cpu_ns() -> Option<u64> {
    let running_waiting_slices = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    running_waiting_slices.split(' ').nth(1)?.parse().ok()
}
