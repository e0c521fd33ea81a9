//! Bringing a round's workers to their benchmark.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use testing_b_protocol::{Flag, variables};

use super::arrangement::{Arrangement, CHECKING_SEED};
use super::earlier::{self, Earlier};
use super::kept::Launch;
use super::lock;
use super::round::Workers;
use super::survey::Survey;
use super::worker::Worker;
use crate::compare::method::{Rig, Start};
use crate::model::{Both, Fault, RunError, Side};

/// Two workers that take this long to reach a benchmark are worth keeping.
const SLOW_START: Duration = Duration::from_millis(400);
/// Beside the other side, a worker that has not begun its iterations after this, and after this many
/// times what it took alone, is waiting for something that the other holds.
const BLOCKED_AFTER: (Duration, u32) = (Duration::from_secs(5), 10);

impl Workers<'_> {
    pub(super) fn binaries(&self) -> Both<PathBuf> {
        (self.pair.sides.each_ref()).map(|side| side.program.binary.executable.clone())
    }

    pub(super) fn relinked(&self, seed: u32) -> anyhow::Result<Option<Both<PathBuf>>> {
        let Both { base, head } = self.pair.sides.each_ref().map(|side| &side.program.binary);
        let Some(first) = base.relinked(head, seed)? else {
            return Ok(None);
        };
        Ok(head
            .relinked(base, seed)?
            .map(|second| Both::new(first, second)))
    }

    /// The survey of the pair's two suites, which is taken when it is first asked for.
    pub(super) fn take_survey(&mut self) -> Arc<Survey> {
        let suites = self.pair.sides.each_ref().map(|side| &side.leaf.suite);
        let mut surveys = lock(&suites.head.surveys);
        let survey = surveys.entry(suites.base.id).or_insert_with(|| {
            self.lane.kept.dismiss_all();
            let (files, timeout) = (self.binaries(), self.options.timeout);
            let start = |side| self.start_worker(side, &files[side], CHECKING_SEED, false, timeout);
            let targets = suites.map(|suite| suite.targets());
            Arc::new(Survey::take(targets, self.options.settings.horizon, &start))
        });
        Arc::clone(survey)
    }

    /// Brings these sides to the benchmark, in this order. They are kept workers if `may_resume`, and
    /// there are any that have not passed it.
    pub(super) fn launch(
        &mut self,
        sides: &[Side],
        start: Start,
        may_resume: bool,
    ) -> Result<Launch, RunError> {
        let launch = Launch {
            binaries: self.binaries(),
            link_order: start.link_order,
            cpus: self.pair.sides.each_ref().map(|side| side.leaf.cpu),
            arrangement: self.pair.chosen_arrangement().unwrap_or_default(),
            measures_peak: start.measures_peak,
        };
        let kept = may_resume.then(|| self.lane.kept.take(&launch, self.pair.indexes()));
        if let Some((workers, last)) = kept.flatten() {
            self.running = workers.map(Some);
            // The setup that lies ahead must see every core.
            self.lane.affinity.set(&self.ids(), None)?;
            self.reach(sides, start, last.map(|last| last + 1))?;
            return Ok(launch);
        }
        if launch.arrangement == Arrangement::Alone {
            self.lane.kept.dismiss_all();
        }
        self.lane.affinity.set(&[], None)?;
        let files = match start.link_order {
            Some(seed) => (self.relinked(seed)?).context("cannot link in another order")?,
            None => self.lane.copies.of(launch.binaries.clone())?,
        };
        let began = Instant::now();
        // Slow setups run side by side. Quick ones keep to the order, which is part of a round's luck.
        for sides in sides.chunks(if self.is_slow_to_start() { 2 } else { 1 }) {
            for &side in sides {
                let (seed, timeout) = (start.seed, self.first_timeout(side));
                let worker =
                    self.start_worker(side, &files[side], seed, start.measures_peak, timeout);
                self.running[side] = Some(worker.map_err(|fault| fault.of(side))?);
            }
            self.reach(sides, start, Both::default())?;
        }
        if began.elapsed() > SLOW_START {
            let key = (launch.binaries.clone(), launch.arrangement);
            self.lane.slow_to_start.insert(key);
        }
        Ok(launch)
    }

    fn start_worker(
        &self,
        side: Side,
        file: &Path,
        seed: u64,
        measures_peak: bool,
        timeout: Duration,
    ) -> Result<Worker, Fault> {
        let subject = &self.pair.sides[side];
        let mut command = subject.program.command(file, self.options);
        command.args(self.arguments[side]);
        if measures_peak {
            command.arg(Flag::Metrics.with("peak"));
        }
        command.env(variables::SEED, format!("{seed:016x}"));
        // In `versus`, one suite is on both sides.
        let suite = &subject.leaf.suite;
        let is_second = side == Side::Head && suite.id == self.pair.sides.base.leaf.suite.id;
        (suite.temporary).give(2 * self.lane.number + usize::from(is_second), &mut command)?;
        Worker::start(command, timeout, self.lane.notes.clone())
    }

    /// The timeout until the end of the first iteration.
    fn first_timeout(&self, side: Side) -> Duration {
        let leaf = &self.pair.sides[side].leaf;
        let alone = match self.pair.survey() {
            _ if self.sides_collide() => None,
            Some(survey) => {
                (survey.visit(side, &leaf.target(0))).and_then(|it| Some(it.ok()?.elapsed))
            }
            // It is a short look. If this is too little, the benchmark is only measured in full.
            None => leaf.suite.listed_in.get().copied(),
        };
        let blocked = alone.map(|alone| BLOCKED_AFTER.0 + alone * BLOCKED_AFTER.1);
        blocked.unwrap_or(Duration::MAX).min(self.options.timeout)
    }

    /// The benchmarks from the place `from` on that a worker is to run first. A short look has none,
    /// since the looks at those are all that it needs.
    fn earlier(&self, side: Side, start: Start, from: usize) -> Earlier {
        let subject = &self.pair.sides[side];
        match self.pair.survey() {
            _ if self.pair.chosen_arrangement() == Some(Arrangement::First) => Earlier::new(),
            Some(survey) if self.pair.runs_all_earlier() => {
                earlier::all(&survey, side, subject, from)
            }
            Some(survey) if !start.is_look => earlier::nearest(&survey, subject, from),
            _ => Earlier::new(),
        }
    }

    /// Sends the running workers of `sides` to the benchmark, all at once.
    fn reach(&mut self, sides: &[Side], start: Start, from: Both<usize>) -> Result<(), RunError> {
        let ways = Both::from_fn(|side| {
            let target = self.pair.sides[side].leaf.target(start.shift);
            (sides.contains(&side)).then(|| {
                (
                    self.earlier(side, start, from[side]),
                    target,
                    self.first_timeout(side),
                )
            })
        });
        let Both { base, head } = self.running.each_mut();
        let go = |side: Side, worker: &mut Option<Worker>| match (&ways[side], worker) {
            (Some((earlier, target, timeout)), Some(worker)) => {
                worker.set_timeout(*timeout);
                (worker.reach(earlier, target)).map_err(|fault| fault.of(side))
            }
            _ => Ok(()),
        };
        if sides.len() == 1 {
            return go(Side::Base, base).and(go(Side::Head, head));
        }
        thread::scope(|scope| {
            let head = scope.spawn(|| go(Side::Head, head));
            go(Side::Base, base).and(head.join().expect("waiting does not panic"))
        })
    }
}
