//! A benchmark binary on one side, and the benchmarks that it holds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use anyhow::bail;
use testing_b_protocol::{Reply, Request, variables};
use thiserror::Error;

use super::leaf::{Leaf, Suite};
use super::lock;
use super::worker::{Worker, out_of_turn};
use crate::build::{BenchBinary, has_harness};
use crate::compare::Options;
use crate::compare::method::Course;
use crate::model::note::WorkerNote;
use crate::model::{Both, Fault, Side};

#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) binary: BenchBinary,
}

/// What a binary holds that the flags select.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) leaves: Vec<Leaf>,
    pub(crate) skipped: Vec<String>,
    /// Names and logs.
    pub(crate) failed: Vec<(String, String)>,
    pub(crate) notes: Vec<WorkerNote>,
    /// Its `main` ended well before it came to its benchmarks.
    pub(crate) has_returned_early: bool,
    /// It crashed or hung, so its benchmarks are not known.
    pub(crate) is_broken: bool,
}

/// What ended a listing, and the benchmark that was running then.
#[derive(Debug, Error)]
#[error("{}: {fault}", running.as_deref().unwrap_or("before any benchmark"))]
pub(crate) struct ListError {
    running: Option<String>,
    fault: Fault,
}

impl ListError {
    /// Whether the target's own code is to blame.
    pub(in crate::compare) fn is_the_targets(&self) -> bool {
        matches!(self.fault, Fault::Crashed { .. } | Fault::Hung { .. })
    }
}

/// One benchmark of one program.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) program: Program,
    pub(crate) leaf: Leaf,
    /// The names of the earlier benchmarks that may leave state for it. `None` if any may.
    pub(crate) sources: Option<Vec<String>>,
}

/// Two benchmarks to compare. In `diff` they have the same name, and in `versus` the same program.
#[derive(Clone)]
pub(crate) struct Pair {
    /// What the report calls the pair.
    pub(crate) name: String,
    pub(crate) sides: Both<Subject>,
}

impl Program {
    pub(crate) fn built(binary: BenchBinary) -> Self {
        Self { binary }
    }

    /// A binary that the user built. It runs in the current directory.
    pub(crate) fn given(path: &Path) -> anyhow::Result<Self> {
        if !has_harness(path)? {
            bail!("{} is not a testing-b benchmark binary", path.display());
        }
        let binary = BenchBinary {
            executable: std::path::absolute(path)?,
            package_dir: ".".into(),
            ..BenchBinary::default()
        };
        Ok(Self { binary })
    }

    /// What starts `executable`, which is this program or a copy of it. Workers with the same `seed`
    /// draw the same random numbers.
    pub(super) fn command(&self, executable: &Path, options: &Options, seed: u64) -> Command {
        static FIRST_SEED: LazyLock<u64> = LazyLock::new(|| fastrand::u64(..));
        let binary = BenchBinary {
            executable: executable.to_owned(),
            ..self.binary.clone()
        };
        let mut command = binary.command();
        command.args(binary.arguments(&options.arguments));
        command.env(
            variables::SEED,
            format!("{:016x}", FIRST_SEED.wrapping_add(seed)),
        );
        command
    }

    /// Runs each selected benchmark once, since only that shows its sub-benchmarks.
    pub(in crate::compare) fn list(
        &self,
        options: &Options,
        mut on_enter: impl FnMut(&str),
    ) -> Result<Listing, ListError> {
        let mut running = None;
        let listing = self.read_listing(options, |name| {
            on_enter(&name);
            running = Some(name);
        });
        match listing {
            Err(Fault::Returned) => Ok(Listing {
                has_returned_early: true,
                ..Listing::default()
            }),
            listing => listing.map_err(|fault| ListError { running, fault }),
        }
    }

    fn read_listing(
        &self,
        options: &Options,
        mut on_enter: impl FnMut(String),
    ) -> Result<Listing, Fault> {
        let (notes, received_notes) = mpsc::channel();
        let suite = Suite::new()?;
        // The pass has this seed too, so a suite that iterates over a hash table keeps its order.
        let mut command = self.command(&self.binary.executable, options, 0);
        suite.temporary.give(0, &mut command)?;
        let mut worker = Worker::start(command, options.timeout, notes)?;
        worker.send(&Request::List);
        let mut listing = Listing::default();
        loop {
            match worker.receive()? {
                Reply::Enter(name) => on_enter(name),
                Reply::Leaf { name, cpu } => listing.add_leaf(name, cpu, &suite),
                Reply::Skipped(name) => listing.skipped.push(name),
                Reply::Failed { name, log } => listing.failed.push((name, log)),
                Reply::Listed(outline) => {
                    suite.outline.get_or_init(|| outline);
                    break;
                }
                Reply::End => break,
                other => return Err(out_of_turn(&other)),
            }
        }
        (suite.targets).get_or_init(|| listing.leaves.iter().map(Leaf::target).collect());
        listing.notes.extend(received_notes.try_iter());
        worker.wait_for_success().map(|()| listing)
    }
}

impl Listing {
    fn add_leaf(&mut self, name: String, cpu: usize, suite: &Arc<Suite>) {
        // `-cpu=2,2` names one twice.
        let mut namesakes = self.leaves.iter().rev().take_while(|it| it.name == name);
        if !namesakes.any(|leaf| leaf.cpu == cpu) {
            let (index, suite) = (self.leaves.len(), Arc::clone(suite));
            self.leaves.push(Leaf {
                name,
                cpu,
                index,
                suite,
            });
        }
    }
}

impl Pair {
    /// Pairs with the same key can be stops of one walk. An adopted suite sizes its threads once.
    pub(in crate::compare) fn suites(&self) -> Both<(usize, usize)> {
        (self.sides.each_ref()).map(|side| (side.leaf.suite.id, side.leaf.cpu))
    }

    pub(super) fn executables(&self) -> Both<PathBuf> {
        (self.sides.each_ref()).map(|side| side.program.binary.executable.clone())
    }

    /// Both sides in a link order. `None` for 0, which is the order that they have, and if they
    /// cannot be linked again.
    pub(in crate::compare) fn relinked(&self, order: u32) -> anyhow::Result<Option<Both<PathBuf>>> {
        let Both { base, head } = self.sides.each_ref().map(|side| &side.program.binary);
        let Some(first) = (order > 0)
            .then(|| base.relinked(head, order))
            .transpose()?
            .flatten()
        else {
            return Ok(None);
        };
        Ok((head.relinked(base, order)?).map(|second| Both::new(first, second)))
    }

    /// Links an order other than 0 before it is needed. The head comes first, so that a lane which needs it
    /// meanwhile can link the base.
    pub(in crate::compare) fn link_ahead(&self, order: u32) {
        let Both { base, head } = self.sides.each_ref().map(|side| &side.program.binary);
        let _ = (head.relinked(base, order), base.relinked(head, order));
    }

    /// Whether earlier benchmarks may leave state for either side.
    pub(in crate::compare) fn has_history(&self) -> bool {
        self.sides.iter().any(|Subject { leaf, sources, .. }| {
            let is_source = |name: &str| {
                sources
                    .as_ref()
                    .is_none_or(|all| all.iter().any(|it| it == name))
            };
            sources.as_ref().is_none_or(|all| !all.is_empty()) && leaf.earlier().any(is_source)
        })
    }

    /// Whether a new process takes longer to reach it than a short round of many benchmarks lasts.
    pub(in crate::compare) fn is_slow_to_reach(&self) -> bool {
        let leaf = &self.sides.head.leaf;
        let known = lock(&leaf.suite.first_iterations);
        let slowest = (0..=leaf.index)
            .filter_map(|place| *known.get(&place)?)
            .max();
        slowest > Some(Duration::from_millis(200))
    }

    /// Whether a worker of either suite has used a file, a lock or a port that another could.
    pub(in crate::compare) fn touches_outside(&self) -> bool {
        (self.sides.iter()).any(|side| side.leaf.suite.touches_outside.load(Relaxed))
    }

    /// Has it run this far whenever it runs for the sake of later benchmarks.
    pub(in crate::compare) fn set_course(&self, course: &Course) {
        for Subject { leaf, .. } in self.sides.iter() {
            lock(&leaf.suite.courses).insert(leaf.index, course.clone());
        }
    }

    /// Keeps a side that has gone wrong from being run for the sake of later benchmarks.
    pub(in crate::compare) fn leave_out(&self, side: Side) {
        let leaf = &self.sides[side].leaf;
        lock(&leaf.suite.first_iterations).insert(leaf.index, None);
    }

    /// Its two names, if a change has renamed it.
    pub(in crate::compare) fn renamed(&self) -> Option<Both<&str>> {
        let sides = self.sides.each_ref();
        let is_versus = sides.base.leaf.suite.id == sides.head.leaf.suite.id;
        Some(sides.map(|it| &*it.leaf.name)).filter(|names| !is_versus && names.base != names.head)
    }
}
