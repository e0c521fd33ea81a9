//! A lane runs one round at a time: two workers, on the lane's core or on all of them.
//!
//! Every round normally gets new processes. Where a suite takes long to reach its benchmarks, two
//! workers go on from one benchmark to the next instead, as in a plain run, until the pass ends.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, anyhow, bail};

use super::affinity::Affinity;
use super::at_once;
use super::copies::Copies;
use super::footprint::Footprint;
use super::program::Pair;
use super::protocol::{Reply, Request};
use super::worker::{Worker, unexpected};
use crate::compare::Options;
use crate::compare::method::{Cores, Rig, Slice, Start, Summary};
use crate::model::{Both, Side};

/// Two workers that take this long to reach a benchmark are worth keeping.
const SLOW_START: Duration = Duration::from_millis(400);
/// Each kept pair of workers holds its suite's data.
const MAX_KEPT: usize = 4;

/// The error of a benchmark that chose to skip after its first run.
#[derive(Debug)]
pub(crate) struct Skipped {
    pub(crate) side: Side,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("skipped")
    }
}

/// The words for a benchmark that failed with `log`.
fn failure(log: &str) -> String {
    format!("failed\n{log}").trim_end().to_owned()
}

/// What workers must have in common with a round to serve it.
#[derive(Clone, PartialEq)]
struct Origin {
    binaries: Both<PathBuf>,
    link_order: Option<u32>,
    /// An adopted suite sizes its thread pool once.
    cpus: Both<usize>,
}

/// Workers that wait for their next benchmark.
struct Kept {
    origin: Origin,
    /// The places in the listings of the benchmarks that they ran last.
    indexes: Both<usize>,
    workers: Both<Worker>,
}

pub(in crate::compare) struct Lane {
    number: usize,
    core: usize,
    affinity: Affinity,
    began: Instant,
    kept: Vec<Kept>,
    copies: Copies,
    slow_to_start: HashSet<Both<PathBuf>>,
    is_in_pass: bool,
    notes: Vec<String>,
}

impl Lane {
    /// As many as are wanted, but no more than there are cores.
    pub(in crate::compare) fn several(wanted: usize) -> Result<Vec<Self>> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        (0..wanted.min(cores)).map(Self::new).collect()
    }

    pub(in crate::compare) fn new(number: usize) -> Result<Self> {
        Ok(Self {
            number,
            core: number,
            affinity: Affinity::allowed()?,
            began: Instant::now(),
            kept: Vec::new(),
            copies: Copies::new(),
            slow_to_start: HashSet::new(),
            is_in_pass: false,
            notes: Vec::new(),
        })
    }

    /// The lanes move on to the next core every second pass, so that each core sees both start orders.
    pub(in crate::compare) fn begin_pass(&mut self, pass: usize) {
        self.core = self.number + pass / 2;
        self.is_in_pass = true;
    }

    pub(in crate::compare) fn end_pass(&mut self) {
        self.is_in_pass = false;
        (self.kept.drain(..).flat_map(|kept| kept.workers)).for_each(dismiss);
    }

    /// What the workers had to say.
    pub(in crate::compare) fn into_notes(self) -> Vec<String> {
        self.notes
    }

    /// A rig for `pair`. Each side's worker gets its `arguments` after those of `options`.
    pub(in crate::compare) fn rig<'a>(
        &'a mut self,
        pair: &'a Pair,
        options: &'a Options,
        arguments: Both<&'a [String]>,
    ) -> impl Rig {
        Workers {
            lane: self,
            pair,
            options,
            arguments,
            round: None,
            running: Both::default(),
            finished: Both::default(),
        }
    }
}

struct Workers<'a> {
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
    origin: Origin,
    cores: Cores,
    keeps_workers: bool,
    /// Both sides speak version 2. They must be read alike, so otherwise neither counts as that.
    has_version_2: bool,
    footprint: Option<Footprint>,
    /// A side's first slice has every core. Its setup may ask how many there are, and would
    /// otherwise choose code that a plain run never uses.
    awaits_its_core: Both<bool>,
}

impl Workers<'_> {
    fn binaries(&self) -> Both<PathBuf> {
        (self.pair.sides.each_ref()).map(|side| side.program.binary.executable.clone())
    }

    fn indexes(&self) -> Both<usize> {
        self.pair.sides.each_ref().map(|side| side.leaf.index)
    }

    fn relinked(&self, seed: u32) -> Result<Option<Both<PathBuf>>> {
        let Both { base, head } = self.pair.sides.each_ref().map(|side| &side.program.binary);
        let Some(base) = base.relinked(seed)? else {
            return Ok(None);
        };
        Ok(head.relinked(seed)?.map(|head| Both::new(base, head)))
    }

    /// Brings kept workers to the benchmark, if there are any that have not passed it.
    fn resume(&mut self, origin: &Origin, start: Start) -> Result<bool> {
        let indexes = self.indexes();
        let Some(place) = self.lane.kept.iter().position(|kept| {
            kept.origin == *origin && Side::BOTH.iter().all(|&s| kept.indexes[s] < indexes[s])
        }) else {
            return Ok(false);
        };
        self.running = self.lane.kept.remove(place).workers.map(Some);
        // The setup that lies ahead must see every core.
        self.lane.affinity.set(&self.ids(), None)?;
        self.reach_benchmark(&start.order, start.shift)?;
        Ok(true)
    }

    fn spawn(&mut self, origin: &Origin, start: Start) -> Result<()> {
        self.lane.affinity.set(&[], None)?;
        let files = match start.link_order {
            Some(seed) => self
                .relinked(seed)?
                .context("cannot link in another order")?,
            None => self.lane.copies.of(origin.binaries.clone())?,
        };
        let began = Instant::now();
        // Slow setups run side by side. Quick ones keep to the order, which is part of a round's luck.
        for sides in start
            .order
            .chunks(if self.is_slow_to_start() { 2 } else { 1 })
        {
            for &side in sides {
                let program = &self.pair.sides[side].program;
                let worker = program.start(&files[side], self.options, self.arguments[side]);
                self.running[side] = Some(worker.context(side)?);
            }
            self.reach_benchmark(sides, start.shift)?;
        }
        if began.elapsed() > SLOW_START {
            self.lane.slow_to_start.insert(origin.binaries.clone());
        }
        Ok(())
    }

    fn reach_benchmark(&mut self, sides: &[Side], shift: u8) -> Result<()> {
        for &side in sides {
            let leaf = &self.pair.sides[side].leaf;
            let worker = self.running[side].as_mut().expect("it has started");
            worker.send(&Request::Bench { leaf, shift });
        }
        for &side in sides {
            let worker = self.running[side].as_mut().expect("it has started");
            let reply = answer(worker, side, &mut self.lane.notes);
            let ready = reply.and_then(|reply| match reply {
                Reply::Ready => Ok(()),
                Reply::End => bail!("was not found again; its name must be the same in every run"),
                other => Err(unexpected(&other)),
            });
            ready.context(side)?;
        }
        Ok(())
    }

    fn ids(&self) -> Vec<u32> {
        self.running.iter().flatten().map(Worker::id).collect()
    }

    fn move_to_core(&mut self, side: Side) -> Result<()> {
        let round = self.round.as_mut().expect("the round has started");
        if std::mem::take(&mut round.awaits_its_core[side]) {
            let ids = Vec::from_iter(self.running[side].iter().map(Worker::id));
            self.lane.affinity.set(&ids, Some(self.lane.core))?;
        }
        Ok(())
    }

    fn round(&self) -> &Round {
        self.round.as_ref().expect("the round has started")
    }

    fn ask(&mut self, side: Side, request: &Request<'_>) -> Result<Reply> {
        // A side whose threads went on while it waits would do work off the clock.
        if self
            .round
            .as_ref()
            .is_some_and(|round| round.cores == Cores::All)
            && let Some(other) = &mut self.running[side.other()]
        {
            other.set_stopped(true);
        }
        let worker = self.running[side].as_mut().expect("the round has started");
        worker.send(request);
        answer(worker, side, &mut self.lane.notes)
    }

    fn finish_side(&mut self, side: Side) -> Result<Summary> {
        let keeps_workers = self.round().keeps_workers;
        let request = if keeps_workers {
            Request::Next
        } else {
            Request::Stop
        };
        let summary = match self.ask(side, &request)? {
            Reply::Done(summary) => summary,
            other => return Err(unexpected(&other)),
        };
        let mut worker = self.running[side].take().expect("the round has started");
        if !keeps_workers {
            return match answer(&mut worker, side, &mut self.lane.notes)? {
                Reply::End => worker.close().map(|()| summary),
                other => Err(unexpected(&other)),
            };
        }
        worker.set_stopped(true);
        self.finished[side] = Some(worker);
        if self.finished.iter().all(Option::is_some) {
            let workers =
                std::mem::take(&mut self.finished).map(|w| w.expect("both have finished"));
            self.keep(workers);
        }
        Ok(summary)
    }

    fn keep(&mut self, workers: Both<Worker>) {
        if self.lane.kept.len() == MAX_KEPT {
            self.lane
                .kept
                .remove(0)
                .workers
                .into_iter()
                .for_each(dismiss);
        }
        self.lane.kept.push(Kept {
            origin: self.round().origin.clone(),
            indexes: self.indexes(),
            workers,
        });
    }
}

impl Rig for Workers<'_> {
    fn now(&self) -> Duration {
        self.lane.began.elapsed()
    }

    fn start(&mut self, start: Start) -> Result<()> {
        self.round = None;
        let origin = Origin {
            binaries: self.binaries(),
            link_order: start.link_order,
            cpus: self.pair.sides.each_ref().map(|side| side.leaf.cpu),
        };
        if !self.resume(&origin, start)? {
            self.spawn(&origin, start)?;
        }
        let has_version_2 = self.running.iter().flatten().all(|w| w.version >= 2);
        self.round = Some(Round {
            origin,
            cores: start.cores,
            keeps_workers: has_version_2 && self.lane.is_in_pass && self.is_slow_to_start(),
            has_version_2,
            footprint: None,
            awaits_its_core: Both::from_fn(|_| start.cores == Cores::One),
        });
        Ok(())
    }

    fn slice(&mut self, side: Side, n: u64) -> Result<Slice> {
        let (began, has_version_2) = (Instant::now(), self.round().has_version_2);
        let reply = self.ask(side, &Request::Run(n));
        let slice = as_slice(reply, began, has_version_2).context(side)?;
        self.move_to_core(side)?;
        Ok(slice)
    }

    fn slices_at_once(&mut self, order: [Side; 2], n: u64) -> Result<Both<Slice>> {
        order
            .into_iter()
            .try_for_each(|side| self.move_to_core(side))?;
        let has_version_2 = self.round().has_version_2;
        let call = |side: Side, worker: &mut Worker| {
            worker.share_core();
            let began = Instant::now();
            worker.send(&Request::Run(n));
            let reply = answer(worker, side, &mut Vec::new());
            as_slice(reply, began, has_version_2).context(side)
        };
        let cores = self.round().cores;
        let workers = (self.running.each_mut()).map(|w| w.as_mut().expect("the round has started"));
        let Both { base, head } = match cores {
            Cores::One => at_once::on_one_core(workers, &call),
            Cores::All => at_once::in_turns(workers, order[0], &call),
        };
        Ok(Both::new(base?, head?))
    }

    fn finish(&mut self, side: Side) -> Result<Summary> {
        self.finish_side(side).context(side)
    }

    fn fits_in_cache(&mut self) -> bool {
        let ids = self.ids();
        let round = self.round.as_mut().expect("the round has started");
        let footprint = round.footprint.get_or_insert_with(|| Footprint::watch(ids));
        footprint.fits_in_cache()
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
        workers.filter_map(Option::take).for_each(dismiss);
        let _ = self.lane.affinity.set(&[], None);
    }
}

/// Lets a worker run its cleanups, and ends it.
fn dismiss(mut worker: Worker) {
    worker.send(&Request::Stop);
    while worker.receive().is_ok_and(|reply| reply != Reply::End) {}
}

/// The next reply that answers a request. A failure or a skip is an error.
fn answer(worker: &mut Worker, side: Side, notes: &mut Vec<String>) -> Result<Reply> {
    loop {
        match worker.receive()? {
            Reply::Note(note) if !notes.contains(&note) => notes.push(note),
            Reply::Note(_) | Reply::Enter(_) => {}
            Reply::Failed { log, .. } => return Err(anyhow!(failure(&log))),
            Reply::Skipped(_) => return Err(anyhow!(Skipped { side })),
            reply => return Ok(reply),
        }
    }
}

/// The slice that was asked for at `began`. In version 1, only this end knows its real time.
fn as_slice(reply: Result<Reply>, began: Instant, has_version_2: bool) -> Result<Slice> {
    match reply? {
        Reply::Slice(slice) if has_version_2 => Ok(slice),
        Reply::Slice(slice) => Ok(Slice {
            wall_ns: began.elapsed().as_nanos() as f64,
            only_preempted: false,
            has_reset: false,
            ..slice
        }),
        other => Err(unexpected(&other)),
    }
}
