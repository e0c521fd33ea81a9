//! How often the 99% interval of equal code misses zero, under each kind of noise.

use std::io::{self, Write};

use super::*;

/// Long enough that a round has few slices to simulate, and short enough for a whole opening.
const ITERATION_NS: f64 = 250e3;

fn kinds_of_noise() -> Vec<(&'static str, Model, Noise)> {
    let steady = model!(iteration: ITERATION_NS);
    let on_machines = [
        ("an idle machine", IDLE),
        ("a busy machine", BUSY),
        ("time that the host steals", noise!(stolen_after: 50e6)),
        ("a core that changes speed", noise!(flips_after: 30e6)),
        ("luck of 1% in a process", noise!(luck: 0.01, wild: 0.05)),
        ("luck of 5% in a process", noise!(luck: 0.05)),
        ("luck that lingers", noise!(lingering_luck: 0.01)),
        ("a speed that wanders", noise!(wandering: 0.03)),
        ("a CPU clock that ticks", noise!(cpu_tick: 10e6)),
        ("placement", noise!(placement: Some(0.015))),
        (
            "a few very slow link orders",
            noise!(placement: Some(0.005), cliffs: 0.04),
        ),
    ];
    let of_benchmarks = [
        (
            "the classic form",
            model!(iteration: ITERATION_NS, form: Form::Call),
            BUSY,
        ),
        (
            "threads",
            model!(iteration: ITERATION_NS, consumer: 1e5),
            noise!(jitter: 0.05),
        ),
        (
            "one side after the other",
            model!(iteration: ITERATION_NS, sleeps: |n| n as f64 * 5e5),
            IDLE,
        ),
        (
            "a few slow processes",
            model!(iteration: ITERATION_NS, unlucky: 0.1),
            IDLE,
        ),
        (
            "long rounds alone",
            model!(iteration: 30e6),
            noise!(luck: 0.01, placement: Some(0.005)),
        ),
    ];
    let on_machines = on_machines.map(|(name, noise)| (name, steady.clone(), noise));
    on_machines.into_iter().chain(of_benchmarks).collect()
}

fn misses(times: &[Row]) -> usize {
    let has_missed = |time: &&Row| time.change.low > 0.0 || time.change.high < 0.0;
    times.iter().filter(has_missed).count()
}

#[test]
fn the_interval_seldom_misses() {
    let mut all = Vec::new();
    for (_, model, noise) in kinds_of_noise() {
        all.extend(trials(&[model.clone(), model], noise, 25).0);
    }
    assert!(misses(&all) * 1000 <= 15 * all.len(), "{}", misses(&all));
}

#[test]
#[ignore = "takes minutes; run `make calibration`"]
fn the_interval_seldom_misses_under_each_kind_of_noise() {
    const PAIRS: usize = 10_000;
    let mut most = 0;
    for (name, model, noise) in kinds_of_noise() {
        let (times, seconds) = trials(&[model.clone(), model], noise, PAIRS as u64);
        let (missed, wrong) = (misses(&times), verdicts(&times));
        let undecided = times.iter().filter(|time| !time.is_decided).count();
        writeln!(
            io::stdout(),
            "{name:26} of {PAIRS}: {missed:3} missed, {wrong:3} false verdicts, \
             {undecided:4} undecided, {seconds:4.1} s each"
        )
        .unwrap();
        most = most.max(missed);
    }
    assert!(most * 1000 <= 15 * PAIRS);
}
