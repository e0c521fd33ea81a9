//! Go's rules, as pure functions: how N grows, what a pattern selects, and how a name, a duration
//! and a result are spelled. `compat-tests` compares them with Go itself.
//!
//! Where the output must be the same, they follow the algorithms of the Go Authors step by step. The
//! notice for that is in `LICENSE-GO`.

pub(crate) mod duration;
pub(crate) mod matcher;
pub(crate) mod names;
pub(crate) mod ramp;
pub(crate) mod result;
pub(crate) mod shuffle;
