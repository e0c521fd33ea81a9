//! A benchmark binary on one side, and the benchmarks that it holds.

use std::fmt;
use std::path::Path;
use std::sync::mpsc::{self, Sender};

use anyhow::bail;
use testing_b_protocol::{Reply, Request, Target};
use thiserror::Error;

use super::worker::{Worker, out_of_turn};
use crate::build::{BenchBinary, has_harness};
use crate::compare::Options;
use crate::model::note::WorkerNote;
use crate::model::{Both, Fault};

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

/// A benchmark without sub-benchmarks, at one value of `-cpu`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Leaf {
    pub(crate) name: String,
    pub(crate) cpu: usize,
    /// Its place in the listing.
    pub(super) index: usize,
}

impl Leaf {
    pub(super) fn target(&self, shift: u8) -> Target {
        let (name, cpu) = (self.name.clone(), self.cpu);
        Target { name, cpu, shift }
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

    /// Starts `executable`, which is this program or a copy of it.
    pub(super) fn start(
        &self,
        executable: &Path,
        options: &Options,
        arguments: &[String],
        notes: Sender<WorkerNote>,
    ) -> Result<Worker, Fault> {
        let binary = BenchBinary {
            executable: executable.to_owned(),
            ..self.binary.clone()
        };
        let mut command = binary.command();
        command.args(&options.arguments).args(arguments);
        Worker::start(command, options.timeout, notes)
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

    fn read_listing(
        &self,
        options: &Options,
        mut on_enter: impl FnMut(String),
    ) -> Result<Listing, Fault> {
        let (notes, received_notes) = mpsc::channel();
        let mut worker = self.start(&self.binary.executable, options, &[], notes)?;
        worker.send(&Request::List);
        let mut listing = Listing::default();
        loop {
            match worker.receive()? {
                Reply::Enter(name) => on_enter(name),
                Reply::Leaf { name, cpu } => listing.add_leaf(name, cpu),
                Reply::Skipped(name) => listing.skipped.push(name),
                Reply::Failed { name, log } => listing.failed.push((name, log)),
                Reply::End => break,
                other => return Err(out_of_turn(&other)),
            }
        }
        listing.notes.extend(received_notes.try_iter());
        worker.wait_for_success().map(|()| listing)
    }
}

impl Listing {
    fn add_leaf(&mut self, name: String, cpu: usize) {
        // `-cpu=2,2` names one twice.
        let mut namesakes = self.leaves.iter().rev().take_while(|it| it.name == name);
        if !namesakes.any(|leaf| leaf.cpu == cpu) {
            let index = self.leaves.len();
            self.leaves.push(Leaf { name, cpu, index });
        }
    }
}

impl Pair {
    /// The head's name without its target in front, which is what a pattern is tried on.
    pub(crate) fn own_name(&self) -> String {
        self.sides.head.leaf.to_string()
    }
}
