//! Opens our profiles in the real `go tool pprof`.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs;
use std::process::Command;

use tempfile::TempDir;

struct Profiled(TempDir);

impl Profiled {
    /// The binary is gone afterwards, so that pprof has only the profile.
    fn new(flags: &str) -> Self {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let binary = folder.path().join("profiled");
        fs::hard_link(env!("CARGO_BIN_EXE_profiled"), &binary).unwrap();
        let mut command = Command::new(&binary);
        command.args(flags.split(' ')).current_dir(&folder);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        fs::remove_file(binary).unwrap();
        Self(folder)
    }

    /// Each run of white space in the answer is one space.
    fn pprof(&self, args: &str) -> String {
        let mut command = Command::new("go");
        command.args(["tool", "pprof"]).args(args.split(' '));
        let output = command
            .current_dir(&self.0)
            .output()
            .expect("Go must be on PATH");
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
        let words = String::from_utf8(output.stdout).unwrap();
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn assert_shows(&self, args: &str, expected: &[&str]) {
        let answer = self.pprof(args);
        for text in expected {
            assert!(answer.contains(text), "{text:?} is not in {answer}");
        }
    }
}

#[test]
#[ignore = "needs Go"]
fn pprof_reads_a_cpu_profile() {
    let run = Profiled::new("-bench=Loop -benchtime=2x -cpu=3 -cpuprofile=p");
    run.assert_shows(
        "-top p",
        &["Type: cpu", "fixture::timed", "fixture::spin (inline)"],
    );
    assert!(!run.pprof("-top p").contains("setup"));
    run.assert_shows("-list=fixture::looped p", &["ROUTINE", ": timed(BURST);"]);
    run.assert_shows(
        "-tags p",
        &["benchmark: Total", "100%): BenchmarkLoop", "100%): 3"],
    );
}

#[test]
#[ignore = "needs Go"]
fn pprof_reads_a_memory_profile() {
    let run = Profiled::new("-bench=Heap -benchtime=10x -memprofile=p -memprofilerate=1");
    run.assert_shows(
        "-top -unit=B p",
        &[
            "Type: alloc_space",
            "of 13480B total",
            "11000B 81.60% profiled::fixture::grown_block",
        ],
    );
    run.assert_shows("-top -sample_index=alloc_objects p", &["of 40 total"]);
    run.assert_shows(
        "-top -sample_index=inuse_objects p",
        &["of 10 total", "leaked_block"],
    );
    run.assert_shows(
        "-top -sample_index=inuse_space -unit=B p",
        &["of 2000B total"],
    );
    run.assert_shows(
        "-list=small_block -unit=B p",
        &["480B 480B", ": Box::new([1; 48])"],
    );
}

#[test]
#[ignore = "needs Go"]
fn pprof_reads_both_from_one_file_and_shows_cpu_time_first() {
    let run = Profiled::new(
        "-bench=Loop|Heap -benchtime=1x -cpuprofile=p -memprofile=p -memprofilerate=1",
    );
    run.assert_shows("-top p", &["Type: cpu", "fixture::timed"]);
    let heap = "-top -sample_index=alloc_space -unit=B -tagfocus=benchmark=Heap p";
    run.assert_shows(heap, &["accounting for 1348B"]);
}
