//! Benchmark binaries as workers: the real [`Rig`](super::method::Rig) behind the method.
//!
//! A `program` is a binary, and a `worker` one process of it. A `lane` has a core, on which it runs
//! one `round` at a time: two workers, which are new ones from `copies` of their binaries, or were
//! `kept` from the round before. The `janitor` sees that none of this outlives the command.

mod affinity;
mod at_once;
mod copies;
mod footprint;
mod group;
mod janitor;
mod kept;
mod lane;
mod program;
mod round;
mod watchdog;
mod worker;

pub(crate) use self::janitor::clean_up_after_parent;
pub(super) use self::lane::Lane;
pub(crate) use self::program::{Leaf, Listing, Pair, Program, Subject};
