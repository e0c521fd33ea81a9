//! A lane: one core, and what lasts from one walk on it to the next.

use std::cell::RefCell;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::Result;

use super::affinity::Affinity;
use super::copies::Copies;
use super::procfs;
use crate::compare::method::Room;
use crate::model::note::WorkerNote;

pub(in crate::compare) struct Lane {
    /// Lanes that work at once have different numbers.
    pub(super) number: usize,
    core: usize,
    affinity: Affinity,
    pub(super) room: Room,
    pub(super) copies: RefCell<Copies>,
    pub(super) notes: Sender<WorkerNote>,
    received_notes: Receiver<WorkerNote>,
}

impl Lane {
    /// One for each core that is as fast as any and shares nothing with another, or `most` if that is
    /// fewer. Where threads cannot be held to cores, there is one unless `most` asks for more.
    pub(in crate::compare) fn several(most: Option<usize>) -> Result<Vec<Self>> {
        let allowed = thread::available_parallelism().map_or(1, usize::from);
        let cores = Affinity::allowed()?.cores();
        let count = cores
            .or(most)
            .unwrap_or(1)
            .min(most.unwrap_or(usize::MAX))
            .min(allowed);
        // Two comparisons that each use a few cores should not both take the first ones.
        let (first, room) = (fastrand::usize(..allowed), procfs::room(count));
        let lane = |number| {
            let (notes, received_notes) = mpsc::channel();
            Ok(Self {
                number,
                core: first + number,
                affinity: Affinity::allowed()?,
                room,
                copies: RefCell::new(Copies::new()),
                notes,
                received_notes,
            })
        };
        (0..count).map(lane).collect()
    }

    /// Moves this thread and `processes` to the lane's core. With the thread there too, the core never
    /// sleeps between slices.
    pub(in crate::compare) fn hold(&self, processes: &[u32]) -> Result<()> {
        self.affinity.set(processes, Some(self.core))
    }

    /// Gives this thread and `processes` every core.
    pub(in crate::compare) fn release(&self, processes: &[u32]) -> Result<()> {
        self.affinity.set(processes, None)
    }

    /// What the workers had to say, as often as they said it.
    pub(in crate::compare) fn into_notes(self) -> Vec<WorkerNote> {
        self.received_notes.try_iter().collect()
    }
}
