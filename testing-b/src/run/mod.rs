//! What the benchmarks of one run share, whichever driver runs them.
//!
//! A [`context::Context`] bundles it: the [`output`], the thread [`pools`], the clock, and which
//! benchmark is [`running`]. [`panics`] and the [`watchdog`] turn a bad ending into a failure.

pub(crate) mod context;
pub(crate) mod outline;
pub(crate) mod output;
pub(crate) mod panics;
pub(crate) mod pools;
pub(crate) mod record;
pub(crate) mod running;
pub(crate) mod watchdog;
