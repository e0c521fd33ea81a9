//! Sharing N iterations among workers that run at once.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::b::B;
use crate::measure::alloc::Scope;
use crate::run::panics::{self, Ending};
use crate::run::pools::MAX_THREADS;

/// Enough that the shared counter vanishes beside even an empty body.
const MAX_BATCH: u64 = 1 << 16;
/// A batch is this fraction of one worker's share of what is left.
const BATCHES_PER_SHARE: u64 = 16;

/// The iterations that no worker has taken yet, on cache lines of their own.
#[derive(Debug)]
#[repr(align(128))]
struct Work {
    remaining: AtomicU64,
    workers: u64,
    was_seen_empty: AtomicBool,
}

impl Work {
    /// Batches shrink as the work runs out, so that all workers end together. Go sizes them by the
    /// previous round's time, which under `-benchtime=Nx` is one cold iteration.
    #[cold]
    fn take_batch(&self) -> u64 {
        let batch_of = |left: u64| (left / (self.workers * BATCHES_PER_SHARE)).clamp(1, MAX_BATCH);
        match self
            .remaining
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(batch_of(left)))
        {
            Ok(left) => batch_of(left),
            Err(_) => {
                self.was_seen_empty.store(true, Relaxed);
                0
            }
        }
    }
}

/// One worker's share of the iterations of [`B::run_parallel`].
#[derive(Debug)]
pub struct PB<'a> {
    batch: u64,
    work: &'a Work,
}

impl PB<'_> {
    /// Returns true as long as this worker should run another iteration.
    #[doc(alias = "Next")]
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "the name is Go's")]
    pub fn next(&mut self) -> bool {
        if self.batch == 0 {
            self.batch = self.work.take_batch();
            if self.batch == 0 {
                return false;
            }
        }
        self.batch -= 1;
        true
    }
}

impl B {
    /// Runs `body` on `-cpu` threads at once, which share N iterations between them.
    ///
    /// ```
    /// fn contended(b: &mut testing_b::B) {
    ///     let counter = std::sync::Mutex::new(0_u64);
    ///     b.run_parallel(|pb| {
    ///         while pb.next() {
    ///             *counter.lock().unwrap() += 1;
    ///         }
    ///     });
    /// }
    /// ```
    ///
    /// # Timing model
    ///
    /// As for [`n`](Self::n). ns/op is the wall time divided by N, so it halves when two threads
    /// scale perfectly. Workers that leave iterations undone fail the benchmark.
    #[doc(alias = "RunParallel")]
    #[track_caller]
    pub fn run_parallel(&self, body: impl Fn(&mut PB<'_>) + Sync) {
        if self.n() == 0 {
            return;
        }
        self.has_run_parallel.store(true, Relaxed);
        let workers = self.cpu * self.parallelism;
        let pool = self
            .session
            .pools
            .get(workers)
            .unwrap_or_else(|error| self.fatal(error));
        let work = Work {
            remaining: AtomicU64::new(self.n as u64),
            workers: workers as u64,
            was_seen_empty: AtomicBool::new(false),
        };
        let has_panicked = AtomicBool::new(false);
        let worker = || {
            let mut pb = PB {
                batch: 0,
                work: &work,
            };
            let ending = panics::catch(|| body(&mut pb));
            self.record_ending(&ending);
            if self.failed() {
                work.remaining.store(0, Relaxed);
            } else {
                work.remaining.fetch_add(pb.batch, Relaxed);
            }
            has_panicked.fetch_or(matches!(ending, Ending::Panicked(_)), Relaxed);
        };
        // Not `broadcast`: while this thread waits it may run the body's own jobs, which must count.
        pool.in_place_scope(|scope| {
            let _harness = Scope::uncounted();
            scope.spawn_broadcast(|_, _| worker());
        });
        if has_panicked.into_inner() {
            self.fail_now();
        }
        let is_complete = work.was_seen_empty.into_inner() && work.remaining.into_inner() == 0;
        if !is_complete && !self.failed() {
            self.fatal("RunParallel: body exited without pb.Next() == false");
        }
    }

    /// Makes [`run_parallel`](Self::run_parallel) use `p` workers for each of the `-cpu` threads,
    /// for work that blocks. Zero changes nothing. More than 4096 workers fail the benchmark.
    #[doc(alias = "SetParallelism")]
    #[track_caller]
    pub fn set_parallelism(&mut self, p: usize) {
        let cpu = self.cpu;
        let workers = p.saturating_mul(cpu);
        if workers > MAX_THREADS {
            self.fatal(format_args!(
                "-cpu={cpu} with set_parallelism({p}) is {workers} threads; the limit is {MAX_THREADS}"
            ));
        }
        if p > 0 {
            self.parallelism = p;
            // Here, because `run_parallel` cannot stop the timer while threads start.
            if let Err(error) = self.timer.untimed(|| self.session.pools.get(workers)) {
                self.fatal(error);
            }
        }
    }
}
