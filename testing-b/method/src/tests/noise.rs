//! Steady benchmarks on noisy machines: what is seen, and how soon.

use super::*;

#[test]
fn equal_code_is_the_same_after_one_long_round_and_one_budget() {
    // A call is run again if the machine speeds up and it falls short of the horizon.
    for (form, limit) in [(Form::Loop, 2.5), (Form::Call, 3.2)] {
        let (times, seconds) = trials(&[model!(form), model!(form)], IDLE, 100);
        assert!(verdicts(&times) <= 1 && seconds < limit, "{seconds} s");
    }
}

#[test]
fn stretching_does_not_add_false_verdicts() {
    let (times, seconds) = trials(&[plain(), plain()], noise!(luck: 0.05), 20);
    assert!(verdicts(&times) == 0 && seconds > 3.0, "{seconds} s");
}

#[test]
fn a_slowdown_at_the_threshold_is_seen_and_a_smaller_one_with_a_lower_threshold() {
    for noise in [IDLE, noise!(luck: 0.01)] {
        for (times, seconds) in [
            trials(&[plain(), slower(2.0, &plain())], noise, 100),
            strict_trials(&[plain(), slower(1.0, &plain())], noise, 100),
        ] {
            let seen = verdicts(&times);
            assert!(seen >= 99 && seconds < 2.5, "{seen} in {seconds} s");
        }
    }
}

#[test]
fn a_benchmark_that_fits_in_the_cache_is_confirmed_quickly_beside_a_restless_neighbour() {
    let seconds = |tells_footprints| {
        let (times, seconds) = adjusted_trials(
            &[plain(), slower(1.0, &plain())],
            noise!(flips_after: 30e6),
            20,
            |simulation| {
                simulation.tells_footprints = tells_footprints;
            },
        );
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
fn a_side_that_sleeps_off_the_clock_is_not_the_only_one_to_pay_for_a_busy_machine() {
    let sides = [model!(untimed_sleep: 100.0), slower(10.0, &plain())];
    for time in trials(&sides, BUSY, 10).0 {
        assert!(time.change.high > 10.0, "{time:?}");
    }
}

#[test]
fn a_cost_that_one_process_in_ten_pays_is_seldom_called_the_same() {
    let (times, _) = trials(&[plain(), model!(unlucky: 0.1)], IDLE, 100);
    let is_wrong = |time: &&Row| time.is_decided && time.verdict == Verdict::Same;
    let wrong = times.iter().filter(is_wrong).count();
    assert!(wrong <= 10, "{wrong}");
}

#[test]
fn a_result_that_passes_meets_24_processes_though_each_is_slow() {
    for (slow, noise) in [
        (model!(iteration: 2.5e6), IDLE),
        (model!(untimed_setup: 55e6), IDLE),
        (model!(iteration: 2.5e6), BUSY),
    ] {
        let mut simulation = Simulation::new([slow.clone(), slow], noise, 1);
        simulation.measure();
        assert_eq!(simulation.rounds(Errand::Short), 24);
    }
}

#[test]
fn placement_is_no_verdict_once_other_link_orders_are_tried() {
    let misplaced = [plain(), model!(placement: 1.025)];
    let measured = Simulation::new(misplaced.clone(), IDLE, 1).measure();
    assert!(measured.is_small_change && unit_of(&measured, TIME).verdict == Verdict::Worse);
    let relinked = |models| verdicts(&trials(&models, noise!(placement: Some(0.01)), 40).0);
    assert!(relinked(misplaced) <= 1);
    assert!(relinked([plain(), model!(placement: 1.2)]) <= 1);
    assert_eq!(relinked([plain(), slower(3.0, &plain())]), 40);
}

#[test]
fn placement_cannot_cancel_a_change() {
    let cancelled = [plain(), slower(3.0, &model!(placement: 1.0 / 1.03))];
    let seen = |placement| verdicts(&trials(&cancelled, noise!(placement), 20).0);
    assert_eq!([None, Some(0.005)].map(seen), [0, 20]);
}

#[test]
fn code_that_is_sensitive_to_placement_gets_link_orders_until_it_is_decided() {
    let noise = noise!(placement: Some(0.025));
    let seen = |percent| verdicts(&trials(&[plain(), slower(percent, &plain())], noise, 40).0);
    let (real, none) = (seen(3.0), seen(0.0));
    assert!(real >= 38 && none <= 1, "{real}, {none}");
}

#[test]
fn code_that_placement_does_not_move_needs_few_links() {
    let mut simulation = Simulation::new([plain(), plain()], noise!(placement: Some(0.0)), 1);
    simulation.measure();
    let orders = simulation.starts.iter().map(|start| start.link_order());
    assert_eq!(orders.max(), Some(7));
}

#[test]
fn a_doubling_is_decided_after_one_long_round() {
    for noise in [IDLE, noise!(stolen_after: 50e6, placement: Some(0.015))] {
        let (times, seconds) = trials(&[plain(), slower(100.0, &plain())], noise, 20);
        assert!(
            times.iter().all(|time| time.fails_gate) && seconds < 1.8,
            "{seconds} s"
        );
    }
}

#[test]
fn noise_that_hides_everything_is_undecided_and_names_a_budget() {
    let mut simulation = Simulation::new([plain(), plain()], noise!(luck: 0.25), 1);
    let measured = simulation.measure();
    assert!(!unit_of(&measured, TIME).is_decided);
    assert!(measured.settling_budget >= Duration::from_secs(4));
}

#[test]
fn wild_processes_and_link_orders_do_not_delay_a_verdict() {
    let sides = [plain(), slower(1.0, &plain())];
    let (times, seconds) = strict_trials(&sides, noise!(wild: 0.1), 40);
    assert!(verdicts(&times) >= 39 && seconds < 2.0, "{seconds} s");
}

#[test]
fn a_larger_budget_shows_a_change_under_the_threshold() {
    let sides = [plain(), slower(1.0, &plain())];
    let (times, _) = adjusted_trials(&sides, noise!(luck: 0.01), 40, |it| it.settings.budget *= 9);
    assert!(verdicts(&times) >= 38, "{}", verdicts(&times));
}

#[test]
fn a_noisy_long_round_that_agrees_by_chance_confirms_nothing() {
    let late = model!(extra: |n| n.saturating_sub(10_000) as f64 * 40.0);
    let (times, _) = trials(&[plain(), late], noise!(stolen_after: 10e6), 40);
    let wrong = Vec::from_iter(times.iter().filter(|time| time.change.high < 3.0));
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn losses_on_a_busy_machine_are_told_from_untimed_work() {
    let base = model!(untimed_iteration: 3000.0, rewarming: 1.0);
    let (times, seconds) = trials(
        &[base.clone(), slower(3.0, &base)],
        noise!(preempted_after: 10e6),
        20,
    );
    assert!(
        times.iter().all(|time| time.fails_gate) && seconds < 7.0,
        "{seconds} s"
    );
}

#[test]
fn n_does_not_shrink_on_a_busy_machine() {
    assert!(
        Simulation::new([plain(), plain()], BUSY, 1)
            .measure()
            .iterations
            > 420_000
    );
}

#[test]
fn a_change_that_a_shared_core_hides_is_waited_for_or_left_undecided() {
    let sides = [plain(), model!(stalls: 140.0)];
    for noise in [noise!(shared_until: 2.5e9), noise!(flips_after: 100e6)] {
        let (times, _) = trials(&sides, noise, 200);
        let missed = Vec::from_iter(times.iter().filter(|time| !time.fails_gate));
        assert!(
            missed.len() <= 4 && missed.iter().all(|time| !time.is_decided),
            "{missed:?}"
        );
    }
    let measured = Simulation::new(sides, noise!(shared_until: f64::INFINITY), 1).measure();
    assert!(measured.shared_core && !unit_of(&measured, TIME).is_decided);
}

#[test]
fn a_cpu_clock_that_ticks_is_not_believed() {
    for form in FORMS {
        let sides = [model!(form), slower(50.0, &model!(form))];
        let (times, seconds) = trials(&sides, noise!(cpu_tick: 10e6), 10);
        let is_right = |time: &Row| time.fails_gate && (time.values.base / 1e3 - 1.0).abs() < 0.3;
        assert!(
            times.iter().all(is_right) && seconds < 15.0,
            "{seconds} s: {times:?}"
        );
    }
}

#[test]
fn a_result_in_doubt_ends_after_30_budgets_and_a_larger_budget_settles_it() {
    // Waits keep the sides apart in time, so the machine's swings fall on them unequally.
    let waiting = [(); 2].map(|()| model!(iteration: 1e5, sleeps: |n| n as f64 * 2e5));
    for seed in 0..10 {
        let mut simulation = Simulation::new(waiting.clone(), noise!(luck: 0.3), seed);
        simulation.measure();
        assert!(
            simulation.now() < Duration::from_secs(31),
            "{:?}",
            simulation.now()
        );
    }
    let (times, _) = adjusted_trials(&waiting, noise!(luck: 0.05), 40, |it| {
        it.settings.budget *= 4
    });
    let in_doubt = times.iter().filter(|time| time.is_in_doubt()).count();
    assert!(in_doubt <= 1, "{in_doubt}");
}

#[test]
fn wild_long_rounds_do_not_keep_a_steady_benchmark_from_its_short_ones() {
    let steady = model!(iteration: 250e3);
    let (_, seconds) = trials(&[steady.clone(), steady], noise!(stolen_after: 50e6), 40);
    assert!(seconds < 5.5, "{seconds} s");
}

#[test]
fn equal_code_with_much_luck_seldom_gets_a_second_long_round() {
    let longs = (0..100).map(|seed| {
        let mut simulation =
            Simulation::new([plain(), plain()], noise!(luck: 0.02, jitter: 0.05), seed);
        simulation.measure();
        simulation.rounds(Errand::Long)
    });
    let longs: usize = longs.sum();
    assert!(longs <= 130, "{longs}");
}

#[test]
fn a_change_nearly_as_large_as_the_threshold_is_named() {
    let noise = noise!(luck: 0.008, placement: Some(0.008));
    let (times, _) = trials(&[plain(), slower(1.8, &plain())], noise, 100);
    assert!(verdicts(&times) >= 99, "{}", verdicts(&times));
}

#[test]
fn a_change_that_is_named_has_its_late_part_in_it() {
    for (early, all) in [(7.0, 4.5), (50.0, 53.0)] {
        let late: fn(u64) -> f64 = match all > early {
            true => |n| n.saturating_sub(10_000) as f64 * 30.0,
            false => |n| n.saturating_sub(10_000) as f64 * -25.0,
        };
        let (times, _) = trials(
            &[plain(), slower(early, &model!(extra: late))],
            noise!(wild: 0.0),
            5,
        );
        assert!(
            times.iter().all(|it| (it.change.center - all).abs() < 1.0),
            "{times:?}"
        );
    }
}

#[test]
fn a_speed_that_wanders_does_not_hide_a_late_cost() {
    let late = model!(extra: |n| n.saturating_sub(10_000) as f64 * 50.0);
    let (times, _) = trials(&[plain(), late], noise!(wandering: 0.03), 100);
    let is_wrong = |time: &&Row| time.is_decided && time.verdict == Verdict::Same;
    let wrong = times.iter().filter(is_wrong).count();
    assert!(wrong <= 3, "{wrong}");
}

#[test]
fn a_few_very_slow_link_orders_leave_no_doubt_and_hide_no_slow_processes() {
    let noise = noise!(placement: Some(0.005), cliffs: 0.04);
    let count = |head, is_so: fn(&&Row) -> bool| {
        let (times, _) = trials(&[plain(), head], noise, 40);
        times.iter().filter(is_so).count()
    };
    assert_eq!(count(plain(), |time| time.is_in_doubt()), 0);
    assert_eq!(count(slower(5.0, &plain()), |time| time.fails_gate), 40);
    let passed = count(model!(unlucky: 0.2), |time| {
        !time.fails_gate && !time.is_in_doubt()
    });
    assert!(passed <= 4, "{passed}");
}

#[test]
fn a_pass_in_a_very_slow_link_order_is_not_taken_for_a_late_change() {
    let base = model!(iteration: 250e3);
    let misplaced = Model {
        placement: 4.0,
        ..base.clone()
    };
    let (times, _) = trials(&[misplaced, base], noise!(placement: Some(0.005)), 40);
    assert!(verdicts(&times) <= 1, "{}", verdicts(&times));
}

#[test]
fn beside_noisy_long_rounds_a_small_slowdown_fails_and_one_that_is_repaid_does_not() {
    let noise = noise!(stolen_after: 30e6, luck: 0.015);
    let failed = |head| {
        let (times, _) = trials(&[plain(), head], noise, 60);
        times.iter().filter(|time| time.fails_gate).count()
    };
    let repaid = model!(extra: |n| n.saturating_sub(10_000) as f64 * -31.0);
    let (real, none) = (failed(slower(3.0, &plain())), failed(slower(3.0, &repaid)));
    assert!(real >= 51 && none <= 2, "{real}, {none}");
}

#[test]
fn short_rounds_end_once_long_ones_say_more_in_their_time() {
    let shorts = (0..20).map(|seed| {
        let sides = [(); 2].map(|()| model!(iteration: 8e6));
        let mut simulation = Simulation::new(sides, noise!(wandering: 0.25), seed);
        simulation.measure();
        simulation.rounds(Errand::Short)
    });
    let shorts: usize = shorts.sum();
    assert!(shorts < 20 * 90, "{shorts}");
}

#[test]
fn a_wild_start_of_one_long_round_neither_delays_equal_code_nor_hides_a_late_cost() {
    let noise = noise!(stumbles: 0.1);
    let (times, _) = trials(&[plain(), plain()], noise, 100);
    let undecided = times.iter().filter(|time| !time.is_decided).count();
    let late = model!(extra: |n| n.saturating_sub(10_000) as f64 * 80.0);
    let (times, _) = trials(&[plain(), late], noise, 40);
    let same = times
        .iter()
        .filter(|it| it.is_decided && it.verdict == Verdict::Same)
        .count();
    assert!(undecided <= 3 && same <= 2, "{undecided}, {same}");
}
