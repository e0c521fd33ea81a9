//! The [`Rig`] for one pair of benchmarks: two workers, on a lane's core or on all of them.
//!
//! Every round normally gets new processes. Where a suite takes long to reach its benchmarks, the
//! workers are [kept](super::kept) instead.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context;
use testing_b_protocol::Request;

use super::at_once;
use super::footprint::Footprint;
use super::kept::Launch;
use super::lane::Lane;
use super::program::Pair;
use super::worker::Worker;
use crate::compare::Options;
use crate::compare::method::{Cores, Rig, Slice, Start, Summary};
use crate::model::{Both, RunError, Side};

/// Two workers that take this long to reach a benchmark are worth keeping.
const SLOW_START: Duration = Duration::from_millis(400);

type Result<T> = std::result::Result<T, RunError>;

pub(in crate::compare) struct Workers<'a> {
    lane: &'a mut Lane,
    pair: &'a Pair,
    options: &'a Options,
    arguments: Both<&'a [String]>,
    round: Option<Round>,
    running: Both<Option<Worker>>,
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

    fn binaries(&self) -> Both<PathBuf> {
        (self.pair.sides.each_ref()).map(|side| side.program.binary.executable.clone())
    }

    fn indexes(&self) -> Both<usize> {
        self.pair.sides.each_ref().map(|side| side.leaf.index)
    }

    fn ids(&self) -> Vec<u32> {
        self.running.iter().flatten().map(Worker::id).collect()
    }

    fn round(&mut self) -> &mut Round {
        self.round.as_mut().expect("the round has started")
    }

    fn worker(&mut self, side: Side) -> &mut Worker {
        self.running[side].as_mut().expect("it has started")
    }

    fn relinked(&self, seed: u32) -> anyhow::Result<Option<Both<PathBuf>>> {
        let Both { base, head } = self.pair.sides.each_ref().map(|side| &side.program.binary);
        let Some(base) = base.relinked(seed)? else {
            return Ok(None);
        };
        Ok(head.relinked(seed)?.map(|head| Both::new(base, head)))
    }

    fn spawn(&mut self, launch: &Launch, start: Start) -> Result<()> {
        let files = match start.link_order {
            Some(seed) => (self.relinked(seed)?).context("cannot link in another order")?,
            None => self.lane.copies.of(launch.binaries.clone())?,
        };
        let began = Instant::now();
        // Slow setups run side by side. Quick ones keep to the order, which is part of a round's luck.
        let at_once = if self.is_slow_to_start() { 2 } else { 1 };
        for sides in start.order.chunks(at_once) {
            for &side in sides {
                let (program, notes) = (&self.pair.sides[side].program, self.lane.notes.clone());
                let worker = program.start(&files[side], self.options, self.arguments[side], notes);
                self.running[side] = Some(worker.map_err(|fault| fault.of(side))?);
            }
            self.reach_benchmark(sides, start.shift)?;
        }
        if began.elapsed() > SLOW_START {
            self.lane.slow_to_start.insert(launch.binaries.clone());
        }
        Ok(())
    }

    fn reach_benchmark(&mut self, sides: &[Side], shift: u8) -> Result<()> {
        for &side in sides {
            let target = self.pair.sides[side].leaf.target(shift);
            self.worker(side).send(&Request::Bench(target));
        }
        for &side in sides {
            (self.worker(side).wait_until_ready()).map_err(|fault| fault.of(side))?;
        }
        Ok(())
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
            let (launch, indexes) = (self.round().launch.clone(), self.indexes());
            self.lane.kept.add(launch, indexes, workers);
        }
    }
}

impl Rig for Workers<'_> {
    fn now(&self) -> Duration {
        self.lane.began.elapsed()
    }

    fn start(&mut self, start: Start) -> Result<()> {
        let launch = Launch {
            binaries: self.binaries(),
            link_order: start.link_order,
            cpus: self.pair.sides.each_ref().map(|side| side.leaf.cpu),
        };
        let kept = self.lane.kept.take(&launch, self.indexes());
        let is_resumed = kept.is_some();
        self.running = kept.map_or_else(Both::default, |workers| workers.map(Some));
        // The setup that lies ahead must see every core.
        self.lane.affinity.set(&self.ids(), None)?;
        match is_resumed {
            true => self.reach_benchmark(&start.order, start.shift)?,
            false => self.spawn(&launch, start)?,
        }
        self.round = Some(Round {
            launch,
            cores: start.cores,
            keeps_workers: self.lane.is_in_pass && self.is_slow_to_start(),
            footprint: None,
            awaits_its_core: Both::from_fn(|_| start.cores == Cores::One),
        });
        Ok(())
    }

    fn slice(&mut self, side: Side, n: u64) -> Result<Slice> {
        let slice = self.take_turn(side).run(n).map_err(|it| it.of(side))?;
        self.move_to_core(side)?;
        Ok(slice)
    }

    fn slices_at_once(&mut self, order: [Side; 2], n: u64) -> Result<Both<Slice>> {
        for side in order {
            self.move_to_core(side)?;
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

    fn relink(&mut self, seed: u32) -> Result<bool> {
        // The linker would inherit this thread's one core.
        self.lane.affinity.set(&[], None)?;
        Ok(self.relinked(seed)?.is_some())
    }

    fn is_slow_to_start(&self) -> bool {
        self.lane.slow_to_start.contains(&self.binaries())
    }
}

impl Drop for Workers<'_> {
    /// After an error on one side, the other still has cleanups to run.
    fn drop(&mut self) {
        let workers = self.running.iter_mut().chain(self.finished.iter_mut());
        workers.filter_map(Option::take).for_each(Worker::dismiss);
        let _ = self.lane.affinity.set(&[], None);
    }
}
