//! What only a real process shows: `main!`, standard output, signals and exit codes.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

fn fixture(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_process"));
    command
        .args(["-benchtime=1x", "-cpu=1"])
        .args(args.split(' '));
    command
}

/// The exit code, standard output without the header and the padding, and standard error.
fn run(command: &mut Command) -> (i32, Vec<String>, String) {
    let output = command.output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let lines = stdout.lines().filter(|line| {
        !["goos:", "goarch:", "pkg:", "cpu:"]
            .iter()
            .any(|key| line.starts_with(key))
    });
    let lines = lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    (
        output.status.code().unwrap(),
        lines.collect(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

const QUICK: &str = "BenchmarkQuick 1 1.000 ns/op";

#[test]
fn benchmarks_are_named_and_kept_in_source_order() {
    let names = [
        "Quick",
        "Prints",
        "Zebra",
        "Aardvark",
        "Hangs",
        "Exits",
        "StrayPanic",
    ];
    assert_eq!(
        run(&mut fixture("-list=.")).1,
        names.map(|name| format!("Benchmark{name}"))
    );
}

#[test]
fn the_header_names_the_package() {
    let stdout = String::from_utf8(fixture("-bench=Quick").output().unwrap().stdout).unwrap();
    assert!(stdout.starts_with("goos: ") && stdout.contains("\npkg: testing-b-e2e\n"));
}

#[test]
fn two_benchmarks_with_one_name_are_refused_with_both_places() {
    let (code, stdout, stderr) = run(&mut Command::new(env!("CARGO_BIN_EXE_namesakes")));
    assert_eq!((code, stdout.len()), (1, 0));
    for part in ["BenchmarkSort", "namesakes.rs:5", "namesakes.rs:8"] {
        assert!(stderr.contains(part), "{stderr}");
    }
}

#[test]
fn flags_from_the_environment_come_first() {
    let (_, stdout, _) = run(fixture("-count=2").env("TESTING_B_FLAGS", " -bench=Quick  -count=5"));
    assert_eq!(stdout, [QUICK, QUICK, "PASS"]);
}

#[test]
fn a_pipe_gets_no_progress() {
    assert_eq!(
        run(&mut fixture("Quick")),
        (0, vec![QUICK.into(), "PASS".into()], String::new())
    );
}

#[test]
fn a_timeout_names_the_benchmark_and_keeps_earlier_results() {
    let (code, stdout, _) = run(&mut fixture("-bench=Quick|Hangs -timeout=1s"));
    assert_eq!(stdout[..2], [QUICK, "--- FAIL: BenchmarkHangs/inner"]);
    assert!(stdout[2].ends_with(": stuck"));
    assert_eq!(stdout[3..], ["timed out after 1s (-timeout)", "FAIL"]);
    assert_eq!(code, 1);
}

#[test]
fn a_result_is_out_before_the_next_benchmark_ends() {
    let mut child = fixture("-bench=Quick|Hangs")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let has_result = lines.any(|line| line.unwrap().ends_with("1.000 ns/op"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(has_result);
}

#[test]
fn a_panic_in_a_spawned_job_fails_its_benchmark() {
    let (code, stdout, _) = run(&mut fixture("-bench=Stray"));
    assert_eq!((code, &*stdout[0]), (1, "--- FAIL: BenchmarkStrayPanic"));
    assert!(stdout[1].ends_with("panic: stray"));
}

#[cfg(unix)]
mod printing {
    use super::*;

    #[test]
    fn a_result_line_stays_whole() {
        let result = "BenchmarkPrints 1 1.000 ns/op";
        let expected = ["line", "part", result, "line", "part", result, "PASS"];
        assert_eq!(run(&mut fixture("-bench=Prints -count=2")).1, expected);
    }

    #[test]
    fn prints_become_json_events() {
        let (_, stdout, _) = run(&mut fixture("-bench=Prints -json"));
        let events = stdout
            .iter()
            .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let printed =
            events.filter(|event| event["Output"] == "line\n" || event["Output"] == "part\n");
        assert_eq!(
            printed
                .map(|event| event["Test"].clone())
                .collect::<Vec<_>>(),
            ["BenchmarkPrints"; 2]
        );
    }

    #[test]
    fn what_is_printed_before_an_exit_arrives() {
        let (code, stdout, _) = run(&mut fixture("-bench=Exits"));
        assert_eq!((code, stdout), (7, vec!["last words".to_owned()]));
    }

    #[test]
    fn a_closed_pipe_ends_the_run_quietly() {
        let (_, writer) = std::io::pipe().unwrap();
        let (code, _, stderr) = run(fixture("-bench=Quick|Exits").stdout(writer));
        assert_eq!((code, &*stderr), (0, ""));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_full_device_is_an_error() {
        let full = std::fs::File::create("/dev/full").unwrap();
        let (code, _, stderr) = run(fixture("-bench=Quick").stdout(full));
        assert_eq!(code, 1);
        assert!(
            stderr.contains("cannot write output: No space left"),
            "{stderr}"
        );
    }
}
