//! Which benchmarks each lane measures next.
//!
//! Jobs wait in one pool. A lane takes the most urgent, and with it others whose next round starts
//! alike in the same suite. One walk gives each of them that round, and they return to the pool.
//! So every benchmark has a first reading before any is refined for long.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;

use super::job::{Ending, Job, Urgency};
use super::method::{Errand, History, LINK_ORDERS, Start};
use super::process::{Lane, Walk, lock};
use super::{Options, Pair, Progress, Task, rounded};
use crate::model::{Both, Note};
use crate::system::stop;

/// A lane with nothing to measure links this many orders ahead of the latest round.
const LINKED_AHEAD: u32 = 7;

type Suites = Both<(usize, usize)>;

struct Schedule<'a> {
    options: &'a Options,
    progress: Progress,
    lanes: usize,
    pool: Mutex<Pool<'a>>,
    /// Signalled whenever a job comes back, or a lane is done with some.
    changed: Condvar,
}

#[derive(Default)]
struct Pool<'a> {
    waiting: Vec<Job<'a>>,
    /// The lanes that are at work, and whether the one that is has the machine to itself.
    busy: usize,
    is_machine_taken: bool,
    /// Of the first job in each walk that is under way.
    walks: Vec<(Urgency, Suites)>,
    /// For each suite, the link orders that are likely to be needed next.
    links: IndexMap<Suites, (&'a Pair, Range<u32>)>,
    /// By the task's place.
    endings: Vec<Option<Ending>>,
    ended: usize,
    is_forecast_said: bool,
}

enum Work<'a> {
    /// In the order of their suite.
    Jobs(Vec<Job<'a>>),
    Link(&'a Pair, u32),
}

/// How each task ended, and the notes.
pub(super) fn run(tasks: &[&Task], options: &Options) -> Result<(Vec<Ending>, Vec<Note>)> {
    let lanes = Lane::several(options.jobs)?;
    let jobs = (tasks.iter().enumerate()).map(|(place, task)| Job::new(place, task, options));
    let schedule = Schedule {
        options,
        progress: Progress::new(&options.step),
        lanes: lanes.len(),
        pool: Mutex::new(Pool {
            waiting: jobs.collect(),
            endings: tasks.iter().map(|_| None).collect(),
            ..Pool::default()
        }),
        changed: Condvar::new(),
    };
    let cores = lanes.len();
    let is_lowered = options.jobs.is_some_and(|wanted| cores < wanted);
    let mut notes = Vec::from_iter(is_lowered.then_some(Note::JobsLowered { cores }));
    // A lane gets a thread of its own, since that thread moves to the lane's core.
    thread::scope(|scope| {
        let threads = lanes
            .into_iter()
            .map(|lane| scope.spawn(|| schedule.serve(lane)));
        for thread in Vec::from_iter(threads) {
            notes.extend(thread.join().expect("a lane does not panic"));
        }
    });
    let Pool {
        waiting,
        mut endings,
        ..
    } = schedule
        .pool
        .into_inner()
        .expect("nothing panics with the lock");
    for job in waiting {
        endings[job.place] = Some(Ending::Stopped(job.so_far()));
    }
    Ok((endings.into_iter().flatten().collect(), notes))
}

impl<'a> Schedule<'a> {
    /// Has a lane work until there is nothing left. Returns its workers' notes.
    fn serve(&self, lane: Lane) -> Vec<Note> {
        while let Some(work) = self.take() {
            let first = match &work {
                Work::Jobs(jobs) => Some((jobs[0].urgency, jobs[0].task.pair.suites())),
                Work::Link(..) => None,
            };
            match work {
                Work::Jobs(jobs) => self.walk(jobs, &lane),
                // An error comes again to the round that needs this order.
                Work::Link(pair, order) => _ = lane.hold(&[]).map(|()| pair.link_ahead(order)),
            }
            let mut pool = lock(&self.pool);
            if let Some(at) = pool.walks.iter().position(|it| Some(*it) == first) {
                pool.walks.swap_remove(at);
            }
            (pool.busy, pool.is_machine_taken) = (pool.busy - 1, false);
            self.changed.notify_all();
        }
        lane.into_notes().into_iter().map(Note::Worker).collect()
    }

    /// Waits for work. `None` once all jobs have ended, or the command is stopped.
    fn take(&self) -> Option<Work<'a>> {
        let mut pool = lock(&self.pool);
        while !stop::is_requested() && pool.ended < pool.endings.len() {
            if pool.busy == 0
                && !pool
                    .waiting
                    .iter()
                    .any(|job| job.urgency == Urgency::Unprobed)
            {
                self.say_forecast(&mut pool);
            }
            if let Some(work) = pool.take(self.lanes) {
                pool.busy += 1;
                return Some(work);
            }
            pool = self
                .changed
                .wait(pool)
                .expect("nothing panics with the lock");
        }
        None
    }

    /// Gives each of `jobs` its next round, or finds the causes of the only one.
    fn walk(&self, jobs: Vec<Job<'a>>, lane: &Lane) {
        let mut jobs = VecDeque::from(jobs);
        let Some(start) = jobs[0].next_start() else {
            self.show("profiling ", &jobs[0]);
            jobs[0].conclude(Some(lane));
            return self.hand_back(jobs);
        };
        let (pair, urgency) = (&jobs[0].task.pair, jobs[0].urgency);
        if self.options.settings.relinks {
            if jobs[0].is_measured_in_full() {
                lock(&self.pool).expect_links(pair, start.link_order());
                self.changed.notify_all();
            }
            let has_machine = lock(&self.pool).is_machine_taken;
            // Now, so that no benchmark is charged for it. No other lane helps one that has the machine.
            thread::scope(|scope| {
                if start.link_order() > 0 && has_machine && lane.release(&[]).is_ok() {
                    scope.spawn(|| pair.link_ahead(start.link_order()));
                }
                let _ = pair.relinked(start.link_order());
            });
        }
        let pairs = Vec::from_iter(jobs.iter().map(|job| &job.task.pair));
        let may_give_way = !pairs
            .iter()
            .any(|pair| pair.has_history() || pair.is_slow_to_reach());
        let mut walk = Walk::new(lane, self.options, &pairs);
        let mut done = VecDeque::new();
        while let Some(mut job) = jobs.pop_front_if(|_| !stop::is_requested()) {
            self.show("", &job);
            job.advance(&mut walk, jobs.is_empty());
            done.push_back(job);
            // Quick rounds come back together, so that they stay together.
            if start.errand == Errand::Long {
                self.hand_back(std::mem::take(&mut done));
                if may_give_way && lock(&self.pool).wants_lane(urgency, self.lanes) {
                    break;
                }
            }
        }
        drop(walk);
        self.hand_back(done.into_iter().chain(jobs).collect());
    }

    fn show(&self, activity: &str, job: &Job<'_>) {
        let pool = lock(&self.pool);
        let (ended, count, name) = (pool.ended, pool.endings.len(), &job.task.pair.name);
        (self.progress).show(format_args!("{ended} of {count} judged, {activity}{name}"));
    }

    /// Takes the endings of `jobs`, and lets the others wait. A failure is said as soon as it is known.
    fn hand_back(&self, jobs: VecDeque<Job<'a>>) {
        let mut pool = lock(&self.pool);
        for mut job in jobs {
            let is_judged = matches!(&job.ending, Some(Ending::Judged(it, _)) if !it.is_unchanged);
            let is_news = !job.is_announced && (is_judged || job.study.has_failure());
            if let Some(word) = self.options.announce.filter(|_| is_news) {
                self.progress.say(&word(&job.so_far()));
                job.is_announced = true;
            }
            let Some(ending) = job.ending.take() else {
                pool.waiting.push(job);
                continue;
            };
            if self.options.fails_fast && is_judged && job.fails_gate() {
                stop::request();
            }
            pool.endings[job.place] = Some(ending);
            pool.ended += 1;
        }
        self.changed.notify_all();
    }

    /// Once the benchmarks that a change reaches are probed, says about how long they will take.
    fn say_forecast(&self, pool: &mut Pool<'_>) {
        if std::mem::replace(&mut pool.is_forecast_said, true) || self.options.announce.is_none() {
            return;
        }
        let reached = Vec::from_iter(pool.waiting.iter().filter(|job| job.study.is_probed()));
        let lanes = self.lanes.min(reached.len()) as u32;
        let time =
            |job: &&Job<'_>| job.study.usual_time() / if job.needs_machine() { 1 } else { lanes };
        let (count, all) = (reached.len(), pool.endings.len());
        self.progress.say(&match count {
            0 => format!(
                "The change reaches none of the benchmarks. Taking a quick reading of {all}."
            ),
            _ => format!(
                "Measuring {count} of {all} benchmarks, which should take about {}.",
                rounded(reached.iter().map(time).sum::<Duration>())
            ),
        });
    }
}

impl<'a> Pool<'a> {
    /// The next work for one of `lanes` lanes, unless that has to wait.
    fn take(&mut self, lanes: usize) -> Option<Work<'a>> {
        if self.is_machine_taken {
            return None;
        }
        self.waiting.sort_by_cached_key(precedence);
        let kinds = Vec::from_iter(self.waiting.iter().map(Kind::of));
        // Running a suite's history again is costly, so that waits until the suite's others may need it too.
        // A likely failure waits only for its like.
        let others =
            (kinds.iter().filter(|it| !it.repeats_history)).map(|it| (it.urgency, it.suites));
        let others = HashSet::<_>::from_iter(others.chain(self.walks.iter().copied()));
        let ready = kinds.iter().find(|it| {
            let awaited = match it.urgency {
                Urgency::Suspect => Urgency::Suspect,
                _ => Urgency::Unreached,
            };
            let is_awaited = |other: &(_, _)| other.0 <= awaited && other.1 == it.suites;
            !it.repeats_history || !others.iter().any(is_awaited)
        });
        let Some(wanted) = ready else {
            return self.take_link();
        };
        let mut alike = Vec::from_iter((0..kinds.len()).filter(|&at| wanted.goes_with(&kinds[at])));
        let needs_machine = alike.iter().any(|&at| kinds[at].needs_machine);
        if needs_machine && self.busy > 0 {
            return self.take_link();
        }
        alike.truncate(match wanted.start {
            None => 1,
            Some(_) if needs_machine || alike.iter().any(|&at| kinds[at].runs_history) => {
                alike.len()
            }
            Some(_) => alike.len().div_ceil(lanes - self.busy),
        });
        let mut is_taken = (0..).map(|at| alike.binary_search(&at).is_ok());
        let mut jobs = Vec::from_iter(
            self.waiting
                .extract_if(.., |_| is_taken.next() == Some(true)),
        );
        jobs.sort_by_key(|job| job.task.pair.sides.head.leaf.index);
        self.is_machine_taken = needs_machine;
        self.walks
            .push((jobs[0].urgency, jobs[0].task.pair.suites()));
        Some(Work::Jobs(jobs))
    }

    fn take_link(&mut self) -> Option<Work<'a>> {
        let mut links = self.links.values_mut();
        links.find_map(|(pair, orders)| Some(Work::Link(pair, orders.next()?)))
    }

    /// Notes that `pair` is having a round in link order `order`.
    fn expect_links(&mut self, pair: &'a Pair, order: u32) {
        let (_, orders) = self.links.entry(pair.suites()).or_insert((pair, 0..0));
        let end = (order + 1 + LINKED_AHEAD).min(LINK_ORDERS);
        *orders = orders.start.max(order + 1)..orders.end.max(end);
    }

    /// Whether a lane should hand back its jobs of this urgency: another lane could share them, or
    /// something more urgent waits.
    fn wants_lane(&self, urgency: Urgency, lanes: usize) -> bool {
        (!self.is_machine_taken && self.busy < lanes)
            || self.waiting.iter().any(|job| job.urgency < urgency)
    }
}

/// What decides which jobs share a walk. It is found once, since another lane may learn meanwhile that
/// a suite needs the machine.
#[derive(PartialEq)]
struct Kind {
    urgency: Urgency,
    suites: Suites,
    start: Option<Start>,
    needs_machine: bool,
    /// Earlier benchmarks run in full before its round.
    runs_history: bool,
    /// And they have done so before, in the pass.
    repeats_history: bool,
}

impl Kind {
    fn of(job: &Job<'_>) -> Self {
        let start = job.next_start();
        let runs_history =
            start.is_some_and(|it| it.history == History::Full) && job.task.pair.has_history();
        Self {
            urgency: job.urgency,
            suites: job.task.pair.suites(),
            start,
            needs_machine: job.needs_machine(),
            runs_history,
            repeats_history: runs_history && !job.is_before_pass(),
        }
    }

    /// Benchmarks that leave state for each other stay in one walk, whatever else parts them, or each
    /// walk would run them all.
    fn goes_with(&self, other: &Self) -> bool {
        let workers =
            |it: &Self| (it.start).map(|it| (it.errand, it.number, it.history, it.is_alone));
        self == other
            || ((self.runs_history || other.runs_history)
                && (self.suites, workers(self)) == (other.suites, workers(other)))
    }
}

/// The least goes first. Jobs that need the machine wait for those that can share it. Of the others,
/// those with the fewest rounds go first, so that they catch up and share walks again.
fn precedence(job: &Job<'_>) -> impl Ord + use<> {
    let start = job.next_start();
    let is_probe = start.is_some_and(|it| matches!(it.errand, Errand::Probe(_)));
    (
        job.urgency,
        job.needs_machine(),
        (job.urgency == Urgency::Slow).then(|| job.study.spent().as_secs()),
        // A suite's two sides are probed one right after the other.
        is_probe.then(|| job.task.pair.suites().head),
        start.map(|it| (it.link_order(), it.errand)),
        job.task.reached.as_ref().map(|it| it.rank),
        job.place,
    )
}
