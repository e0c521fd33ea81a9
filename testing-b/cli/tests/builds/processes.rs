//! Signals, and output that cannot be written.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};

use scratch::{Outcome, Scratch, eventually};

/// Writes its own id and that of a child to `ids`, and waits for the child, which waits for `ids`
/// to go.
const WAITS: &str = r#"{
    let wait = "echo $PPID $$ > ids; while [ -e ids ]; do sleep 0.05; done";
    std::process::Command::new("sh").args(["-c", wait]).status().unwrap();
    100
}"#;

/// Starts `command`, and returns it with the ids of the benchmark and its child.
fn start(repo: &Scratch, command: &mut Command) -> (Child, Vec<String>) {
    let child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| {
        fs::read_to_string(repo.root.join("ids"))
            .ok()
            .filter(|ids| ids.ends_with('\n'))
    });
    (
        child,
        repo.read("ids")
            .split_whitespace()
            .map(str::to_owned)
            .collect(),
    )
}

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -{signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_signal_to_a_plain_run_ends_the_benchmark_unless_it_is_ignored() {
    let repo = Scratch::new();
    repo.bench("work", "Work", WAITS);
    for (signal, ended) in [("TERM", 2), ("KILL", 1)] {
        let (mut child, ids) = start(&repo, &mut repo.testb(""));
        send(signal, &child);
        assert_eq!(child.wait().unwrap().code(), None);
        for id in &ids[..ended] {
            // A dead process has no executable, even before it is reaped.
            eventually(|| fs::read_link(format!("/proc/{id}/exe")).err());
        }
        fs::remove_file(repo.root.join("ids")).unwrap();
    }

    let (testb, mut nohup) = (repo.testb(""), repo.command("nohup"));
    let (mut child, _) = start(&repo, nohup.arg(testb.get_program()).args(testb.get_args()));
    send("HUP", &child);
    fs::remove_file(repo.root.join("ids")).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_full_standard_error_changes_no_verdict() {
    let repo = Scratch::new();
    repo.commit("v1");
    repo.cost(200);
    let diff = |line| {
        Outcome::of(
            repo.diff_command(line)
                .stderr(File::create("/dev/full").unwrap()),
        )
    };
    diff("-threshold=misspelt=1").is(1, "Work 100 200");
    assert_eq!(diff("nowhere").code, Some(2));
}

#[test]
fn a_signal_during_a_build_ends_its_scripts() {
    let repo = Scratch::new();
    repo.write("build.rs", &format!("fn main() {{ _ = {WAITS}; }}"));
    let (mut child, ids) = start(&repo, &mut repo.testb(""));
    send("TERM", &child);
    child.wait().unwrap();
    for id in ids {
        eventually(|| fs::read_link(format!("/proc/{id}/exe")).err());
    }
}
