//! Running one benchmark a few iterations at a time, on request.
//!
//! A classic benchmark is called once for each slice. A loop is called once in all, and then the
//! server is its pacer: it reports a slice and waits for the next whenever the loop asks for more.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use testing_b_protocol::{Form, Reply, Request, Slice, Summary};

use super::link::Link;
use crate::b::B;
use crate::b::host::{Function, Pacer};
use crate::b::looping::Progress;
use crate::measure::alloc::Counts;
use crate::measure::timer::Timer;
use crate::run::record::Record;
use crate::{lock, platform};

/// How long the suite's own harness runs a benchmark. It starts as the default of `-benchtime`.
static PLAIN_RUN_NS: AtomicU64 = AtomicU64::new(1_000_000_000);

/// Says that the suite's own harness would run a benchmark for as long as `time`.
pub fn lengthen_plain_run(time: Duration) {
    PLAIN_RUN_NS.fetch_max(time.as_nanos().try_into().unwrap_or(u64::MAX), Relaxed);
}

/// Its clones share their state, so that one can be the pacer.
#[derive(Clone)]
pub(super) struct Server {
    link: Arc<Link>,
    slice: Arc<Mutex<Underway>>,
}

/// The slice in progress.
#[derive(Default)]
struct Underway {
    /// The iterations that were asked for; 0 once told to end.
    asked: u64,
    was_told_next: bool,
    began: Clocks,
    /// What the timer had when it began. A loop's timer is never reset, so that `elapsed` and `n`
    /// still agree after the loop.
    timed_ns: u64,
    allocated: Counts,
}

impl Server {
    pub(super) fn new(link: Arc<Link>) -> Self {
        Self {
            link,
            slice: Arc::default(),
        }
    }

    pub(super) fn was_told_next(&self) -> bool {
        lock(&self.slice).was_told_next
    }

    /// Serves slices until it is told to end, or the benchmark fails or is skipped.
    pub(super) fn serve(&self, b: &mut B, function: &mut Function<'_>) {
        self.link.send(Reply::Ready);
        loop {
            let n = self.wait(&mut lock(&self.slice));
            if n == 0 {
                break;
            }
            b.call(n, function);
            if b.record.has_verdict() {
                return;
            }
            let ended = Clocks::now();
            b.timer.keep_samples(Some(b.measured_n() as u64));
            if b.has_looped() {
                break;
            }
            let is_parallel = b.usage().workers > 1;
            self.link.send(Reply::Slice(Slice {
                form: if is_parallel {
                    Form::Parallel
                } else {
                    Form::Call
                },
                metrics: b.result().extra,
                ..lock(&self.slice).read(ended, &b.timer)
            }));
        }
        if let Some(note) = b.note_of_child() {
            self.link.send(Reply::Note(note));
        }
        let result = b.result();
        self.link.send(Reply::Done(Summary {
            bytes: result.bytes,
            counts_allocations: !result.lacks_allocator,
            metrics: result.extra,
            kinds: b.metric_kinds(),
        }));
    }

    /// Waits for a request, and returns the iterations that it asks for.
    fn wait(&self, slice: &mut Underway) -> u64 {
        let request = self.link.receive();
        slice.was_told_next = request == Request::Next;
        slice.asked = if let Request::Run(n) = request { n } else { 0 };
        slice.began = Clocks::now();
        slice.asked
    }
}

impl Underway {
    /// What the clocks and the timer say of it, now that it has ended.
    fn read(&self, ended: Clocks, timer: &Timer) -> Slice {
        let (began, allocated) = (self.began, timer.allocated().since(self.allocated));
        let has_waited = began.switches.is_none() || began.switches != ended.switches;
        Slice {
            timed_ns: timer.elapsed_ns().saturating_sub(self.timed_ns),
            allocs: allocated.allocs,
            allocated_bytes: allocated.bytes,
            own_cpu_ns: ended.own_ns.saturating_sub(began.own_ns),
            other_cpu_ns: ended.other_ns.saturating_sub(began.other_ns),
            wall_ns: ended.wall_ns - began.wall_ns,
            only_preempted: timer.is_wall_time() && !has_waited,
            plain_run_ns: PLAIN_RUN_NS.load(Relaxed),
            ..Slice::default()
        }
    }
}

impl Pacer for Server {
    fn next(&mut self, progress: &mut Progress, timer: &mut Timer, record: &Record) -> u64 {
        // The first slice was asked for before the function was called.
        if progress.n == 0 {
            return lock(&self.slice).asked;
        }
        timer.stop();
        let mut slice = lock(&self.slice);
        let more = if slice.asked == 0 || record.has_verdict() {
            0
        } else {
            let has_reset = std::mem::take(&mut progress.resets) > 0;
            if has_reset {
                (slice.timed_ns, slice.allocated) = Default::default();
            }
            self.link.send(Reply::Slice(Slice {
                has_reset,
                ..slice.read(Clocks::now(), timer)
            }));
            (slice.timed_ns, slice.allocated) = (timer.elapsed_ns(), timer.allocated());
            self.wait(&mut slice)
        };
        drop(slice);
        timer.start();
        more
    }
}

/// Where the time has gone. It shows whether a benchmark works on other threads or in child
/// processes too, and whether other processes took its CPU.
#[derive(Clone, Copy, Default)]
struct Clocks {
    wall_ns: u64,
    /// The CPU time of this thread, and that of the rest.
    own_ns: u64,
    other_ns: u64,
    /// How often this thread has waited for something.
    switches: Option<u64>,
}

impl Clocks {
    fn now() -> Self {
        let switches = platform::voluntary_switches();
        let (wall_ns, own_ns) = (platform::monotonic_ns(), platform::thread_cpu_ns());
        Self {
            wall_ns,
            own_ns,
            other_ns: platform::cpu_ns().saturating_sub(own_ns),
            switches,
        }
    }
}
