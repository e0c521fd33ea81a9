//! Two calls that cannot be cut into slices, run over the same stretch of time so that the
//! machine's changes of speed fall on both.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{hint, thread};

use super::group::{self, Signal};
use super::worker::Worker;
use crate::compare::method::Slice;
use crate::model::{Both, Fault, Side};

const TURN: Duration = Duration::from_millis(25);

type Result<T> = std::result::Result<T, Fault>;

/// On one core, where the system makes them take turns. Each has half of the core throughout.
pub(super) fn on_one_core(workers: Both<&mut Worker>, n: u64) -> Both<Result<Slice>> {
    let unanswered = &AtomicUsize::new(2);
    thread::scope(|scope| {
        let threads = workers.map(|worker| {
            scope.spawn(move || {
                let slice = worker.run(n);
                // This thread takes its side's place until the other is done.
                unanswered.fetch_sub(1, Relaxed);
                while unanswered.load(Relaxed) > 0 {
                    hint::spin_loop();
                }
                slice
            })
        });
        threads.map(|thread| thread.join().expect("waiting does not panic"))
    })
}

/// On all cores, stopped and continued in turn. The time for which a side was stopped is taken out
/// of its slice, so its timer must run on the real clock for nearly all of the call.
pub(super) fn in_turns(workers: Both<&mut Worker>, first: Side, n: u64) -> Both<Result<Slice>> {
    let ids = workers.each_ref().map(|worker| worker.id());
    let mut waiting = workers.map(Some);
    let mut stopped = Both::<Duration>::default();
    let mut slices = Both::new(None, None);
    let (replies, answers) = mpsc::channel();
    thread::scope(|scope| {
        let mut stopped_at: Both<Option<Instant>> = Both::new(None, None);
        let mut side = first;
        while slices.iter().any(Option::is_none) {
            if let Some(worker) = waiting[side].take() {
                let replies = replies.clone();
                scope.spawn(move || replies.send((side, worker.run(n))));
            }
            if let Some(since) = stopped_at[side].take() {
                stopped[side] += since.elapsed();
                group::signal(ids[side], Signal::Continue);
            }
            // A side that replied just before it was stopped is heard from in the other's turn.
            if let Ok((answered, slice)) = answers.recv_timeout(TURN) {
                slices[answered] = Some(slice);
            }
            if slices[side.other()].is_none() {
                group::signal(ids[side], Signal::Stop);
                stopped_at[side] = Some(Instant::now());
                side = side.other();
            }
        }
    });
    Both::from_fn(|side| {
        group::signal(ids[side], Signal::Continue);
        let mut slice = slices[side].take().expect("both have answered")?;
        let running_share = (1.0 - stopped[side].as_nanos() as f64 / slice.wall_ns).max(0.0);
        slice.timed_ns *= running_share;
        slice.wall_ns *= running_share;
        Ok(slice)
    })
}
