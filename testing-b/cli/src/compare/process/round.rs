//! The [`Rig`] for one pair of benchmarks: two workers, on a lane's core or on all of them.
//!
//! Every round normally gets new processes. For a short look, and where a suite takes long to reach
//! its benchmarks, the workers are [kept](super::kept) instead.

use std::time::Duration;

use super::at_once;
use super::footprint::Footprint;
use super::kept::Launch;
use super::lane::Lane;
use super::program::Pair;
use super::worker::Worker;
use crate::compare::Options;
use crate::compare::method::{Cores, Rig, Slice, Start, Summary};
use crate::model::{Both, RunError, Side};

type Result<T> = std::result::Result<T, RunError>;

pub(in crate::compare) struct Workers<'a> {
    pub(super) lane: &'a mut Lane,
    pub(super) pair: &'a Pair,
    pub(super) options: &'a Options,
    pub(super) arguments: Both<&'a [String]>,
    round: Option<Round>,
    pub(super) running: Both<Option<Worker>>,
    /// Those that are to be kept, once both have finished.
    finished: Both<Option<Worker>>,
}

struct Round {
    launch: Launch,
    cores: Cores,
    keeps_workers: bool,
    footprint: Option<Footprint>,
    /// A side's first slice has every core. Its setup may ask how many there are, and would
    /// otherwise choose code that a plain run never uses.
    awaits_its_core: Both<bool>,
}

impl<'a> Workers<'a> {
    pub(super) fn new(
        lane: &'a mut Lane,
        pair: &'a Pair,
        options: &'a Options,
        arguments: Both<&'a [String]>,
    ) -> Self {
        Self {
            lane,
            pair,
            options,
            arguments,
            round: None,
            running: Both::default(),
            finished: Both::default(),
        }
    }

    pub(super) fn ids(&self) -> Vec<u32> {
        self.running.iter().flatten().map(Worker::id).collect()
    }

    fn round(&mut self) -> &mut Round {
        self.round.as_mut().expect("the round has started")
    }

    fn worker(&mut self, side: Side) -> &mut Worker {
        self.running[side].as_mut().expect("it has started")
    }

    /// Begins a round of these sides.
    pub(super) fn begin(&mut self, sides: &[Side], start: Start, may_keep: bool) -> Result<()> {
        let launch = self.launch(sides, start, may_keep)?;
        let is_worth_keeping = start.is_look || self.is_slow_to_start();
        self.round = Some(Round {
            launch,
            cores: start.cores,
            keeps_workers: may_keep && self.lane.is_in_pass && is_worth_keeping,
            footprint: None,
            awaits_its_core: Both::from_fn(|_| start.cores == Cores::One),
        });
        Ok(())
    }

    /// Ends the workers of a round that was cut short. They still have cleanups to run.
    pub(super) fn dismiss(&mut self) {
        let workers = self.running.iter_mut().chain(self.finished.iter_mut());
        workers.filter_map(Option::take).for_each(Worker::dismiss);
    }

    fn move_to_core(&mut self, side: Side) -> Result<()> {
        if std::mem::take(&mut self.round().awaits_its_core[side]) {
            let id = self.worker(side).id();
            self.lane.affinity.set(&[id], Some(self.lane.core))?;
        }
        Ok(())
    }

    /// The worker of `side`, which is about to work. The other's threads, if they went on while it
    /// waits, would do work off the clock.
    fn take_turn(&mut self, side: Side) -> &mut Worker {
        if self.round().cores == Cores::All
            && let Some(other) = &mut self.running[side.other()]
        {
            other.set_stopped(true);
        }
        self.worker(side)
    }

    fn keep(&mut self, side: Side, mut worker: Worker) {
        worker.set_stopped(true);
        self.finished[side] = Some(worker);
        if self.finished.iter().all(Option::is_some) {
            let workers = std::mem::take(&mut self.finished).map(|it| it.expect("it has finished"));
            let (launch, indexes) = (self.round().launch.clone(), self.pair.indexes());
            self.lane.kept.add(launch, indexes, workers);
        }
    }
}

impl Rig for Workers<'_> {
    fn now(&self) -> Duration {
        self.lane.began.elapsed()
    }

    fn start(&mut self, start: Start) -> Result<()> {
        self.begin(&start.order, start, true)
    }

    fn sides_collide(&self) -> bool {
        self.pair.sides_collide()
    }

    fn start_alone(&mut self, side: Side, start: Start) -> Result<()> {
        self.begin(&[side], start, false)
    }

    fn slice(&mut self, side: Side, n: u64) -> Result<Slice> {
        let timeout = self.options.timeout;
        let worker = self.take_turn(side);
        // Only a setup and one iteration are held to the short timeout that a worker starts with.
        if n > 1 {
            worker.set_timeout(timeout);
        }
        let slice = worker.run(n).map_err(|it| it.of(side))?;
        worker.set_timeout(timeout);
        self.move_to_core(side)?;
        Ok(slice)
    }

    fn slices_at_once(&mut self, order: [Side; 2], n: u64) -> Result<Both<Slice>> {
        let timeout = self.options.timeout;
        for side in order {
            self.move_to_core(side)?;
            self.worker(side).set_timeout(timeout);
            self.worker(side).share_core();
        }
        let cores = self.round().cores;
        let workers = (self.running.each_mut()).map(|it| it.as_mut().expect("it has started"));
        let Both { base, head } = match cores {
            Cores::One => at_once::on_one_core(workers, n),
            Cores::All => at_once::in_turns(workers, order[0], n),
        };
        let base = base.map_err(|fault| fault.of(Side::Base))?;
        Ok(Both::new(base, head.map_err(|fault| fault.of(Side::Head))?))
    }

    fn finish(&mut self, side: Side) -> Result<Summary> {
        let summary = self.take_turn(side).finish().map_err(|it| it.of(side))?;
        let worker = self.running[side].take().expect("it has started");
        match self.round().keeps_workers {
            true => self.keep(side, worker),
            false => worker.close().map_err(|fault| fault.of(side))?,
        }
        Ok(summary)
    }

    fn fits_in_cache(&mut self) -> bool {
        let ids = self.ids();
        let footprint = &mut self.round().footprint;
        (footprint.get_or_insert_with(|| Footprint::watch(ids))).fits_in_cache()
    }

    fn has_core_to_itself(&mut self) -> bool {
        super::neighbour::has_core_to_itself()
    }

    fn relink(&mut self, seed: u32) -> Result<bool> {
        // The linker would inherit this thread's one core.
        self.lane.affinity.set(&[], None)?;
        Ok(self.relinked(seed)?.is_some())
    }

    fn is_slow_to_start(&self) -> bool {
        let arrangement = self.pair.chosen_arrangement().unwrap_or_default();
        self.lane
            .slow_to_start
            .contains(&(self.binaries(), arrangement))
    }
}

impl Drop for Workers<'_> {
    fn drop(&mut self) {
        self.dismiss();
        let _ = self.lane.affinity.set(&[], None);
    }
}
