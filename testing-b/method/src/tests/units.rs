//! Units other than the time.

use super::*;

#[test]
fn a_metric_from_the_benchmarks_own_clock_does_not_count_the_other_sides_turns() {
    let base = model!(has_own_clock: true, untimed_iteration: 100.0);
    let rate = compare(base.clone(), slower(300.0, &base), "req/s");
    assert!(
        rate.fails_gate && (rate.change.center + 73.0).abs() < 10.0,
        "{rate:?}"
    );
}

#[test]
fn a_unit_that_fails_does_not_wait_for_a_noisy_time() {
    let base = model!(iteration: 1e6, consumer: 1e3, allocs: |n| n);
    let head = Model {
        allocs: |n| n * 1000,
        ..base.clone()
    };
    let mut simulation = Simulation::new([base.clone(), head.clone()], noise!(luck: 0.3), 1);
    assert!(unit_of(&simulation.study(Study::has_failure).unwrap(), "B/op").fails_gate);
    assert!(
        simulation.now().as_secs_f64() < 3.5,
        "{:?}",
        simulation.now()
    );
    assert!(trials(&[base, head], noise!(luck: 0.3), 10).1 < 5.0);
}

#[test]
fn a_count_that_varies_widely_and_has_risen_a_thousandfold_fails() {
    let base = model!(allocs: |n| n, allocs_spread: 1.0);
    let head = model!(allocs: |n| n * 1000, allocs_spread: 1.0);
    let mut simulation = Simulation::new([base, head], IDLE, 1);
    let bytes = unit_of(&simulation.study(Study::has_failure).unwrap(), "B/op");
    assert!(bytes.fails_gate, "{bytes:?}");
    assert!(simulation.rounds(Errand::Short) <= 4 && simulation.rounds(Errand::Long) == 1);
}

#[test]
fn a_late_rise_in_a_count_that_varies_is_not_taken_for_luck() {
    let base = model!(allocs: |n| n * 100, allocs_spread: 0.05);
    let head = model!(allocs: |n| n * 100 + n.saturating_sub(10_000) * 8, allocs_spread: 0.05);
    for seed in 0..20 {
        let measured = Simulation::new([base.clone(), head.clone()], IDLE, seed).measure();
        assert_eq!(
            unit_of(&measured, "allocs/op").verdict,
            Verdict::Worse,
            "{seed}"
        );
    }
}

#[test]
fn allocations_of_later_iterations_count() {
    for form in FORMS {
        let base = model!(form, iteration: 1e5, allocs: |n| n);
        let head = model!(form, iteration: 1e5, allocs: |n| n + n.saturating_sub(500) * 10);
        let allocs = compare(base, head, "allocs/op");
        assert!(allocs.fails_gate && allocs.change.is_exact(), "{allocs:?}");
        assert!(
            allocs.values.base == 1.0 && allocs.values.head > 9.0,
            "{allocs:?}"
        );
    }
}

#[test]
fn one_allocation_in_ten_iterations_fails_the_gate() {
    for form in [Form::Loop, Form::Call] {
        let base = Model {
            form,
            iteration: 25e3,
            ..plain()
        };
        let head = Model {
            allocs: |n| n / 10,
            ..base.clone()
        };
        let allocs = compare(base, head, "allocs/op");
        assert!(
            allocs.fails_gate && (allocs.values.head - 0.1).abs() < 5e-3,
            "{allocs:?}"
        );
    }
}

#[test]
fn one_more_allocation_among_many_is_exact() {
    let with = |allocs| Model { allocs, ..plain() };
    let allocs = compare(with(|n| n * 1000), with(|n| n * 1001), "allocs/op");
    assert_eq!((allocs.verdict, allocs.fails_gate), (Verdict::Worse, false));
    assert_eq!([allocs.change.low, allocs.change.high], [0.1, 0.1]);
}

#[test]
fn growth_and_setup_allocations_are_no_change() {
    let growing = Model {
        allocs: |n| u64::from((n + 1).ilog2()),
        ..plain()
    };
    let classic = Model {
        form: Form::Call,
        ..plain()
    };
    let with_setup = Model {
        setup_allocs: 500.0,
        ..classic.clone()
    };
    for (base, head) in [(plain(), growing), (classic, with_setup)] {
        let allocs = compare(base, head, "allocs/op");
        assert_eq!(
            (allocs.verdict, allocs.values),
            (Verdict::Same, Both::new(0.0, 0.0))
        );
    }
}

#[test]
fn a_rate_from_the_timer_mirrors_the_time() {
    for form in FORMS {
        let base = model!(form, rows: 10.0);
        let measured = Simulation::new([base.clone(), slower(100.0, &base)], IDLE, 1).measure();
        let rate = unit_of(&measured, "rows/s");
        assert!(rate.mirrors_time && rate.fails_gate, "{rate:?}");
        assert!(
            (rate.values.base * unit_of(&measured, TIME).values.base / 1e10 - 1.0).abs() < 0.01
        );
    }
}

#[test]
fn throughput_follows_both_time_and_bytes() {
    let base = Model {
        bytes: 1000,
        ..plain()
    };
    let head = Model {
        bytes: 4000,
        ..slower(100.0, &base)
    };
    let throughput = compare(base, head, "MB/s");
    assert_eq!(
        (throughput.verdict, throughput.mirrors_time),
        (Verdict::Better, false)
    );
    assert!(
        (throughput.change.center - 100.0).abs() < 2.0,
        "{throughput:?}"
    );
}

#[test]
fn custom_metrics_replace_hide_or_are_left_out() {
    let with = |metrics: &[(&str, f64)]| Model {
        metrics: metrics
            .iter()
            .map(|&(unit, value)| (unit.to_owned(), value))
            .collect(),
        ..plain()
    };
    let base = with(&[("ns/op", 0.0), ("B/op", 10.0), ("x", f64::NAN), ("z", -2.0)]);
    let head = with(&[
        ("ns/op", 0.0),
        ("B/op", 5.0),
        ("x", 1.0),
        ("y", 1.0),
        ("z", -1.0),
    ]);
    let measured = Simulation::new([base, head], IDLE, 1).measure();
    let changes: Vec<_> = (measured.rows.iter())
        .map(|unit| (unit.unit.as_str(), unit.change.center))
        .collect();
    assert_eq!(changes, [("z", -50.0), ("B/op", -50.0), ("allocs/op", 0.0)]);
    assert_eq!(unit_of(&measured, "z").verdict, Verdict::Worse);
    assert_eq!(measured.left_out, ["x", "y"]);
}

#[test]
fn every_change_follows_from_its_values() {
    let base = model!(bytes: 100, rows: 3.0, allocs: |n| n * 7 / 3, peak: |_, _| 4e3);
    let head = Model {
        allocs: |n| n * 3,
        peak: |_, _| 9e3,
        ..slower(37.0, &base)
    };
    let rows = Simulation::new([base, head], noise!(luck: 0.02), 1)
        .measure()
        .rows;
    assert_eq!(rows.len(), 6);
    for row in rows {
        let change = 100.0 * (row.values.head / row.values.base - 1.0);
        assert!((row.change.center - change).abs() < 1e-9, "{row:?}");
    }
}

#[test]
fn only_what_every_round_repeats_to_the_last_digit_is_exact() {
    let with = |allocs| model!(allocs);
    let is_exact = |head, unit| compare(with(|n| n * 9), with(head), unit).is_exact;
    assert!(is_exact(|n| n * 9, "allocs/op") && is_exact(|n| n * 10, "allocs/op"));
    assert!(!is_exact(|n| n * 9 + n.min(1), "allocs/op") && !is_exact(|n| n * 9, TIME));
}

#[test]
fn a_measurement_of_the_suites_own_is_judged_in_place_of_the_time() {
    let base = model!(has_own_clock: true, metrics: [(TIME.to_owned(), 0.0)].into());
    let measured = Simulation::new([base.clone(), slower(50.0, &base)], IDLE, 1).measure();
    assert!(measured.rows.iter().all(|row| row.unit != TIME));
    assert!(unit_of(&measured, "req/s").fails_gate);
}

#[test]
fn a_count_that_only_long_rounds_show_does_not_wait_for_a_noisy_time() {
    let late = model!(allocs: |n| n + 100 * n.saturating_sub(100_000), allocs_spread: 0.1);
    let sides = [model!(allocs: |n| n, allocs_spread: 0.1), late];
    for seed in 0..10 {
        let mut simulation = Simulation::new(sides.clone(), noise!(luck: 0.1), seed);
        let measured = simulation.study(Study::has_failure).unwrap();
        assert!(unit_of(&measured, "allocs/op").fails_gate);
        assert!(simulation.rounds(Errand::Short) <= 24, "{seed}");
    }
}
