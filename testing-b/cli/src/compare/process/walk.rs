//! A walk: one worker a side goes through a suite in order, as a plain run does, and gives a round to
//! each of several benchmarks.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use testing_b_protocol::{Flag, Target};

use super::earlier::{Extent, Way};
use super::lane::Lane;
use super::leaf::Suite;
use super::pair::{Pair, Subject};
use super::stop::Stop;
use super::worker::Worker;
use super::{lock, procfs};
use crate::compare::Options;
use crate::compare::method::{Course, Errand, History, Start, run_through};
use crate::model::{Both, Fault, Side};

/// Beside the other side, a worker that has not begun its iterations after this, and after this many
/// times what it took alone, is waiting for something that the other holds.
const BLOCKED_AFTER: (Duration, u32) = (Duration::from_secs(5), 10);

type Result<T> = std::result::Result<T, Fault>;

pub(in crate::compare) struct Walk<'a> {
    pub(super) lane: &'a Lane,
    pub(super) options: &'a Options,
    /// Each side's worker gets these after those of `options`.
    pub(in crate::compare) arguments: Both<&'a [String]>,
    /// The earlier benchmarks that may leave state for any of its stops. `None` if all may.
    sources: Both<Option<HashSet<&'a str>>>,
    /// What the workers run from, once that is settled.
    files: Option<Both<PathBuf>>,
    /// How far both move their stack and heap.
    shift: u8,
    pub(super) walkers: Both<Option<Walker>>,
    /// How the first side to come to an earlier benchmark has run it.
    courses: HashMap<String, Course>,
}

pub(super) struct Walker {
    pub(super) worker: Worker,
    /// The place of the benchmark that it has entered last. It can go to that again, or further on.
    place: Option<usize>,
    /// Whether that benchmark has had all its iterations.
    pub(super) has_done_it: bool,
}

impl<'a> Walk<'a> {
    /// `pairs` are all of the same two suites, and their rounds can share workers.
    pub(in crate::compare) fn new(
        lane: &'a Lane,
        options: &'a Options,
        pairs: &[&'a Pair],
    ) -> Self {
        let sources = |side: Side| {
            let all = pairs.iter().map(|pair| pair.sides[side].sources.as_deref());
            let all: Vec<&[String]> = all.collect::<Option<_>>()?;
            Some(all.into_iter().flatten().map(String::as_str).collect())
        };
        Self {
            lane,
            options,
            arguments: Both::default(),
            sources: Both::from_fn(sources),
            files: None,
            shift: fastrand::u8(..),
            walkers: Both::default(),
            courses: HashMap::new(),
        }
    }

    /// The rig for one round of `pair`. After the last, the workers end, and must end well.
    pub(in crate::compare) fn stop<'b>(
        &'b mut self,
        pair: &'b Pair,
        is_last: bool,
    ) -> Stop<'a, 'b> {
        Stop::new(self, pair, is_last)
    }

    /// Brings a side's worker to the start of its benchmark in `pair`. Returns how long the way took
    /// since the benchmark before.
    pub(super) fn reach(&mut self, pair: &Pair, side: Side, start: Start) -> Result<Duration> {
        let subject = &pair.sides[side];
        let (suite, to) = (&subject.leaf.suite, subject.leaf.index);
        let is_past =
            |walker: &mut Walker| walker.place > Some(to) || start.history == History::None;
        let mut walker = self.walkers[side].take();
        if let Some(past) = walker.take_if(is_past) {
            past.worker.dismiss();
        }
        // Some suites declare their benchmarks in another order in each process. Those that turn out to
        // come too late are left out, half of them at a time.
        let mut most = usize::MAX;
        loop {
            let from = (walker
                .as_ref()
                .and_then(|it| Some(it.place? + usize::from(it.has_done_it))))
            .map_or(0, |from| from.min(to));
            let mut earlier = Way {
                targets: suite.targets(),
                first_iterations: &lock(&suite.first_iterations),
                sources: self.sources[side].as_ref(),
                is_adopted: subject.binary.is_adopted,
            }
            .choose(from, to, start.history);
            earlier.truncate(most);
            let is_fresh = walker.is_none();
            let mut worker = match walker.take() {
                Some(walker) => walker.worker,
                None => self.start_worker(pair, side, start)?,
            };
            // The setup that lies ahead must see every core, as it does in a plain run.
            self.lane.release(&[worker.id()])?;
            let (place, fault) = match self.go(&mut worker, subject, &earlier, start) {
                Ok(took) => {
                    let (place, has_done_it) = (Some(to), false);
                    self.walkers[side] = Some(Walker {
                        worker,
                        place,
                        has_done_it,
                    });
                    return Ok(took);
                }
                Err(failure) => failure,
            };
            worker.dismiss();
            match fault {
                Fault::NotFoundAgain if !is_fresh => {}
                Fault::NotFoundAgain if !earlier.is_empty() => most = earlier.len() / 2,
                Fault::Stopped | Fault::System(_) => return Err(fault),
                fault if place == to => return Err(fault),
                Fault::Skipped => _ = lock(&suite.first_iterations).insert(place, None),
                fault => {
                    let benchmark = suite.targets()[place].name.clone();
                    let fault = Box::new(fault);
                    return Err(Fault::Earlier { benchmark, fault });
                }
            }
        }
    }

    fn start_worker(&mut self, pair: &Pair, side: Side, start: Start) -> Result<Worker> {
        let files = match self.files.take() {
            Some(files) => files,
            None => {
                let order = Some(start.link_order()).filter(|_| self.options.settings.relinks);
                match order
                    .map(|order| pair.relinked(order))
                    .transpose()?
                    .flatten()
                {
                    Some(files) => files,
                    None => self.lane.copies.borrow_mut().of(pair.executables())?,
                }
            }
        };
        let subject = &pair.sides[side];
        let (suite, file) = (&subject.leaf.suite, &self.files.insert(files)[side]);
        // In `versus`, one suite is on both sides.
        let is_second = side == Side::Head && suite.id == pair.sides.base.leaf.suite.id;
        let directory = 2 * self.lane.number + usize::from(is_second);
        let mut command =
            suite.command(&subject.binary, file, self.options, start.seed(), directory)?;
        command.args(self.arguments[side]);
        command.args((start.errand == Errand::Memory).then(|| Flag::Metrics.with("peak")));
        self.lane.release(&[])?;
        Worker::start(
            command,
            self.timeout_to_begin(subject, start),
            self.lane.notes.clone(),
        )
    }

    /// Runs the `earlier` benchmarks, and enters the subject's. An error has the place where it happened.
    fn go(
        &mut self,
        worker: &mut Worker,
        subject: &Subject,
        earlier: &[(usize, Extent)],
        start: Start,
    ) -> std::result::Result<Duration, (usize, Fault)> {
        let (suite, to) = (&subject.leaf.suite, subject.leaf.index);
        let (shift, timeout) = (self.shift, self.timeout_to_begin(subject, start));
        let enter = |worker: &mut Worker, place: usize| {
            worker.set_timeout(timeout);
            worker.enter(Target {
                shift,
                ..suite.targets()[place].clone()
            })
        };
        for &(place, extent) in earlier {
            let began = Instant::now();
            let ran = enter(worker, place).and_then(|()| match extent {
                Extent::OneIteration => worker.run(1).map(drop),
                Extent::Full => self.run_in_full(worker, suite, place),
            });
            ran.and_then(|()| worker.finish())
                .map_err(|fault| (place, fault))?;
            if extent == Extent::OneIteration {
                lock(&suite.first_iterations)
                    .entry(place)
                    .or_insert(Some(began.elapsed()));
            }
        }
        let began = Instant::now();
        enter(worker, to).map_err(|fault| (to, fault))?;
        Ok(began.elapsed())
    }

    fn run_in_full(&mut self, worker: &mut Worker, suite: &Suite, place: usize) -> Result<()> {
        let name = &suite.targets()[place].name;
        let measured = lock(&suite.courses).get(&place).cloned();
        let (leader, id) = (self.courses.get(name).or(measured.as_ref()), worker.id());
        let is_watched = procfs::forget_usage(id);
        let course = run_through(self.options.settings.horizon, leader, |n| {
            let slice = worker.run(n)?;
            worker.set_timeout(self.options.timeout);
            let usage = procfs::usage(id).filter(|_| is_watched);
            Ok::<_, Fault>((slice, usage.map_or(0.0, |usage| usage.held)))
        })?;
        self.courses.entry(name.to_owned()).or_insert(course);
        Ok(())
    }

    /// The timeout until the end of a benchmark's first iteration.
    fn timeout_to_begin(&self, subject: &Subject, start: Start) -> Duration {
        let suite = &subject.leaf.suite;
        let is_by_itself = matches!(start.errand, Errand::Probe(_)) || start.is_alone;
        if is_by_itself || !suite.touches_outside.load(Relaxed) {
            return self.options.timeout;
        }
        let alone: Duration = lock(&suite.first_iterations).values().flatten().sum();
        (BLOCKED_AFTER.0 + alone * BLOCKED_AFTER.1).min(self.options.timeout)
    }

    /// Ends the workers, whatever they are in the middle of. They still have cleanups to run.
    pub(super) fn dismiss(&mut self) {
        let walkers = self.walkers.iter_mut().filter_map(Option::take);
        walkers.for_each(|walker| walker.worker.dismiss());
    }
}

impl Drop for Walk<'_> {
    fn drop(&mut self) {
        self.dismiss();
    }
}
