//! The seam's items for Linux, macOS and the other Unix systems.

mod process;
mod streams;
pub(super) mod time;

pub(crate) use self::process::{
    at_exit, end_with_parent, entry_point, exit_now, lowest_free_descriptor, stack_limit,
    start_group,
};
pub(crate) use self::streams::{CapturedStdout, take_standard_streams};
pub(crate) use self::time::{
    children_cpu_ns, cpu_ns, monotonic_ns, thread_cpu_ns, voluntary_switches, waited_for_cpu_ns,
};
