//! The method against simulated benchmarks: steady ones, and ones with memory.

use std::time::Duration;

use super::gate::Comparison;
use super::simulation::{Model, Simulation, plain};
use super::*;
use crate::model::{Both, TIME, Verdict};

const FORMS: [Form; 2] = [Form::Loop, Form::Call];
/// On a busy machine, a side runs about this long before it loses its core.
const BUSY_NS: f64 = 3e6;

fn slower(percent: f64, model: &Model) -> Model {
    Model {
        iteration: model.iteration * (1.0 + percent / 100.0),
        ..model.clone()
    }
}

/// A plain model with some fields changed.
macro_rules! model {
    ($($field:ident $(: $value:expr)?),*) => { Model { $($field $(: $value)?,)* ..plain() } };
}

fn unit_of(measured: &Measured, unit: &str) -> Comparison {
    let mut units = measured.units.iter();
    units.find(|found| found.unit == unit).unwrap().clone()
}

fn compare(base: Model, head: Model, unit: &str) -> Comparison {
    unit_of(&Simulation::new([base, head], 1).measure(), unit)
}

/// The time's comparison in each of `count` runs, and the runs' mean length in seconds.
fn trials(
    models: &[Model; 2],
    count: u64,
    adjust: impl Fn(&mut Simulation),
) -> (Vec<Comparison>, f64) {
    let mut seconds = 0.0;
    let times = (0..count).map(|seed| {
        let mut simulation = Simulation::new(models.clone(), seed);
        adjust(&mut simulation);
        let time = unit_of(&simulation.measure(), TIME);
        seconds += simulation.now().as_secs_f64();
        time
    });
    (times.collect(), seconds / count as f64)
}

fn verdicts(times: &[Comparison]) -> usize {
    times.iter().filter(|t| t.verdict != Verdict::Same).count()
}

#[test]
fn equal_code_is_the_same_after_one_long_round_and_one_budget() {
    // A call is run again if the machine speeds up and it falls short of the horizon.
    for (form, limit) in [(Form::Loop, 2.5), (Form::Call, 3.2)] {
        let (times, seconds) = trials(&[model!(form), model!(form)], 100, |_| {});
        assert!(verdicts(&times) <= 1 && seconds < limit, "{seconds} s");
    }
}

#[test]
fn stretching_does_not_add_false_verdicts() {
    let (times, seconds) = trials(&[plain(), plain()], 100, |s| s.luck_spread = 0.05);
    assert!(verdicts(&times) <= 2 && seconds > 6.0, "{seconds} s");
}

#[test]
fn small_slowdowns_are_seen_even_at_the_threshold_without_stretching() {
    for percent in [1.0, 2.0] {
        let (times, seconds) = trials(&[plain(), slower(percent, &plain())], 100, |_| {});
        assert!(verdicts(&times) >= 99 && seconds < 2.5, "{seconds} s");
    }
}

#[test]
fn a_benchmark_that_fits_in_the_cache_is_confirmed_quickly_beside_a_restless_neighbour() {
    let seconds = |tells_footprints| {
        let (times, seconds) = trials(&[plain(), slower(1.0, &plain())], 20, |simulation| {
            simulation.flips_after_ns = 30e6;
            simulation.tells_footprints = tells_footprints;
        });
        assert!(verdicts(&times) >= 18 || !tells_footprints);
        seconds
    };
    let [alternating, in_long_turns] = [true, false].map(seconds);
    assert!(
        alternating < 2.5 && in_long_turns > 4.0,
        "{alternating} s and {in_long_turns} s"
    );
}

#[test]
fn short_rounds_end_early_for_a_benchmark_with_memory() {
    let [(_, cache, _), ..] = with_memory(Form::Loop);
    let mut simulation = Simulation::new(cache, 1);
    simulation.measure();
    assert!(simulation.starts.len() < 15, "{}", simulation.starts.len());
}

/// Benchmarks whose first iterations hide that the head is slower, with the least true change.
fn with_memory(form: Form) -> [(&'static str, [Model; 2], f64); 7] {
    let plain = model!(form);
    let with = |extra| model!(form, extra);
    [
        (
            "a cache fills",
            [
                plain.clone(),
                with(|n| n.saturating_sub(25_000) as f64 * 3e4),
            ],
            90.0,
        ),
        (
            "cheaper calls, and a flush",
            [
                plain.clone(),
                slower(-10.0, &with(|n| (n / 100_000) as f64 * 4e7)),
            ],
            15.0,
        ),
        (
            "5% once in 100,000",
            [plain.clone(), with(|n| (n / 100_000) as f64 * 5e6)],
            3.5,
        ),
        (
            "a growing list",
            [
                with(|n| n as f64 * 100.0),
                with(|n| (n as f64).powi(2) * 0.01),
            ],
            100.0,
        ),
        (
            "a rare sleep",
            [
                plain.clone(),
                model!(form, sleeps: |n| (n / 50_000) as f64 * 5e7),
            ],
            20.0,
        ),
        (
            "a slower consumer",
            [
                model!(form, consumer: 1500.0),
                model!(form, consumer: 3000.0),
            ],
            20.0,
        ),
        (
            "a table is replaced",
            [
                model!(form, iteration: 400.0, rewarming: 2e5),
                plain.clone(),
            ],
            110.0,
        ),
    ]
}

#[test]
fn what_later_iterations_pay_fails_the_gate_and_swapped_never_does() {
    let mut against_itself = Vec::new();
    for (form, undisturbed_ns) in FORMS.into_iter().flat_map(|f| [(f, 2e8), (f, BUSY_NS)]) {
        for (kind, [base, head], least) in with_memory(form) {
            let run = |models| trials(&models, 4, |s| s.undisturbed_ns = undisturbed_ns).0;
            let context = format!("{kind}, {form:?}, {undisturbed_ns}");
            for time in run([base.clone(), head.clone()]) {
                assert!(
                    time.fails_gate && time.change.center > least,
                    "{context}: {time:?}"
                );
            }
            for time in run([head.clone(), base]) {
                assert_ne!(time.verdict, Verdict::Worse, "{context}: {time:?}");
            }
            against_itself.extend(run([head.clone(), head]));
        }
    }
    assert!(verdicts(&against_itself) * 50 <= against_itself.len());
}

#[test]
fn workers_that_do_not_tell_their_losses_get_the_long_run_too() {
    for form in FORMS {
        let [(_, cache, _), ..] = with_memory(form);
        for time in trials(&cache, 5, |s| s.tells_losses = false).0 {
            assert!(time.fails_gate, "{form:?}: {time:?}");
        }
    }
}

#[test]
fn the_horizon_sets_how_far_the_comparison_looks() {
    for form in FORMS {
        let late = model!(form, extra: |n| n.saturating_sub(1_000_000) as f64 * 1000.0);
        let run = |horizon: &str| {
            let mut simulation = Simulation::new([model!(form), late.clone()], 1);
            simulation.settings.horizon = horizon.parse().unwrap();
            let measured = simulation.measure();
            (measured.iterations, unit_of(&measured, TIME))
        };
        let (n, time) = run("500ms");
        assert!(
            (400_000..1_000_000).contains(&n) && time.verdict == Verdict::Same,
            "{n}"
        );
        assert!(run("3s").1.fails_gate);
        let (n, time) = run("2000000x");
        assert!(
            n == 2_000_000 && (time.change.center - 50.0).abs() < 5.0,
            "{time:?}"
        );
        assert!((time.values.head / time.values.base - 1.5).abs() < 0.05);
        assert_eq!([run("1x").0, run("7x").0], [1, 7]);
    }
    for text in ["0x", "x", "0s", "-1x", "1000000001x", "fast"] {
        assert!(text.parse::<Horizon>().is_err(), "{text}");
    }
}

#[test]
fn a_benchmark_that_keeps_to_a_schedule_gains_nothing_from_the_other_sides_turns() {
    let time = compare(
        model!(sleeps: |n| n as f64 * 2e6),
        model!(schedule: 3e6),
        TIME,
    );
    assert!(
        time.fails_gate && (time.change.center - 50.0).abs() < 3.0,
        "{time:?}"
    );
}

#[test]
fn a_schedule_that_leaves_little_slack_is_seen_too() {
    let base = model!(iteration: 1e6);
    let (times, _) = trials(&[base, model!(iteration: 1e6, schedule: 1.4e6)], 10, |_| {});
    assert!(
        times.iter().all(|time| time.change.center > 20.0),
        "{times:?}"
    );
}

#[test]
fn a_side_that_sleeps_off_the_clock_is_not_the_only_one_to_pay_for_a_busy_machine() {
    let sides = [model!(untimed_sleep: 100.0), slower(10.0, &plain())];
    for time in trials(&sides, 10, |s| s.undisturbed_ns = BUSY_NS).0 {
        assert!(time.change.high > 10.0, "{time:?}");
    }
}

#[test]
fn a_cost_that_one_process_in_ten_pays_is_seldom_called_the_same() {
    let (times, _) = trials(&[plain(), model!(unlucky: 0.1)], 40, |_| {});
    let is_wrong = |time: &&Comparison| time.is_decided && time.verdict == Verdict::Same;
    let wrong = Vec::from_iter(times.iter().filter(is_wrong).map(|time| time.change));
    assert!(wrong.len() <= 4, "{wrong:?}");
}

#[test]
fn a_metric_from_the_benchmarks_own_clock_does_not_count_the_other_sides_turns() {
    let base = model!(has_own_clock: true, untimed_iteration: 100.0);
    let rate = compare(base.clone(), slower(300.0, &base), "req/s");
    assert!(
        rate.fails_gate && (rate.change.center + 73.0).abs() < 10.0,
        "{rate:?}"
    );
}

#[test]
fn allocations_of_later_iterations_count() {
    for form in FORMS {
        let base = model!(form, iteration: 1e5, allocs: |n| n);
        let head = model!(form, iteration: 1e5, allocs: |n| n + n.saturating_sub(500) * 10);
        let allocs = compare(base, head, "allocs/op");
        assert!(allocs.fails_gate && allocs.change.is_exact(), "{allocs:?}");
        assert!(
            allocs.values.base == 1.0 && allocs.values.head > 9.0,
            "{allocs:?}"
        );
    }
}

#[test]
fn placement_is_no_verdict_once_other_link_orders_are_tried() {
    let misplaced = [plain(), model!(placement: 1.025)];
    let measured = Simulation::new(misplaced.clone(), 1).measure();
    assert!(measured.may_be_placement && unit_of(&measured, TIME).verdict == Verdict::Worse);
    let relinked = |models| verdicts(&trials(&models, 40, |s| s.can_relink = true).0);
    assert!(relinked(misplaced) <= 1);
    assert!(relinked([plain(), model!(placement: 1.2)]) <= 1);
    assert_eq!(relinked([plain(), slower(3.0, &plain())]), 40);
}

#[test]
fn a_change_that_placement_cancels_is_seen_if_link_orders_are_always_tried() {
    let cancelled = [plain(), slower(3.0, &model!(placement: 1.0 / 1.03))];
    let seen = |relinks| {
        let adjust = |s: &mut Simulation| (s.can_relink, s.settings.relinks) = (true, relinks);
        verdicts(&trials(&cancelled, 20, adjust).0)
    };
    assert_eq!([Relinks::Verdicts, Relinks::Always].map(seen), [0, 20]);
}

#[test]
fn code_that_is_sensitive_to_placement_gets_link_orders_until_it_is_decided() {
    let adjust = |s: &mut Simulation| {
        (s.can_relink, s.placement_spread) = (true, 0.025);
        s.settings.relinks = Relinks::Always;
    };
    let seen = |percent| verdicts(&trials(&[plain(), slower(percent, &plain())], 40, adjust).0);
    let (real, none) = (seen(3.0), seen(0.0));
    assert!(real >= 38 && none <= 1, "{real}, {none}");
}

#[test]
fn noise_that_hides_everything_is_undecided_and_names_a_budget() {
    let mut simulation = Simulation::new([plain(), plain()], 1);
    simulation.luck_spread = 0.25;
    let measured = simulation.measure();
    assert!(!unit_of(&measured, TIME).is_decided);
    assert!(measured.settling_budget >= Duration::from_secs(4));
}

#[test]
fn one_thread_shares_a_core_and_several_keep_theirs() {
    let last_cores = |head: Model| {
        let mut simulation = Simulation::new([plain(), head], 1);
        simulation.measure();
        simulation.starts.last().unwrap().cores
    };
    assert_eq!(
        [plain(), model!(late_spin: 5e6)].map(last_cores),
        [Cores::One; 2]
    );
    let threaded = [
        model!(consumer: 500.0),
        model!(consumer: 500.0, consumer_from: 100_000),
        model!(form: Form::Parallel),
    ];
    assert_eq!(threaded.map(last_cores), [Cores::All; 3]);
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
            allocs.fails_gate && (allocs.values.head - 0.1).abs() < 5e-3,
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
        assert_eq!(
            (allocs.verdict, allocs.values),
            (Verdict::Same, Both::new(0.0, 0.0))
        );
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
fn untimed_work_and_a_far_slower_side_keep_slices_and_the_run_short() {
    for head in [model!(untimed_iteration: 1e6), slower(1e5, &plain())] {
        let mut simulation = Simulation::new([plain(), head], 1);
        simulation.measure();
        assert!(simulation.longest_slice_ns < 1e8 && simulation.now().as_secs() < 30);
    }
}

#[test]
fn setups_and_iterations_of_seconds_get_their_rounds() {
    for form in FORMS {
        for slow in [
            model!(form, untimed_setup: 3e9),
            model!(form, iteration: 1e10),
        ] {
            let mut simulation = Simulation::new([slow.clone(), slower(20.0, &slow)], 1);
            let time = unit_of(&simulation.measure(), TIME);
            assert!(
                time.fails_gate && simulation.starts.len() <= 20,
                "{form:?}: {time:?}"
            );
        }
    }
}

#[test]
fn a_rate_from_the_timer_mirrors_the_time() {
    for form in FORMS {
        let base = model!(form, rows: 10.0);
        let measured = Simulation::new([base.clone(), slower(100.0, &base)], 1).measure();
        let rate = unit_of(&measured, "rows/s");
        assert!(rate.mirrors_time && rate.fails_gate, "{rate:?}");
        assert!(
            (rate.values.base * unit_of(&measured, TIME).values.base / 1e10 - 1.0).abs() < 0.01
        );
    }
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
    assert_eq!(
        (throughput.verdict, throughput.mirrors_time),
        (Verdict::Better, false)
    );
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
    let measured = Simulation::new([base, head], 1).measure();
    let changes: Vec<_> = (measured.units.iter())
        .map(|unit| (unit.unit.as_str(), unit.change.center))
        .collect();
    assert_eq!(changes, [("z", 50.0), ("B/op", -50.0), ("allocs/op", 0.0)]);
    assert_eq!(measured.left_out, ["x", "y"]);
}
