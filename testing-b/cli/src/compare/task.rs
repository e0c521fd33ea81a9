//! A pair to compare, and what is known of it before it is measured.

use std::path::PathBuf;
use std::sync::Arc;

use super::Pair;
use super::reach::{Answer, Reached};
use crate::model::{Benchmark, Both, Side, Sources};

#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) pair: Pair,
    pub(super) sources: Sources,
    /// `None` if no change reaches it.
    pub(super) reached: Option<Reached>,
    /// The two programs and their surroundings are equal.
    pub(super) is_identical: bool,
    /// The files that differ between the sides.
    pub(super) files: Arc<[Both<PathBuf>]>,
}

impl Task {
    pub(super) fn new(pair: Pair, sources: Sources) -> Self {
        Self {
            pair,
            sources,
            reached: Answer::unknown().reached,
            is_identical: false,
            files: Arc::default(),
        }
    }

    /// Takes what the analysis of reach has made of the `files` that differ.
    pub(super) fn learn(&mut self, mut answer: Answer, files: &Arc<[Both<PathBuf>]>) {
        self.files = Arc::clone(files);
        for side in Side::BOTH {
            self.pair.sides[side].sources = answer.state_sources[side].take();
        }
        self.is_identical = answer.is_identical;
        self.reached = answer.reached.filter(|_| !answer.is_identical);
    }

    /// Whether `benchmark` is its result.
    pub(super) fn has(&self, benchmark: &Benchmark) -> bool {
        benchmark.name == self.pair.name && benchmark.sources == self.sources
    }
}
