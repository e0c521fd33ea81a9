//! Benchmark binaries as workers: the real [`Rig`](super::method::Rig) behind the method.
//!
//! A `program` is a binary, a `leaf` one of its benchmarks, and a `worker` one process of it. A `lane`
//! has a core, on which it runs one `round` at a time: two workers, which `launch` starts from `copies`
//! of their binaries, or which were `kept` from the round before.
//!
//! A round must read what a plain run would. So its workers first run `earlier` benchmarks, and each has
//! a `temporary` directory of its own. A `survey` of both suites shows which `arrangement` is enough.
//!
//! The `janitor` sees that none of this outlives the command.

mod affinity;
mod arrangement;
mod at_once;
mod copies;
mod descendants;
mod earlier;
mod footprint;
mod group;
mod janitor;
mod kept;
mod lane;
mod launch;
mod leaf;
mod neighbour;
mod program;
mod round;
mod survey;
mod temporary;
mod watchdog;
mod worker;

use std::sync::{Mutex, MutexGuard};

pub(crate) use self::janitor::clean_up_after_parent;
pub(super) use self::lane::Lane;
pub(crate) use self::leaf::Leaf;
pub(crate) use self::program::{Listing, Pair, Program, Subject};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics with the lock")
}
