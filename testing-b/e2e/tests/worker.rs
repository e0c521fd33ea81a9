//! The worker protocol, spoken to a real process.

use std::io::Write;
use std::process::{Command, Stdio};

const SERVED: &str = env!("CARGO_BIN_EXE_served");
const OFFERED: &str = env!("CARGO_BIN_EXE_offered");

/// The replies other than `enter`, and standard error. Requests are separated by `;`.
fn converse(program: &str, flags: &str, requests: &str) -> (Vec<String>, String) {
    let mut child = Command::new(program)
        .arg("-bench=.")
        .args(flags.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let requests = requests.replace("; ", "\n") + "\n";
    child
        .stdin
        .take()
        .unwrap()
        .write_all(requests.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let replies = stdout
        .lines()
        .filter_map(|line| line.strip_prefix("@testing-b "));
    (
        replies
            .filter(|reply| !reply.starts_with("enter "))
            .map(str::to_owned)
            .collect(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn verbs(replies: &[String]) -> String {
    let verbs: Vec<_> = replies
        .iter()
        .map(|reply| reply.split(' ').next().unwrap())
        .collect();
    verbs.join(" ")
}

#[test]
fn a_command_of_another_version_is_told_the_version() {
    assert_eq!(converse(SERVED, "-worker=1", "stop").0, ["hello 3"]);
}

#[test]
fn one_process_serves_several_benchmarks_after_one_setup() {
    let requests = "bench BenchmarkParent/loop 1 3; run 5; next; \
                    bench BenchmarkParent/classic 1 0; run 7; next; \
                    bench BenchmarkParent/classic 3 9; run 7; next; \
                    bench BenchmarkSleeps 1 0; run 2; next; stop";
    let (replies, stderr) = converse(SERVED, "-worker=9", requests);
    assert_eq!(
        verbs(&replies),
        format!("hello {}end", "ready slice done ".repeat(4))
    );
    assert_eq!(replies[0], "hello 3");
    assert!(replies[5].ends_with(" product 7") && replies[8].ends_with(" product 21"));
    assert_eq!(stderr, "shared setup\n");

    let sleeping: Vec<_> = replies[11].split(' ').collect();
    let [timed_ns, wall_ns] = [2, 7].map(|word| sleeping[word].parse::<u64>().unwrap());
    assert!(timed_ns >= 2_000_000 && wall_ns >= timed_ns, "{sleeping:?}");
    assert_eq!(sleeping[8..], ["false", "1000000000"]);
}

#[test]
fn a_target_that_the_walk_has_passed_ends_it() {
    let requests = "bench BenchmarkSleeps 1 0; next; bench BenchmarkParent/loop 1 0; run 1";
    assert_eq!(
        verbs(&converse(SERVED, "-worker=3", requests).0),
        "hello ready done end"
    );
}

#[test]
fn a_loops_latency_comes_at_its_end() {
    let requests = "bench BenchmarkSleeps 1 0; run 2; run 3; stop";
    let (replies, _) = converse(SERVED, "-worker=3 -metrics=latency", requests);
    let done: Vec<_> = replies[4].split(' ').collect();
    assert_eq!([done[3], done[6], done[9]], ["max-ns", "p50-ns", "p99-ns"]);
    assert!(done[8].parse::<f64>().unwrap() >= 0.98e6, "{done:?}");
}

#[test]
fn offered_benchmarks_are_listed_without_a_call() {
    let (replies, stderr) = converse(OFFERED, "-worker=3 -cpu=2 -skip=Broken", "list");
    let leaves = ["Parse/json_big/1024", "Parse/json_big/1024#01", "Last"];
    assert_eq!(
        replies[1..4],
        leaves.map(|name| format!("leaf Benchmark{name} 2"))
    );
    assert_eq!((&*verbs(&replies[4..]), &*stderr), ("listed", "0 calls\n"));
}

#[test]
fn supplied_time_is_sliced_and_the_rest_of_the_suite_is_skipped() {
    let requests = "bench BenchmarkParse/json_big/1024#01 1 5; run 3; run 10; stop";
    let (replies, stderr) = converse(OFFERED, "-worker=3", requests);
    assert_eq!(verbs(&replies), "hello ready slice slice done end");
    assert!(
        replies[2].starts_with("slice loop 6000 ") && replies[3].starts_with("slice loop 20000 ")
    );
    assert!(replies[3].ends_with(" false 1000000000"));
    assert_eq!(stderr, "");
}
