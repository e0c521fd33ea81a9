//! Running one benchmark a few iterations at a time, on request.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::link::Link;
use super::protocol::{Metrics, Reply, Request};
use crate::b::B;
use crate::drive::runner::Body;
use crate::measure::alloc::Counts;
use crate::platform::CpuTime;

/// Where the slice in progress began.
pub(crate) struct Slices {
    link: Arc<Link>,
    /// The iterations that were asked for last; 0 once told to stop.
    asked: u64,
    timed_ns: u64,
    allocated: Counts,
    cpu: CpuTime,
}

impl Slices {
    fn wait(&mut self) -> u64 {
        self.asked = match self.link.receive() {
            Request::Run(n) => n,
            _ => 0,
        };
        self.cpu = CpuTime::now();
        self.asked
    }

    fn report(&self, form: &'static str, timed_ns: u64, allocated: Counts, metrics: &Metrics) {
        let cpu = CpuTime::now();
        self.link.send(&Reply::Slice {
            form,
            timed_ns,
            allocated,
            own_cpu_ns: cpu.own_ns.saturating_sub(self.cpu.own_ns),
            other_cpu_ns: cpu.other_ns.saturating_sub(self.cpu.other_ns),
            metrics,
        });
    }
}

impl B {
    /// Serves slices until told to stop. A classic benchmark is called once for each. A loop is
    /// called once in all, and serves them through [`next_slice`](Self::next_slice).
    pub(super) fn serve(&mut self, link: &Arc<Link>, body: &mut Body<'_>) {
        let mut slices = Box::new(Slices {
            link: Arc::clone(link),
            asked: 0,
            timed_ns: 0,
            allocated: Counts::default(),
            cpu: CpuTime::default(),
        });
        link.send(&Reply::Ready);
        while let n @ 1.. = slices.wait() {
            self.slices = Some(slices);
            self.run_n(n, body);
            slices = self.slices.take().expect("a loop puts it back");
            if self.record.has_verdict() {
                return;
            }
            if self.looped.has_begun() {
                break;
            }
            let is_parallel =
                self.has_run_parallel.load(Relaxed) && self.cpu * self.parallelism > 1;
            slices.report(
                if is_parallel { "parallel" } else { "call" },
                self.timer.elapsed_ns(),
                self.timer.allocated(),
                &self.result().extra,
            );
        }
        let result = self.result();
        link.send(&Reply::Done {
            bytes: result.bytes,
            counts_allocations: !result.lacks_allocator,
            metrics: &result.extra,
        });
    }

    /// The total that a loop should head for after `done` iterations, if it is serving slices.
    /// The timer is never reset, so that `elapsed` and `n` still agree after the loop.
    pub(crate) fn next_slice(&mut self, done: u64) -> Option<u64> {
        let slices = self.slices.as_mut()?;
        if done == 0 || slices.asked == 0 {
            return Some(done + slices.asked);
        }
        if self.record.has_verdict() {
            return Some(done);
        }
        self.timer.stop();
        let (timed_ns, allocated) = (self.timer.elapsed_ns(), self.timer.allocated());
        if std::mem::take(&mut self.resets) > 0 {
            (slices.timed_ns, slices.allocated) = Default::default();
        }
        slices.report(
            "loop",
            timed_ns.saturating_sub(slices.timed_ns),
            allocated.since(slices.allocated),
            &Metrics::new(),
        );
        (slices.timed_ns, slices.allocated) = (timed_ns, allocated);
        let target = done + slices.wait();
        self.timer.start();
        Some(target)
    }
}
