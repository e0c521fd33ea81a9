//! Workers that go on from one benchmark to the next, as in a plain run, until the pass ends.

use std::path::PathBuf;

use super::arrangement::Arrangement;
use super::worker::Worker;
use crate::model::{Both, Side};

/// Each kept pair of workers holds its suite's data.
const MAX_KEPT: usize = 4;

/// What two workers were started with. They can serve only rounds that ask for the same.
#[derive(Clone, PartialEq)]
pub(super) struct Launch {
    pub(super) binaries: Both<PathBuf>,
    pub(super) link_order: Option<u32>,
    /// An adopted suite sizes its thread pool once.
    pub(super) cpus: Both<usize>,
    pub(super) arrangement: Arrangement,
    pub(super) measures_peak: bool,
}

struct Waiting {
    launch: Launch,
    /// The places in the listings of the benchmarks that they ran last.
    indexes: Both<usize>,
    workers: Both<Worker>,
}

#[derive(Default)]
pub(super) struct Kept(Vec<Waiting>);

impl Kept {
    /// Keeps workers that have finished the benchmarks at `indexes`. The oldest make room.
    pub(super) fn add(&mut self, launch: Launch, indexes: Both<usize>, workers: Both<Worker>) {
        if self.0.len() == MAX_KEPT {
            (self.0.remove(0).workers.into_iter()).for_each(Worker::dismiss);
        }
        self.0.push(Waiting {
            launch,
            indexes,
            workers,
        });
    }

    /// Workers that have not passed the benchmarks at `indexes`, and the places of the last that they ran.
    pub(super) fn take(
        &mut self,
        launch: &Launch,
        indexes: Both<usize>,
    ) -> Option<(Both<Worker>, Both<usize>)> {
        let place = self.0.iter().position(|waiting| {
            let is_before = |side| waiting.indexes[side] < indexes[side];
            waiting.launch == *launch && Side::BOTH.into_iter().all(is_before)
        })?;
        let waiting = self.0.remove(place);
        Some((waiting.workers, waiting.indexes))
    }

    pub(super) fn dismiss_all(&mut self) {
        (self.0.drain(..).flat_map(|waiting| waiting.workers)).for_each(Worker::dismiss);
    }
}
