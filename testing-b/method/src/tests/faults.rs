//! Benchmarks that crash: always, now and then, or because of how they are run.

use testing_b_model::Side;

use super::*;

type Crashes = fn(Start, usize, bool) -> bool;

/// The study of a head that is half as slow again.
fn study(form: Form, crashes: Crashes, has_history: bool) -> rig::Result<Measured> {
    let sides = [
        model!(form, allocs: |n| n),
        slower(50.0, &model!(form, allocs: |n| n, crashes)),
    ];
    let mut simulation = Simulation::new(sides, IDLE, 1);
    simulation.has_history = has_history;
    simulation.study(|_| false)
}

#[test]
fn a_crash_in_any_one_process_or_in_all_is_an_error() {
    let crashes: [Crashes; 7] = [
        |start, _, _| start.link_order() == 2,
        |_, _, _| true,
        |_, lives, _| lives == 0,
        |_, lives, _| lives == 1,
        |_, lives, _| lives == 4,
        |start, _, _| start.errand == Errand::Short && start.number == 1,
        |start, _, _| start.errand == Errand::Memory && start.number == 0,
    ];
    for (crashes, has_history) in crashes.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let error = study(Form::Loop, crashes, has_history).unwrap_err();
        assert_eq!(error.side, Some(Side::Head));
    }
}

#[test]
fn sides_that_collide_are_judged_one_after_the_other() {
    for form in FORMS {
        let both = model!(form, allocs: |n| n, crashes: |_, _, is_other_alive| is_other_alive);
        let measured = Simulation::new([both.clone(), slower(50.0, &both)], IDLE, 1).measure();
        assert!(measured.sides_collide && unit_of(&measured, TIME).fails_gate);
    }
}

#[test]
fn a_benchmark_that_crashes_without_the_earlier_ones_always_gets_them() {
    for form in FORMS {
        let measured = study(form, |start, _, _| start.history != History::Full, true).unwrap();
        assert!(measured.needs_history && !measured.sides_collide);
        assert!(unit_of(&measured, TIME).fails_gate);
    }
}

#[test]
fn calls_stay_at_once_until_they_have_slept_twice() {
    use crate::plan::{Pairing, Plan, Surprise};

    let mut plan = Plan::new();
    plan.pairing = Pairing::AtOnce;
    let plans = std::iter::successors(Some(plan), |it| it.after(Surprise::Sleeps));
    let pairings = Vec::from_iter(plans.map(|it| it.pairing));
    assert_eq!(pairings, [Pairing::AtOnce, Pairing::AtOnce, Pairing::Turns]);
}
