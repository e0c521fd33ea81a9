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
