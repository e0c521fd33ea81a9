//! Benchmark binaries as workers: the real [`Rig`](super::method::Rig) behind the method.
//!
//! A `listing` has a binary's benchmarks, each a `leaf`, and a `worker` is one process of that binary. A
//! `lane` has a core. There a `walk` takes one worker a side through a suite, in order, and makes a `stop`
//! at each `pair` of benchmarks that is to have a round. On the way it runs `earlier` benchmarks for the
//! state that they leave.
//!
//! Workers run from `copies` of their binaries. The `janitor` sees that nothing outlives the command.

mod affinity;
mod at_once;
mod copies;
mod earlier;
mod group;
mod janitor;
mod lane;
mod leaf;
mod listing;
mod neighbour;
mod pair;
mod procfs;
mod stop;
mod walk;
mod watchdog;
mod worker;

use std::sync::{Mutex, MutexGuard};

pub(crate) use self::janitor::clean_up_after_parent;
pub(super) use self::lane::Lane;
pub(crate) use self::leaf::Leaf;
pub(crate) use self::listing::Listing;
pub(crate) use self::pair::{Pair, Subject};
pub(super) use self::walk::Walk;
pub(super) use self::worker::Worker;

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics with the lock")
}
