//! A lane: one core, and what lasts from one round on it to the next.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use anyhow::Result;

use super::affinity::Affinity;
use super::arrangement::Arrangement;
use super::copies::Copies;
use super::kept::Kept;
use super::program::Pair;
use super::round::Workers;
use crate::compare::Options;
use crate::model::Both;
use crate::model::note::WorkerNote;

pub(in crate::compare) struct Lane {
    /// Lanes that work at once have different numbers.
    pub(super) number: usize,
    pub(super) core: usize,
    pub(super) affinity: Affinity,
    pub(super) began: Instant,
    pub(super) kept: Kept,
    pub(super) copies: Copies,
    /// The binaries that take long to reach their benchmarks.
    pub(super) slow_to_start: HashSet<(Both<PathBuf>, Arrangement)>,
    pub(super) is_in_pass: bool,
    pub(super) notes: Sender<WorkerNote>,
    received_notes: Receiver<WorkerNote>,
}

impl Lane {
    /// As many as are wanted, but no more than there are cores that are alike and apart.
    pub(in crate::compare) fn several(wanted: usize) -> Result<Vec<Self>> {
        let allowed = thread::available_parallelism().map_or(1, usize::from);
        let cores = Affinity::allowed()?.cores().min(allowed);
        let lane = |number| {
            Ok(Self {
                number,
                ..Self::new(number)?
            })
        };
        (0..wanted.min(cores)).map(lane).collect()
    }

    /// A lane that works by itself.
    pub(in crate::compare) fn new(core: usize) -> Result<Self> {
        let (notes, received_notes) = mpsc::channel();
        Ok(Self {
            number: 0,
            core,
            affinity: Affinity::allowed()?,
            began: Instant::now(),
            kept: Kept::default(),
            copies: Copies::new(),
            slow_to_start: HashSet::new(),
            is_in_pass: false,
            notes,
            received_notes,
        })
    }

    /// The lanes move on to the next core every second pass, so that each core sees both start orders.
    pub(in crate::compare) fn begin_pass(&mut self, pass: usize) {
        self.core = self.number + pass / 2;
        self.is_in_pass = true;
    }

    pub(in crate::compare) fn end_pass(&mut self) {
        self.is_in_pass = false;
        self.kept.dismiss_all();
    }

    /// What the workers had to say, as often as they said it.
    pub(in crate::compare) fn into_notes(self) -> Vec<WorkerNote> {
        self.received_notes.try_iter().collect()
    }

    /// A rig for `pair`. Each side's worker gets its `arguments` after those of `options`.
    pub(in crate::compare) fn rig<'a>(
        &'a mut self,
        pair: &'a Pair,
        options: &'a Options,
        arguments: Both<&'a [String]>,
    ) -> Workers<'a> {
        Workers::new(self, pair, options, arguments)
    }
}
