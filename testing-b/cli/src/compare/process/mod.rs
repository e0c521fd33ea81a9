//! Benchmark binaries as workers: the real [`Rig`](super::method::Rig) behind the method.
//!
//! A `program` is a binary, a `leaf` one of its benchmarks, and a `worker` one process of it. A `lane`
//! has a core. There a `walk` takes one worker a side through a suite, in order, and makes a `stop` at
//! each benchmark that is to have a round. On the way it runs `earlier` benchmarks for the state that
//! they leave.
//!
//! Workers run from `copies` of their binaries, and each has a `temporary` directory of its own. The
//! `janitor` sees that none of this outlives the command.

mod affinity;
mod at_once;
mod copies;
mod direct;
mod earlier;
mod group;
mod janitor;
mod lane;
mod leaf;
mod neighbour;
mod procfs;
mod program;
mod stop;
mod temporary;
mod walk;
mod watchdog;
mod worker;

use std::sync::{Mutex, MutexGuard};

pub(crate) use self::janitor::clean_up_after_parent;
pub(super) use self::lane::Lane;
pub(crate) use self::leaf::Leaf;
pub(crate) use self::program::{Listing, Pair, Program, Subject};
pub(super) use self::walk::Walk;
pub(super) use self::worker::Worker;

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics with the lock")
}
