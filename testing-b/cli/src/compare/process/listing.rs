//! What a benchmark binary holds.

use std::sync::{Arc, mpsc};

use testing_b_protocol::{Reply, Request};
use thiserror::Error;

use super::leaf::{Leaf, Suite};
use super::worker::{Worker, out_of_turn};
use crate::build::BenchBinary;
use crate::compare::Options;
use crate::model::Fault;
use crate::model::note::WorkerNote;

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

impl BenchBinary {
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
        let command = suite.command(self, &self.executable, options, 0, 0)?;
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
