//! One pair of benchmarks, on its way to a verdict and its causes.

use std::time::Duration;

use super::explain::explain;
use super::method::{Errand, History, Measured, Scrutiny, Start, Study};
use super::process::{Lane, Walk};
use super::{Options, Task, programs};
use crate::model::{ALLOCS, Benchmark, Fault, Note, RunError};
use crate::system::stop;

pub(super) enum Ending {
    Judged(Benchmark, Vec<Note>),
    Failed(RunError),
    /// The comparison was stopped first. These are its results so far, which may be none.
    Stopped(Benchmark),
}

/// How soon a job is to go on. The soonest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Urgency {
    /// A change reaches it, and nothing is known of it yet.
    Unprobed,
    /// It has failed, or looks as if it will.
    Suspect,
    Reached,
    Unreached,
    /// It waits until all others have had as much time.
    Slow,
}

pub(super) struct Job<'a> {
    pub(super) task: &'a Task,
    /// Its place among the tasks.
    pub(super) place: usize,
    options: &'a Options,
    scrutiny: Scrutiny,
    pub(super) study: Study,
    pub(super) urgency: Urgency,
    /// Its verdict has been said on standard error.
    pub(super) is_announced: bool,
    pub(super) ending: Option<Ending>,
}

impl<'a> Job<'a> {
    pub(super) fn new(place: usize, task: &'a Task, options: &'a Options) -> Self {
        let scrutiny = match task.reached {
            _ if options.is_full => Scrutiny::Full,
            _ if task.is_identical => Scrutiny::None,
            Some(_) => Scrutiny::Full,
            None => Scrutiny::Rough,
        };
        let (name, mut settings) = (task.pair.name.clone(), options.settings.clone());
        if task.pair.launches().is_some() {
            settings.horizon = programs::horizon(settings.horizon);
        }
        Self {
            task,
            place,
            options,
            scrutiny,
            study: Study::new(name, settings, scrutiny, task.pair.has_history()),
            urgency: match scrutiny {
                Scrutiny::Full => Urgency::Unprobed,
                Scrutiny::Rough | Scrutiny::None => Urgency::Unreached,
            },
            is_announced: false,
            ending: None,
        }
    }

    /// How its next round starts. `None` if only its explanation is left.
    pub(super) fn next_start(&self) -> Option<Start> {
        self.study.next_start()
    }

    /// Whether nothing else may run while it goes on.
    pub(super) fn needs_machine(&self) -> bool {
        let start = self
            .next_start()
            .unwrap_or(self.study.replay_start(0, false));
        start.needs_machine || self.task.pair.touches_outside()
    }

    pub(super) fn is_measured_in_full(&self) -> bool {
        self.scrutiny == Scrutiny::Full
    }

    /// Whether its next round is the pass.
    pub(super) fn is_before_pass(&self) -> bool {
        (self.next_start()).is_some_and(|it| {
            it.errand == Errand::Long && it.number == 0 && it.history == History::Full
        })
    }

    /// Runs one round on `walk`, whose last stop it may be.
    pub(super) fn advance(&mut self, walk: &mut Walk<'_>, is_last: bool) {
        let (pair, start) = (&self.task.pair, self.next_start());
        // A round that is only to be aimed further is run again by the same workers.
        while self.ending.is_none() && self.next_start() == start {
            if let Err(error) = self.study.advance(&mut walk.stop(pair, is_last)) {
                return self.fail(error);
            }
        }
        self.study.course().inspect(|it| pair.set_course(it));
        self.urgency = match self.scrutiny {
            Scrutiny::Full if !self.study.is_probed() => Urgency::Unprobed,
            _ if self.study.has_failure() => Urgency::Suspect,
            _ if self.study.is_slow() && !self.is_before_pass() => Urgency::Slow,
            Scrutiny::Full if self.study.is_suspect() => Urgency::Suspect,
            Scrutiny::Full => Urgency::Reached,
            Scrutiny::Rough | Scrutiny::None => Urgency::Unreached,
        };
        if self.next_start().is_none() && !self.wants_causes() {
            self.conclude(None);
        }
    }

    fn fail(&mut self, error: RunError) {
        // A stop kills the workers, which is not their fault.
        if stop::is_requested() {
            return;
        }
        if !matches!(error.fault, Fault::Earlier { .. }) {
            error.side.inspect(|&side| self.task.pair.leave_out(side));
        }
        self.ending = Some(Ending::Failed(error));
    }

    fn is_accepted(&self) -> bool {
        (self.options.accepted.iter()).any(|pattern| pattern.matches(&self.task.pair.name))
    }

    /// Whether it keeps the comparison from passing.
    pub(super) fn fails_gate(&self) -> bool {
        self.study.has_failure() && !self.is_accepted()
    }

    fn wants_causes(&self) -> bool {
        let rows = self.study.measured().rows;
        (rows.iter()).any(|row| self.options.explain.selects(row, self.is_accepted()))
    }

    /// Ends a job whose study is over. It gets its causes if there is a `lane` to find them on.
    pub(super) fn conclude(&mut self, lane: Option<&Lane>) {
        let measured = self.study.measured();
        let (mut benchmark, mut notes) = (self.benchmark(&measured), self.notes(&measured));
        if let Some(lane) = lane {
            let remarks = explain(
                &mut benchmark,
                self.task,
                &self.study,
                lane,
                self.options,
                self.is_accepted(),
            );
            if stop::is_requested() {
                return;
            }
            notes.extend(remarks.into_iter().map(Note::from));
        }
        self.ending = Some(Ending::Judged(benchmark, notes));
    }

    /// Its results so far, without causes.
    pub(super) fn so_far(&self) -> Benchmark {
        self.benchmark(&self.study.measured())
    }

    fn benchmark(&self, measured: &Measured) -> Benchmark {
        let Task {
            pair,
            sources,
            reached,
            ..
        } = self.task;
        let fails = measured.rows.iter().any(|row| row.fails_gate);
        Benchmark {
            name: pair.name.clone(),
            sources: *sources,
            reached_by: reached.as_ref().map(|reached| reached.route),
            reached_through: reached.as_ref().and_then(|reached| reached.through.clone()),
            is_unchanged: measured.is_rough && self.next_start().is_none(),
            iterations: measured.iterations,
            rows: measured.rows.clone(),
            settling_budget: if measured.is_rough {
                Duration::ZERO
            } else {
                measured.settling_budget
            },
            needs_others: fails && (pair.renamed().is_some() || measured.needs_history),
            ..Benchmark::default()
        }
    }

    fn notes(&self, measured: &Measured) -> Vec<Note> {
        if measured.is_rough {
            return Vec::new();
        }
        let pair = &self.task.pair;
        let benchmark = || pair.name.clone();
        let is_relinked =
            || self.options.settings.relinks && matches!(pair.relinked(1), Ok(Some(_)));
        let may_be_placement = measured.is_small_change && !is_relinked();
        let mut notes = Vec::from_iter(may_be_placement.then_some(Note::MayBePlacement));
        notes.extend(measured.shared_core.then_some(Note::SharedCore));
        let has_counts = measured.rows.iter().any(|row| row.unit == ALLOCS);
        if !has_counts && pair.sides.iter().all(|it| it.binary.is_adopted) {
            let target = pair.sides.head.binary.id().to_string();
            notes.push(Note::OwnAllocator { target });
        }
        notes.extend(measured.sides_collide.then(|| Note::SidesCollide {
            benchmark: benchmark(),
        }));
        notes.extend(measured.left_out.iter().map(|unit| Note::UnitNotCompared {
            benchmark: benchmark(),
            unit: unit.clone(),
        }));
        notes
    }
}
