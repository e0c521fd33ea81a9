use std::path::Path;

use scratch::{Scratch, assert_has, eventually};

use crate::{program, testb};

const SAYS: &str = "echo last words >&2";

#[test]
fn a_wrong_ending_is_an_error_that_shows_what_the_program_said() {
    let anywhere = Scratch::empty();
    for (command, said) in [
        (
            format!("sh -c '{SAYS}; exit 3'"),
            "ended with exit status 3, and not with exit code 0",
        ),
        (
            format!("sh -c '{SAYS}; kill -KILL $$'"),
            "ended with signal 9",
        ),
        (
            format!("sh -c 'seq 9999 >&2; {SAYS}; sleep 999'"),
            "hung: no reply within 3s",
        ),
    ] {
        let outcome = testb(&anywhere, "versus -timeout=3s", &["true", &command]).exits(2);
        assert_has(&outcome.stderr, said);
        assert_has(&outcome.stderr, "\n    last words");
        assert!(!outcome.stdout.contains("better") && !outcome.stderr.contains("\n    1\n"));
    }
    let printed = testb(&anywhere, "", &["false", "no-such-program"])
        .exits(1)
        .stdout;
    assert_has(
        &printed,
        "--- FAIL: BenchmarkCommand/false\n    `false` ended with exit status 1",
    );
    assert_has(
        &printed,
        "`no-such-program` is not a program of the workspace, nor on PATH",
    );
    testb(&anywhere, "versus", &["true"]).is_refused("give -command twice");
    testb(&anywhere, "diff", &["a | b"]).is_refused("no shell runs");
}

#[test]
fn no_process_outlives_its_run_or_a_timeout() {
    let anywhere = Scratch::empty();
    let escapes = "setsid sleep 999 & echo $! >>ids";
    testb(&anywhere, "-benchtime=1x", &[&format!("sh -c '{escapes}'")]).exits(0);
    testb(
        &anywhere,
        "-timeout=3s",
        &[&format!("sh -c '{escapes}; wait'")],
    )
    .exits(1);
    let ids = anywhere.read("ids");
    assert_eq!(ids.lines().count(), 3);
    for id in ids.lines() {
        // The command line of one that is dead, but not yet waited for, is empty.
        let line =
            || std::fs::read(Path::new("/proc").join(id).join("cmdline")).unwrap_or_default();
        eventually(|| line().is_empty().then_some(()));
    }
}

#[test]
fn what_keeps_a_command_from_starting_is_named() {
    let repo = program(
        "command = [
            { name = 'a', run = 'true', setup = \"sh -c 'echo no disk >&2; false'\" },
            { name = 'b', run = 'true', prepare = 'false' },
            { name = 'c', run = 'true', stdin = 'none' },
        ]",
    );
    let printed = testb(&repo, "", &[]).exits(1).stdout;
    for said in [
        "/a\n    setup: ",
        "\n    no disk\n",
        "/b\n    prepare: `false`",
        "/c\n    cannot open none",
    ] {
        assert_has(&printed, said);
    }
}
