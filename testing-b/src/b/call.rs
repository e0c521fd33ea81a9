//! The driver's side of [`B`]: making one, calling the benchmark function with it, and reading what
//! came of the call.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use testing_b_protocol::{MetricKind, Note};

use super::B;
use super::batch_size::Batching;
use super::host::{Function, Pace, Pacer, SubRunner};
use super::looping::Loop;
use super::terms::Terms;
use crate::go::result::BenchmarkResult;
use crate::measure::round::Round;
use crate::measure::timer::Column;
use crate::platform;
use crate::run::context::Context;
use crate::run::panics::{self, Ending};
use crate::run::record::Record;

/// The part of [`B`] that starts afresh with each call of the benchmark function.
#[derive(Default)]
pub(super) struct Call {
    /// What [`B::n`] answers.
    pub(super) n: usize,
    pub(super) has_read_n: AtomicBool,
    pub(super) has_run_parallel: AtomicBool,
    pub(super) parallelism: usize,
    pub(super) looped: Loop,
    pub(super) metrics: BTreeMap<String, f64>,
    /// The metrics that resets of the timer have dropped.
    pub(super) erased_metrics: BTreeMap<String, f64>,
}

/// How the function used its `B` in the latest call.
pub(crate) struct Usage {
    /// It used `looping` or one of its kin, rather than `n`.
    pub(crate) is_loop: bool,
    /// It used `looping` or `PB::next`, whose count lives in memory.
    pub(crate) counts_in_memory: bool,
    pub(crate) has_read_n: bool,
    /// The threads of `run_parallel`, or else 1.
    pub(crate) workers: usize,
    /// Calls of `reset_timer`; in a loop, those since it began.
    pub(crate) resets: u64,
    /// `-maxwall` ended the loop early.
    pub(crate) was_cut: bool,
    /// The time of a loop's first iteration, if the pacer noted it.
    pub(crate) first_ns: u64,
    pub(crate) returns_future: bool,
    pub(crate) supplies_time: bool,
    pub(crate) batching: Option<Batching>,
    /// A metric that a reset dropped, and that was not reported again.
    pub(crate) erased_metric: Option<String>,
    pub(crate) terms: &'static Terms,
}

impl B {
    pub(crate) fn new(
        context: Arc<Context>,
        name: &str,
        cpu: usize,
        defaults: Pace,
        pacer: Box<dyn Pacer>,
        sub_runner: Arc<dyn SubRunner>,
    ) -> Self {
        Self {
            timer: context.new_timer(name, cpu),
            record: Arc::new(Record::new(name.to_owned())),
            context,
            cpu,
            defaults,
            pacer,
            sub_runner,
            cleanups: Mutex::default(),
            subs: None,
            bytes: 0,
            reports_allocs: false,
            terms: &Terms::NATIVE,
            call: Call::default(),
            children_ns: platform::children_cpu_ns(),
        }
    }

    /// Calls `function` once with N set to `n`, then its cleanups.
    pub(crate) fn call(&mut self, n: u64, function: &mut Function<'_>) -> Round {
        let began_at = self.context.clock.now();
        self.call = Call {
            n: n as usize,
            parallelism: 1,
            ..Call::default()
        };
        self.timer.start();
        self.timer.reset();
        let mut ended_stopped = false;
        let ending = panics::catch(|| {
            function(self);
            ended_stopped = !self.timer.is_running();
            self.stop_timer();
        });
        self.record_ending(&ending);
        let has_left_loop = matches!(ending, Ending::Returned) && self.call.looped.is_running();
        if has_left_loop && !self.record.has_verdict() {
            self.error(
                "benchmark function returned without B.Loop() == false (break or return in loop?)",
            );
        }
        self.timer.wind_down();
        self.run_cleanups();
        // An early exit or a cleanup may have left it running.
        self.timer.abandon();
        // With no other thread to take them, jobs from `rayon::spawn` would run in the next benchmark.
        while self.cpu == 1 && rayon::yield_local() == Some(rayon::Yield::Executed) {}

        let timed_ns = self.timer.elapsed_ns();
        Round {
            n,
            timed_ns,
            untimed_ns: self.context.clock.since(began_at).saturating_sub(timed_ns),
            pauses: self.timer.pauses(),
            ended_stopped,
        }
    }

    /// Whether the latest call used `looping` or one of its kin, which finds its own N.
    pub(crate) fn has_looped(&self) -> bool {
        self.call.looped.has_begun()
    }

    /// The note for a benchmark that has run a child process.
    pub(crate) fn note_of_child(&self) -> Option<Note> {
        let has_child = platform::children_cpu_ns() > self.children_ns;
        has_child.then(|| Note::ChildLeftOut(self.name().to_owned()))
    }

    /// The iterations that the latest call measured, which leaves out those of a warm-up.
    pub(crate) fn measured_n(&self) -> usize {
        (self.call.n).saturating_sub(self.call.looped.progress.warm_up_n as usize)
    }

    /// The columns of `-metrics` for the latest call, less those that the benchmark has reported itself.
    fn columns(&self) -> Vec<Column> {
        let meters = self.timer.meters();
        let columns = meters.map(|it| it.columns(self.measured_n(), self.timer.allocated()));
        let mut columns = columns.unwrap_or_default();
        columns.retain(|column| !self.call.metrics.contains_key(column.unit));
        columns
    }

    /// The kinds of the metrics in [`result`](Self::result) that the harness has measured.
    pub(crate) fn metric_kinds(&self) -> BTreeMap<String, MetricKind> {
        let mut kinds = BTreeMap::new();
        kinds.extend((self.columns().iter()).map(|column| (column.unit.to_owned(), column.kind)));
        kinds
    }

    /// The result of the latest call.
    pub(crate) fn result(&self) -> BenchmarkResult {
        let (n, allocated) = (self.measured_n(), self.timer.allocated());
        let mut extra = self.call.metrics.clone();
        extra.extend((self.columns().iter()).map(|column| (column.unit.to_owned(), column.value)));
        BenchmarkResult {
            n,
            t: std::time::Duration::from_nanos(self.timer.elapsed_ns()),
            bytes: self.bytes,
            mem_allocs: allocated.allocs,
            mem_bytes: allocated.bytes,
            extra,
            lacks_allocator: !self.context.has_allocator,
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        let Call {
            looped, metrics, ..
        } = &self.call;
        let mut erased = self.call.erased_metrics.keys();
        Usage {
            is_loop: looped.has_begun(),
            counts_in_memory: looped.counts_in_memory || self.call.has_run_parallel.load(Relaxed),
            has_read_n: self.call.has_read_n.load(Relaxed),
            workers: match self.call.has_run_parallel.load(Relaxed) {
                true => self.cpu * self.call.parallelism,
                false => 1,
            },
            resets: looped.progress.resets,
            was_cut: looped.progress.was_cut,
            first_ns: looped.progress.first_ns,
            returns_future: looped.returns_future,
            supplies_time: looped.supplies_time,
            batching: looped.batching,
            terms: self.terms,
            erased_metric: erased.find(|unit| !metrics.contains_key(*unit)).cloned(),
        }
    }
}
