//! A benchmark, and what it shares with the others that were listed with it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result};
use testing_b_protocol::outline::Outline;
use testing_b_protocol::{Target, variables};

use super::janitor::{Leftover, Registration};
use crate::build::BenchBinary;
use crate::compare::Options;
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
    /// Holds the temporary directories of its workers.
    temporary: (PathBuf, Registration),
    /// By a benchmark's place: the time to get from the one before to the end of its first iteration.
    /// `None` for one that fails or skips, which is not run for the sake of others.
    pub(super) first_iterations: Mutex<HashMap<usize, Option<Duration>>>,
    /// By its place: how far a benchmark goes in its own long rounds, which suits the slower side.
    pub(super) courses: Mutex<HashMap<usize, Course>>,
    /// One of its workers has used a file, a lock or a port that another could.
    pub(super) touches_outside: AtomicBool,
}

impl Suite {
    pub(super) fn new() -> Result<Arc<Self>> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        // Short, since the path of a Unix socket has room for only about 100 bytes.
        let root = tempfile::Builder::new().prefix("tb").tempdir();
        let root = root.context("cannot create a temporary directory")?.keep();
        let removal = Registration::new(Leftover::Directory(root.clone().into()))?;
        Ok(Arc::new(Self {
            id: MADE.fetch_add(1, Relaxed),
            targets: OnceLock::new(),
            outline: OnceLock::new(),
            temporary: (root, removal),
            first_iterations: Mutex::default(),
            courses: Mutex::default(),
            touches_outside: AtomicBool::new(false),
        }))
    }

    /// What starts a worker from `executable`, which is `binary` or a copy of it.
    ///
    /// Workers with the same `seed` draw the same random numbers. Those that are alive at once must each
    /// have their own temporary `directory`, or one would read the files that the other wrote. A
    /// directory lasts from round to round, so that data which is slow to make is made once.
    pub(super) fn command(
        &self,
        binary: &BenchBinary,
        executable: &Path,
        options: &Options,
        seed: u64,
        directory: usize,
    ) -> Result<Command> {
        static FIRST_SEED: LazyLock<u64> = LazyLock::new(|| fastrand::u64(..));
        // All have paths of one length, which so favours neither side.
        let path = self.temporary.0.join(format!("{directory:03x}"));
        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let names: &[&str] = match cfg!(windows) {
            true => &["TMP", "TEMP"],
            false => &["TMPDIR"],
        };
        let seed = format!("{:016x}", FIRST_SEED.wrapping_add(seed));
        let mut command = binary.command_from(executable);
        command.args(binary.arguments(&options.arguments));
        command.envs(names.iter().map(|name| (name, &path)));
        command.env(variables::SEED, seed);
        Ok(command)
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
