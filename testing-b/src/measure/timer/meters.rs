//! The optional measurements that start and stop with the timer: `-metrics` and the profiles.

use std::sync::{Mutex, PoisonError};

use testing_b_protocol::MetricKind;
use testing_b_protocol::instructions::{self, RESET, TIMED, UNTIMED};

use crate::lock;
use crate::measure::alloc::{Counts, peak};
use crate::measure::instructions::Instructions;
use crate::measure::latency::Histogram;
use crate::measure::profile::{self, Recording};
use crate::platform::{self, callgrind};

/// The columns that `-metrics` asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Metrics {
    pub(crate) cpu: bool,
    pub(crate) peak: bool,
    pub(crate) exact: bool,
    pub(crate) latency: bool,
}

/// One of those columns.
pub(crate) struct Column {
    pub(crate) unit: &'static str,
    pub(crate) value: f64,
    pub(crate) kind: MetricKind,
}

/// The state of those measurements for one timer.
#[derive(Default)]
pub(crate) struct Meters {
    metrics: Metrics,
    cpu_ns: u64,
    cpu_at_start: u64,
    heap_at_stop: i64,
    /// What an unmeasured call of the benchmark left on the heap. It is part of the peak.
    kept: u64,
    /// Locked only by the workers of `run_parallel`, once each.
    latencies: Mutex<Histogram>,
    /// The timer's reading when the latest iteration began.
    lap_began_ns: u64,
    recording: Option<Recording>,
    instructions: Option<Instructions>,
}

impl Meters {
    /// `None` when there is nothing to measure, so that the timer skips all of this.
    pub(crate) fn new(
        metrics: Metrics,
        recording: Option<Recording>,
        instructions: Option<Instructions>,
    ) -> Option<Self> {
        if instructions == Some(Instructions::BeingCounted) {
            callgrind::begin();
        }
        let has_any =
            metrics != Metrics::default() || recording.is_some() || instructions.is_some();
        has_any.then(|| Self {
            metrics,
            recording,
            instructions,
            ..Self::default()
        })
    }

    #[inline(never)]
    #[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
    pub(super) fn set_running(&mut self, running: bool) {
        if !running {
            self.tell_callgrind(TIMED);
        }
        if let Some(recording) = &self.recording {
            recording.set_running(running);
        }
        match (self.metrics.peak, running) {
            (true, true) => peak::resume(self.heap_at_stop),
            (true, false) => self.heap_at_stop = peak::level(),
            (false, _) => {}
        }
        match (self.metrics.cpu, running) {
            (true, true) => self.cpu_at_start = self.read_cpu_ns(),
            (true, false) => self.cpu_ns += self.read_cpu_ns().saturating_sub(self.cpu_at_start),
            (false, _) => {}
        }
        if running {
            self.tell_callgrind(UNTIMED);
        }
    }

    /// Ends a stretch of instructions, and says what it was.
    fn tell_callgrind(&self, label: &std::ffi::CStr) {
        if self.instructions == Some(Instructions::BeingCounted) {
            callgrind::dump(label);
        }
    }

    #[inline(never)]
    #[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
    pub(super) fn reset(&mut self) {
        if let Some(recording) = &self.recording {
            recording.restart();
        }
        self.cpu_ns = 0;
        self.heap_at_stop = 0;
        self.lap_began_ns = 0;
        lock(&self.latencies).clear();
        if self.metrics.peak {
            peak::reset();
        }
        if self.metrics.cpu {
            self.cpu_at_start = self.read_cpu_ns();
        }
        self.tell_callgrind(RESET);
    }

    #[inline]
    pub(super) fn lap(&mut self, elapsed_ns: u64) {
        let began_ns = std::mem::replace(&mut self.lap_began_ns, elapsed_ns);
        let latencies = self.latencies.get_mut();
        (latencies.unwrap_or_else(PoisonError::into_inner))
            .record(elapsed_ns.wrapping_sub(began_ns));
    }

    pub(crate) fn set_kept(&mut self, bytes: u64) {
        self.kept = bytes;
    }

    pub(crate) fn add_latencies(&self, of_one_worker: Histogram) {
        lock(&self.latencies).absorb(of_one_worker);
    }

    fn read_cpu_ns(&self) -> u64 {
        if self.recording.is_some() {
            profile::update_process_clock();
        }
        platform::cpu_ns()
    }

    #[inline(never)]
    #[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
    pub(super) fn keep_samples(&self, iterations: Option<u64>) {
        if let Some(recording) = &self.recording {
            recording.keep(iterations);
        }
    }

    /// The columns for a round of `n` iterations.
    pub(crate) fn columns(&self, n: usize, allocated: Counts) -> Vec<Column> {
        let mut columns = Vec::new();
        let mut add = |unit, value, kind| columns.push(Column { unit, value, kind });
        if self.metrics.cpu {
            add("cpu-ns/op", self.cpu_ns as f64 / n as f64, MetricKind::Time);
        }
        if self.metrics.peak {
            add(
                "peak-B",
                (self.kept + peak::highest()) as f64,
                MetricKind::Peak,
            );
        }
        if self.metrics.exact {
            let allocs = allocated.allocs as f64 / n as f64;
            add("allocs-exact/op", allocs, MetricKind::Count);
        }
        if let Some(Instructions::Known(count)) = self.instructions {
            add(instructions::UNIT, count, MetricKind::Count);
        }
        for (unit, ns) in lock(&self.latencies).columns().into_iter().flatten() {
            add(unit, ns, MetricKind::Time);
        }
        columns
    }
}
