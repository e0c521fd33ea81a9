//! Two benchmarks to compare, and what their suites have shown of them.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;

use super::leaf::Leaf;
use super::lock;
use super::worker::Worker;
use crate::build::BenchBinary;
use crate::compare::Options;
use crate::compare::method::Course;
use crate::model::{Both, Fault, Side};

/// One benchmark of one binary.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) binary: BenchBinary,
    pub(crate) leaf: Leaf,
    /// The names of the earlier benchmarks that may leave state for it. `None` if any may.
    pub(crate) sources: Option<Vec<String>>,
}

/// Two benchmarks to compare. In `diff` they have the same name, and in `versus` the same binary.
#[derive(Clone)]
pub(crate) struct Pair {
    /// What the report calls the pair.
    pub(crate) name: String,
    pub(crate) sides: Both<Subject>,
}

impl Subject {
    /// A new worker that is ready to run this benchmark, and has run no other. Its `variables` come last.
    pub(in crate::compare) fn open(
        &self,
        options: &Options,
        variables: &[(&str, &str)],
    ) -> Result<Worker, Fault> {
        let Self { binary, leaf, .. } = self;
        let mut command = (leaf.suite).command(binary, &binary.executable, options, 0, 0)?;
        command.envs(variables.iter().copied());
        let mut worker = Worker::start(command, options.timeout, mpsc::channel().0)?;
        worker.enter(leaf.target())?;
        Ok(worker)
    }

    /// Whether `name`, an earlier benchmark's, may leave state for it.
    pub(super) fn has_source(&self, name: &str) -> bool {
        (self.sources.as_ref()).is_none_or(|all| all.iter().any(|it| it == name))
    }
}

impl Pair {
    /// Pairs with the same key can be stops of one walk. An adopted suite sizes its threads once.
    pub(in crate::compare) fn suites(&self) -> Both<(usize, usize)> {
        (self.sides.each_ref()).map(|side| (side.leaf.suite.id, side.leaf.cpu))
    }

    pub(super) fn executables(&self) -> Both<PathBuf> {
        (self.sides.each_ref()).map(|side| side.binary.executable.clone())
    }

    /// Both sides in a link order. `None` for 0, which is the order that they have, and if they
    /// cannot be linked again.
    pub(in crate::compare) fn relinked(&self, order: u32) -> anyhow::Result<Option<Both<PathBuf>>> {
        if order == 0 {
            return Ok(None);
        }
        let [base, head] = Side::BOTH.map(|side| self.link(side, order));
        Ok(base?.zip(head?).map(|(base, head)| Both::new(base, head)))
    }

    /// Links an order other than 0 before it is needed. The head comes first, so that a lane which needs it
    /// meanwhile can link the base.
    pub(in crate::compare) fn link_ahead(&self, order: u32) {
        let _ = [Side::Head, Side::Base].map(|side| self.link(side, order));
    }

    fn link(&self, side: Side, order: u32) -> anyhow::Result<Option<PathBuf>> {
        (self.sides[side].binary).relinked(&self.sides[side.other()].binary, order)
    }

    /// Whether earlier benchmarks may leave state for either side.
    pub(in crate::compare) fn has_history(&self) -> bool {
        let mut sides = (self.sides.iter()).filter(|it| it.sources != Some(Vec::new()));
        sides.any(|it| it.leaf.earlier().any(|name| it.has_source(name)))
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
