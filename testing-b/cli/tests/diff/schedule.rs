//! What is measured when, and what becomes of a comparison that is cut short or meets a fault.

use scratch::{Scratch, assert_has};
use serde_json::json;

use crate::repository::binaries;
use crate::{report, results, run};

#[test]
fn benchmarks_may_come_in_another_order_in_each_process() {
    let report = report(binaries("-bench=Unordered"), 1);
    let mut times = results(&report, &["ns/op"]);
    times.sort();
    assert_eq!((times.len(), &report["errors"]), (5, &json!([])));
    assert_eq!(
        times[4],
        "BenchmarkUnordered/slower 100.0 110.0 ns/op worse"
    );
}

#[test]
fn an_earlier_benchmark_that_skips_does_not_end_a_later_one() {
    let flags = "-bench=Broken/skips|Late/iter -benchtime=4000x -shard=2/2";
    assert_eq!(
        results(&report(binaries(flags), 0), &["ns/op"]),
        ["BenchmarkLate/iter 100.0 90.0 ns/op better"]
    );
}

#[test]
fn a_failure_in_one_process_only_is_an_error() {
    for start in ["2", "3", "4"] {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = binaries("-bench=Flaky");
        command
            .env("START_LOG", log.path())
            .env("FAILING_START", start);
        assert_has(&run(command, 2).1, "a race");
    }
}

#[test]
fn failfast_explains_the_first_failure_and_shows_rough_readings_of_the_rest() {
    let flags = "-bench=Allocates|Steady -failfast -explain=failed -jobs=1";
    let report = report(binaries(flags), 1);
    assert_eq!(report["unmeasured"], json!(["BenchmarkSteady"]));
    assert_eq!(report["rough"][0]["head"], 100.0);
    let mut results = report["results"].as_array().unwrap().iter();
    assert!(
        results.any(|it| it["fails"] == true && it["causes"] != json!([])),
        "{report}"
    );

    // A second run stops at the same failure, and does not go on from there.
    let (text, errors) = run(binaries(flags), 1);
    assert_has(
        &errors,
        "Measuring 2 of 2 benchmarks, which should take about ",
    );
    assert_has(&text, "Rough first readings");
    assert!(text.lines().last().unwrap().starts_with("FAIL"), "{text}");
}

#[test]
fn a_target_that_panics_or_returns_early_leaves_the_others_to_be_compared() {
    let repo = Scratch::new();
    let table = |name| format!("[[bench]]\nname = '{name}'\nharness = false\n");
    repo.manifest(&(table("panics") + &table("returns")));
    for (target, action) in [("panics", "panic!(\"no data\")"), ("returns", "return")] {
        let early = format!("{{ if std::hint::black_box(true) {{ {action} }} testing_b");
        let source = scratch::bench(target, "1").replace("{ testing_b", &early);
        repo.write(&format!("benches/{target}.rs"), &source);
    }
    repo.commit("v1");
    repo.cost(200);
    let outcome = repo.diff("");
    outcome
        .is(1, "Work 100 200")
        .notes("app/returns returned from `main`");
    assert_has(&outcome.report()["errors"].to_string(), "no data");
    repo.cost(100);
    repo.diff("").exits(2);
    repo.diff("--bench-target=work --bench-target=returns")
        .exits(0);
}
