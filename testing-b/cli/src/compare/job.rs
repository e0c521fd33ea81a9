//! One pair of benchmarks, on its way to a verdict.

use super::method::{self, Measured, Rig, Study};
use super::process::Lane;
use super::reach::{Answer, Reached};
use super::{Options, Pair};
use crate::model::{Benchmark, Both, RunError, Sources};

/// A pair to compare, and what is known of it before it is measured.
#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) pair: Pair,
    pub(super) sources: Sources,
    /// `None` if no change reaches it.
    pub(super) reached: Option<Reached>,
}

impl Task {
    pub(super) fn new(pair: Pair, sources: Sources) -> Self {
        let reached = Answer::unknown().reached;
        Self {
            pair,
            sources,
            reached,
        }
    }

    /// Whether `benchmark` is its result.
    pub(super) fn has(&self, benchmark: &Benchmark) -> bool {
        benchmark.name == self.pair.name && benchmark.sources == self.sources
    }

    /// Its result, with no figures yet.
    fn benchmark(&self) -> Benchmark {
        Benchmark {
            name: self.pair.name.clone(),
            sources: self.sources,
            reached_by: self.reached.as_ref().map(|reached| reached.route),
            ..Benchmark::default()
        }
    }
}

pub(super) enum Ending {
    /// With what can run it again, unless a glance was enough.
    Judged(Benchmark, Option<Box<Measured>>),
    Failed(RunError),
}

pub(super) struct Job<'a> {
    pub(super) task: &'a Task,
    /// Its place in the listing.
    pub(super) place: usize,
    study: Option<Study<'a>>,
    pub(super) is_slow_to_start: bool,
    pub(super) ending: Option<Ending>,
}

impl<'a> Job<'a> {
    pub(super) fn new(place: usize, task: &'a Task) -> Self {
        Self {
            task,
            place,
            study: None,
            is_slow_to_start: false,
            ending: None,
        }
    }

    /// Takes a short look, and returns its result if the sides seem alike. An error is left for the
    /// study to meet again, since that knows whom to blame.
    pub(super) fn glance(&self, lane: &mut Lane, options: &Options) -> Option<Benchmark> {
        let pair = &self.task.pair;
        let mut rig = lane.rig(pair, options, Both::default());
        let glance = method::glance(
            &mut rig,
            &pair.name,
            &options.settings,
            fastrand::Rng::new(),
        );
        let glance = glance.ok().flatten()?;
        Some(Benchmark {
            is_unchanged: true,
            iterations: glance.iterations,
            rows: glance.rows,
            ..self.task.benchmark()
        })
    }

    /// Whether its next round cannot share the machine. A trial cannot, since it looks for threads.
    pub(super) fn needs_all_cores(&self) -> bool {
        self.task.pair.sides_collide() || self.study.as_ref().is_none_or(Study::needs_all_cores)
    }

    /// Runs its trial, or one round.
    pub(super) fn advance(&mut self, lane: &mut Lane, options: &'a Options) {
        let pair = &self.task.pair;
        let mut rig = lane.rig(pair, options, Both::default());
        let outcome = match &mut self.study {
            Some(study) => study.advance(&mut rig),
            None => rig.arrange().and_then(|()| {
                let (name, random) = (pair.name.clone(), fastrand::Rng::new());
                self.study = Some(Study::begin(&mut rig, name, &options.settings, random)?);
                Ok(None)
            }),
        };
        self.is_slow_to_start = rig.is_slow_to_start();
        match outcome {
            Ok(None) => {}
            Ok(Some(measured)) => {
                let benchmark = Benchmark {
                    iterations: measured.iterations,
                    rows: measured.rows.clone(),
                    settling_budget: measured.settling_budget,
                    needs_others: measured.rows.iter().any(|row| row.fails_gate)
                        && (pair.renamed().is_some() || rig.needs_earlier()),
                    ..self.task.benchmark()
                };
                self.ending = Some(Ending::Judged(benchmark, Some(Box::new(measured))));
            }
            Err(error) if rig.rearrange(&error) => self.study = None,
            Err(error) => self.ending = Some(Ending::Failed(error)),
        }
    }
}
