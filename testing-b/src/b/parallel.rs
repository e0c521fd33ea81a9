//! [`B::run_parallel`]: workers that run at once, and take N iterations in batches from one counter.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::b::B;
use crate::measure::alloc::Scope;
use crate::measure::clock::TimeSource;
use crate::measure::latency::Histogram;
use crate::run::panics::{self, Ending};
use crate::run::pools::MAX_THREADS;

/// Enough that the shared counter vanishes beside even an empty body.
const MAX_BATCH: u64 = 1 << 16;
/// A batch is this fraction of one worker's share of what is left.
const BATCHES_PER_SHARE: u64 = 16;

/// The iterations that no worker has taken yet, on cache lines of their own.
#[repr(align(128))]
struct Work {
    remaining: AtomicU64,
    workers: u64,
    was_seen_empty: AtomicBool,
}

impl Work {
    /// Takes a batch, or 0 if nothing is left.
    ///
    /// Batches shrink as the work runs out, so that all workers end together. Go sizes them by the
    /// previous round's time, which under `-benchtime=Nx` is one cold iteration.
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

/// What one worker knows beyond its current batch.
struct Worker<'a> {
    work: &'a Work,
    laps: Option<Laps<'a>>,
}

/// Times each iteration of one worker, for `-metrics=latency`.
struct Laps<'a> {
    clock: &'a TimeSource,
    histogram: Histogram,
    /// When the iteration in progress began.
    began_at: Option<u64>,
    /// The rest of the batch. The worker gets it one at a time, and so comes back after each.
    withheld: u64,
}

impl Worker<'_> {
    /// How many iterations may start now.
    fn refill(&mut self) -> u64 {
        let Some(laps) = &mut self.laps else {
            return self.work.take_batch();
        };
        let now = laps.clock.now();
        if let Some(began_at) = laps.began_at.take() {
            laps.histogram.record(now.wrapping_sub(began_at));
        }
        if laps.withheld == 0 {
            laps.withheld = self.work.take_batch();
        }
        if laps.withheld == 0 {
            return 0;
        }
        laps.withheld -= 1;
        laps.began_at = Some(now);
        1
    }
}

/// One worker's share of the iterations of [`B::run_parallel`].
pub struct PB<'a> {
    /// Iterations that may start without a look at the shared counter.
    batch: u64,
    worker: &'a mut (dyn FnMut() -> u64 + Send + Sync),
}

impl fmt::Debug for PB<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PB")
            .field("batch", &self.batch)
            .finish_non_exhaustive()
    }
}

impl PB<'_> {
    /// The condition of a worker's `while` loop. It turns false once all N iterations are taken.
    #[doc(alias = "Next")]
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "the name is Go's")]
    pub fn next(&mut self) -> bool {
        if self.batch == 0 {
            self.batch = refill(self.worker);
            if self.batch == 0 {
                return false;
            }
        }
        self.batch -= 1;
        true
    }
}

/// Tells the compiler that the call is rare.
#[cold]
#[inline]
fn refill(worker: &mut dyn FnMut() -> u64) -> u64 {
    worker()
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
    /// ```text
    /// start the timer
    /// the code before the call
    /// on each thread at once: body, until N iterations are done in all
    /// the code after the call
    /// stop the timer
    /// ```
    ///
    /// ns/op is that wall time divided by N, so it halves when two threads scale perfectly. It is
    /// not the time that one iteration takes; `-metrics=latency` adds that. Workers that leave
    /// iterations undone fail the benchmark.
    #[doc(alias = "RunParallel")]
    #[track_caller]
    pub fn run_parallel(&self, body: impl Fn(&mut PB<'_>) + Sync) {
        if self.n() == 0 {
            return;
        }
        self.call.has_run_parallel.store(true, Relaxed);
        let workers = self.cpu * self.call.parallelism;
        let pool = self
            .context
            .pools
            .get(workers)
            .unwrap_or_else(|error| self.fatal(error));
        let work = Work {
            remaining: AtomicU64::new(self.call.n as u64),
            workers: workers as u64,
            was_seen_empty: AtomicBool::new(false),
        };
        let has_panicked = AtomicBool::new(false);
        let worker = || {
            let laps = self.context.metrics.latency.then(|| Laps {
                clock: &self.context.clock,
                histogram: Histogram::default(),
                began_at: None,
                withheld: 0,
            });
            let mut worker = Worker { work: &work, laps };
            let mut pb = PB {
                batch: 0,
                worker: &mut || worker.refill(),
            };
            let ending = panics::catch(|| body(&mut pb));
            self.record_ending(&ending);
            let mut undone = pb.batch;
            if let (Some(laps), Some(meters)) = (worker.laps, self.timer.meters()) {
                undone += laps.withheld;
                meters.add_latencies(laps.histogram);
            }
            if self.failed() {
                work.remaining.store(0, Relaxed);
            } else {
                work.remaining.fetch_add(undone, Relaxed);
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
            self.call.parallelism = p;
            // Here, because `run_parallel` cannot stop the timer while threads start.
            if let Err(error) = self.timer.untimed(|| self.context.pools.get(workers)) {
                self.fatal(error);
            }
        }
    }
}
