//! Rough readings: of benchmarks that should not have changed, and of a study that is stopped.

use super::*;

/// What the study found, and the milliseconds that it took.
fn unreached(models: [Model; 2], noise: Noise, seed: u64) -> (Measured, f64) {
    let mut simulation = Simulation::new(models, noise, seed);
    simulation.scrutiny = Scrutiny::Rough;
    (simulation.measure(), simulation.now().as_secs_f64() * 1e3)
}

#[test]
fn equal_code_agrees_within_50_ms() {
    let noise = noise!(luck: 0.02, wild: 0.05, stolen_after: 50e6, placement: Some(0.03));
    for form in FORMS {
        for iteration in [1.0, 1e3, 1e6, 1e7] {
            let model = model!(form, iteration, allocs: |n| n, bytes: 8);
            let all = (0..200).map(|seed| unreached([model.clone(), model.clone()], noise, seed));
            let (found, times): (Vec<_>, Vec<f64>) = all.unzip();
            let mean_ms = times.iter().sum::<f64>() / 200.0;
            let agreed = found.iter().filter(|it| it.is_rough).count();
            assert!(
                agreed >= 196 && mean_ms < 50.0,
                "{form:?} {iteration}: {agreed}, {mean_ms}"
            );
        }
    }
}

#[test]
fn a_plain_rise_in_time_or_allocations_is_measured_in_full() {
    for form in FORMS {
        let base = model!(form);
        for head in [slower(20.0, &base), model!(form, allocs: |n| n)] {
            let (measured, _) = unreached([base.clone(), head], IDLE, 1);
            assert!(!measured.is_rough && measured.rows.iter().any(|row| row.fails_gate));
        }
    }
}

#[test]
fn noise_costs_little_time_and_leaves_nothing_undecided() {
    let threaded = model!(iteration: 1e6, consumer: 1e3);
    let all = (0..100).map(|seed| {
        unreached(
            [threaded.clone(), threaded.clone()],
            noise!(luck: 0.4),
            seed,
        )
    });
    let (found, times): (Vec<_>, Vec<f64>) = all.unzip();
    assert!(
        found
            .iter()
            .flat_map(|it| &it.rows)
            .all(|row| row.is_decided && !row.fails_gate)
    );
    assert!(times.iter().sum::<f64>() / 100.0 < 400.0, "{times:?}");
}

#[test]
fn a_rough_reading_keeps_to_the_count_and_one_program_is_probed_once() {
    for count in [1, 2, 7, 5000] {
        let mut simulation = Simulation::new([plain(), plain()], IDLE, 1);
        simulation.settings.horizon = Horizon::Iterations(count);
        simulation.scrutiny = Scrutiny::None;
        assert!((1..=count).contains(&simulation.measure().iterations));
        assert_eq!(simulation.starts.len(), 1);
    }
}

#[test]
fn a_study_that_is_stopped_has_a_reading_and_no_verdict() {
    let mut simulation = Simulation::new([plain(), slower(50.0, &plain())], IDLE, 1);
    let measured = simulation.study(Study::is_probed).unwrap();
    let time = unit_of(&measured, TIME);
    assert!(measured.is_rough && !time.fails_gate && (time.change.center - 50.0).abs() < 15.0);
}
