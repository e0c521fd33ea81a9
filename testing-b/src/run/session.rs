//! What the benchmarks of one run share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use crate::drive::warnings::Costs;
use crate::drive::worker::Worker;
use crate::go::matcher::{Match, Matcher};
use crate::go::names::{self, Names};
use crate::go::ramp::BenchTime;
use crate::lock;
use crate::measure::alloc;
use crate::measure::clock::TimeSource;
use crate::measure::profile::Recording;
use crate::measure::timer::{Meters, Metrics, Timer};
use crate::run::output::Output;
use crate::run::panics;
use crate::run::pools::Pools;
use crate::run::record::Record;

const MIN_MAXWALL_NS: u64 = 2_000_000_000;

/// How each benchmark is to be run.
pub(crate) struct Settings {
    pub(crate) benchtime: BenchTime,
    pub(crate) count: u64,
    /// Never empty.
    pub(crate) cpus: Vec<usize>,
    pub(crate) benchmem: bool,
    pub(crate) failfast: bool,
    pub(crate) metrics: Metrics,
    /// `None` for the default.
    pub(crate) maxwall_ns: Option<u64>,
    pub(crate) warns: bool,
    pub(crate) profiles: bool,
    /// Set if `cargo testb diff` decides what runs.
    pub(crate) worker: Option<Worker>,
}

impl Settings {
    /// One result for each benchmark, and nothing else.
    pub(crate) fn plain(benchtime: BenchTime, cpu: usize) -> Self {
        Self {
            benchtime,
            count: 1,
            cpus: vec![cpu],
            benchmem: false,
            failfast: false,
            metrics: Metrics::default(),
            maxwall_ns: None,
            warns: false,
            profiles: false,
            worker: None,
        }
    }

    /// The untimed per-iteration time that one result may take, if there is a limit.
    pub(crate) fn untimed_budget_ns(&self) -> Option<u64> {
        let BenchTime::Nanoseconds(goal_ns) = self.benchtime else {
            return None;
        };
        let default = goal_ns.saturating_mul(10).max(MIN_MAXWALL_NS);
        Some(self.maxwall_ns.unwrap_or(default)).filter(|&budget| budget > 0)
    }
}

/// The innermost benchmark that is running.
pub(crate) type Running = Arc<Mutex<Arc<Record>>>;

pub(crate) struct Session {
    pub(crate) settings: Settings,
    pub(crate) clock: TimeSource,
    pub(crate) output: Arc<Output>,
    pub(crate) pools: Pools,
    pub(crate) running: Running,
    pub(crate) has_allocator: bool,
    pub(crate) has_failure: AtomicBool,
    pub(crate) has_match: AtomicBool,
    has_warned_of_allocator: AtomicBool,
    matcher: Matcher,
    names: Mutex<Names>,
    name_width: AtomicUsize,
    costs: OnceLock<Costs>,
}

impl Session {
    pub(crate) fn new(
        mut settings: Settings,
        matcher: Matcher,
        clock: TimeSource,
        output: Arc<Output>,
    ) -> Arc<Self> {
        panics::install_hook();
        let has_allocator = alloc::is_installed();
        let lacks_columns = !has_allocator && (settings.metrics.peak || settings.metrics.exact);
        settings.metrics.peak &= has_allocator;
        settings.metrics.exact &= has_allocator;

        let running = Running::default();
        let blamed = Arc::clone(&running);
        let streamed = Arc::clone(&output);
        let pools = Pools::new(Arc::new(move |payload| {
            let record = Arc::clone(&lock(&blamed));
            record.fail();
            record.log(&streamed, &panics::describe(&*payload));
        }));
        let session = Self {
            settings,
            clock,
            output,
            pools,
            running,
            has_allocator,
            has_failure: AtomicBool::new(false),
            has_match: AtomicBool::new(false),
            has_warned_of_allocator: AtomicBool::new(false),
            matcher,
            names: Mutex::default(),
            name_width: AtomicUsize::new(0),
            costs: OnceLock::new(),
        };
        if lacks_columns {
            session.warn_of_missing_allocator();
        }
        Arc::new(session)
    }

    pub(crate) fn new_timer(&self, name: &str, cpu: usize) -> Timer {
        let recording = self.settings.profiles.then(|| Recording::new(name, cpu));
        Timer::new(
            self.clock.clone(),
            Meters::new(self.settings.metrics, recording),
        )
    }

    pub(crate) fn sub_name(&self, parent: &str, child: &str) -> String {
        lock(&self.names).unique(parent, child)
    }

    pub(crate) fn select(&self, name: &str) -> Match {
        if self.is_stopping() {
            Match::None
        } else {
            self.matcher.test(name)
        }
    }

    /// Whether nothing more should start.
    pub(crate) fn is_stopping(&self) -> bool {
        (self.settings.failfast && self.has_failure.load(Relaxed)) || self.output.is_broken()
    }

    /// Makes room for a top-level name. Go counts the suffix twice here.
    pub(crate) fn reserve_name_width(&self, name: &str) {
        self.name_width
            .fetch_max(name.len() + 2 * self.widest_suffix() + 1, Relaxed);
    }

    /// Widens the name column for `name`, with slack so that it seldom jumps.
    pub(crate) fn fit_name_width(&self, name: &str) {
        let needed = name.len() + self.widest_suffix() + 1;
        if needed > self.name_width() {
            self.name_width.store(needed + 8, Relaxed);
        }
    }

    pub(crate) fn name_width(&self) -> usize {
        self.name_width.load(Relaxed)
    }

    fn widest_suffix(&self) -> usize {
        self.settings
            .cpus
            .iter()
            .map(|&cpu| names::with_cpu("", cpu).len())
            .max()
            .unwrap_or(0)
    }

    pub(crate) fn costs(&self) -> Costs {
        *self.costs.get_or_init(|| Costs::measure(&self.clock))
    }

    pub(crate) fn warn_of_missing_allocator(&self) {
        if self.settings.warns && !self.has_warned_of_allocator.swap(true, Relaxed) {
            self.output.print_stderr(
                "Warning: the counting allocator is not installed, so the memory columns are left \
                 out. Wrap the global allocator in testing_b::CountingAlloc, or let main! do it.",
            );
        }
    }
}
