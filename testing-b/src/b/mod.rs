//! [`B`]: what a benchmark function is given. Timers and reporting are here.

mod batches;
mod looping;
pub(crate) mod parallel;
mod scratch;
mod verdict;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::looping::Loop;
pub(crate) use self::looping::call_repeatedly;
use crate::drive::worker::Slices;
use crate::go::result::BenchmarkResult;
use crate::measure::alloc::Scope;
use crate::measure::timer::Timer;
use crate::run::record::Record;
use crate::run::session::Session;

type Cleanup = Box<dyn FnOnce(&mut B) + Send>;

/// Runs a benchmark's iterations, times them and collects what it reports.
///
/// A benchmark function loops in one of these ways, or calls [`run`](Self::run):
///
/// | Form | Use it for | The function is called |
/// |---|---|---|
/// | [`iter`](Self::iter) | most things | once a result |
/// | [`iter_with`](Self::iter_with) | work that consumes or changes its input | once a result |
/// | [`looping`](Self::looping) | a body that needs `b`, or `.await` | once a result |
/// | [`n`](Self::n) | Go's classic loop | once a round, with growing N |
/// | [`run_parallel`](Self::run_parallel) | contention | once a round, with growing N |
pub struct B {
    pub(crate) session: Arc<Session>,
    pub(crate) record: Arc<Record>,
    pub(crate) cpu: usize,
    pub(crate) timer: Timer,
    cleanups: Mutex<Vec<Cleanup>>,
    /// The sum of the sub-benchmarks, once `run` has been called.
    pub(crate) subs: Option<BenchmarkResult>,
    /// Set while `cargo testb diff` decides how many iterations run.
    pub(crate) slices: Option<Box<Slices>>,

    // These two last from round to round.
    bytes: i64,
    pub(crate) reports_allocs: bool,

    // These start afresh in each round.
    pub(crate) n: usize,
    pub(crate) has_read_n: AtomicBool,
    pub(crate) has_run_parallel: AtomicBool,
    pub(crate) parallelism: usize,
    pub(crate) looped: Loop,
    /// Calls of `reset_timer`; in a loop, those since it began.
    pub(crate) resets: u64,
    metrics: BTreeMap<String, f64>,
}

impl fmt::Debug for B {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("B")
            .field("name", &self.name())
            .field("n", &self.n)
            .finish_non_exhaustive()
    }
}

impl B {
    pub(crate) fn new(session: &Arc<Session>, name: String, cpu: usize) -> Self {
        Self {
            session: Arc::clone(session),
            timer: session.new_timer(&name, cpu),
            record: Arc::new(Record::new(name)),
            cpu,
            cleanups: Mutex::default(),
            subs: None,
            slices: None,
            bytes: 0,
            reports_allocs: false,
            n: 0,
            has_read_n: AtomicBool::new(false),
            has_run_parallel: AtomicBool::new(false),
            parallelism: 1,
            looped: Loop::default(),
            resets: 0,
            metrics: BTreeMap::new(),
        }
    }

    /// Forgets the last round, and starts the timer for one of `n` iterations.
    pub(crate) fn begin_round(&mut self, n: usize) {
        self.n = n;
        self.has_read_n = AtomicBool::new(false);
        self.has_run_parallel = AtomicBool::new(false);
        self.parallelism = 1;
        self.looped = Loop::default();
        self.start_timer();
        self.reset_timer();
        self.resets = 0;
    }

    /// The result of the last round.
    pub(crate) fn result(&self) -> BenchmarkResult {
        let allocated = self.timer.allocated();
        let columns = self
            .timer
            .meters()
            .map(|meters| meters.columns(self.n, allocated));
        let mut extra = self.metrics.clone();
        for (unit, value) in columns.unwrap_or_default() {
            extra.entry(unit.to_owned()).or_insert(value);
        }
        BenchmarkResult {
            n: self.n,
            t: self.elapsed(),
            bytes: self.bytes,
            mem_allocs: allocated.allocs,
            mem_bytes: allocated.bytes,
            extra,
            lacks_allocator: !self.session.has_allocator,
        }
    }

    /// The number of iterations that this call of the function must run.
    ///
    /// ```
    /// use testing_b::{B, black_box};
    ///
    /// fn format(b: &mut B) {
    ///     for _ in 0..b.n() {
    ///         black_box(black_box(73847363).to_string());
    ///     }
    /// }
    /// ```
    ///
    /// # Timing model
    ///
    /// The whole function is timed, setup included unless [`reset_timer`](Self::reset_timer)
    /// follows it, and the dropping of its locals unless [`stop_timer`](Self::stop_timer) comes
    /// first. It is called again with a larger N until it lasts for `-benchtime`.
    ///
    /// With [`looping`](Self::looping) and its kin, N is 0 inside the loop and the total after it.
    #[doc(alias = "N")]
    #[inline]
    pub fn n(&self) -> usize {
        // Read first, so that parallel workers that ask do not fight over the cache line.
        if !self.has_read_n.load(Relaxed) {
            self.has_read_n.store(true, Relaxed);
        }
        self.n
    }

    /// The full name, such as `BenchmarkSort/size=8`.
    #[doc(alias = "Name")]
    pub fn name(&self) -> &str {
        &self.record.name
    }

    /// Resumes timing and counting allocations. The timer is running when a benchmark begins.
    #[doc(alias = "StartTimer")]
    #[inline]
    pub fn start_timer(&mut self) {
        self.looped.resume();
        self.timer.start();
    }

    /// Pauses timing and counting allocations.
    ///
    /// ```
    /// fn sort(b: &mut testing_b::B) {
    ///     let mut numbers = vec![0_u32; 100_000];
    ///     while b.looping() {
    ///         b.stop_timer();
    ///         numbers.iter_mut().zip(0..).for_each(|(n, i)| *n = i * 7919 % 1000);
    ///         b.start_timer();
    ///         numbers.sort();
    ///     }
    /// }
    /// ```
    ///
    /// Each pause adds about one reading of the clock to the measured time. Where that matters,
    /// use [`iter_with`](Self::iter_with).
    #[doc(alias = "StopTimer")]
    #[inline]
    pub fn stop_timer(&mut self) {
        if self.timer.is_running() {
            self.timer.stop();
            self.looped.suspend();
            self.looped.charge(self.timer.pauses().latest_ns);
        }
    }

    /// Zeroes the time and the allocation counts and drops reported metrics. A running timer keeps
    /// running, and a stopped one stays stopped.
    #[doc(alias = "ResetTimer")]
    pub fn reset_timer(&mut self) {
        self.metrics.clear();
        self.resets += 1;
        if !self.looped.is_unfinished() {
            return self.timer.reset();
        }
        // The time that is dropped here is untimed work too, and the loop may never reach its goal.
        let was_running = self.timer.is_running();
        self.stop_timer();
        self.looped.charge(self.timer.elapsed_ns());
        self.timer.reset();
        if was_running {
            self.start_timer();
        }
    }

    /// The time measured so far.
    #[doc(alias = "Elapsed")]
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.timer.elapsed_ns())
    }

    /// Adds B/op and allocs/op to this benchmark's result, as `-benchmem` does for all.
    #[doc(alias = "ReportAllocs")]
    pub fn report_allocs(&mut self) {
        self.reports_allocs = true;
    }

    /// Says how many bytes one iteration processes, which adds MB/s to the result.
    #[doc(alias = "SetBytes")]
    pub fn set_bytes(&mut self, n: i64) {
        self.bytes = n;
    }

    /// Adds a column to the result, or replaces the one with that unit. An `ns/op` of 0 hides it.
    ///
    /// The value is printed as given, so divide by N yourself:
    ///
    /// ```
    /// fn sort(b: &mut testing_b::B) {
    ///     let mut comparisons = 0;
    ///     b.iter(|| [3, 1, 2].sort_by(|x, y| { comparisons += 1; x.cmp(y) }));
    ///     b.report_metric(comparisons as f64 / b.n() as f64, "compares/op");
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If `unit` is empty or contains white space.
    #[doc(alias = "ReportMetric")]
    #[track_caller]
    pub fn report_metric(&mut self, value: f64, unit: &str) {
        let _harness = Scope::uncounted();
        assert!(!unit.is_empty(), "metric unit must not be empty");
        assert!(
            !unit.contains(char::is_whitespace),
            "metric unit must not contain whitespace"
        );
        self.metrics.insert(unit.to_owned(), value);
    }
}
