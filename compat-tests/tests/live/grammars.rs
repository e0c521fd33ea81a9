//! Durations and command lines.

use std::sync::Arc;

use compat_tests::clock::FakeClock;
use compat_tests::go::{self, Oracle};
use compat_tests::scenario::{Benchmark, Kind, Op, Scenario};
use compat_tests::transcript::diff;
use compat_tests::{corpus, in_process};
use rayon::prelude::*;
use testing_b::{B, Suite};

use crate::common::{assert_none, play_with};
use crate::jumbles;

#[rustfmt::skip]
const DURATION_PIECES: &[&str] = &[
    "0", "1", "5", "25", "007", ".", ".", ".5", "1.5", "0.3333333333333333333333", ".000000001",
    "2562047", "9223372036", "9223372036854775807", "9223372036854775808", ".854775807", "ns", "us",
    "µs", "μs", "ms", "s", "s", "m", "h", "1s", "3ms", "47m", "1h", "d", "S", "e3", "+", "-", " ", "_",
];

/// Whether a first round of `ns` satisfies `-benchtime=text`; `None` if the text is refused.
fn is_enough(text: &str, ns: i64) -> Option<bool> {
    let clock = Arc::new(FakeClock::default());
    let mut rounds = 0;
    let suite = Suite::new("durations")
        .args(["-bench=.".to_owned(), format!("-benchtime={text}")])
        .clock(clock.clone())
        .benchmark("BenchmarkA", |b: &mut B| {
            rounds += 1;
            if rounds > 1 {
                b.skip_now();
            }
            clock.sleep(ns);
        });
    let accepted = in_process::run(suite).code == 0;
    accepted.then_some(rounds == 1)
}

#[test]
#[ignore = "needs Go"]
fn durations_are_read_to_the_nanosecond_as_in_go() {
    let texts = jumbles(DURATION_PIECES, 5, 30_000);
    let answers: Vec<Option<i64>> = go::ask("duration", &texts).unwrap();
    let mismatches = texts.iter().zip(answers).filter_map(|(text, go)| {
        let same = match go.filter(|&ns| ns > 0) {
            Some(ns) => [ns - 1, ns].map(|ns| is_enough(text, ns)) == [Some(false), Some(true)],
            None => is_enough(text, i64::MAX).is_none(),
        };
        (!same).then(|| format!("{text:?} is {go:?} in Go"))
    });
    assert_none(mismatches.collect(), texts.len());
}

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "", "0", "1", "2", "+2", "-1", "-0", "02", "08", "0x2", "0X_2", "0b10", "0o2", "0_2", "1_0", "_1",
    "1_", "1__0", "0x", "0x+2", "++1", "2.0", "1e1", " 2", "a", "２", "18446744073709551616",
];
#[rustfmt::skip]
const TRUTHS: &[&str] = &[
    "", "1", "0", "t", "T", "f", "F", "true", "True", "TRUE", "tRUE", "false", "False", "FALSE", "yes",
];
#[rustfmt::skip]
const OTHER_VALUES: &[(&str, &[&str])] = &[
    ("benchtime", &["x", "1X", "1xx", "5ms", "0s", "-1s", "5", "1d", "9223372036854775808x"]),
    ("cpu", &[",", "1,", ",2", "2,,2", "2, 3 ,2", "2;3", "2 3", "1,0", "1,a", "\u{a0}2"]),
    ("timeout", &["", "0", "-1s", "1h", "5", "x"]),
    ("shuffle", &["off", "OFF", "true", "-9223372036854775808", "9223372036854775808"]),
    ("bench", &["A", "(", "A|*", "A/[", "-test.v", "=", "a=b"]),
    ("skip", &["", "A", "B", "(", "B|A/*"]),
    ("list", &["", "A", "B", "("]),
    ("run", &["", "^$", "A"]),
];

#[rustfmt::skip]
const ODD_LINES: &[&[&str]] = &[
    &["-test.nosuch"], &["-nosuch=1"], &["-test.count"],
    &["-test.bench"], &["---test.v"], &["-=1"], &["--"], &["-test."], &["-test.V"],
    &["-test.count=3", "-test.count=2"], &["-test.v", "-test.v=false"], &["-test.skip=A", "-test.skip=B"],
    &["-test.benchtime=5ms", "-test.benchtime=3x"], &["-test.count=a", "-test.count=2"],
    &["-test.cpu=a", "-test.cpu=2"], &["-test.cpu=a", "-test.list=A"], &["-test.bench=(", "-test.list=A"],
    &["-test.shuffle=a", "-test.list=A"], &["-test.cpu=a", "-test.shuffle=a"],
    &["-test.count=a", "-h"],
];

/// Only the exit code is Go's here: help goes to standard output, and a refusal to start comes
/// before the seed is printed.
#[rustfmt::skip]
const LINES_WITH_OUR_OWN_OUTPUT: &[&[&str]] = &[
    &["-h"], &["-help"], &["--help"], &["-h", "-test.count=a"], &["-test.cpu=a", "-test.shuffle=1"],
    &["-test.bench=(", "-test.shuffle=1"],
];

/// Each value of each flag, in each way that the flag can be written.
fn command_lines() -> Vec<Vec<String>> {
    let mut valued = Vec::new();
    for number in NUMBERS {
        valued.push(("benchtime", format!("{number}x")));
        let flags = ["count", "cpu", "shuffle", "memprofilerate"];
        valued.extend(flags.map(|flag| (flag, number.to_string())));
    }
    for (flag, values) in OTHER_VALUES {
        valued.extend(values.iter().map(|value| (*flag, value.to_string())));
    }

    let mut lines = Vec::new();
    for (flag, value) in valued {
        lines.push(vec![format!("-test.{flag}={value}")]);
        lines.push(vec![format!("--test.{flag}"), value]);
    }
    for flag in ["benchmem", "failfast", "short", "v"] {
        lines.push(vec![format!("--test.{flag}")]);
        let with_value = |truth| vec![format!("-test.{flag}={truth}")];
        lines.extend(TRUTHS.iter().map(with_value));
    }
    let owned = |line: &&[&str]| line.iter().map(|&arg| arg.to_owned()).collect();
    lines.extend(ODD_LINES.iter().chain(LINES_WITH_OUR_OWN_OUTPUT).map(owned));
    lines
}

#[test]
#[ignore = "needs Go"]
fn command_lines_are_read_as_in_go() {
    let work = Op {
        ns: 1_000_000,
        ..Kind::SleepPerN.op()
    };
    let file = corpus::temporary(&Scenario {
        args: vec!["-bench=.".to_owned(), "-benchtime=7x".to_owned()],
        benchmarks: vec![Benchmark {
            name: "BenchmarkA".to_owned(),
            body: vec![work],
        }],
        ..Scenario::default()
    })
    .unwrap();
    let oracle = Oracle::build().unwrap();

    let lines = command_lines();
    let mismatches = lines.par_iter().filter_map(|line| {
        let go = oracle.record(file.path(), line).unwrap();
        let (transcript, stderr) = play_with(file.path(), line);
        // A refusal opens with Go's words, which name the flag and the value. The cause may say more.
        let complaint = go.stderr.trim_start_matches("testing: ");
        let opening = complaint.split([':', '\n']).next().unwrap();
        let unlike = (go.code != 0 && !stderr.contains(opening))
            .then(|| format!("  Go: {opening}\nours: {stderr}"));
        let diff = if LINES_WITH_OUR_OWN_OUTPUT.iter().any(|own| own == line) {
            diff(
                &format!("exit: {}", go.code),
                transcript.lines().last().unwrap(),
            )
        } else {
            diff(&go.transcript(), &transcript)
        };
        let diff = diff.or(unlike)?;
        Some(format!("{line:?}\n{diff}"))
    });
    assert_none(mismatches.collect(), lines.len());
}
