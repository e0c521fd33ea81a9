//! Runs the rounds of many benchmarks, in passes of one round each.
//!
//! That spreads a benchmark's rounds over the whole comparison, so they see more states of the
//! machine. It also lets one process serve a whole pass, if a suite's shared setup is slow.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::method::{Measured, Study};
use super::process::Lane;
use super::{Comparison, Options, Pair, Progress};
use crate::model::{ALLOCS, Benchmark, Both, Fault, Note, Problem, Route, RunError};

/// A benchmark on its way to a verdict.
struct Job<'a> {
    pair: &'a Pair,
    study: Option<Study<'a>>,
    ending: Option<Result<Measured, RunError>>,
}

/// What the lanes share while they work.
struct Schedule<'a> {
    options: &'a Options,
    progress: Progress,
    count: usize,
    ended: AtomicUsize,
    /// The sum of all jobs' estimates.
    left_ms: AtomicU64,
}

impl Comparison {
    /// Measures each pair, and adds what it finds to the report. One pair's error does not stop the rest.
    pub(crate) fn measure(&mut self, pairs: &[Pair], options: &Options) -> Result<()> {
        let mut lanes = Lane::several(options.jobs)?;
        if lanes.len() < options.jobs {
            let cores = lanes.len();
            self.report.note(Note::JobsLowered { cores });
        }
        let mut jobs: Vec<_> = (pairs.iter())
            .map(|pair| Job {
                pair,
                study: None,
                ending: None,
            })
            .collect();
        let schedule = Schedule {
            options,
            progress: Progress::new(&options.step),
            count: jobs.len(),
            ended: AtomicUsize::new(0),
            left_ms: AtomicU64::new(jobs.iter().map(|job| job.left_ms(options)).sum()),
        };
        for pass in 0.. {
            // A trial has every core too, since it looks for threads.
            let (alone, side_by_side): (Vec<_>, Vec<_>) = (jobs.iter_mut())
                .filter(|job| job.ending.is_none())
                .partition(|job| {
                    lanes.len() == 1
                        || job.pair.sides_collide()
                        || job.study.as_ref().is_none_or(Study::needs_all_cores)
                });
            if alone.is_empty() && side_by_side.is_empty() {
                break;
            }
            schedule.run_pass(&mut lanes[..1], alone, pass);
            schedule.run_pass(&mut lanes, side_by_side, pass);
        }
        for note in lanes.into_iter().flat_map(Lane::into_notes) {
            self.report.note(Note::Worker(note));
        }
        for Job { pair, ending, .. } in jobs {
            self.record(pair, ending.expect("every job has ended"));
        }
        if !pairs.is_empty() && self.report.benchmarks.is_empty() && self.report.errors.is_empty() {
            self.report.errors.push(Problem::AllSkipped);
        }
        Ok(())
    }
}

/// What it takes to run a measured benchmark again.
pub(super) struct Replay {
    pub(super) pair: Pair,
    measured: Measured,
}

impl Replay {
    /// Runs the first `iterations` on both sides once more, in new processes that take turns. Each side's
    /// worker also gets its `arguments`, such as a profile to write. `index` counts the replays.
    pub(super) fn run(
        &self,
        options: &Options,
        arguments: Both<&[String]>,
        index: usize,
        iterations: u64,
    ) -> Result<(), RunError> {
        let mut lane = Lane::new(index / 2)?;
        let mut rig = lane.rig(&self.pair, options, arguments);
        self.measured.replay(&mut rig, index, iterations)
    }
}

impl<'a> Schedule<'a> {
    fn run_pass(&self, lanes: &mut [Lane], jobs: Vec<&mut Job<'a>>, pass: usize) {
        let queue = Mutex::new(jobs.into_iter());
        let next = || queue.lock().expect("nothing panics with the lock").next();
        // A lane gets a thread of its own, since that thread moves to the lane's core.
        thread::scope(|scope| {
            for lane in lanes {
                scope.spawn(move || {
                    lane.begin_pass(pass);
                    while let Some(job) = next() {
                        self.advance(job, lane);
                    }
                    lane.end_pass();
                });
            }
        });
    }

    fn advance(&self, job: &mut Job<'a>, lane: &mut Lane) {
        let (ended, count, name) = (self.ended.load(Relaxed), self.count, &job.pair.name);
        let left = Duration::from_millis(self.left_ms.load(Relaxed) / self.options.jobs as u64);
        (self.progress).show(
            format_args!("{ended} of {count} judged, {name}"),
            Some(left),
        );

        let left_before = job.left_ms(self.options);
        let mut rig = lane.rig(job.pair, self.options, Default::default());
        job.ending = match &mut job.study {
            Some(study) => study.advance(&mut rig).transpose(),
            None => match rig.arrange().and_then(|()| {
                Study::begin(
                    &mut rig,
                    job.pair.own_name(),
                    &self.options.settings,
                    fastrand::Rng::new(),
                )
            }) {
                Ok(study) => {
                    job.study = Some(study);
                    None
                }
                Err(error) => Some(Err(error)),
            },
        };
        if matches!(&job.ending, Some(Err(error)) if rig.rearrange(error)) {
            (job.study, job.ending) = (None, None);
        }
        self.ended
            .fetch_add(usize::from(job.ending.is_some()), Relaxed);
        self.left_ms.fetch_add(job.left_ms(self.options), Relaxed);
        self.left_ms.fetch_sub(left_before, Relaxed);
    }
}

impl Job<'_> {
    fn left_ms(&self, options: &Options) -> u64 {
        let left = match (&self.ending, &self.study) {
            (Some(_), _) => Duration::ZERO,
            (None, Some(study)) => study.time_left(),
            (None, None) => options.settings.budget * 2,
        };
        left.as_millis() as u64
    }
}

impl Comparison {
    fn record(&mut self, pair: &Pair, ending: Result<Measured, RunError>) {
        let (report, name) = (&mut self.report, &pair.name);
        match ending {
            Ok(measured) => {
                if measured.may_be_placement {
                    report.note(Note::MayBePlacement);
                }
                if measured.shared_core {
                    report.note(Note::SharedCore);
                }
                let has_counts = measured.rows.iter().any(|row| row.unit == ALLOCS);
                if !has_counts && pair.sides.iter().all(|it| it.program.binary.is_adopted) {
                    let target = pair.sides.head.program.binary.id().to_string();
                    report.note(Note::OwnAllocator { target });
                }
                if pair.sides_collide() {
                    let benchmark = name.clone();
                    report.note(Note::SidesCollide { benchmark });
                }
                for unit in &measured.left_out {
                    let (benchmark, unit) = (name.clone(), unit.clone());
                    report.note(Note::UnitNotCompared { benchmark, unit });
                }
                report.benchmarks.push(Benchmark {
                    name: name.clone(),
                    iterations: measured.iterations,
                    rows: measured.rows.clone(),
                    settling_budget: measured.settling_budget,
                    reached_by: Some(Route::Unknown),
                    ..Benchmark::default()
                });
                let pair = pair.clone();
                self.replays.insert(name.clone(), Replay { pair, measured });
            }
            Err(RunError {
                fault: Fault::Skipped,
                ..
            }) => {
                report.skipped.push(name.clone());
                report.lost.push(name.clone());
            }
            Err(error) => report.errors.push(Problem::NotMeasured {
                benchmark: name.clone(),
                error,
            }),
        }
    }
}
