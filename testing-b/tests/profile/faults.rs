//! Files that cannot be written, and runs that end badly.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use tempfile::TempDir;

use crate::decode::Profile;
use crate::{BOTH, Run, command};

fn folder_with_old_file() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("old"), "old".repeat(100_000)).unwrap();
    folder
}

#[test]
fn an_unwritable_path_is_refused_before_anything_runs() {
    for flag in [
        "-cpuprofile=no/p",
        "-memprofile=.",
        "-cpuprofile=p -outputdir=no",
    ] {
        let run = Run::new(&format!("-bench=Box {flag}")).exits(1);
        assert!(
            run.stderr.starts_with("testing: cannot write /"),
            "{}",
            run.stderr
        );
        assert!(!run.stdout.contains("goos"), "{}", run.stdout);
    }
}

#[test]
fn a_run_of_nothing_changes_no_file() {
    for (flags, code) in [
        ("-bench=Box -cpuprofile=old -memprofile=no/p", 1),
        ("-bench=Box -cpuprofile=new -memprofile=no/p", 1),
        ("-bench=( -cpuprofile=old -memprofile=new", 1),
        ("-bench=Nothing -cpuprofile=old -memprofile=new", 0),
    ] {
        let run = Run::inside(folder_with_old_file(), flags).exits(code);
        let old = fs::read_to_string(run.folder.path().join("old")).unwrap();
        assert!(old == "old".repeat(100_000), "{flags}");
        assert!(!run.folder.path().join("new").exists(), "{flags}");
    }
}

#[test]
fn a_profile_replaces_a_longer_file_in_the_output_directory() {
    let elsewhere = folder_with_old_file();
    let directory = elsewhere.path().display();
    Run::new(&format!(
        "-bench=Box -cpuprofile=old -outputdir={directory}"
    ))
    .exits(0);
    assert_eq!(
        Profile::read(&elsewhere.path().join("old")).default_type,
        "cpu"
    );
}

#[test]
fn a_full_disk_fails_the_run_and_spares_the_other_profile() {
    let run = Run::new("-bench=Box -cpuprofile=/dev/full -memprofile=p").exits(1);
    assert!(
        run.stderr
            .contains("testing: cannot write /dev/full: No space left"),
        "{}",
        run.stderr
    );
    assert!(run.stdout.ends_with("FAIL\n"));
    assert_eq!(run.profile("p").default_type, "alloc_space");
}

#[test]
fn a_failure_leaves_a_profile_of_what_ran() {
    let profile = Run::new(&format!("-bench=Fatal|Panic {BOTH}"))
        .exits(1)
        .profile("p");
    for name in ["BenchmarkFatal", "BenchmarkPanic"] {
        assert!(profile.sum("cpu", |it| it.benchmark == name && it.is_in("timed")) > 0);
    }
    assert_eq!(profile.shows("setup"), [false; 2]);
}

#[test]
fn a_timeout_leaves_a_profile_of_what_ran() {
    // A busy machine may get as far as the hang too late, even while the profile is being written.
    let runs = [1, 4, 16, 64].map(|seconds| format!("-bench=Hang -timeout={seconds}s {BOTH}"));
    let mut runs = runs.iter().map(|flags| Run::new(flags).exits(1));
    let has_samples = |run: &Run| run.profile("p").shows("timed") == [true; 2];
    let run = runs.find(|run| run.stdout.contains("hanging") && has_samples(run));
    assert!(run.unwrap().stdout.contains("--- FAIL: BenchmarkHang"));
}

#[test]
fn ctrl_c_leaves_a_profile_of_what_ran() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let folder = TempDir::new().unwrap();
        let mut command = command(&folder, &format!("-bench=Hang {BOTH}"));
        let reset_signal = move || {
            // SAFETY: `signal` is async-signal-safe. A shell's background job inherits SIG_IGN.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: the closure neither allocates nor locks.
        unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, reset_signal) };
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("hanging")));
        // SAFETY: the call takes no pointer, and the child has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        let profile = Profile::read(&folder.path().join("p"));
        assert_eq!(profile.shows("timed"), [true; 2]);
        assert_eq!(profile.shows("setup"), [false; 2]);
    }
}

/// `make profile-stress` sets `STRESS_RUNS` to 100.
#[test]
fn survives_threads_that_allocate_unwind_capture_backtraces_start_and_exit() {
    let runs = std::env::var("STRESS_RUNS").map_or(3, |runs| runs.parse().unwrap());
    for rate in [1, 4096, 524_288].into_iter().cycle().take(runs) {
        let flags = "-bench=Stress -benchtime=300ms -timeout=5m -cpuprofile=p -memprofile=p";
        let run = Run::new(&format!("{flags} -memprofilerate={rate}")).exits(0);
        assert_eq!(run.profile("p").types.len(), 6);
    }
}
