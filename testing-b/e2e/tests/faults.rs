//! Benchmarks that are hard on the process, the options of `#[benchmark]`, and offered benchmarks.

use std::process::Command;

/// The exit code, the lines of standard output after the header, and standard error.
type Ended = (Option<i32>, Vec<String>, String);

fn ended(command: &mut Command) -> Ended {
    let output = command.output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let is_header = |line: &&str| {
        ["goos:", "goarch:", "pkg:", "cpu:"]
            .iter()
            .any(|key| line.starts_with(key))
    };
    let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    (
        output.status.code(),
        stdout
            .lines()
            .filter(|line| !is_header(line))
            .map(tidy)
            .collect(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn faults(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_faults"));
    command
        .args(["-cpu=1", "-timeout=5m"])
        .args(args.split(' '));
    command
}

fn offered(args: &str) -> Ended {
    ended(Command::new(env!("CARGO_BIN_EXE_offered")).args(args.split(' ')))
}

fn column(line: &str, unit: &str) -> f64 {
    let before = line.split(&format!(" {unit}")).next().unwrap();
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn types_and_args_become_sub_benchmarks() {
    let (code, stdout, _) = ended(&mut faults("-bench=Fill -benchmem -metrics=latency"));
    let rows: Vec<_> = (stdout[..4].iter())
        .map(|line| {
            (
                line.split(' ').take(2).collect::<Vec<_>>().join(" "),
                column(line, "B/op"),
            )
        })
        .collect();
    // The latencies' own bookkeeping is not among the bytes.
    let vec = size_of::<Vec<u16>>() as f64;
    let expected = [
        ("u8/size=1", 1.0),
        ("u8/size=20", 20.0),
        ("Vec<u16>/size=1", vec),
        ("Vec<u16>/size=20", 20.0 * vec),
    ];
    assert_eq!(
        rows,
        expected.map(|(name, bytes)| (format!("BenchmarkFill/type={name} 3"), bytes))
    );
    assert_eq!(code, Some(0));
    let listed = ended(&mut faults("-listall -bench=Words")).1;
    assert_eq!(
        listed,
        ["BenchmarkWords/label=a_b", "BenchmarkWords/label=itoa"]
    );
}

#[test]
fn args_without_items_fail_and_give_no_row() {
    let (code, stdout, _) = ended(&mut faults("-bench=NoItems"));
    assert_eq!((code, stdout.len()), (Some(1), 3), "{stdout:?}");
    assert_eq!(stdout[0], "--- FAIL: BenchmarkNoItems");
    assert!(stdout[1].contains("`args` has no items"), "{stdout:?}");
}

#[test]
fn a_pattern_that_matches_nothing_gets_a_suggestion() {
    for (pattern, meant) in [("size=20", "//size=20"), ("deep_stack", "(?i)deep_?stack")] {
        let args = format!("-bench={pattern} -skip=Leaves|Printf|Spawns|Forks|Words");
        let (code, stdout, stderr) = ended(faults(&args).env("RUST_MIN_STACK", "67108864"));
        assert_eq!((code, stdout), (Some(0), vec!["PASS".to_owned()]));
        assert!(
            stderr.contains(&format!("did you mean -bench='{meant}'?")),
            "{stderr}"
        );
    }
}

#[test]
fn a_larger_stack_is_honoured() {
    let mut command = faults("-bench=Deep -benchtime=1x");
    assert_eq!(ended(command.env("RUST_MIN_STACK", "67108864")).0, Some(0));
}

#[test]
fn offered_benchmarks_run_on_the_calling_thread_under_every_flag() {
    let (code, stdout, stderr) = offered("-bench=Parse/json -benchtime=5x -count=2 -cpu=3");
    let rows = [
        "1024-3 5 1000",
        "1024-3 5 1000",
        "1024#01-3 5 2000",
        "1024#01-3 5 2000",
    ];
    assert_eq!(
        stdout[..4],
        rows.map(|row| format!("BenchmarkParse/json_big/{row} ns/op"))
    );
    assert_eq!((code, &*stdout[4]), (Some(0), "PASS"));
    assert!(stderr.ends_with("4 calls\n"), "{stderr}");

    assert_eq!(offered("-list=#").1, ["BenchmarkParse/json_big/1024#01"]);
    assert!(offered("-bench=Last/deeper").2.starts_with("0 calls\n"));
    assert_eq!(offered("-bench=. -cpu=1,2").0, Some(2));
}

#[test]
fn an_offered_failure_decides_the_exit_code_of_a_main_that_just_returns() {
    let (code, stdout, _) = offered("-bench=Broken|Last -benchtime=1x -cpu=1");
    assert_eq!((code, &*stdout[0]), (Some(1), "--- FAIL: BenchmarkBroken"));
    assert_eq!(stdout[2..], ["BenchmarkLast 1 3000 ns/op", "FAIL"]);
}

#[cfg(unix)]
mod unix {
    use super::*;

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[test]
    fn an_exit_with_0_fails_its_benchmark() {
        let (code, stdout, _) = ended(&mut faults("-bench=Leaves"));
        let cause = "called exit(0) before the run was over";
        assert_eq!(
            stdout,
            ["--- FAIL: BenchmarkLeavesEarly/inner", cause, "FAIL"]
        );
        assert_eq!(code, Some(1));
    }

    #[test]
    fn ulimit_sizes_the_stack() {
        let under_limit = |kib: &str| {
            let script =
                format!("ulimit -c 0; ulimit -s {kib} && exec \"$0\" -bench=Deep -benchtime=1x");
            let mut shell = Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_faults")]);
            ended(shell.env_remove("RUST_MIN_STACK")).0
        };
        assert_eq!((under_limit("60000"), under_limit("8192")), (Some(0), None));
    }

    #[test]
    fn a_forked_child_may_exit() {
        let (code, stdout, stderr) = ended(&mut faults("-bench=Forks -benchtime=200x"));
        assert_eq!((code, &stdout[0]), (Some(0), &".".repeat(400)), "{stderr}");
        assert_eq!(stdout.len(), 3);
    }

    #[test]
    fn a_timeout_ends_a_benchmark_that_is_stuck_in_printf() {
        let mut command = faults("-bench=Printf -timeout=100ms");
        let status = command
            .stdout(std::process::Stdio::null())
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(1));
    }

    #[test]
    fn cpu_time_includes_that_of_children() {
        let row = ended(&mut faults("-bench=Spawns -benchtime=1x -metrics=cpu"))
            .1
            .remove(0);
        assert!(column(&row, "child-ns") > 0.0, "{row}");
        assert!(
            column(&row, "cpu-ns/op") >= column(&row, "child-ns"),
            "{row}"
        );
    }
}
