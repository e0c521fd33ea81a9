//! [`B`]: what a benchmark function is given.
//!
//! Its timer, metrics and sub-benchmarks are in this file. The ways to loop are in [`looping`],
//! [`batches`] and [`parallel`], failing is in [`verdict`], and cleanups are in [`scratch`]. A driver
//! runs it through [`call`], and it reaches back only through the two traits of [`host`].

pub(crate) mod batch_size;
pub(crate) mod batch_steps;
mod batches;
pub(crate) mod call;
pub(crate) mod host;
pub(crate) mod looping;
pub(crate) mod parallel;
mod scratch;
pub(crate) mod terms;
mod verdict;

use std::fmt::{self, Display};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::call::Call;
use self::host::{Pace, Pacer, SendFunction, SubRunner};
use self::terms::Terms;
use crate::go::result::BenchmarkResult;
use crate::measure::alloc::Scope;
use crate::measure::timer::Timer;
use crate::run::context::Context;
use crate::run::record::Record;

type Cleanup = Box<dyn FnOnce(&mut B) + Send>;

/// Runs a benchmark's iterations, times them and collects what it reports.
///
/// A benchmark function loops in one of these ways, or calls [`run`](Self::run):
///
/// | Form | Use it for | The function is called |
/// |---|---|---|
/// | [`iter`](Self::iter) | most things | once a result |
/// | [`iter_with`](Self::iter_with) | work that consumes or changes its input | once a result |
/// | [`iter_with_ref`](Self::iter_with_ref) | the same, if `&mut` will do or the input is large | once a result |
/// | [`iter_each`](Self::iter_each) | a setup that resets shared state, or takes a lock | once a result |
/// | [`looping`](Self::looping) | a body that needs `b`, or `.await` | once a result |
/// | [`n`](Self::n) | Go's classic loop | once a round, with growing N |
/// | [`run_parallel`](Self::run_parallel) | contention | once a round, with growing N |
pub struct B {
    pub(crate) context: Arc<Context>,
    pub(crate) record: Arc<Record>,
    pub(crate) timer: Timer,
    pub(crate) cpu: usize,
    /// From `#[benchmark]`. Sub-benchmarks inherit it.
    defaults: Pace,
    pacer: Box<dyn Pacer>,
    sub_runner: Arc<dyn SubRunner>,

    // What the function has asked for, in any call so far.
    cleanups: Mutex<Vec<Cleanup>>,
    /// The sum of the sub-benchmarks, once `run` has been called.
    pub(crate) subs: Option<BenchmarkResult>,
    bytes: i64,
    pub(crate) reports_allocs: bool,
    /// Those of the harness that it was written for.
    pub(crate) terms: &'static Terms,

    call: Call,
    /// The CPU time that child processes had taken before it began.
    children_ns: u64,
}

impl fmt::Debug for B {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("B")
            .field("name", &self.name())
            .field("n", &self.call.n)
            .finish_non_exhaustive()
    }
}

impl B {
    /// Runs `f` as a sub-benchmark, if the flags select it. Returns false if it failed.
    ///
    /// ```
    /// fn sum(b: &mut testing_b::B) {
    ///     for size in [10, 1000] {
    ///         b.run(format!("size={size}"), |b| { // BenchmarkSum/size=10
    ///             let numbers = vec![1_u64; size];
    ///             b.iter(|| numbers.iter().sum::<u64>());
    ///         });
    ///     }
    /// }
    /// ```
    ///
    /// A benchmark that calls this runs once and is not measured itself. White space in `name`
    /// becomes `_`, and a repeated name gets a number.
    #[doc(alias = "Run")]
    pub fn run(&mut self, name: impl Display, mut f: impl FnMut(&mut B) + Send) -> bool {
        self.run_sub(&name, &mut f)
    }

    fn run_sub(&mut self, name: &dyn Display, function: &mut SendFunction<'_>) -> bool {
        let (runner, parent) = (Arc::clone(&self.sub_runner), &self.record.name);
        let outcome = (self.timer).release_meters_for(|| {
            runner.run_sub(parent, &name.to_string(), self.defaults, function)
        });
        let subs = self.subs.get_or_insert_default();
        let Some(outcome) = outcome else { return true };
        subs.add_sub_benchmark(&outcome.result);
        if outcome.failed {
            self.fail();
        }
        !outcome.failed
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
    /// ```text
    /// for N = 1, 100, 10000, ...:
    ///     start the timer
    ///     the whole function
    ///     stop the timer
    /// ```
    ///
    /// The whole function is timed, setup included unless [`reset_timer`](Self::reset_timer)
    /// follows it, and the dropping of its locals unless [`stop_timer`](Self::stop_timer) comes
    /// first. It is called again with a larger N until it lasts for `-benchtime`.
    ///
    /// With [`looping`](Self::looping) and its kin, N is 0 inside the loop and the total after it.
    /// That total includes the iterations of a `-warmup`, so that a count divided by it is right.
    #[doc(alias = "N")]
    #[inline]
    pub fn n(&self) -> usize {
        // Read first, so that parallel workers that ask do not fight over the cache line.
        if !self.call.has_read_n.load(Relaxed) {
            self.call.has_read_n.store(true, Relaxed);
        }
        self.call.n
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
        self.call.looped.resume();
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
            self.call.looped.suspend();
            self.call.looped.charge(self.timer.pauses().latest_ns);
        }
    }

    /// Zeroes the time and the allocation counts and drops reported metrics. A running timer keeps
    /// running, and a stopped one stays stopped.
    #[doc(alias = "ResetTimer")]
    pub fn reset_timer(&mut self) {
        if !self.call.metrics.is_empty() {
            let _harness = Scope::uncounted();
            while let Some((unit, value)) = self.call.metrics.pop_first() {
                self.call.erased_metrics.insert(unit, value);
            }
        }
        self.call.looped.progress.note_reset();
        if !self.call.looped.is_running() {
            return self.timer.reset();
        }
        // The time that is dropped here is untimed work too, and the loop may never reach its goal.
        let was_running = self.timer.is_running();
        self.stop_timer();
        self.call.looped.charge(self.timer.elapsed_ns());
        self.timer.reset();
        if was_running {
            self.start_timer();
        }
    }

    /// The time measured so far. Like [`n`](Self::n), it includes a loop's `-warmup`.
    #[doc(alias = "Elapsed")]
    pub fn elapsed(&self) -> Duration {
        let warm_up_ns = self.call.looped.progress.warm_up_ns;
        Duration::from_nanos(self.timer.elapsed_ns().saturating_add(warm_up_ns))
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
    /// Report it after the loop, whose start resets the timer and so drops it. The value is printed
    /// as given, so divide by N yourself:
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
        self.call.metrics.insert(unit.to_owned(), value);
    }
}
