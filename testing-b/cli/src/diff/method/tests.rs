//! The method against simulated workers, on a simulated clock with seeded noise.

use super::*;
use crate::diff::{BASE, Both, HEAD};

const SECOND: Duration = Duration::from_secs(1);

/// How one side's benchmark behaves. Times are in nanoseconds.
#[derive(Clone)]
struct Model {
    form: Form,
    iteration: f64,
    untimed_iteration: f64,
    /// Once a process for a loop, and otherwise once a slice.
    untimed_setup: f64,
    timed_setup: f64,
    setup_allocs: f64,
    /// The allocations of a call's first so many iterations.
    allocs: fn(u64) -> u64,
    /// The extra time of a process's first so many iterations.
    stalls: fn(u64) -> f64,
    threads: f64,
    /// The CPU time of other threads in a process's first slice that lasts a millisecond.
    late_spin: f64,
    bytes: i64,
    metrics: Metrics,
}

fn plain() -> Model {
    Model {
        form: Form::Loop,
        iteration: 1000.0,
        untimed_iteration: 0.0,
        untimed_setup: 0.0,
        timed_setup: 0.0,
        setup_allocs: 0.0,
        allocs: |_| 0,
        stalls: |_| 0.0,
        threads: 1.0,
        late_spin: 0.0,
        bytes: 0,
        metrics: Metrics::new(),
    }
}

fn slower(percent: f64, model: &Model) -> Model {
    Model {
        iteration: model.iteration * (1.0 + percent / 100.0),
        ..model.clone()
    }
}

/// A machine whose speed drifts, that interrupts slices, and on which each process has its luck.
struct Simulation {
    models: Both<Model>,
    random: fastrand::Rng,
    luck_spread: f64,
    now_ns: f64,
    luck: Both<f64>,
    done: Both<u64>,
    spin_ns: Both<f64>,
    last_side: usize,
    starts: Vec<Start>,
    largest_n: u64,
}

impl Simulation {
    fn new(models: Both<Model>, seed: u64) -> Self {
        Self {
            models,
            random: fastrand::Rng::with_seed(seed),
            luck_spread: 0.004,
            now_ns: 0.0,
            luck: [1.0; 2],
            done: [0; 2],
            spin_ns: [0.0; 2],
            last_side: BASE,
            starts: Vec::new(),
            largest_n: 0,
        }
    }

    /// About normal, with a standard deviation of 1.
    fn noise(&mut self) -> f64 {
        ((0..3).map(|_| self.random.f64()).sum::<f64>() - 1.5) * 2.0
    }

    fn measure(&mut self) -> Result<Measured> {
        let mut random = self.random.fork();
        measure(self, SECOND, &Gate::default(), &mut random, |_| {})
    }
}

impl Rig for Simulation {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.now_ns as u64)
    }

    fn start(&mut self, start: Start) -> Result<()> {
        self.starts.push(start);
        self.now_ns += 4e6;
        self.done = [0; 2];
        self.spin_ns = self.models.each_ref().map(|model| model.late_spin);
        self.luck = [(); 2].map(|()| {
            let is_wild = self.random.f64() < 0.03;
            1.0 + self.noise() * if is_wild { 0.1 } else { self.luck_spread }
        });
        // The process that starts second is always a little slower.
        self.luck[start.order[1]] *= 1.002;
        Ok(())
    }

    fn slice(&mut self, side: usize, n: u64) -> Result<Slice> {
        let drift = 1.0 + 0.2 * (self.now_ns / 3e8).sin();
        let cold = if side == self.last_side { 1.0 } else { 1.01 };
        let speed = drift * cold * self.luck[side] * (1.0 + 0.01 * self.noise());
        let is_interrupted = self.random.f64() < self.models[side].iteration * n as f64 / 2e7;
        let interruption = if is_interrupted { 3e6 } else { 0.0 };
        let (model, before) = (&self.models[side], self.done[side]);
        let setups = f64::from(model.form != Form::Loop || before == 0);
        let timed_ns = (model.iteration * n as f64 + model.timed_setup * setups) * speed
            + ((model.stalls)(before + n) - (model.stalls)(before))
            + interruption;
        self.now_ns +=
            timed_ns + model.untimed_iteration * n as f64 + model.untimed_setup * setups + 1e4;
        let first = if model.form == Form::Loop { before } else { 0 };
        let allocs = (model.allocs)(first + n) - (model.allocs)(first);
        let allocs = allocs as f64 + model.setup_allocs * setups;
        (self.done[side], self.last_side) = (before + n, side);
        self.largest_n = self.largest_n.max(n);
        let spin_ns = match model.iteration * n as f64 {
            1e6.. => std::mem::take(&mut self.spin_ns[side]),
            _ => 0.0,
        };
        Ok(Slice {
            form: model.form,
            timed_ns,
            allocated: Counts {
                allocs,
                bytes: allocs * 8.0,
            },
            own_cpu_ns: timed_ns,
            other_cpu_ns: timed_ns * (model.threads - 1.0) + spin_ns,
            metrics: Metrics::new(),
        })
    }

    fn finish(&mut self, side: usize) -> Result<Summary> {
        Ok(Summary {
            bytes: self.models[side].bytes,
            counts_allocations: true,
            metrics: self.models[side].metrics.clone(),
        })
    }
}

fn unit_of(measured: &Measured, unit: &str) -> Comparison {
    let mut units = measured.units.iter();
    units.find(|found| found.unit == unit).unwrap().clone()
}

fn compare(base: Model, head: Model, unit: &str) -> Comparison {
    unit_of(&Simulation::new([base, head], 1).measure().unwrap(), unit)
}

/// How many of 300 comparisons give a verdict on the time, and their mean length in seconds.
fn trials(percent: f64, luck_spread: f64) -> (usize, f64) {
    let (mut verdicts, mut seconds) = (0, 0.0);
    for seed in 0..300 {
        let mut simulation = Simulation::new([plain(), slower(percent, &plain())], seed);
        simulation.luck_spread = luck_spread;
        let verdict = unit_of(&simulation.measure().unwrap(), "ns/op").verdict;
        verdicts += usize::from(verdict != Verdict::Same);
        seconds += simulation.now().as_secs_f64();
    }
    (verdicts, seconds / 300.0)
}

#[test]
fn equal_code_is_the_same_within_about_one_budget() {
    let (verdicts, seconds) = trials(0.0, 0.004);
    assert!(verdicts <= 3 && seconds < 1.2, "{verdicts} in {seconds} s");
}

#[test]
fn stretching_does_not_add_false_verdicts() {
    let (verdicts, seconds) = trials(0.0, 0.05);
    assert!(verdicts <= 6 && seconds > 3.9, "{verdicts} in {seconds} s");
}

#[test]
fn small_slowdowns_are_seen_even_at_the_threshold_without_stretching() {
    for percent in [1.0, 2.0] {
        let (verdicts, seconds) = trials(percent, 0.004);
        assert!(
            verdicts >= 297 && seconds < 1.2,
            "{verdicts} in {seconds} s"
        );
    }
}

#[test]
fn one_thread_shares_a_core_and_several_keep_theirs() {
    let cores = |head: Model| {
        let mut simulation = Simulation::new([plain(), head], 1);
        simulation.measure().unwrap();
        let starts = simulation.starts[1..5].iter();
        starts
            .map(|start| (start.core, start.order[0]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        cores(plain()),
        [
            (Some(0), BASE),
            (Some(0), HEAD),
            (Some(1), BASE),
            (Some(1), HEAD)
        ]
    );
    assert_eq!(
        cores(Model {
            late_spin: 5e6,
            ..plain()
        }),
        cores(plain())
    );
    for threaded in [
        Model {
            threads: 2.0,
            ..plain()
        },
        Model {
            form: Form::Parallel,
            ..plain()
        },
    ] {
        assert!(cores(threaded).iter().all(|(core, _)| core.is_none()));
    }
}

#[test]
fn one_allocation_in_ten_iterations_fails_the_gate() {
    for form in [Form::Loop, Form::Call] {
        let base = Model {
            form,
            iteration: 25e3,
            ..plain()
        };
        let head = Model {
            allocs: |n| n / 10,
            ..base.clone()
        };
        let allocs = compare(base, head, "allocs/op");
        assert!(
            allocs.fails_gate && (allocs.values[HEAD] - 0.1).abs() < 5e-3,
            "{allocs:?}"
        );
    }
}

#[test]
fn one_more_allocation_among_many_is_exact() {
    let with = |allocs| Model { allocs, ..plain() };
    let allocs = compare(with(|n| n * 1000), with(|n| n * 1001), "allocs/op");
    assert_eq!((allocs.verdict, allocs.fails_gate), (Verdict::Worse, false));
    assert_eq!([allocs.change.low, allocs.change.high], [0.1, 0.1]);
}

#[test]
fn growth_and_setup_allocations_are_no_change() {
    let growing = Model {
        allocs: |n| u64::from((n + 1).ilog2()),
        ..plain()
    };
    let classic = Model {
        form: Form::Call,
        ..plain()
    };
    let with_setup = Model {
        setup_allocs: 500.0,
        ..classic.clone()
    };
    for (base, head) in [(plain(), growing), (classic, with_setup)] {
        let allocs = compare(base, head, "allocs/op");
        assert_eq!((allocs.verdict, allocs.values), (Verdict::Same, [0.0, 0.0]));
    }
}

#[test]
fn timed_setup_does_not_hide_a_change() {
    let base = Model {
        form: Form::Call,
        timed_setup: 500e3,
        ..plain()
    };
    let time = compare(base.clone(), slower(10.0, &base), "ns/op");
    assert!((time.change.center - 10.0).abs() < 1.5, "{time:?}");
}

#[test]
fn a_rare_stall_is_not_lost_in_the_median() {
    let head = Model {
        stalls: |n| (n / 2500) as f64 * 2.5e6,
        ..plain()
    };
    assert!(compare(plain(), head, "ns/op").fails_gate);
}

#[test]
fn untimed_work_and_a_far_slower_side_keep_slices_short() {
    for head in [
        Model {
            untimed_iteration: 1e6,
            ..plain()
        },
        slower(1e5, &plain()),
    ] {
        let mut simulation = Simulation::new([plain(), head], 1);
        simulation.measure().unwrap();
        assert!(simulation.largest_n <= 10, "{}", simulation.largest_n);
    }
}

#[test]
fn slow_setup_or_iterations_get_fewer_rounds_and_a_wider_interval() {
    let width = |measured: &Measured| {
        let change = unit_of(measured, "ns/op").change;
        change.high - change.low
    };
    let run = |model: Model| {
        Simulation::new([model.clone(), slower(200.0, &model)], 1)
            .measure()
            .unwrap()
    };
    let quick = run(plain());
    for form in [Form::Loop, Form::Call] {
        for model in [
            Model {
                form,
                untimed_setup: 3e8,
                ..plain()
            },
            Model {
                form,
                iteration: 3e8,
                ..plain()
            },
        ] {
            let slow = run(model);
            assert!(slow.rounds <= 15 && quick.rounds >= 20 && width(&slow) > width(&quick));
            assert!(unit_of(&slow, "ns/op").fails_gate);
        }
    }
}

#[test]
fn rounds_that_cannot_fit_are_refused_after_the_first() {
    let model = Model {
        iteration: 1e10,
        ..plain()
    };
    let mut simulation = Simulation::new([model.clone(), model], 1);
    let error = simulation.measure().unwrap_err().to_string();
    assert!(error.starts_with("too few rounds"), "{error}");
    assert_eq!(simulation.starts.len(), 2);
}

#[test]
fn throughput_follows_both_time_and_bytes() {
    let base = Model {
        bytes: 1000,
        ..plain()
    };
    let head = Model {
        bytes: 4000,
        ..slower(100.0, &base)
    };
    let throughput = compare(base, head, "MB/s");
    assert_eq!(throughput.verdict, Verdict::Better);
    assert!(
        (throughput.change.center - 100.0).abs() < 2.0,
        "{throughput:?}"
    );
}

#[test]
fn custom_metrics_replace_hide_or_are_left_out() {
    let with = |metrics: &[(&str, f64)]| Model {
        metrics: metrics
            .iter()
            .map(|&(unit, value)| (unit.to_owned(), value))
            .collect(),
        ..plain()
    };
    let base = with(&[("ns/op", 0.0), ("B/op", 10.0), ("x", f64::NAN), ("z", -2.0)]);
    let head = with(&[
        ("ns/op", 0.0),
        ("B/op", 5.0),
        ("x", 1.0),
        ("y", 1.0),
        ("z", -1.0),
    ]);
    let measured = Simulation::new([base, head], 1).measure().unwrap();
    let changes: Vec<_> = (measured.units.iter())
        .map(|unit| (unit.unit.as_str(), unit.change.center))
        .collect();
    assert_eq!(changes, [("z", 50.0), ("B/op", -50.0), ("allocs/op", 0.0)]);
    assert_eq!(measured.left_out, ["x", "y"]);
}
