//! Go's rules, as pure functions: how N grows, what a pattern selects, and how a name, a duration
//! and a result are spelled. `compat-tests` compares them with Go itself.

pub(crate) mod duration;
pub(crate) mod matcher;
pub(crate) mod names;
pub(crate) mod ramp;
pub(crate) mod result;
pub(crate) mod shuffle;
