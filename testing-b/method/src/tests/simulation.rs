//! Simulated workers: models of benchmarks, run on a simulated machine.

use std::time::Duration;

use testing_b_model::{Both, Fault, PEAK, Side};
use testing_b_protocol::{Form, Metrics, Summary};

use super::machine::{Machine, Noise};
use crate::rig::Result;
use crate::slice::Counts;
use crate::{Cores, Errand, Gate, History, Horizon, Measured, Rig, Room};
use crate::{Scrutiny, Settings, Slice, Start, Study, Usage};

/// How one side's benchmark behaves. Times are in nanoseconds. A benchmark's *life* is a process
/// for a loop, and otherwise a call.
#[derive(Clone)]
pub(super) struct Model {
    pub(super) form: Form,
    pub(super) iteration: f64,
    /// More for each iteration, which does not show while the core is shared.
    pub(super) stalls: f64,
    pub(super) untimed_iteration: f64,
    /// Once a life.
    pub(super) untimed_setup: f64,
    pub(super) timed_setup: f64,
    pub(super) setup_allocs: f64,
    /// The allocations of a life's first so many iterations.
    pub(super) allocs: fn(u64) -> u64,
    /// A process makes up to this share more of them.
    pub(super) allocs_spread: f64,
    /// The extra work of a life's first so many iterations.
    pub(super) extra: fn(u64) -> f64,
    /// Likewise, the time asleep.
    pub(super) sleeps: fn(u64) -> f64,
    /// If not zero, iteration `i` waits until `i` times this has passed since its life began.
    pub(super) schedule: f64,
    /// It spins while it waits.
    pub(super) spins: bool,
    /// It reports `req/s` by a clock of its own.
    pub(super) has_own_clock: bool,
    /// The time to get its data back into the caches after the other side has run.
    pub(super) rewarming: f64,
    /// What another thread takes to consume an iteration's item. Its queue holds [`QUEUE_ITEMS`].
    pub(super) consumer: f64,
    /// The iteration from which there is such a thread.
    pub(super) consumer_from: u64,
    /// The CPU time of other threads in a process's first slice that lasts a millisecond.
    pub(super) late_spin: f64,
    /// How much the place of its code slows it, as it was built.
    pub(super) placement: f64,
    /// The share of its processes that are three times slower.
    pub(super) unlucky: f64,
    /// It sleeps this long off the clock in each iteration.
    pub(super) untimed_sleep: f64,
    /// The most bytes that are live in a life's first so many iterations, given a number from 0 to 1 for the process.
    pub(super) peak: fn(u64, f64) -> f64,
    /// The bytes that it touches, and those that it holds after a life's first so many iterations.
    pub(super) touched: f64,
    pub(super) held: fn(u64) -> f64,
    /// How much slower it is once the earlier benchmarks have run in full.
    pub(super) after_history: f64,
    /// How much higher its peak is then, and how many more allocations each iteration makes.
    pub(super) peak_after_history: f64,
    pub(super) allocs_after_history: f64,
    /// What a process pays in its first iteration.
    pub(super) once: f64,
    /// Whether it crashes, given how it is started, how many times it has been before, and whether
    /// the other side is alive.
    pub(super) crashes: fn(Start, usize, bool) -> bool,
    pub(super) bytes: i64,
    pub(super) metrics: Metrics,
    /// If not zero, it reports this many `rows/s` for each iteration.
    pub(super) rows: f64,
}

const QUEUE_ITEMS: f64 = 65_536.0;

pub(super) fn plain() -> Model {
    Model {
        form: Form::Loop,
        iteration: 1000.0,
        stalls: 0.0,
        untimed_iteration: 0.0,
        untimed_setup: 0.0,
        timed_setup: 0.0,
        setup_allocs: 0.0,
        allocs: |_| 0,
        allocs_spread: 0.0,
        extra: |_| 0.0,
        sleeps: |_| 0.0,
        schedule: 0.0,
        spins: false,
        has_own_clock: false,
        rewarming: 0.0,
        consumer: 0.0,
        consumer_from: 0,
        late_spin: 0.0,
        placement: 1.0,
        unlucky: 0.0,
        untimed_sleep: 0.0,
        peak: |_, _| 0.0,
        touched: 1e5,
        held: |_| 1e6,
        after_history: 1.0,
        peak_after_history: 1.0,
        allocs_after_history: 0.0,
        once: 0.0,
        crashes: |_, _, _| false,
        bytes: 0,
        metrics: Metrics::new(),
        rows: 0.0,
    }
}

/// One side's process.
#[derive(Default)]
struct Process {
    is_alive: bool,
    lives: usize,
    start: Option<Start>,
    peak: f64,
    luck: f64,
    more_allocs: f64,
    spin_ns: f64,
    unpaid_ns: f64,
    /// The iterations and the timer of the current life.
    done: u64,
    timed_ns: f64,
    queued: f64,
    /// When the life began, and when its last slice ended.
    span_ns: (f64, f64),
}

/// Two models on one machine.
pub(super) struct Simulation {
    models: Both<Model>,
    machine: Machine,
    pub(super) settings: Settings,
    /// Whether the workers tell what they lost to others, and what memory they touch, as on Linux.
    pub(super) tells_losses: bool,
    pub(super) tells_footprints: bool,
    pub(super) scrutiny: Scrutiny,
    /// Earlier benchmarks may leave state for it.
    pub(super) has_history: bool,
    /// What it takes a side to run them in full.
    pub(super) history_ns: f64,
    processes: Both<Process>,
    last_side: Side,
    /// One for each round, and for each probe.
    pub(super) starts: Vec<Start>,
    /// The real time of the longest slice of a loop, after its first.
    pub(super) longest_slice_ns: f64,
}

impl Simulation {
    pub(super) fn new([base, head]: [Model; 2], noise: Noise, seed: u64) -> Self {
        Self {
            models: Both::new(base, head),
            machine: Machine::new(noise, seed),
            settings: Settings {
                budget: Duration::from_secs(1),
                horizon: Horizon::Usual,
                gate: Gate::default(),
                relinks: true,
            },
            tells_losses: true,
            tells_footprints: true,
            scrutiny: Scrutiny::Full,
            has_history: false,
            history_ns: 0.0,
            processes: Both::default(),
            last_side: Side::Base,
            starts: Vec::new(),
            longest_slice_ns: 0.0,
        }
    }

    /// Runs a study until it is over, or `is_enough`.
    pub(super) fn run_study(&mut self, is_enough: impl Fn(&Study) -> bool) -> Result<Study> {
        let (name, settings) = ("BenchmarkA".to_owned(), self.settings.clone());
        let mut study = Study::new(name, settings, self.scrutiny, self.has_history);
        while let Some(start) = study.next_start().filter(|_| !is_enough(&study)) {
            self.starts.push(start);
            self.processes.iter_mut().for_each(|it| it.is_alive = false);
            study.advance(self)?;
        }
        Ok(study)
    }

    pub(super) fn study(&mut self, is_enough: impl Fn(&Study) -> bool) -> Result<Measured> {
        self.run_study(is_enough).map(|study| study.measured())
    }

    pub(super) fn measure(&mut self) -> Measured {
        self.study(|_| false).unwrap()
    }

    pub(super) fn rounds(&self, errand: Errand) -> usize {
        self.starts.iter().filter(|it| it.errand == errand).count()
    }

    fn work_ns(&self, side: Side, n: u64) -> f64 {
        let model = &self.models[side];
        let done = self.done(side);
        let stalls = if self.machine.is_shared() {
            0.0
        } else {
            model.stalls
        };
        (model.iteration + stalls) * n as f64 + ((model.extra)(done + n) - (model.extra)(done))
    }

    fn done(&self, side: Side) -> u64 {
        match self.models[side].form {
            Form::Loop => self.processes[side].done,
            Form::Call | Form::Parallel => 0,
        }
    }

    /// Runs a slice at the machine's `slowness`, with the core to itself for one part in `sharing`.
    fn run(&mut self, side: Side, n: u64, slowness: f64, sharing: f64) -> Slice {
        let (done, plain_ns) = (self.done(side), self.work_ns(side, n));
        let model = &self.models[side];
        let setups = f64::from(done == 0);
        let has_moved = std::mem::replace(&mut self.last_side, side) != side;
        let (cold, rewarming) = match has_moved {
            true => (1.0 + 1e3 / plain_ns.max(1e5), model.rewarming),
            false => (1.0, 0.0),
        };
        let luck = self.processes[side].luck * self.machine.wandering(side);
        let speed = slowness * cold * luck * self.machine.jitter();
        let once_ns = std::mem::take(&mut self.processes[side].unpaid_ns);
        let work_ns = (plain_ns + once_ns + model.timed_setup * setups + rewarming) * speed;
        let work_ns = work_ns + self.machine.stolen_ns(work_ns);
        let untimed_ns = model.untimed_iteration * n as f64 + model.untimed_setup * setups;
        let [timed_loss, untimed_loss] = [work_ns, untimed_ns].map(|ns| self.machine.lost_ns(ns));

        let process = &mut self.processes[side];
        let mut asleep_ns = (model.sleeps)(done + n) - (model.sleeps)(done);
        let mut other_cpu_ns = match work_ns {
            1e6.. => std::mem::take(&mut process.spin_ns),
            _ => 0.0,
        };
        if model.consumer > 0.0 && done + n > model.consumer_from {
            let queued = process.queued * (1.0 - setups) + n as f64 - work_ns / model.consumer;
            asleep_ns += (queued - QUEUE_ITEMS).max(0.0) * model.consumer;
            process.queued = queued.clamp(0.0, QUEUE_ITEMS);
            other_cpu_ns += work_ns + asleep_ns;
        }
        if done == 0 {
            process.span_ns.0 = self.machine.now_ns;
        }
        let due_ns = process.span_ns.0 + (done + n) as f64 * model.schedule;
        let early_ns = (due_ns - self.machine.now_ns - work_ns).max(0.0);
        let work_ns = work_ns + if model.spins { early_ns } else { 0.0 };
        asleep_ns += if model.spins { 0.0 } else { early_ns };
        let timed_ns = (work_ns + timed_loss) * sharing + asleep_ns;
        process.timed_ns = process.timed_ns * (1.0 - setups) + timed_ns;
        process.done = done + n;
        let has_state = process.start.is_some_and(|it| it.history == History::Full);
        process.peak = (model.peak)(done + n, self.machine.random.f64());
        process.peak *= if has_state {
            model.peak_after_history
        } else {
            1.0
        };
        let wall_ns =
            timed_ns + (untimed_ns + untimed_loss) * sharing + model.untimed_sleep * n as f64;
        process.span_ns.1 = self.machine.now_ns + wall_ns;
        if model.form == Form::Loop && done > 0 {
            self.longest_slice_ns = self.longest_slice_ns.max(work_ns + untimed_ns);
        }
        let allocs = ((model.allocs)(done + n) - (model.allocs)(done)) as f64;
        let allocs = allocs * (1.0 + process.more_allocs) + model.setup_allocs * setups;
        let allocs = allocs + f64::from(has_state) * model.allocs_after_history * n as f64;
        Slice {
            form: model.form,
            timed_ns,
            allocated: Counts {
                allocs,
                bytes: allocs * 8.0,
            },
            own_cpu_ns: self.machine.cpu_ns(work_ns + untimed_ns),
            other_cpu_ns,
            wall_ns,
            has_reset: false,
            only_preempted: self.tells_losses && asleep_ns + model.untimed_sleep == 0.0,
            plain_run_ns: 8e9,
        }
    }

    fn spawn(&mut self, side: Side, start: Start) {
        // A worker that has run the earlier benchmarks can enter this one again.
        let is_new = self.processes[side].start.replace(start) != Some(start);
        self.machine.now_ns +=
            2e6 + self.history_ns * f64::from(is_new && start.history == History::Full);
        let model = &self.models[side];
        let placement = match start.link_order() {
            order @ 1.. if self.machine.noise.placement.is_some() => {
                self.machine.placement(side, order)
            }
            _ => model.placement * self.machine.placement(side, 0),
        };
        let history = if start.history == History::Full {
            model.after_history
        } else {
            1.0
        };
        let is_unlucky = self.machine.random.f64() < model.unlucky;
        // The process that starts second is always a little slower.
        let lateness = if side == start.order()[1] { 1.002 } else { 1.0 };
        let luck = self.machine.luck(side) * if is_unlucky { 3.0 } else { 1.0 };
        self.processes[side] = Process {
            is_alive: true,
            start: Some(start),
            lives: self.processes[side].lives + 1,
            luck: luck * placement * lateness * history,
            more_allocs: model.allocs_spread * fastrand::Rng::with_seed(luck.to_bits()).f64(),
            spin_ns: model.late_spin,
            unpaid_ns: model.once * f64::from(is_new),
            ..Process::default()
        };
    }

    fn is_on_one_core(&self) -> bool {
        self.starts.last().is_some_and(|s| s.cores == Cores::One)
    }

    fn metrics(&self, side: Side) -> Metrics {
        let (model, process) = (&self.models[side], &self.processes[side]);
        let mut metrics = model.metrics.clone();
        let rate = model.rows * process.done as f64 * 1e9 / process.timed_ns;
        metrics.extend((model.rows > 0.0).then(|| ("rows/s".to_owned(), rate)));
        let measures_peak = self
            .starts
            .last()
            .is_some_and(|it| it.errand == Errand::Memory);
        metrics.extend(measures_peak.then(|| (PEAK.to_owned(), process.peak)));
        let own_rate = process.done as f64 * 1e9 / (process.span_ns.1 - process.span_ns.0);
        metrics.extend(model.has_own_clock.then(|| ("req/s".to_owned(), own_rate)));
        metrics
    }
}

impl Rig for Simulation {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.machine.now_ns as u64)
    }

    fn enter(&mut self, side: Side, start: Start) -> Result<()> {
        let lives = self.processes[side].lives;
        self.spawn(side, start);
        match (self.models[side].crashes)(start, lives, self.processes[side.other()].is_alive) {
            true => Err(Fault::Failed { log: String::new() }.of(side)),
            false => Ok(()),
        }
    }

    fn slice(&mut self, side: Side, n: u64) -> Result<Slice> {
        let work_ns = self.work_ns(side, n);
        let slowness = self.machine.slowness(work_ns);
        let slice = self.run(side, n, slowness, 1.0);
        self.machine.now_ns += slice.wall_ns + 1e4;
        // On one core, the waiting side is not stopped, and its consumer works ahead.
        if self.is_on_one_core() {
            self.processes[side.other()].queued = 0.0;
        }
        Ok(slice)
    }

    fn slices_at_once(&mut self, _order: [Side; 2], n: u64) -> Result<Both<Slice>> {
        let sharing = if self.is_on_one_core() { 2.0 } else { 1.0 };
        let longer_ns = self.work_ns(Side::Base, n).max(self.work_ns(Side::Head, n));
        let slowness = self.machine.slowness(2.0 * longer_ns);
        let slices = Both::from_fn(|side| self.run(side, n, slowness, sharing));
        self.machine.now_ns += slices.base.wall_ns.max(slices.head.wall_ns) * 2.0 / sharing;
        Ok(slices)
    }

    fn finish(&mut self, side: Side) -> Result<Summary> {
        assert!(std::mem::take(&mut self.processes[side].is_alive));
        Ok(Summary {
            bytes: self.models[side].bytes,
            counts_allocations: true,
            metrics: self.metrics(side),
            ..Summary::default()
        })
    }

    fn leave(&mut self) -> Result<()> {
        Ok(())
    }

    fn watch(&mut self, _side: Side) {}

    fn usage(&mut self, side: Side) -> Option<Usage> {
        let model = &self.models[side];
        self.tells_footprints.then(|| Usage {
            touched: if model.rewarming == 0.0 {
                model.touched
            } else {
                2e6
            },
            held: (model.held)(self.processes[side].done),
        })
    }

    fn room(&self) -> Room {
        Room {
            own_cache: 1e6,
            shared_cache: 8e6,
            memory: 4e9,
        }
    }

    fn is_slow_to_reach(&self) -> bool {
        false
    }

    fn has_core_to_itself(&mut self) -> bool {
        !self.machine.is_shared()
    }
}
