//! The seam: everything that depends on the operating system or the processor.
//!
//! `unix` and `windows` offer the same items, so the layers above need no `cfg`. Where a system
//! cannot answer, the item says so with `None`, and the feature that asks is left out there.

pub(crate) mod callgrind;
mod machine;
#[cfg(can_profile)]
pub(crate) mod profiling;
#[cfg(target_os = "linux")]
mod random;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use self::machine::{cpu_name, goarch, goos};
#[cfg(target_os = "linux")]
pub(crate) use self::random::link_seeded_random;
#[cfg(unix)]
use self::unix as system;
#[cfg(windows)]
use self::windows as system;
pub(crate) use system::{
    CapturedStdout, at_exit, children_cpu_ns, cpu_ns, end_with_parent, entry_point, exit_now,
    lowest_free_descriptor, monotonic_ns, stack_limit, start_group, take_standard_streams,
    thread_cpu_ns, voluntary_switches, waited_for_cpu_ns,
};

#[cfg(not(target_os = "linux"))]
pub(crate) fn link_seeded_random() {}

/// Told the exit status, where the C library gives it.
pub(crate) type ExitHook = fn(Option<i32>);
