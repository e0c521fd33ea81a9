//! Where workers run, which versions they may speak, and that none of them is left behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use scratch::{Outcome, eventually};
use tempfile::{NamedTempFile, TempDir};

use crate::repository::{BINARIES, binaries};
use crate::{assert_has, report, results, run};

/// Runs a shell script on some paths. Files that are to run are written this way, since one that
/// another thread's fork holds open cannot run.
fn shell(script: &str, paths: &[&Path]) {
    Outcome::of(Command::new("sh").args(["-c", script]).args(paths)).exits(0);
}

/// Compares copies of the two binaries, in a directory that no other test uses.
fn apart(flags: &str) -> (TempDir, Command) {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    shell(
        r#"cp "$1" "$2" "$0""#,
        &[directory.path(), &BINARIES[0], &BINARIES[1]],
    );
    let mut command = binaries(flags);
    command.arg("-base-bin").arg(directory.path().join("base"));
    command.arg("-head-bin").arg(directory.path().join("head"));
    (directory, command)
}

/// A script that passes for a benchmark binary.
fn worker_script(directory: &TempDir, script: &str) -> PathBuf {
    let path = directory.path().join("script");
    let text = format!("#!/bin/sh\n# testing-b:harness:\n{script}");
    shell(
        r#"echo "$1" > "$0"; chmod +x "$0""#,
        &[&path, Path::new(&text)],
    );
    path
}

fn wait_for_ends(pid_file: &NamedTempFile) {
    for process in fs::read_to_string(pid_file).unwrap().lines() {
        // A dead process has no executable, even before it is reaped.
        eventually(|| fs::read_link(format!("/proc/{process}/exe")).err());
    }
}

#[test]
fn only_a_setup_and_a_benchmark_with_several_threads_keep_their_cores() {
    let all = thread::available_parallelism().unwrap();
    // Enough threads to do more than an idle pool's spinning, however busy the machine is.
    let command = binaries("-bench=Cores -cpu=2 -benchtime=3000x");
    assert_eq!(
        results(&report(command, 0), &["cores"]),
        [
            "BenchmarkCores/one-2 1.0 1.0 cores same".to_owned(),
            format!("BenchmarkCores/setup-2 {all}.0 {all}.0 cores same"),
            format!("BenchmarkCores/spawning-2 {all}.0 {all}.0 cores same"),
        ]
    );
}

#[test]
fn no_process_and_no_copy_outlives_the_command() {
    for (signal, pattern) in [
        ("TERM", "Broken/hangs"),
        ("HUP", "Broken/hangs"),
        ("KILL", "Broken/hangs"),
        ("KILL", "Children/spawns"),
    ] {
        let pid_file = NamedTempFile::new().unwrap();
        let (directory, mut command) = apart(&format!("-bench={pattern}"));
        let mut child = command.env("PID_FILE", pid_file.path()).spawn().unwrap();
        eventually(|| fs::read(&pid_file).ok()?.ends_with(b"\n").then_some(()));
        shell(&format!("kill -{signal} {}", child.id()), &[]);
        assert!(!child.wait().unwrap().success());
        wait_for_ends(&pid_file);
        eventually(|| (fs::read_dir(&directory).unwrap().count() == 2).then_some(()));
    }
}

#[test]
fn a_worker_that_hangs_or_dies_takes_its_children_with_it() {
    for (flags, cause) in [
        ("forks$ -timeout=2s", "hung: no reply"),
        ("spawns -timeout=2s", "hung: no reply"),
        ("forks_and_dies", "ended early"),
    ] {
        let pid_file = NamedTempFile::new().unwrap();
        let mut command = binaries(&format!("-bench=Children/{flags}"));
        command.env("PID_FILE", pid_file.path());
        assert_has(&run(command, 2).1, cause);
        wait_for_ends(&pid_file);
    }
}

#[test]
fn a_given_binary_finds_the_files_beside_it() {
    let (directory, command) = apart("-bench=Beside");
    fs::write(directory.path().join("beside"), "").unwrap();
    run(command, 1);
}

#[test]
fn a_worker_of_another_version_is_refused_with_the_reason() {
    for (script, cause) in [
        ("echo '@testing-b hello 99'", "speaks version 99"),
        (
            "echo '@testing-b hello 2'",
            "run `cargo update -p testing-b`",
        ),
    ] {
        let (directory, mut command) = apart("-bench=Steady");
        command
            .arg("-base-bin")
            .arg(worker_script(&directory, script));
        assert_has(&run(command, 2).1, cause);
    }
}
