//! What the benchmarks of one run share.

pub(crate) mod output;
pub(crate) mod panics;
pub(crate) mod pools;
pub(crate) mod record;
pub(crate) mod session;
pub(crate) mod watchdog;
