use serde_json::{Value, json};

use super::*;

#[test]
fn events_have_the_shape_of_go_test_json_and_results_have_numbers() {
    let run = run("-bench=. -benchtime=4x -cpu=2 -json", |b, clock| {
        b.run("\"ok\"", |b| {
            clock.work(b, 250);
            b.report_metric(f64::NAN, "odd");
        });
        b.run("skipped", |b| b.skip_now());
        b.run("failed", |b| b.fail());
    });
    let events: Vec<Value> = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        events
            .iter()
            .all(|event| event["Package"] == "tests" && event["Time"].is_string())
    );

    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let steps = events.iter().filter(|event| event["Action"] != "output");
    let steps: Vec<_> = steps
        .map(|event| text(&event["Action"]) + " " + &text(&event["Test"]))
        .collect();
    assert_eq!(
        steps,
        [
            "start ",
            "run BenchmarkA",
            "run BenchmarkA/\"ok\"",
            "run BenchmarkA/skipped",
            "skip BenchmarkA/skipped",
            "run BenchmarkA/failed",
            "fail BenchmarkA/failed",
            "fail BenchmarkA",
            "fail ",
        ]
    );
    assert!(events.last().unwrap()["Elapsed"].is_number());

    let result = events
        .iter()
        .find(|event| event["Result"].is_object())
        .unwrap();
    let metrics = json!({"ns/op": 250, "odd": null});
    assert_eq!(
        result["Result"],
        json!({"Name": "BenchmarkA/\"ok\"", "Procs": 2, "N": 4, "Metrics": metrics})
    );
    assert!(text(&result["Output"]).contains("250.0 ns/op"));
}
