//! A benchmark, and what it shares with the others that were listed with it.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use testing_b_protocol::Target;
use testing_b_protocol::outline::Outline;

use super::temporary::Temporary;
use crate::compare::method::Course;

/// A benchmark without sub-benchmarks, at one value of `-cpu`.
#[derive(Clone)]
pub(crate) struct Leaf {
    pub(crate) name: String,
    pub(crate) cpu: usize,
    /// Its place in the listing.
    pub(in crate::compare) index: usize,
    pub(super) suite: Arc<Suite>,
}

/// The benchmarks of one listing, as a plain run goes through them.
pub(super) struct Suite {
    pub(super) id: usize,
    /// Set once the listing is over.
    pub(super) targets: OnceLock<Vec<Target>>,
    /// Set then too, if the worker can tell.
    pub(super) outline: OnceLock<Outline>,
    pub(super) temporary: Temporary,
    /// By a benchmark's place: the time to get from the one before to the end of its first iteration.
    /// `None` for one that fails or skips, which is not run for the sake of others.
    pub(super) first_iterations: Mutex<HashMap<usize, Option<Duration>>>,
    /// By its place: how far a benchmark goes in its own long rounds, which suits the slower side.
    pub(super) courses: Mutex<HashMap<usize, Course>>,
    /// One of its workers has used a file, a lock or a port that another could.
    pub(super) touches_outside: AtomicBool,
}

impl Suite {
    pub(super) fn new() -> anyhow::Result<Arc<Self>> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        Ok(Arc::new(Self {
            id: MADE.fetch_add(1, Relaxed),
            targets: OnceLock::new(),
            outline: OnceLock::new(),
            temporary: Temporary::new()?,
            first_iterations: Mutex::default(),
            courses: Mutex::default(),
            touches_outside: AtomicBool::new(false),
        }))
    }

    pub(super) fn targets(&self) -> &[Target] {
        self.targets.get().map_or(&[], Vec::as_slice)
    }
}

impl Leaf {
    pub(super) fn target(&self) -> Target {
        let (name, cpu) = (self.name.clone(), self.cpu);
        Target {
            name,
            cpu,
            shift: 0,
        }
    }

    /// Where the code of its whole suite lies.
    pub(in crate::compare) fn outline(&self) -> Option<&Outline> {
        self.suite.outline.get()
    }

    /// The names of the benchmarks before it, in order.
    pub(in crate::compare) fn earlier(&self) -> impl Iterator<Item = &str> {
        let earlier = self.suite.targets()[..self.index].iter();
        earlier.filter(|it| it.cpu == self.cpu).map(|it| &*it.name)
    }
}

impl PartialEq for Leaf {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.cpu == other.cpu
    }
}

/// The name as a result line has it.
impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cpu {
            1 => f.write_str(&self.name),
            cpu => write!(f, "{}-{cpu}", self.name),
        }
    }
}
