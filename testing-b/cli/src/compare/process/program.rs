//! A benchmark binary on one side, and the benchmarks that it holds.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::protocol::{Leaf, Reply, Request};
use super::worker::{Worker, unexpected};
use crate::build::cargo::{BenchBinary, has_harness};
use crate::compare::Options;
use crate::model::Both;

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
    pub(crate) notes: Vec<String>,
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
    pub(crate) fn given(path: &Path) -> Result<Self> {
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

    /// Starts `executable`, which is this program or a copy of it.
    pub(super) fn start(
        &self,
        executable: &Path,
        options: &Options,
        arguments: &[String],
    ) -> Result<Worker> {
        let binary = BenchBinary {
            executable: executable.to_owned(),
            ..self.binary.clone()
        };
        let mut command = binary.command();
        command.args(&options.arguments).args(arguments);
        Worker::start(command, options.timeout)
    }

    /// Runs each selected benchmark once, since only that shows its sub-benchmarks.
    pub(in crate::compare) fn list(
        &self,
        options: &Options,
        mut on_enter: impl FnMut(&str),
    ) -> Result<Listing> {
        let mut worker = self.start(&self.binary.executable, options, &[])?;
        worker.send(&Request::List);
        let mut listing = Listing::default();
        let mut running = "before any benchmark".to_owned();
        loop {
            match worker.receive().with_context(|| running.clone())? {
                Reply::Enter(name) => {
                    on_enter(&name);
                    running = name;
                }
                Reply::Leaf { name, cpu } => {
                    // `-cpu=2,2` names one twice.
                    let mut namesakes = listing.leaves.iter().rev().take_while(|l| l.name == name);
                    if !namesakes.any(|leaf| leaf.cpu == cpu) {
                        let index = listing.leaves.len();
                        listing.leaves.push(Leaf { name, cpu, index });
                    }
                }
                Reply::Note(note) => listing.notes.push(note),
                Reply::Skipped(name) => listing.skipped.push(name),
                Reply::Failed { name, log } => listing.failed.push((name, log)),
                Reply::End => return worker.close().map(|()| listing),
                other => return Err(unexpected(&other)),
            }
        }
    }
}

impl Pair {
    /// The head's name without its target in front, which is what a pattern is tried on.
    pub(crate) fn own_name(&self) -> String {
        self.sides.head.leaf.to_string()
    }
}
