//! A short plain run of each side: one process, with no other alive, goes through all benchmarks in
//! order. It shows what each costs in the state that the earlier ones leave.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use testing_b_protocol::Target;

use super::arrangement::Arrangement;
use super::worker::Worker;
use crate::compare::Horizon;
use crate::compare::method::{Form, Slice};
use crate::model::{Both, Fault, Side};

/// A side's benchmarks share this time, but each has an amount within the range.
const TOTAL_NS: f64 = 500e6;
const EACH_NS: (f64, f64) = (1e6, 10e6);
/// A benchmark's time goes to a ramp, and then to this many equal slices. The quickest is read.
const READ_SLICES: usize = 3;
/// A slice of the ramp is this many times the last.
const GROWTH: u64 = 8;
/// At 8 to the power of this, the work does not grow with N.
const LONGEST_RAMP: usize = 9;
/// The head runs what the base ran, so that both leave the same state, unless that takes this many
/// times a benchmark's time.
const LONGEST_FOLLOWING: f64 = 4.0;
/// After a fault, a new process first runs this many of the earlier benchmarks again.
const RUN_AGAIN: usize = 32;
/// Any CPU clock can tell a slice this long.
const LONG_SLICE_NS: f64 = 50e6;

/// Both sides' visits, by a benchmark's name and `-cpu`.
#[derive(Default)]
pub(super) struct Survey {
    visits: Both<Visits>,
    /// By the places of a pair's benchmarks in their listings.
    pub(super) arrangements: Mutex<HashMap<Both<usize>, Arrangement>>,
}

type Visits = HashMap<(String, usize), Result<Visit, Fault>>;

/// What the survey did at one benchmark.
#[derive(Clone, Debug, Default)]
pub(super) struct Visit {
    /// The iterations of each slice.
    pub(super) slices: Vec<u64>,
    /// The [`reading`] of those.
    pub(super) ns: f64,
    /// What a later iteration adds to the time of the survey.
    pub(super) iteration_ns: f64,
    /// The time that its parents took to get to it, since the top-level one began.
    pub(super) parents: Duration,
    /// The time of its own setup and first iteration.
    pub(super) setup: Duration,
    /// The time from the start of the process to the end of that.
    pub(super) elapsed: Duration,
}

impl Survey {
    /// `start` starts a worker of a side.
    pub(super) fn take(
        targets: Both<&[Target]>,
        horizon: Horizon,
        start: &dyn Fn(Side) -> Result<Worker, Fault>,
    ) -> Self {
        let mut survey = Self::default();
        let each_ns = (TOTAL_NS / targets.head.len() as f64).clamp(EACH_NS.0, EACH_NS.1);
        let limit = match horizon {
            Horizon::Time(time) => (each_ns.min(time.as_nanos() as f64), u64::MAX),
            Horizon::Iterations(most) => (each_ns, most),
        };
        for side in Side::BOTH {
            // An adopted suite sizes its threads once, so each `-cpu` has a process of its own.
            let mut targets = Vec::from_iter(targets[side]);
            targets.sort_by_key(|target| target.cpu);
            let mut visits = Visits::new();
            for targets in targets.chunk_by(|a, b| a.cpu == b.cpu) {
                let mut walk = Walk {
                    start: &|| start(side),
                    worker: None,
                    began: Instant::now(),
                    done: Vec::new(),
                };
                for target in targets {
                    let leader = survey.visit(Side::Base, target).and_then(Result::ok);
                    let visit = walk.visit(target, limit, leader);
                    visits.insert((target.name.clone(), target.cpu), visit);
                }
                walk.worker.into_iter().for_each(Worker::dismiss);
            }
            survey.visits[side] = visits;
        }
        survey
    }

    /// `None` if that side has no such benchmark.
    pub(super) fn visit(&self, side: Side, target: &Target) -> Option<Result<&Visit, &Fault>> {
        let visit = self.visits[side].get(&(target.name.clone(), target.cpu));
        visit.map(Result::as_ref)
    }
}

impl Visit {
    pub(super) fn iterations(&self) -> u64 {
        self.slices.iter().sum()
    }
}

/// The time of an iteration, from slices of these sizes: the least among the last and largest.
pub(super) fn reading(sizes: &[u64], slices: &[Slice]) -> f64 {
    let each_ns = |(&n, slice): (&u64, &Slice)| {
        let is_discounted = slice.only_preempted && slice.wall_ns > LONG_SLICE_NS;
        let running = (slice.own_cpu_ns / slice.wall_ns).min(1.0);
        slice.timed_ns * if is_discounted { running } else { 1.0 } / n as f64
    };
    let last = sizes.iter().zip(slices).rev().take(READ_SLICES);
    last.map(each_ns).fold(f64::INFINITY, f64::min)
}

/// One side's way through the benchmarks.
struct Walk<'a> {
    start: &'a dyn Fn() -> Result<Worker, Fault>,
    /// `None` at first, and after a fault.
    worker: Option<Worker>,
    began: Instant,
    done: Vec<(&'a Target, Visit)>,
}

impl<'a> Walk<'a> {
    /// `limit` is in nanoseconds and in iterations. `leader` is the base's visit.
    fn visit(
        &mut self,
        target: &'a Target,
        limit: (f64, u64),
        leader: Option<&Visit>,
    ) -> Result<Visit, Fault> {
        let left_at = Instant::now();
        let mut worker = self.reach(target)?;
        let sibling = (self.done.last()).filter(|(last, _)| are_related(last, target));
        let mut visit = Visit {
            parents: left_at.elapsed() + sibling.map_or(Duration::ZERO, |(_, it)| it.parents),
            ..Visit::default()
        };
        let ran = self.run(&mut worker, &mut visit, limit, leader);
        match ran.and_then(|()| worker.finish()) {
            Ok(_) => self.worker = Some(worker),
            Err(fault) => {
                worker.dismiss();
                return Err(fault);
            }
        }
        self.done.push((target, visit.clone()));
        Ok(visit)
    }

    fn reach(&mut self, target: &Target) -> Result<Worker, Fault> {
        // What goes wrong on the way may be the last benchmark's doing, so a new process gets a try.
        if let Some(mut worker) = self.worker.take() {
            match worker.reach(&[], target) {
                Ok(()) => return Ok(worker),
                Err(_) => worker.dismiss(),
            }
        }
        let recent = &self.done[self.done.len().saturating_sub(RUN_AGAIN)..];
        let earlier =
            (recent.iter()).map(|(target, visit)| ((*target).clone(), visit.iterations()));
        let mut worker = (self.start)()?;
        worker.reach(&Vec::from_iter(earlier), target)?;
        Ok(worker)
    }

    fn run(
        &self,
        worker: &mut Worker,
        visit: &mut Visit,
        (limit_ns, most): (f64, u64),
        leader: Option<&Visit>,
    ) -> Result<(), Fault> {
        let began = Instant::now();
        let mut slices = vec![worker.run(1)?];
        visit.slices.push(1);
        (visit.setup, visit.elapsed) = (began.elapsed(), self.began.elapsed());
        // The first slice's real time has the setup in it.
        visit.iteration_ns = slices[0].timed_ns;
        let mut spent_ns = match slices[0].form {
            Form::Loop => slices[0].timed_ns,
            Form::Call | Form::Parallel => 0.0,
        };
        loop {
            let wanted = match leader {
                Some(_) if spent_ns > LONGEST_FOLLOWING * limit_ns => 0,
                Some(leader) => leader.slices.get(slices.len()).copied().unwrap_or(0),
                None if spent_ns > limit_ns => 0,
                None => next_size(&visit.slices, visit.iteration_ns, limit_ns),
            };
            let n @ 1.. = wanted.min(most - visit.iterations()) else {
                break;
            };
            let slice = worker.run(n)?;
            // A slice that was interrupted must not end the visit early.
            let busy_ns = slice.own_cpu_ns.min(slice.wall_ns);
            let cost_ns = match slice.only_preempted && busy_ns > 0.0 {
                true => busy_ns,
                false => slice.wall_ns.max(slice.timed_ns),
            };
            spent_ns += cost_ns;
            visit.iteration_ns = cost_ns / n as f64;
            visit.slices.push(n);
            slices.push(slice);
        }
        visit.ns = reading(&visit.slices, &slices);
        Ok(())
    }
}

/// The size of the slice after those of `sizes`, or 0 for none.
fn next_size(sizes: &[u64], iteration_ns: f64, limit_ns: f64) -> u64 {
    // The first slice is no part of the ramp.
    let Some(&last) = sizes[1..].last() else {
        return 1;
    };
    let is_ramp = |pair: &[u64]| pair[1] == pair[0] * GROWTH;
    let ramp = 2 + sizes[1..].windows(2).take_while(|it| is_ramp(it)).count();
    let full = ((limit_ns / (READ_SLICES + 1) as f64 / iteration_ns) as u64).max(1);
    match sizes.len() - ramp {
        0 if full > last * GROWTH && ramp <= LONGEST_RAMP => last * GROWTH,
        0 => full.min(last * GROWTH - 1),
        READ_SLICES.. => 0,
        _ => last,
    }
}

/// Whether two benchmarks are below one top-level benchmark, or in one group.
pub(super) fn are_related(a: &Target, b: &Target) -> bool {
    a.name.split('/').next() == b.name.split('/').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_leads_to_three_slices_that_fill_the_time() {
        let sizes = |iteration_ns| {
            let mut sizes = vec![1];
            while let n @ 1.. = next_size(&sizes, iteration_ns, 4e6) {
                sizes.push(n);
            }
            sizes
        };
        assert_eq!(sizes(1000.0), [1, 1, 8, 64, 512, 1000, 1000, 1000]);
        assert_eq!(sizes(3e6), [1, 1, 1, 1, 1]);
        let of_no_work = sizes(0.0);
        assert_eq!(of_no_work.len(), 13);
        assert!(of_no_work.iter().sum::<u64>() < 1_000_000_000);
    }
}
