//! Benchmark binaries as workers: the real [`Rig`](super::method::Rig) behind the method.
//!
//! A `program` is a binary, and a `worker` one process of it, which speaks the `protocol`. A `lane`
//! runs two workers at a time on its own core, from `copies` of their binaries. The `janitor` sees
//! that none of this outlives the command.

mod affinity;
mod at_once;
mod copies;
mod footprint;
mod group;
mod janitor;
mod lane;
mod program;
mod protocol;
mod worker;

pub(crate) use self::janitor::clean_up_after_parent;
pub(super) use self::lane::Lane;
pub(crate) use self::lane::Skipped;
pub(crate) use self::program::{Listing, Pair, Program, Subject};
pub(crate) use self::protocol::Leaf;
