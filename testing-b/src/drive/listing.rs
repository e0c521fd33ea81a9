//! Finding the names of sub-benchmarks, which exist only while their parents run.
//!
//! Nothing tells a parent from a leaf beforehand, so each selected function is called once with N=1.

use super::walk::{Driver, OneIteration, Visit};
use crate::b::host::Outcome;
use crate::go::matcher::Match;

/// What a listing finds out about a benchmark.
pub(crate) enum Finding<'a> {
    /// Its function is about to be called.
    Entered,
    /// It is selected and has no sub-benchmarks, so a run would measure it.
    Leaf,
    Skipped,
    /// With this log.
    Failed(&'a str),
}

/// Chooses what to list, and hears of it.
pub(crate) trait Listener: Send + Sync {
    fn select(&self, name: &str) -> Match;

    fn found(&self, name: &str, finding: Finding<'_>);
}

pub(crate) struct Listing<L> {
    pub(crate) listener: L,
    pub(crate) cpu: usize,
}

impl<L: Listener> Driver for Listing<L> {
    fn select(&self, name: &str) -> Match {
        self.listener.select(name)
    }

    fn drive(&self, visit: &mut Visit<'_, '_>) -> Outcome {
        let name = visit.name;
        let found = |finding: Finding<'_>| self.listener.found(name, finding);
        if visit.is_known_leaf() {
            found(Finding::Leaf);
            return Outcome::default();
        }
        found(Finding::Entered);
        let b = visit.enter(self.cpu, Box::new(OneIteration), &mut |b, function| {
            b.call(1, function);
        });
        if b.failed() {
            found(Finding::Failed(&b.record.take_log()));
        } else if b.skipped() {
            found(Finding::Skipped);
        } else if visit.fit == Match::Full && b.subs.is_none() {
            found(Finding::Leaf);
        }
        Outcome {
            failed: b.failed(),
            ..Outcome::default()
        }
    }
}
