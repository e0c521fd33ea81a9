//! The order in which benchmarks are measured: the likeliest to fail first, and a few at a time, so
//! that verdicts come early.
//!
//! Every benchmark gets a glance. One whose sides plainly differ is studied at once. Then come the
//! others that a change reaches. For the rest, the glance is all.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::{Ending, Job, Task};
use super::process::Lane;
use super::{Options, Progress};
use crate::model::{Note, TIME};
use crate::system::stop;

/// Once a glance has shown a difference, the glances go on for this long before it is studied.
const SUSPECTS_WAIT: Duration = Duration::from_millis(500);
/// With several lanes, each has this many studies under way, so that none waits for another's round.
const STUDIES_PER_LANE: usize = 4;
/// A study that has taken this many budgets lets another begin, but only one in each lane does:
/// studies that all share the time all end late.
const BUDGETS_OF_PRECEDENCE: u32 = 4;

struct Schedule<'a> {
    options: &'a Options,
    progress: Progress,
    count: usize,
    ended: AtomicUsize,
    /// By the task's place.
    endings: Mutex<Vec<Option<Ending>>>,
}

/// How each task ended, or `None` if the command was stopped before that; and the notes.
pub(super) fn run(tasks: &[&Task], options: &Options) -> Result<(Vec<Option<Ending>>, Vec<Note>)> {
    let mut lanes = Lane::several(options.jobs)?;
    let schedule = Schedule {
        options,
        progress: Progress::new(&options.step),
        count: tasks.len(),
        ended: AtomicUsize::new(0),
        endings: Mutex::new(tasks.iter().map(|_| None).collect()),
    };
    let jobs = (tasks.iter().enumerate()).map(|(place, task)| Job::new(place, task));
    let (reached, others): (Vec<_>, _) =
        jobs.partition(|job| options.is_full || job.task.reached.is_some());
    let ordered = match reached.len() {
        0 | 1 => reached,
        _ => schedule.sift(reached, &mut lanes),
    };
    schedule.study(ordered, &mut lanes);
    let disagreeing = schedule.sift(others, &mut lanes);
    schedule.study(disagreeing, &mut lanes);

    let cores = lanes.len();
    let mut notes = Vec::from_iter((cores < options.jobs).then_some(Note::JobsLowered { cores }));
    notes.extend(
        lanes
            .into_iter()
            .flat_map(Lane::into_notes)
            .map(Note::Worker),
    );
    let endings = schedule.endings.into_inner();
    Ok((endings.expect("nothing panics with the lock"), notes))
}

impl<'a> Schedule<'a> {
    /// Glances at `jobs`, and studies those whose sides differ as they turn up. Returns those that
    /// still need a study, the likeliest to fail first.
    fn sift(&self, jobs: Vec<Job<'a>>, lanes: &mut [Lane]) -> Vec<Job<'a>> {
        let (mut queue, mut alike) = (VecDeque::from(jobs), Vec::new());
        while !queue.is_empty() && !stop::is_requested() {
            let mut suspects = Vec::new();
            // A lane gets a thread of its own, since that thread moves to the lane's core.
            thread::scope(|scope| {
                scope.spawn(|| suspects = self.glance(&mut queue, &mut alike, &mut lanes[0]));
            });
            self.study(suspects, lanes);
        }
        let rank = |job: &Job<'_>| job.task.reached.as_ref().map_or(u32::MAX, |it| it.rank);
        alike.sort_by(|a, b| rank(&a.1).cmp(&rank(&b.1)).then(b.0.total_cmp(&a.0)));
        alike.into_iter().map(|(_, job)| job).collect()
    }

    /// Glances at jobs from `queue`, and returns the first few whose sides differ. One that a change
    /// reaches, and whose sides seem alike, goes to `alike` with its rough change in time.
    fn glance(
        &self,
        queue: &mut VecDeque<Job<'a>>,
        alike: &mut Vec<(f64, Job<'a>)>,
        lane: &mut Lane,
    ) -> Vec<Job<'a>> {
        let (mut suspects, mut until) = (Vec::new(), None);
        lane.begin_pass(0);
        while !stop::is_requested()
            && until.is_none_or(|until| Instant::now() < until)
            && let Some(mut job) = queue.pop_front()
        {
            self.show(&job);
            match job.glance(lane, self.options) {
                None => {
                    until.get_or_insert_with(|| Instant::now() + SUSPECTS_WAIT);
                    suspects.push(job);
                }
                Some(seen) if self.options.is_full || job.task.reached.is_some() => {
                    let time = seen.rows.iter().find(|row| row.unit == TIME);
                    alike.push((time.map_or(0.0, |row| row.change.center), job));
                }
                Some(seen) => {
                    job.ending = Some(Ending::Judged(seen, None));
                    self.conclude(&mut job);
                }
            }
        }
        lane.end_pass();
        suspects
    }

    /// Studies `jobs` in their order, in passes of one round for each that is under way.
    fn study(&self, jobs: Vec<Job<'a>>, lanes: &mut [Lane]) {
        let precedence = self.options.settings.budget * BUDGETS_OF_PRECEDENCE;
        let (mut waiting, mut active) = (VecDeque::from(jobs), Vec::<(Instant, Job<'a>)>::new());
        for pass in 0.. {
            let overdue = (active.iter()).filter(|(began, _)| began.elapsed() >= precedence);
            let places = places(lanes.len(), overdue.count());
            while let Some(next) = waiting.front()
                && (active.len() < places || shares_slow_start(&active, next))
            {
                active.extend(waiting.pop_front().map(|job| (Instant::now(), job)));
            }
            if active.is_empty() || stop::is_requested() {
                break;
            }
            active.sort_by_key(|(_, job)| job.place);
            let (alone, side_by_side) = (active.iter_mut().map(|(_, job)| job))
                .partition(|job| lanes.len() == 1 || job.needs_all_cores());
            self.run_pass(&mut lanes[..1], alone, pass);
            self.run_pass(lanes, side_by_side, pass);
            let endings = self.endings.lock().expect("nothing panics with the lock");
            active.retain(|(_, job)| endings[job.place].is_none());
        }
    }

    fn run_pass(&self, lanes: &mut [Lane], jobs: Vec<&mut Job<'a>>, pass: usize) {
        let count = jobs.len();
        let queue = Mutex::new(jobs.into_iter());
        let next = || queue.lock().expect("nothing panics with the lock").next();
        thread::scope(|scope| {
            for lane in lanes.iter_mut().take(count) {
                scope.spawn(move || {
                    lane.begin_pass(pass);
                    while let Some(job) = next().filter(|_| !stop::is_requested()) {
                        self.show(job);
                        job.advance(lane, self.options);
                        self.conclude(job);
                    }
                    lane.end_pass();
                });
            }
        });
    }

    fn show(&self, job: &Job<'_>) {
        let (ended, count, name) = (self.ended.load(Relaxed), self.count, &job.task.pair.name);
        (self.progress).show(format_args!("{ended} of {count} judged, {name}"));
    }

    /// Takes the job's ending, if it has one.
    fn conclude(&self, job: &mut Job<'_>) {
        let ending = match job.ending.take() {
            None => return,
            // A stop kills the workers, which is not their fault.
            Some(Ending::Failed(_)) if stop::is_requested() => return,
            Some(ending) => ending,
        };
        if let (Ending::Judged(benchmark, Some(_)), Some(word)) = (&ending, self.options.announce) {
            self.progress.say(&word(benchmark));
        }
        self.ended.fetch_add(1, Relaxed);
        self.endings.lock().expect("nothing panics with the lock")[job.place] = Some(ending);
    }
}

/// How many studies may be under way, while `overdue` of them are past their precedence.
fn places(lanes: usize, overdue: usize) -> usize {
    let usual = match lanes {
        1 => 1,
        _ => lanes * STUDIES_PER_LANE,
    };
    usual + overdue.min(lanes)
}

/// Where a suite is slow to start, one process serves a round of all its benchmarks. One benchmark
/// that is slow only because it runs all earlier ones says nothing of the rest.
fn shares_slow_start(active: &[(Instant, Job<'_>)], next: &Job<'_>) -> bool {
    let binary = |job: &Job<'_>| job.task.pair.sides.base.program.binary.executable.clone();
    let jobs = active.iter().map(|(_, job)| job);
    let mut slow = jobs.filter(|job| job.is_slow_to_start && binary(job) == binary(next));
    slow.clone().count() > 1 || slow.any(|job| !job.task.pair.runs_all_earlier())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_studies_never_draw_in_the_whole_suite() {
        assert_eq!(
            [0, 1, 2, 40].map(|overdue| places(1, overdue)),
            [1, 2, 2, 2]
        );
        assert_eq!(
            [0, 1, 2, 40].map(|overdue| places(2, overdue)),
            [8, 9, 10, 10]
        );
    }
}
