//! A benchmark binary on one side, and the benchmarks that it holds.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::bail;
use testing_b_protocol::{Reply, Request};
use thiserror::Error;

use super::arrangement::Arrangement;
use super::leaf::{Leaf, Suite};
use super::lock;
use super::survey::Survey;
use super::worker::{Worker, out_of_turn};
use crate::build::{BenchBinary, has_harness};
use crate::compare::Options;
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
}

/// What ended a listing, and the benchmark that was running then.
#[derive(Debug, Error)]
#[error("{}: {fault}", running.as_deref().unwrap_or("before any benchmark"))]
pub(crate) struct ListError {
    running: Option<String>,
    fault: Fault,
}

/// One benchmark of one program.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) program: Program,
    pub(crate) leaf: Leaf,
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

    /// What starts `executable`, which is this program or a copy of it.
    pub(super) fn command(&self, executable: &Path, options: &Options) -> Command {
        let binary = BenchBinary {
            executable: executable.to_owned(),
            ..self.binary.clone()
        };
        let mut command = binary.command();
        command.args(options.arguments.iter().map(|it| binary.argument(it)));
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
        listing.map_err(|fault| ListError { running, fault })
    }

    /// Runs one iteration of each of `leaves`.
    #[cfg(target_os = "linux")]
    pub(in crate::compare) fn run_once<'a>(
        &self,
        leaves: impl Iterator<Item = &'a Leaf>,
        options: &Options,
    ) -> Result<(), Fault> {
        let mut leaves = Vec::from_iter(leaves);
        leaves.sort_by_key(|leaf| (leaf.cpu, leaf.index));
        for leaves in leaves.chunk_by(|a, b| a.cpu == b.cpu) {
            let mut command = self.command(&self.binary.executable, options);
            leaves[0].suite.temporary.give(0, &mut command)?;
            let mut worker = Worker::start(command, options.timeout, mpsc::channel().0)?;
            let ran = leaves.iter().try_for_each(|leaf| {
                worker.reach(&[], &leaf.target(0))?;
                worker.run(1)?;
                worker.finish().map(drop)
            });
            worker.dismiss();
            ran?;
        }
        Ok(())
    }

    fn read_listing(
        &self,
        options: &Options,
        mut on_enter: impl FnMut(String),
    ) -> Result<Listing, Fault> {
        let (notes, received_notes) = mpsc::channel();
        let (suite, began) = (Suite::new()?, Instant::now());
        let mut command = self.command(&self.binary.executable, options);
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
        (suite.targets).get_or_init(|| listing.leaves.iter().map(|it| it.target(0)).collect());
        suite.listed_in.get_or_init(|| began.elapsed());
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
    pub(super) fn indexes(&self) -> Both<usize> {
        self.sides.each_ref().map(|side| side.leaf.index)
    }

    /// That of its two suites, if it has been taken.
    pub(super) fn survey(&self) -> Option<Arc<Survey>> {
        let surveys = lock(&self.sides.head.leaf.suite.surveys);
        surveys.get(&self.sides.base.leaf.suite.id).cloned()
    }

    pub(super) fn chosen_arrangement(&self) -> Option<Arrangement> {
        lock(&self.survey()?.arrangements)
            .get(&self.indexes())
            .copied()
    }

    pub(super) fn set_arrangement(&self, arrangement: Arrangement) {
        let survey = self.survey().expect("an arrangement follows from a survey");
        lock(&survey.arrangements).insert(self.indexes(), arrangement);
    }

    /// Its two names, if a change has renamed it.
    pub(in crate::compare) fn renamed(&self) -> Option<Both<&str>> {
        let sides = self.sides.each_ref();
        let is_versus = sides.base.leaf.suite.id == sides.head.leaf.suite.id;
        Some(sides.map(|it| &*it.leaf.name)).filter(|names| !is_versus && names.base != names.head)
    }

    /// A listing does not run an adopted benchmark, so only the survey shows that it is ignored.
    pub(in crate::compare) fn is_skipped_on_both_sides(&self) -> bool {
        let skips = |survey: &Survey, side| {
            let visit = survey.visit(side, &self.sides[side].leaf.target(0));
            matches!(visit, Some(Err(Fault::Skipped)))
        };
        (self.survey()).is_some_and(|it| Side::BOTH.into_iter().all(|side| skips(&it, side)))
    }

    pub(in crate::compare) fn runs_all_earlier(&self) -> bool {
        use Arrangement::{AfterAll, Alone};
        matches!(self.chosen_arrangement(), Some(AfterAll | Alone))
    }

    /// Whether each side must run with no other worker alive.
    pub(crate) fn sides_collide(&self) -> bool {
        self.chosen_arrangement() == Some(Arrangement::Alone)
    }
}
