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
fn small_slowdowns_are_seen_even_at_the_threshold_without_stretching() {
    for percent in [1.0, 2.0] {
        let (times, seconds) = trials(&[plain(), slower(percent, &plain())], IDLE, 100);
        assert!(verdicts(&times) >= 99 && seconds < 2.5, "{seconds} s");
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
    let (times, _) = trials(&[plain(), model!(unlucky: 0.1)], IDLE, 40);
    let is_wrong = |time: &&Row| time.is_decided && time.verdict == Verdict::Same;
    let wrong = Vec::from_iter(times.iter().filter(is_wrong).map(|time| time.change));
    assert!(wrong.len() <= 4, "{wrong:?}");
}

#[test]
fn placement_is_no_verdict_once_other_link_orders_are_tried() {
    let misplaced = [plain(), model!(placement: 1.025)];
    let measured = Simulation::new(misplaced.clone(), IDLE, 1).measure();
    assert!(measured.may_be_placement && unit_of(&measured, TIME).verdict == Verdict::Worse);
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
    let orders = simulation
        .starts
        .iter()
        .filter_map(|start| start.link_order);
    assert_eq!(orders.max(), Some(5));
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
