//! Benchmarks whose cost depends on what earlier ones left, or on how much they have stored themselves.

use super::*;

fn after_others(models: [Model; 2], noise: Noise, seed: u64) -> (Measured, Simulation) {
    let mut simulation = Simulation::new(models, noise, seed);
    simulation.has_history = true;
    (simulation.measure(), simulation)
}

#[test]
fn a_slowdown_that_needs_the_earlier_benchmarks_fails_and_says_so() {
    for (base, head) in [(1.0, 3.0), (1.0, 1.06), (2.0, 2.1)] {
        for seed in 0..10 {
            let sides = [base, head].map(|after_history| model!(after_history));
            let (measured, _) =
                after_others(sides, noise!(wild: 0.0, placement: Some(0.005)), seed);
            let time = unit_of(&measured, TIME);
            assert!(
                time.fails_gate && measured.needs_history,
                "{seed}: {time:?}"
            );
        }
    }
}

#[test]
fn earlier_benchmarks_that_make_no_difference_run_in_full_only_once() {
    let late = model!(extra: |n| n.saturating_sub(100_000) as f64 * 500.0);
    let (measured, simulation) = after_others([plain(), late], IDLE, 1);
    assert!(unit_of(&measured, TIME).fails_gate && !measured.needs_history);
    let in_full = simulation
        .starts
        .iter()
        .filter(|it| it.history == History::Full);
    assert_eq!(in_full.count(), 1);
}

#[test]
fn memory_that_keeps_growing_is_followed_as_far_as_a_plain_run() {
    for form in FORMS {
        let growing = model!(form, held: |n| 1e6 + n as f64);
        let head = Model {
            extra: |n| n.saturating_sub(3_000_000) as f64 * 4000.0,
            ..growing.clone()
        };
        assert!(compare(growing, head, TIME).fails_gate, "{form:?}");
    }
    let filling = model!(held: |n| 1e6 + n.min(100_000) as f64);
    let measured = Simulation::new([filling.clone(), filling], IDLE, 1).measure();
    assert!(measured.iterations < 700_000, "{measured:?}");
}

#[test]
fn slow_earlier_benchmarks_do_not_use_up_the_budget() {
    let fails = |percent| {
        let sides = [plain(), slower(percent, &plain())];
        let (times, _) = adjusted_trials(&sides, noise!(placement: Some(0.015)), 20, |it| {
            (it.has_history, it.history_ns) = (true, 16e9);
        });
        assert!(!times.iter().any(Row::is_in_doubt), "{times:?}");
        times.iter().filter(|time| time.fails_gate).count()
    };
    assert_eq!([0.0, 5.0].map(fails), [0, 20]);
}

#[test]
fn a_benchmark_that_is_far_slower_on_a_full_store_is_sized_for_that() {
    for form in FORMS {
        let scan = model!(form, iteration: 20.0, after_history: 1e5);
        let (measured, simulation) = after_others([scan.clone(), slower(50.0, &scan)], IDLE, 1);
        assert!(
            unit_of(&measured, TIME).fails_gate && simulation.now().as_secs() < 10,
            "{:?}",
            simulation.now()
        );
    }
}

#[test]
fn growing_memory_is_followed_within_30_seconds() {
    let growing = model!(iteration: 1e4, allocs: |n| n, held: |n| 1e6 + 8.0 * n as f64, peak: |n, _| 8.0 * n as f64);
    let (_, seconds) = trials(&[growing.clone(), growing], IDLE, 5);
    assert!((14.0..30.0).contains(&seconds), "{seconds} s");
}

#[test]
fn earlier_benchmarks_that_slow_both_sides_alike_stay_in_the_figures() {
    let base = model!(after_history: 3.0);
    let (measured, _) = after_others([base.clone(), slower(20.0, &base)], IDLE, 1);
    assert!(unit_of(&measured, TIME).values.base > 2400.0 && measured.needs_history);
}

#[test]
fn noise_does_not_have_growing_memory_followed_again_and_again() {
    let growing = model!(iteration: 2e8, held: |n| 1e6 + 1e6 * n as f64);
    let (_, seconds) = trials(&[growing.clone(), growing], noise!(luck: 0.03), 5);
    assert!(seconds < 60.0, "{seconds} s");
}

#[test]
fn the_luck_of_the_passes_link_order_neither_hides_state_nor_passes_for_it() {
    let noise = noise!(luck: 0.01, placement: Some(0.01));
    let runs = |after_history, placement| {
        let sides = [plain(), model!(after_history, placement)];
        Vec::from_iter((0..100).map(|seed| after_others(sides.clone(), noise, seed)))
    };
    for (after_history, placement, least) in [(1.06, 1.0, 93), (1.08, 1.0, 96), (1.08, 0.92, 96)] {
        let runs = runs(after_history, placement);
        let times = runs.iter().map(|(measured, _)| unit_of(measured, TIME));
        let seen = times.filter(|it| it.fails_gate || !it.is_decided).count();
        assert!(seen >= least, "{after_history} at {placement}: {seen}");
    }
    let equal = runs(1.0, 1.08);
    let passes = (equal.iter()).map(|(_, simulation)| simulation.rounds(Errand::Long));
    let passes: usize = passes.sum();
    assert!(passes <= 140, "{passes}");
}

#[test]
fn a_failure_is_profiled_after_the_earlier_benchmarks_only_if_short_rounds_miss_it() {
    let head = model!(after_history: 1.2);
    let mut simulation = Simulation::new([plain(), head], IDLE, 1);
    simulation.has_history = true;
    let study = simulation.run_study(|_| false).unwrap();
    let histories = [true, false].map(|is_steady| study.replay_start(0, is_steady).history);
    assert_eq!(histories, [History::Brief, History::Full]);
}

#[test]
fn the_result_is_that_with_earlier_state_however_it_reads_without() {
    for (empty, full) in [(2.0, 1.0), (2.0, 1.015), (0.6, 1.015)] {
        let head = model!(iteration: 1000.0 * empty, after_history: full / empty);
        for seed in 0..10 {
            let (measured, _) = after_others([plain(), head.clone()], noise!(wild: 0.0), seed);
            let time = unit_of(&measured, TIME);
            let off = time.change.center - 100.0 * (full - 1.0);
            assert!(off.abs() < 1.0 && !time.is_in_doubt(), "{empty}: {time:?}");
            assert!(!time.fails_gate && !measured.sides_collide, "{measured:?}");
        }
    }
}

#[test]
fn a_peak_and_a_single_allocation_that_need_earlier_state_fail() {
    let base = model!(allocs: |n| 200 * n, peak: |_, _| 4096.0);
    let head = Model {
        peak_after_history: 16.0,
        allocs_after_history: 1.0,
        ..base.clone()
    };
    let mut simulation = Simulation::new([base, head], IDLE, 1);
    simulation.has_history = true;
    simulation.settings.gate.thresholds = vec!["allocs/op=0".parse().unwrap()];
    let measured = simulation.measure();
    for (unit, head) in [("peak-B", 65536.0), ("allocs/op", 201.0)] {
        let row = unit_of(&measured, unit);
        assert!(row.fails_gate && row.values.head == head, "{row:?}");
    }
}

#[test]
fn a_peak_that_fails_only_with_earlier_state_says_so() {
    let base = model!(allocs: |n| n, peak: |_, _| 4096.0);
    let head = Model {
        peak_after_history: 16.0,
        ..base.clone()
    };
    assert!(after_others([base, head], IDLE, 1).0.needs_history);
}

#[test]
fn a_cost_that_a_process_pays_once_is_in_the_pass() {
    let (measured, simulation) = after_others([plain(), model!(once: 3e8)], IDLE, 1);
    assert!(unit_of(&measured, TIME).fails_gate && simulation.now().as_secs() < 10);
}

#[test]
fn a_small_peak_that_needs_earlier_state_fails_with_threads_too() {
    let base = model!(consumer: 500.0, allocs: |n| n, peak: |_, _| 1e4);
    let head = Model {
        peak_after_history: 1.3,
        ..base.clone()
    };
    assert!(unit_of(&after_others([base, head], IDLE, 1).0, "peak-B").fails_gate);
}
