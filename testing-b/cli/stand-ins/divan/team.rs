//! Several threads that go through one loop together.
//!
//! As in divan, each thread runs every iteration, and the time is the mean of theirs. The thread that
//! has the harness leads: it sets each batch's length, and has the timer run while any is at work.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use testing_b::__private::adopt;

use crate::pacing::{Pace, Pacing};

/// Has each of `threads` threads do `work`, which is a loop.
pub(crate) fn run(threads: usize, mut pacing: Pacing<'_>, work: &(dyn Fn(&mut dyn Pace) + Sync)) {
    if threads == 1 {
        return work(&mut pacing);
    }
    if let Some(b) = &mut pacing.b {
        adopt::supply_time(b, Duration::ZERO);
    }
    let team = Team {
        size: threads as u64,
        ..Team::default()
    };
    let take_part = |pacing: Option<&mut Pacing<'_>>| {
        let mut member = Member {
            team: &team,
            pacing,
            meetings: 0,
            batches: 0,
            left: 0,
            began: None,
        };
        team.guarded(|| work(&mut member));
    };
    thread::scope(|scope| {
        // Starting a thread can fail too.
        team.guarded(|| (1..threads).for_each(|_| _ = scope.spawn(|| take_part(None))));
        take_part(Some(&mut pacing));
    });
    if let Some(payload) = team.first_panic.into_inner().unwrap() {
        panic::resume_unwind(payload);
    }
}

#[derive(Default)]
struct Team {
    size: u64,
    /// Of the current batch, or 0 if there is none.
    len: AtomicU64,
    /// The sum of the members' times for it.
    took_ns: AtomicU64,
    /// How often any member has come to a meeting, and to the start of a batch.
    arrivals: Mutex<u64>,
    starters: AtomicU64,
    all_arrived: Condvar,
    has_broken_up: AtomicBool,
    first_panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

impl Team {
    /// If `work` panics, the others must not wait for it.
    fn guarded(&self, work: impl FnOnce()) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) {
            self.first_panic.lock().unwrap().get_or_insert(payload);
            let _arrivals = self.arrivals.lock();
            self.has_broken_up.store(true, SeqCst);
            self.all_arrived.notify_all();
        }
    }

    fn is_short_of(&self, count: u64, rounds: u64) -> bool {
        count < rounds * self.size && !self.has_broken_up.load(SeqCst)
    }
}

struct Member<'a, 'b> {
    team: &'a Team,
    /// Only the leader has it.
    pacing: Option<&'a mut Pacing<'b>>,
    meetings: u64,
    batches: u64,
    /// Its iterations of the batch that are still to run.
    left: u64,
    began: Option<Instant>,
}

impl Member<'_, '_> {
    /// Sleeps until all have come this far, or leaves the loop if one never will.
    fn meet(&mut self) {
        let team = self.team;
        self.meetings += 1;
        let mut arrivals = team.arrivals.lock().unwrap();
        *arrivals += 1;
        if !team.is_short_of(*arrivals, self.meetings) {
            team.all_arrived.notify_all();
        }
        let is_early = |arrivals: &mut u64| team.is_short_of(*arrivals, self.meetings);
        drop(team.all_arrived.wait_while(arrivals, is_early));
        if team.has_broken_up.load(SeqCst) {
            panic::resume_unwind(Box::new(()));
        }
    }

    /// Waits awake, since waking takes about as long as a batch, and the threads would not overlap.
    fn line_up(&mut self) {
        self.batches += 1;
        self.team.starters.fetch_add(1, SeqCst);
        while (self.team).is_short_of(self.team.starters.load(SeqCst), self.batches) {
            thread::yield_now();
        }
    }
}

impl Pace for Member<'_, '_> {
    fn next_batch(&mut self) -> Option<u64> {
        if let Some(pacing) = &mut self.pacing {
            (self.team.len).store(pacing.next_batch().unwrap_or(0), SeqCst);
        }
        self.meet();
        self.left = self.team.len.load(SeqCst);
        (self.left > 0).then_some(self.left)
    }

    fn next_step(&mut self) -> Option<u64> {
        if self.left > 0 {
            let is_first = self.began.is_none();
            if is_first {
                self.meet();
            }
            let count = (self.pacing.as_mut()).map_or(Some(self.left), |it| it.next_step())?;
            self.left -= count;
            if is_first {
                self.line_up();
                self.began = Some(Instant::now());
            }
            return Some(count);
        }
        let took = self.began.take()?.elapsed();
        self.team.took_ns.fetch_add(took.as_nanos() as u64, SeqCst);
        self.meet();
        let pacing = self.pacing.as_mut()?;
        pacing.next_step();
        let mean_ns = self.team.took_ns.swap(0, SeqCst) / self.team.size;
        adopt::supply_time(pacing.b.as_mut()?, Duration::from_nanos(mean_ns));
        None
    }
}
