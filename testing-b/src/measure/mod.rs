//! The instruments: the timer, and the allocator and profiler that follow it.
//!
//! A [`timer::Timer`] marks the timed region. While it runs, [`alloc`] counts allocations and
//! [`profile`] takes samples. Nothing here knows of benchmarks, flags or output.

pub(crate) mod alloc;
pub(crate) mod background;
pub(crate) mod clock;
pub(crate) mod instructions;
pub(crate) mod latency;
pub(crate) mod maxwall;
#[cfg_attr(not(can_profile), path = "profile/unsupported.rs")]
#[clippy::msrv = "1.88"]
pub(crate) mod profile;
pub(crate) mod profile_flags;
pub(crate) mod round;
pub(crate) mod timer;
