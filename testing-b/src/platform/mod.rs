//! The seam: everything that depends on the operating system or the processor.
//!
//! Each item here has the same signature on every platform, so the layers above need no `cfg`.

mod machine;
mod time;

pub(crate) use self::machine::{cpu_name, goarch, goos};
pub(crate) use self::time::{CpuTime, cpu_ns, monotonic_ns};

#[cfg(can_profile)]
pub(crate) mod profiling;
