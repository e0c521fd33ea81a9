//! Benchmarks of every form: with memory, threads, waits, and slow setups.

use super::*;

/// With a larger budget. Sides that wait run one after the other, and the simulated machine's swings
/// then make 30 seconds too few.
fn patient_trials(models: &[Model; 2], noise: Noise, count: u64) -> Vec<Row> {
    adjusted_trials(models, noise, count, |it| it.settings.budget *= 3).0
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
fn a_benchmark_with_memory_is_judged_by_long_rounds_after_few_short_ones() {
    let [(_, cache, _), ..] = with_memory(Form::Loop);
    let mut simulation = Simulation::new(cache, IDLE, 1);
    assert!(!unit_of(&simulation.measure(), TIME).is_steady);
    let short = simulation.rounds(Errand::Short);
    assert!(
        short <= 8 && simulation.starts.len() - short <= 7,
        "{:?}",
        simulation.starts
    );
}

#[test]
fn what_later_iterations_pay_fails_the_gate_and_swapped_never_does() {
    let mut against_itself = Vec::new();
    for (form, noise) in FORMS.into_iter().flat_map(|f| [(f, IDLE), (f, BUSY)]) {
        for (kind, [base, head], least) in with_memory(form) {
            let run = |models| patient_trials(&models, noise, 4);
            let context = format!("{kind}, {form:?}, {noise:?}");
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
        for time in adjusted_trials(&cache, IDLE, 5, |s| s.tells_losses = false).0 {
            assert!(time.fails_gate, "{form:?}: {time:?}");
        }
    }
}

#[test]
fn the_horizon_sets_how_far_the_comparison_looks() {
    for form in FORMS {
        let late = model!(form, extra: |n| n.saturating_sub(1_000_000) as f64 * 1000.0);
        let run = |horizon| {
            let mut simulation = Simulation::new([model!(form), late.clone()], IDLE, 1);
            simulation.settings.horizon = horizon;
            let measured = simulation.measure();
            (measured.iterations, unit_of(&measured, TIME))
        };
        let (n, time) = run(Horizon::Time(Duration::from_millis(500)));
        assert!(
            (400_000..1_000_000).contains(&n) && time.verdict == Verdict::Same,
            "{n}"
        );
        assert!(run(Horizon::Time(Duration::from_secs(3))).1.fails_gate);
        let (n, time) = run(Horizon::Iterations(2_000_000));
        assert!(
            n == 2_000_000 && (time.change.center - 50.0).abs() < 5.0,
            "{time:?}"
        );
        assert!((time.values.head / time.values.base - 1.5).abs() < 0.05);
        assert_eq!([1, 7].map(|n| run(Horizon::Iterations(n)).0), [1, 7]);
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
    let (times, _) = trials(&[base, model!(iteration: 1e6, schedule: 1.4e6)], IDLE, 10);
    assert!(
        times.iter().all(|time| time.change.center > 20.0),
        "{times:?}"
    );
}

#[test]
fn one_thread_shares_a_core_and_several_keep_theirs() {
    let last_cores = |head: Model| {
        let mut simulation = Simulation::new([plain(), head], IDLE, 1);
        simulation.measure();
        let mut long = simulation
            .starts
            .iter()
            .filter(|it| it.errand == Errand::Long);
        long.next_back().unwrap().cores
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
        let mut simulation = Simulation::new([plain(), head], IDLE, 1);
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
            let mut simulation = Simulation::new([slow.clone(), slower(20.0, &slow)], IDLE, 1);
            let time = unit_of(&simulation.measure(), TIME);
            assert!(
                time.fails_gate && simulation.starts.len() <= 20,
                "{form:?}: {time:?}"
            );
        }
    }
}

#[test]
fn a_first_call_that_fills_the_horizon_is_not_the_only_one() {
    for form in FORMS {
        let memoised = model!(form, iteration: 24e6, extra: |n| n.min(1) as f64 * 552e6);
        let time = compare(memoised, model!(form, iteration: 576e6), TIME);
        assert!(time.fails_gate, "{time:?}");
    }
}

#[test]
fn a_loop_that_the_compiler_removed_is_the_same() {
    let gone = model!(form: Form::Call, iteration: 1e-9);
    let (times, _) = trials(&[gone.clone(), gone.clone()], noise!(jitter: 0.3), 20);
    assert!(
        verdicts(&times) == 0 && times.iter().all(|time| time.is_decided),
        "{times:?}"
    );
    assert!(compare(gone, model!(form: Form::Call, iteration: 0.3), TIME).fails_gate);
}

#[test]
fn only_a_benchmark_that_outgrows_its_share_of_the_cache_has_the_machine_to_itself() {
    let needs_machine = |head: Model| {
        let mut simulation = Simulation::new([plain(), head], IDLE, 1);
        simulation.measure();
        simulation.starts.last().unwrap().needs_machine
    };
    let heads = [
        model!(touched: 3e6),
        model!(touched: 9e6),
        model!(held: |n| n.min(99_000) as f64 * 5e4),
    ];
    assert_eq!(heads.map(needs_machine), [false, true, true]);
}

#[test]
fn a_benchmark_that_waits_for_a_helper_fails_as_surely_as_any() {
    // As a child process is: slow and erratic to start, and waited for.
    for form in FORMS {
        let base = model!(form, iteration: 1e6, consumer: 1e3, sleeps: |n| n as f64 * 1e5);
        let noise = noise!(jitter: 0.2, luck: 0.05, stolen_after: 20e6);
        let times = patient_trials(&[base.clone(), slower(36.0, &base)], noise, 20);
        assert!(times.iter().all(|time| time.fails_gate), "{form:?}");
    }
}

#[test]
fn waits_that_begin_after_the_probe_are_not_spent_in_the_other_sides_turns() {
    let base = model!(iteration: 1e6, extra: |n| n.min(20) as f64 * 3e6);
    let head = Model {
        schedule: 4e6,
        ..base.clone()
    };
    let time = compare(base, head, TIME);
    assert!((time.values.head / 4e6 - 1.0).abs() < 0.1, "{time:?}");
}

#[test]
fn calls_that_sleep_after_the_probe_are_not_read_at_once() {
    let head = model!(form: Form::Call, sleeps: |n| (n / 200_000) as f64 * 1e8);
    let time = compare(model!(form: Form::Call), head, TIME);
    assert!(time.fails_gate && time.values.base < 1300.0, "{time:?}");
}

#[test]
fn a_call_whose_cost_grows_faster_than_n_does_not_run_far_past_the_horizon() {
    let quadratic: fn(u64) -> f64 = |n| (n as f64).powi(2) * 0.2;
    let late: fn(u64) -> f64 = |n| n.saturating_sub(100_000) as f64 * 2e4;
    for (extra, most_seconds) in [(quadratic, 8.0), (late, 40.0)] {
        let sides = [model!(form: Form::Call), model!(form: Form::Call, extra)];
        let (_, seconds) = trials(&sides, IDLE, 5);
        assert!(seconds < most_seconds, "{seconds} s");
    }
}

#[test]
fn a_short_timed_setup_does_not_thin_out_a_small_change() {
    let base = model!(form: Form::Call, timed_setup: 40e3);
    let time = compare(base.clone(), slower(2.8, &base), TIME);
    assert!((time.change.center - 2.8).abs() < 0.3, "{time:?}");
}

#[test]
fn slow_first_iterations_do_not_pass_for_the_pace() {
    let base = model!(iteration: 10.0, extra: |n| n.min(2) as f64 * 1e6);
    let (times, seconds) = strict_trials(&[base.clone(), slower(1.0, &base)], IDLE, 10);
    assert!(verdicts(&times) == 10 && seconds < 2.5, "{seconds} s");
}

#[test]
fn a_side_that_spins_until_its_deadlines_gains_nothing_from_the_other_sides_turns() {
    let sides = [
        model!(iteration: 1e5),
        model!(iteration: 1e5, schedule: 1.7e5, spins: true),
    ];
    // A probe that is interrupted catches up too.
    let (times, _) = trials(&sides, noise!(preempted_after: f64::INFINITY), 20);
    assert!(times.iter().all(|time| time.fails_gate), "{times:?}");
}
