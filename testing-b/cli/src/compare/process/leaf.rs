//! A benchmark, and what it shares with the others that were listed with it.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use testing_b_protocol::Target;
use testing_b_protocol::outline::Outline;

use super::lock;
use super::survey::Survey;
use super::temporary::Temporary;

/// A benchmark without sub-benchmarks, at one value of `-cpu`.
#[derive(Clone)]
pub(crate) struct Leaf {
    pub(crate) name: String,
    pub(crate) cpu: usize,
    /// Its place in the listing.
    pub(super) index: usize,
    pub(super) suite: Arc<Suite>,
}

/// The benchmarks of one listing, as a plain run goes through them.
pub(super) struct Suite {
    pub(super) id: usize,
    /// Set once the listing is over.
    pub(super) targets: OnceLock<Vec<Target>>,
    /// Set then too, if the worker can tell.
    pub(super) outline: OnceLock<Outline>,
    /// How long the listing took.
    pub(super) listed_in: OnceLock<Duration>,
    pub(super) temporary: Temporary,
    /// By a benchmark's place, where that is known: the earlier ones that may leave state for it.
    pub(super) state_sources: Mutex<HashMap<usize, HashSet<String>>>,
    /// Those in which it is the head, by the id of the base.
    pub(super) surveys: Mutex<HashMap<usize, Arc<Survey>>>,
}

impl Suite {
    pub(super) fn new() -> anyhow::Result<Arc<Self>> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        Ok(Arc::new(Self {
            id: MADE.fetch_add(1, Relaxed),
            targets: OnceLock::new(),
            outline: OnceLock::new(),
            listed_in: OnceLock::new(),
            temporary: Temporary::new()?,
            state_sources: Mutex::default(),
            surveys: Mutex::default(),
        }))
    }

    pub(super) fn targets(&self) -> &[Target] {
        self.targets.get().map_or(&[], Vec::as_slice)
    }
}

impl Leaf {
    pub(super) fn target(&self, shift: u8) -> Target {
        let (name, cpu) = (self.name.clone(), self.cpu);
        Target { name, cpu, shift }
    }

    /// Where the code of its whole suite lies.
    pub(in crate::compare) fn outline(&self) -> Option<&Outline> {
        self.suite.outline.get()
    }

    /// Says that no earlier benchmarks but these can leave state for it, so that its rounds need not
    /// run the others.
    pub(in crate::compare) fn set_state_sources(&self, names: impl IntoIterator<Item = String>) {
        lock(&self.suite.state_sources).insert(self.index, names.into_iter().collect());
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
