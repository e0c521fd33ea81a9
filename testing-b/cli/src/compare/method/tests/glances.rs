//! Glances at benchmarks that should not have changed.

use super::*;

/// What a glance found, and the milliseconds that it took.
fn glance_at(models: [Model; 2], noise: Noise, seed: u64) -> (Option<glance::Glance>, f64) {
    let mut simulation = Simulation::new(models, noise, seed);
    let (settings, random) = (simulation.settings.clone(), fastrand::Rng::with_seed(seed));
    let found = glance(&mut simulation, "BenchmarkA", &settings, random).unwrap();
    (found, simulation.now().as_secs_f64() * 1e3)
}

#[test]
fn equal_code_agrees_within_50_ms() {
    let noise = noise!(luck: 0.02, wild: 0.05, stolen_after: 50e6, placement: Some(0.03));
    for form in FORMS {
        for iteration in [1.0, 1e3, 1e6, 1e7] {
            let model = model!(form, iteration, allocs: |n| n, bytes: 8);
            let all = (0..200).map(|seed| glance_at([model.clone(), model.clone()], noise, seed));
            let (found, times): (Vec<_>, Vec<f64>) = all.unzip();
            let mean_ms = times.iter().sum::<f64>() / 200.0;
            let agreed = found.iter().flatten().count();
            assert!(
                agreed >= 196 && mean_ms < 50.0,
                "{form:?} {iteration}: {agreed}, {mean_ms}"
            );
            let mut rows = found.iter().flatten().flat_map(|glance| &glance.rows);
            assert!(rows.all(|row| row.verdict == Verdict::Same && row.is_decided));
        }
    }
}

#[test]
fn a_plain_change_in_time_or_allocations_asks_for_a_full_measurement() {
    for form in FORMS {
        let base = model!(form);
        for head in [
            slower(20.0, &base),
            slower(-20.0, &base),
            model!(form, allocs: |n| n),
        ] {
            assert!(glance_at([base.clone(), head], IDLE, 1).0.is_none());
        }
    }
}

#[test]
fn a_glance_keeps_to_the_count_and_gives_threads_their_cores() {
    for count in [1, 2, 7, 5000] {
        let mut simulation = Simulation::new([plain(), plain()], IDLE, 1);
        simulation.settings.horizon = Horizon::Iterations(count);
        let (settings, random) = (simulation.settings.clone(), fastrand::Rng::with_seed(1));
        let found = glance(&mut simulation, "BenchmarkA", &settings, random).unwrap();
        assert!((1..=count).contains(&found.unwrap().iterations));
    }
    let parallel = model!(form: Form::Parallel);
    let mut simulation = Simulation::new([parallel.clone(), parallel], IDLE, 1);
    let (settings, random) = (simulation.settings.clone(), fastrand::Rng::with_seed(1));
    assert!(
        glance(&mut simulation, "BenchmarkA", &settings, random)
            .unwrap()
            .is_some()
    );
    assert_eq!(simulation.starts.last().unwrap().cores, Cores::All);
}
