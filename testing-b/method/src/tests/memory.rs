//! Peak memory and leaks.

use testing_b_model::{LEAK, PEAK};

use super::*;

type Peak = fn(u64, f64) -> f64;

fn simulation(peaks: [Peak; 2], seed: u64) -> Simulation {
    Simulation::new(peaks.map(|peak| model!(peak, allocs: |n| n)), IDLE, seed)
}

fn failures(peaks: [Peak; 2]) -> Vec<String> {
    let rows = simulation(peaks, 1).measure().rows.into_iter();
    rows.filter(|row| row.fails_gate)
        .map(|row| row.unit)
        .collect()
}

#[test]
fn more_live_memory_fails_and_a_few_bytes_do_not() {
    assert_eq!(failures([|_, _| 4096.0, |_, _| 65_536.0]), [PEAK]);
    assert_eq!(failures([|_, _| 8.0, |_, _| 200.0]), [""; 0]);
}

#[test]
fn a_leak_fails_however_large_the_peak_is() {
    assert_eq!(failures([|_, _| 8.0, |n, _| 8.0 * n as f64]), [PEAK]);
    assert_eq!(failures([|_, _| 1e9, |n, _| 1e9 + n as f64]), [LEAK]);
    // A cache that fills is no leak.
    assert_eq!(
        failures([|_, _| 1e9, |n, _| 1e9 + n.min(99_000) as f64]),
        [""; 0]
    );
}

#[test]
fn memory_that_is_first_kept_late_is_seen() {
    let kept: fn(u64) -> f64 = |n| 1e6 + n.saturating_sub(300_000).min(20_000) as f64 * 8.0;
    let head = model!(allocs: |n| n, held: kept, peak: |n, _| 8.0 + n.saturating_sub(300_000).min(20_000) as f64 * 8.0);
    assert!(compare(model!(allocs: |n| n, peak: |_, _| 8.0), head, PEAK).fails_gate);
}

#[test]
fn a_peak_that_varies_is_the_same_and_not_in_doubt() {
    let varying: Peak = |_, luck| 1e5 * (1.0 + luck);
    let is_same = |seed: &u64| {
        let peak = unit_of(&simulation([varying; 2], *seed).measure(), PEAK);
        peak.verdict == Verdict::Same && !peak.is_in_doubt() && !peak.is_exact
    };
    assert_eq!((0..20).filter(is_same).count(), 20);
    assert_eq!(failures([varying, |_, luck| 3e5 * (1.0 + luck)]), [PEAK]);
}

#[test]
fn a_few_bytes_of_noise_hide_no_rise_in_a_small_peak() {
    let peaks: [Peak; 2] = [|_, luck| 1000.0 + 8.0 * luck, |_, luck| 4000.0 + 8.0 * luck];
    assert_eq!(failures(peaks), [PEAK]);
}

#[test]
fn a_small_peak_that_varies_is_settled_at_once() {
    let mut simulation = simulation([|_, luck| 400.0 + 2000.0 * luck; 2], 1);
    let peak = unit_of(&simulation.measure(), PEAK);
    assert!(peak.is_decided && peak.verdict == Verdict::Same, "{peak:?}");
    assert!(simulation.rounds(Errand::Memory) <= 4);
}

#[test]
fn a_flat_peak_costs_two_brief_rounds_and_no_allocation_costs_one() {
    let cost = |mut simulation: Simulation| {
        simulation.measure();
        (
            simulation.rounds(Errand::Memory),
            simulation.now() < Duration::from_secs(2),
        )
    };
    assert_eq!(cost(simulation([|_, _| 64.0; 2], 1)), (2, true));
    assert_eq!(
        cost(Simulation::new([plain(), plain()], IDLE, 1)),
        (1, true)
    );
}

#[test]
fn a_noisy_peak_leaves_time_for_a_noisy_time() {
    let mut noise = IDLE;
    noise.luck = 0.2;
    let wild: Peak = |_, luck| 1e5 + 1e8 * luck.powi(8);
    for seed in 0..10 {
        let models = [wild; 2].map(|peak| model!(peak, allocs: |n| n));
        let mut simulation = Simulation::new(models, noise, seed);
        simulation.measure();
        let runs = simulation.starts.chunk_by(|a, b| a.errand == b.errand);
        let mut of_memory = runs.filter(|it| it[0].errand == Errand::Memory);
        let first = of_memory.next().unwrap().len();
        assert!(first <= 6, "{seed}: {first} in a row");
    }
}

#[test]
fn a_peak_that_takes_one_of_two_values_does_not_fail_equal_code() {
    let racy = model!(allocs: |n| n, peak: |_, luck| if luck < 0.5 { 1e5 } else { 2e5 });
    for seed in 0..40 {
        let measured = Simulation::new([racy.clone(), racy.clone()], IDLE, seed).measure();
        assert!(!unit_of(&measured, "peak-B").fails_gate, "{seed}");
    }
}
