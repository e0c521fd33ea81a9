//! A walk's stop at one pair of benchmarks: the [`Rig`] for one round.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use testing_b_protocol::Summary;

use super::pair::Pair;
use super::walk::Walk;
use super::worker::Worker;
use super::{at_once, lock, neighbour, procfs};
use crate::compare::method::{Cores, Errand, History, Rig, Room, Slice, Start, Usage};
use crate::model::{Both, RunError, Side};

type Result<T> = std::result::Result<T, RunError>;

pub(in crate::compare) struct Stop<'a, 'b> {
    walk: &'b mut Walk<'a>,
    pair: &'b Pair,
    is_last: bool,
    /// The round leaves all the state that the walk's later ones are to meet.
    leaves_state: bool,
    began: Instant,
    /// Of each side that is within the benchmark.
    visits: Both<Option<Visit>>,
}

struct Visit {
    start: Start,
    /// How long it took to enter the benchmark. `None` after its first slice.
    way: Option<Duration>,
    is_watched: bool,
}

impl<'a, 'b> Stop<'a, 'b> {
    pub(super) fn new(walk: &'b mut Walk<'a>, pair: &'b Pair, is_last: bool) -> Self {
        Self {
            walk,
            pair,
            is_last,
            leaves_state: true,
            began: Instant::now(),
            visits: Both::default(),
        }
    }

    fn visit(&mut self, side: Side) -> &mut Visit {
        self.visits[side].as_mut().expect("it has entered")
    }

    fn worker(&mut self, side: Side) -> &mut Worker {
        &mut self.walk.walkers[side]
            .as_mut()
            .expect("it has entered")
            .worker
    }

    /// The worker of `side`, which is about to work. The other's threads, if they went on while it
    /// waits, would do work off the clock.
    fn take_turn(&mut self, side: Side) -> &mut Worker {
        if self.visit(side).start.cores == Cores::All
            && let Some(other) = &mut self.walk.walkers[side.other()]
        {
            other.worker.set_stopped(true);
        }
        self.worker(side)
    }

    fn close(&mut self, side: Side) -> Result<()> {
        let walker = self.walk.walkers[side].take();
        walker.map_or(Ok(()), |it| {
            it.worker.close().map_err(|fault| fault.of(side))
        })
    }
}

impl Rig for Stop<'_, '_> {
    fn now(&self) -> Duration {
        self.began.elapsed()
    }

    fn enter(&mut self, side: Side, start: Start) -> Result<()> {
        let way = (self.walk.reach(self.pair, side, start)).map_err(|fault| fault.of(side))?;
        self.leaves_state = start.errand == Errand::Long || start.history != History::Full;
        let (way, is_watched) = (Some(way), false);
        self.visits[side] = Some(Visit {
            start,
            way,
            is_watched,
        });
        Ok(())
    }

    fn slice(&mut self, side: Side, n: u64) -> Result<Slice> {
        let (timeout, began) = (self.walk.options.timeout, Instant::now());
        let worker = self.take_turn(side);
        let slice = worker.run(n).map_err(|fault| fault.of(side))?;
        // Only a setup and one iteration are held to the short timeout that a worker enters with.
        worker.set_timeout(timeout);
        let id = worker.id();
        if let Some(way) = self.visit(side).way.take() {
            let leaf = &self.pair.sides[side].leaf;
            let took = Some(way + began.elapsed());
            lock(&leaf.suite.first_iterations)
                .entry(leaf.index)
                .or_insert(took);
            // Until now it had every core. Its setup may ask how many there are, and would otherwise
            // choose code that a plain run never uses.
            if self.visit(side).start.cores == Cores::One {
                self.walk.lane.hold(&[id])?;
            }
        }
        Ok(slice)
    }

    fn slices_at_once(&mut self, order: [Side; 2], n: u64) -> Result<Both<Slice>> {
        let (cores, timeout) = (self.visit(order[0]).start.cores, self.walk.options.timeout);
        let walkers = self.walk.walkers.each_mut();
        let mut workers = walkers.map(|it| &mut it.as_mut().expect("it has entered").worker);
        // Each has only part of the time.
        workers
            .iter_mut()
            .for_each(|it| it.set_timeout(timeout * 3));
        let Both { base, head } = match cores {
            Cores::One => at_once::on_one_core(workers, n),
            Cores::All => at_once::in_turns(workers, order[0], n),
        };
        let base = base.map_err(|fault| fault.of(Side::Base))?;
        Ok(Both::new(base, head.map_err(|fault| fault.of(Side::Head))?))
    }

    fn finish(&mut self, side: Side) -> Result<Summary> {
        let start = self.visit(side).start;
        let touches_outside = &self.pair.sides[side].leaf.suite.touches_outside;
        // A worker with arguments of its own writes a profile, which is no file of the suite's.
        if matches!(start.errand, Errand::Probe(_) | Errand::Long)
            && self.walk.arguments[side].is_empty()
            && !touches_outside.load(Relaxed)
            && self.worker(side).touches_outside()
        {
            touches_outside.store(true, Relaxed);
        }
        let summary = self.take_turn(side).finish().map_err(|it| it.of(side))?;
        self.visits[side] = None;
        if start.is_alone {
            self.close(side)?;
        }
        Ok(summary)
    }

    fn leave(&mut self) -> Result<()> {
        for side in Side::BOTH {
            self.walk.walkers[side]
                .iter_mut()
                .for_each(|it| it.has_done_it = self.leaves_state);
            if self.is_last {
                self.close(side)?;
            }
        }
        Ok(())
    }

    fn watch(&mut self, side: Side) {
        self.visit(side).is_watched = procfs::forget_usage(self.worker(side).id());
    }

    fn usage(&mut self, side: Side) -> Option<Usage> {
        let id = self.worker(side).id();
        self.visit(side).is_watched.then(|| procfs::usage(id))?
    }

    fn room(&self) -> Room {
        self.walk.lane.room
    }

    fn is_slow_to_reach(&self) -> bool {
        self.pair.is_slow_to_reach()
    }

    fn has_core_to_itself(&mut self) -> bool {
        neighbour::has_core_to_itself()
    }
}

impl Drop for Stop<'_, '_> {
    /// Workers whose round was cut short cannot go on to another benchmark.
    fn drop(&mut self) {
        if self.visits.iter().any(Option::is_some) {
            self.walk.dismiss();
        }
    }
}
