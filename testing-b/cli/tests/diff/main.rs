//! `cargo testb diff` with real git, cargo and workers. The benchmarks' clock is fake.

mod explain;
mod gate;
mod memory;
mod output;
mod plain_run;
#[cfg(target_os = "linux")]
mod processes;
mod repository;
mod schedule;

use std::fs;
use std::process::Command;

use scratch::{Outcome, assert_has};
use serde_json::{Value, json};

use crate::repository::{REPO, against, binaries};

/// Checks the exit code, and returns standard output and standard error.
#[track_caller]
fn run(mut command: Command, code: i32) -> (String, String) {
    let outcome = Outcome::of(&mut command).exits(code);
    (outcome.stdout, outcome.stderr)
}

#[track_caller]
fn report(mut command: Command, code: i32) -> Value {
    command.arg("-format=json");
    serde_json::from_str(&run(command, code).0).unwrap()
}

/// A line for each result in one of `units`.
fn results(report: &Value, units: &[&str]) -> Vec<String> {
    let line = |result: &Value| {
        let [name, unit, verdict] =
            ["name", "unit", "verdict"].map(|k| result[k].as_str().unwrap());
        let [base, head] = ["base", "head"].map(|key| result[key].as_f64().unwrap());
        (units.contains(&unit)).then(|| format!("{name} {base:.1} {head:.1} {unit} {verdict}"))
    };
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(line)
        .collect()
}

#[test]
fn revisions_are_built_apart_and_the_repository_is_left_alone() {
    // This waits for the binaries, so that no other test copies one while it is rebuilt.
    run(binaries("-bench=Steady"), 0);
    let state = || {
        let lines = [
            "--no-optional-locks status --short --ignored",
            "worktree list",
            "reflog",
        ];
        (
            lines.map(|line| REPO.git(line)),
            fs::read(REPO.root.join(".git/index")).unwrap(),
        )
    };
    let before = state();

    let (_, errors) = run(against("HEAD~1"), 2);
    assert_has(&errors, "no_such_name");
    assert_has(&errors, "Error: base: the benchmarks did not build");
    assert_has(
        &run(against("nowhere"), 2).1,
        "git knows no commit `nowhere`",
    );
    assert_eq!(
        results(&report(against("-bench=Units -p app"), 1), &["ns/op"]),
        ["BenchmarkUnits 100.0 110.0 ns/op worse"]
    );
    let (_, errors) = run(against("-bench=Steady"), 0);
    assert!(!errors.contains("Compiling"), "{errors}");
    assert_eq!(state(), before);
    assert!(!REPO.beside("target/debug").exists());
}

#[test]
fn every_form_is_measured_without_its_untimed_work() {
    let report = report(binaries("-bench=Forms -skip=/iter_with -cpu=2"), 1);
    let names = ["classic", "looping", "nested/100%_iter", "parallel"];
    assert_eq!(
        results(&report, &["ns/op"]),
        names.map(|name| format!("BenchmarkForms/{name}-2 100.0 110.0 ns/op worse"))
    );
    assert!(
        (results(&report, &["allocs/op"]).iter())
            .all(|line| line.ends_with("0.0 0.0 allocs/op same"))
    );
}

#[test]
fn each_cpu_value_is_a_benchmark_and_shards_split_them() {
    let shard = |flag: &str, code| {
        let command = binaries(&format!("-bench=Forms/iter_with -cpu=1,2 -shard={flag}"));
        results(&report(command, code), &["ns/op"])
    };
    assert_eq!(
        shard("1/3", 1),
        ["BenchmarkForms/iter_with 100.0 110.0 ns/op worse"]
    );
    assert_eq!(
        shard("2/3", 1),
        ["BenchmarkForms/iter_with-2 100.0 110.0 ns/op worse"]
    );
    assert_eq!(shard("3/3", 0), [""; 0]);
}

#[test]
fn each_unit_has_its_direction_and_its_threshold() {
    let report = report(binaries("-bench=Units -threshold=ns/op=11%,rows/s=off"), 0);
    assert_eq!(
        results(&report, &["MB/s", "rows/s", "<misses>|op"]),
        [
            "BenchmarkUnits 10000.0 9090.9 MB/s worse",
            "BenchmarkUnits 4.0 1.0 <misses>|op better",
            "BenchmarkUnits 10000000.0 9090909.1 rows/s worse",
        ]
    );
    assert_eq!(
        report["results"][2],
        json!({
            "name": "BenchmarkUnits", "unit": "<misses>|op", "base": 4.0, "head": 1.0,
            "change": -75.0, "low": -75.0, "high": -75.0, "verdict": "better",
            "decided": true, "fails": false, "causes": [], "unchanged": false, "accepted": false,
            "reached_by": report["results"][0]["reached_by"], "benches": "same", "against": null,
            "threshold": 2.0, "worst_case": -75.0, "exact": true, "repeats_time": false,
            "settling_budget": null,
        })
    );
    let (_, errors) = run(
        binaries("-bench=Units -threshold=11,ns=5 -higher=<misses>|op"),
        1,
    );
    assert_has(&errors, "Warning: no result has the unit `ns`");
}

#[test]
fn an_allocation_in_every_tenth_iteration_fails_and_growth_does_not() {
    let report = report(binaries("-bench=Allocates|Steady"), 1);
    assert_eq!(
        results(&report, &["allocs/op"]),
        [
            "BenchmarkAllocates 0.0 0.1 allocs/op worse",
            "BenchmarkSteady 0.0 0.0 allocs/op same"
        ]
    );
    assert_eq!(report["results"][2]["change"], Value::Null);
}

#[test]
fn added_and_removed_benchmarks_pass_but_a_skip_on_one_side_or_nothing_compared_does_not() {
    let report = report(binaries("-bench=Steady|New|Old|Broken/skips"), 2);
    assert_eq!(report["added"], json!(["BenchmarkNew"]));
    assert_eq!(report["removed"], json!(["BenchmarkOld"]));
    assert_eq!(report["skipped"], json!(["BenchmarkBroken/skips"]));
    run(binaries("-bench=Steady|New|Old"), 0);
    run(
        binaries("-bench=Steady|Broken/skips -accept=Broken/skips"),
        0,
    );
    assert_has(&run(binaries("-bench=New"), 2).0, "Nothing was compared");
}

#[test]
fn every_format_keeps_names_as_text() {
    let page = REPO.beside("page.html");
    let mut command = binaries("-bench=Units|New");
    command.arg("-html").arg(&page);
    let text = run(command, 1).0;
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&words, "BenchmarkUnits sec/op 100.0n 110.0n +10.00% exact");
    assert_has(&text, "Added: BenchmarkNew\n");
    assert_has(&words, "exact worse, fails");
    assert!(text.ends_with("\nFAIL: 1 worse\n"), "{text}");
    assert_has(
        &fs::read_to_string(page).unwrap(),
        r#">&lt;misses&gt;|op</td><td class="value" data-label="base">4.000</td>"#,
    );
    let markdown = run(binaries("-bench=Units -format=markdown"), 1).0;
    assert_has(
        &markdown,
        r"| &lt;misses&gt;\|op | 4.000 | 1.000 | -75.00% |",
    );
}

#[test]
fn a_broken_benchmark_fails_closed_and_the_others_are_still_compared() {
    let (text, errors) = run(binaries("-bench=Broken|Steady -skip=/hangs"), 2);
    for part in [
        "Error: BenchmarkBroken/fails: head: failed\n",
        "out of cheese",
        "out of range",
        "Error: BenchmarkBroken/exits: head: ended early",
        "last words",
        "Error: BenchmarkBroken/at_once: base: failed\n",
    ] {
        assert_has(&errors, part);
    }
    assert!(
        text.ends_with("\nINCOMPLETE: 4 errors, 1 skipped on one side, 1 the same\n")
            && !text.contains("Added"),
        "{text}"
    );
}

#[test]
fn what_cannot_be_judged_exits_with_2() {
    for (flags, cause) in [
        (
            "-bench=Broken/hangs -timeout=1s",
            "hung: no reply within 1s",
        ),
        ("-bench=Nothing", "no benchmark matches"),
        ("-bench=New|Old", "no benchmark that matches is in both"),
        ("-bench=Steady -benchtime=0x", "for -benchtime"),
        ("-bench=(", "invalid regexp"),
        (
            "-head-bin=Cargo.toml",
            "Cargo.toml is not a testing-b benchmark binary",
        ),
        ("-threshold=-1", "write a percentage"),
        ("-p app", "cannot be used with"),
    ] {
        assert_has(&run(binaries(flags), 2).1, cause);
    }
}

#[test]
fn what_later_iterations_pay_is_in_the_verdict() {
    let report = report(binaries("-bench=Late -benchtime=20000x -jobs=2"), 1);
    assert_eq!(
        results(&report, &["ns/op"]),
        ["classic", "iter"].map(|form| format!("BenchmarkLate/{form} 100.0 130.0 ns/op worse"))
    );
    assert_eq!(report["iterations"]["BenchmarkLate/iter"], 20_000);
    assert_eq!(report["passed"], false);
    run(binaries("-bench=Late -benchtime=4000x"), 0);
}

#[test]
fn a_reset_erases_earlier_iterations_and_no_loop_runs_past_its_count() {
    assert_eq!(
        results(
            &report(binaries("-bench=Warm -benchtime=500x"), 1),
            &["ns/op"]
        ),
        ["BenchmarkWarm 400.0 440.0 ns/op worse"]
    );
}

#[test]
fn a_threshold_with_a_pattern_is_for_those_benchmarks_only() {
    let report = report(
        binaries("-bench=Forms/classic|Forms/looping -threshold=Forms/loop:15"),
        1,
    );
    let fails: Vec<_> = (report["results"].as_array().unwrap().iter())
        .filter(|result| result["fails"] == true)
        .map(|result| &result["name"])
        .collect();
    assert_eq!(fails, ["BenchmarkForms/classic"]);
    let (_, errors) = run(binaries("-bench=Steady -threshold=Stedy:5"), 0);
    assert_has(&errors, "Warning: no result matches `Stedy`");
}

#[test]
fn a_wide_interval_is_called_undecided() {
    let erratic = |flags: &str| {
        let mut command = binaries(&format!("-bench=Erratic -benchtime=2x -budget=1ms{flags}"));
        command.env("TURN_FILE", REPO.beside("turn"));
        command
    };
    let (text, _) = run(erratic(""), 2);
    assert_has(&text, "  in doubt\n");
    assert_has(&text, "or -budget=");
    assert_has(&text, "threshold = \"BenchmarkErratic:ns/op=");
    assert!(
        text.lines().last().unwrap().starts_with("INCOMPLETE"),
        "{text}"
    );
    let report = report(erratic(" -strict"), 2);
    let time = &report["results"][0];
    assert_eq!(
        (&time["verdict"], &time["decided"]),
        (&json!("same"), &json!(false))
    );
    assert_eq!(report["passed"], false);
}

#[test]
fn a_removed_benchmark_passes_unless_the_gate_is_strict() {
    let (text, _) = run(binaries("-bench=Steady|Old -strict"), 2);
    assert_has(&text, "Not passed under -strict: BenchmarkOld was removed");
    run(binaries("-bench=Steady|New -strict"), 0);
}

#[test]
fn the_table_has_failures_first_a_geomean_and_no_row_that_repeats_the_time() {
    let flags = "-bench=Steady|Late/iter|Units -benchtime=5000x -threshold=Units:off -v";
    let (text, _) = run(binaries(flags), 1);
    // The title names the binaries, so their paths decide how many lines it takes.
    let table = text.split("\n\n").nth(1).unwrap();
    let rows: Vec<_> = (table.lines().skip(1))
        .map(|row| row.split_whitespace().take(2).collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows[..4],
        [
            "BenchmarkLate/iter sec/op",
            "BenchmarkUnits sec/op",
            "BenchmarkUnits rows/s",
            "BenchmarkUnits <misses>|op"
        ]
    );
    let geomean = text
        .lines()
        .find(|line| line.starts_with("geomean"))
        .unwrap();
    assert!(
        geomean.ends_with("+12.66%") && !text.contains('\x1b'),
        "{text}"
    );

    let mut coloured = binaries(flags);
    coloured.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR");
    assert_has(&run(coloured, 1).0, "\x1b[31mFAIL");
}

#[test]
fn one_process_serves_the_benchmarks_behind_a_slow_setup() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut command = binaries("-bench=SharedSetup -benchtime=20x -jobs=1");
    command.env("SETUP_LOG", log.path());
    assert_eq!(results(&report(command, 0), &["ns/op"]).len(), 8);
    // A process for each side of a listing, a probe, the pass and a few more rounds.
    let setups = fs::read(&log).unwrap().len();
    assert!(setups < 30, "{setups}");
}
