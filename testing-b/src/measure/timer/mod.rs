//! The stopwatch: time, allocations and pauses of the timed region.
//!
//! Starting and stopping are on the timed path, so each reads the clock once and does the rest of
//! its work on the untimed side of that reading.

mod meters;

pub(crate) use self::meters::{Column, Meters, Metrics};
use crate::measure::alloc::{self, Counts};
use crate::measure::clock::TimeSource;

/// The stretches between a stop and the next start, since the last reset.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pauses {
    pub(crate) count: u64,
    pub(crate) total_ns: u64,
    pub(crate) longest_ns: u64,
    pub(crate) latest_ns: u64,
}

impl Pauses {
    #[inline]
    fn with(self, pause_ns: u64) -> Self {
        Self {
            count: self.count + 1,
            total_ns: self.total_ns + pause_ns,
            longest_ns: self.longest_ns.max(pause_ns),
            latest_ns: pause_ns,
        }
    }
}

/// What the timer had measured when it was last started.
#[derive(Clone, Copy, Default)]
struct Settled {
    timed_ns: u64,
    allocated: Counts,
}

/// One benchmark's stopwatch. It also opens and closes the allocator's gate.
pub(crate) struct Timer {
    clock: TimeSource,
    running: bool,
    started_at: u64,
    /// The start of the latest pause, unless the timer was reset after its end.
    stopped_at: Option<u64>,
    timed_ns: u64,
    /// The time that the benchmark has measured itself. It replaces the clock's.
    supplied_ns: Option<u64>,
    /// All but the latest pause, which is added at the next stop to keep that work off the clock.
    pauses: Pauses,
    allocated_at_reset: Counts,
    /// Noted only while the timer winds down, since adding up the allocations takes time.
    settled: Option<Settled>,
    meters: Option<Box<Meters>>,
}

impl Timer {
    pub(crate) fn new(clock: TimeSource, meters: Option<Meters>) -> Self {
        Self {
            clock,
            running: false,
            started_at: 0,
            stopped_at: None,
            timed_ns: 0,
            supplied_ns: None,
            pauses: Pauses::default(),
            allocated_at_reset: Counts::default(),
            settled: None,
            meters: meters.map(Box::new),
        }
    }

    #[inline]
    pub(crate) fn is_running(&self) -> bool {
        self.running
    }

    #[inline]
    pub(crate) fn start(&mut self) {
        if !self.running {
            if self.settled.is_some() {
                self.wind_down();
            }
            self.running = true;
            self.set_observing(true);
            self.started_at = self.clock.now();
        }
    }

    #[inline]
    pub(crate) fn stop(&mut self) {
        if self.running {
            let now = self.clock.now();
            self.set_observing(false);
            self.timed_ns = self
                .timed_ns
                .wrapping_add(now.wrapping_sub(self.started_at));
            self.pauses = self.pauses();
            self.stopped_at = Some(now);
            self.running = false;
        }
    }

    /// From here to [`abandon`](Self::abandon), a stretch counts only if the benchmark stops it.
    #[cold]
    pub(crate) fn wind_down(&mut self) {
        self.settled = Some(Settled {
            timed_ns: self.timed_ns,
            allocated: self.allocated(),
        });
    }

    /// Stops, and drops the time and allocations of the stretch that was left running.
    pub(crate) fn abandon(&mut self) {
        let settled = self.settled.take().filter(|_| self.running);
        self.stop();
        if let Some(settled) = settled {
            self.timed_ns = settled.timed_ns;
            self.allocated_at_reset = alloc::total().since(settled.allocated);
        }
    }

    /// Forgets everything measured so far. It stays running or stopped.
    pub(crate) fn reset(&mut self) {
        self.timed_ns = 0;
        self.supplied_ns = None;
        self.pauses = Pauses::default();
        self.allocated_at_reset = alloc::total();
        self.settled = self.settled.map(|_| Settled::default());
        if let Some(meters) = &mut self.meters {
            meters.reset();
        }
        if self.running {
            self.stopped_at = None;
            self.started_at = self.clock.now();
        }
    }

    /// Runs `work` off the clock, and leaves the timer as it was.
    pub(crate) fn untimed<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (was_running, settled) = (self.running, self.settled);
        self.stop();
        let answer = work();
        if was_running {
            self.start();
        }
        self.settled = settled;
        answer
    }

    /// Runs a sub-benchmark, whose timer needs the one allocator and set of meters for itself.
    /// This timer's time runs on meanwhile, as in Go.
    pub(crate) fn release_meters_for<T>(&mut self, sub_benchmark: impl FnOnce() -> T) -> T {
        if !self.running {
            return sub_benchmark();
        }
        self.set_observing(false);
        let answer = sub_benchmark();
        self.set_observing(true);
        answer
    }

    /// Turns the counting of allocations and the meters on or off.
    #[inline]
    fn set_observing(&mut self, on: bool) {
        if let Some(meters) = &mut self.meters {
            // Samples are kept while allocations count, and none must show the meters' own work.
            alloc::set_counting(false);
            meters.set_running(on);
        }
        alloc::set_counting(on);
    }

    /// Adds time that the benchmark has measured itself. Until a reset, only such time counts.
    pub(crate) fn supply(&mut self, ns: u64) {
        self.supplied_ns = Some(self.supplied_ns.unwrap_or(0).saturating_add(ns));
    }

    /// Whether the time comes from the system's clock, and not from a test's or the benchmark.
    pub(crate) fn is_wall_time(&self) -> bool {
        self.clock.is_real() && self.supplied_ns.is_none()
    }

    /// Ends one iteration and begins the next, for `-metrics=latency`.
    #[inline]
    pub(crate) fn lap(&mut self) {
        let elapsed_ns = self.elapsed_ns();
        if let Some(meters) = &mut self.meters {
            meters.lap(elapsed_ns);
        }
    }

    #[inline]
    pub(crate) fn elapsed_ns(&self) -> u64 {
        if let Some(supplied_ns) = self.supplied_ns {
            return supplied_ns;
        }
        let current = if self.running {
            self.clock.since(self.started_at)
        } else {
            0
        };
        self.timed_ns.wrapping_add(current)
    }

    #[inline]
    pub(crate) fn pauses(&self) -> Pauses {
        match self.stopped_at {
            Some(stopped_at) if self.running => {
                self.pauses.with(self.started_at.wrapping_sub(stopped_at))
            }
            _ => self.pauses,
        }
    }

    pub(crate) fn allocated(&self) -> Counts {
        alloc::total().since(self.allocated_at_reset)
    }

    /// Puts what was timed since the last reset into the profiles.
    pub(crate) fn keep_samples(&self, iterations: Option<u64>) {
        if let Some(meters) = &self.meters {
            meters.keep_samples(iterations);
        }
    }

    pub(crate) fn meters_mut(&mut self) -> Option<&mut Meters> {
        self.meters.as_deref_mut()
    }

    pub(crate) fn meters(&self) -> Option<&Meters> {
        self.meters.as_deref()
    }
}
