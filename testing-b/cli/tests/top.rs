//! `cargo testb top` from the outside.
//!
//! `data/profile/words.pprof` was written by the first release of the harness, from the `words.rs`
//! beside it. The CPU figures here are those that `go tool pprof -top` prints for it.

use scratch::{Outcome, command, tool};

fn run(args: &str) -> Outcome {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/profile");
    Outcome::of((command(tool()).current_dir(data).arg("top")).args(args.split(' ')))
}

/// The lines printed, with one space between words.
fn top(args: &str) -> Vec<String> {
    let text = run(args).exits(0).stdout;
    let squeeze = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    text.lines().map(squeeze).collect()
}

#[test]
fn each_benchmark_lists_its_functions_by_own_cost() {
    assert_eq!(
        top("words.pprof -n=2"),
        [
            "BenchmarkSum: cpu 464.0ms, 116 samples",
            "own total function",
            "128.0ms 27.6% 128.0ms 27.6% <u64>::wrapping_mul",
            "100.0ms 21.6% 336.0ms 72.4% words::checksum",
            "9 more; -n=0 shows all",
            "",
            "BenchmarkWords: cpu 420.0ms, 105 samples",
            "own total function",
            "176.0ms 41.9% 176.0ms 41.9% <u64>::wrapping_mul",
            "108.0ms 25.7% 376.0ms 89.5% words::checksum",
            "52 more; -n=0 shows all",
        ]
    );
}

#[test]
fn flags_choose_the_benchmark_the_order_and_the_metric() {
    let lines = top("words.pprof -bench=Words -cum -n=0");
    assert_eq!(lines.len(), 2 + 54);
    assert!(
        lines[2].ends_with("420.0ms 100.0% words::words"),
        "{lines:?}"
    );
    assert_eq!(
        top("words.pprof -sample_index=alloc_space")[0],
        "BenchmarkWords: alloc_space 146.5MiB"
    );
}

#[test]
fn list_shows_the_source_with_the_cost_of_each_line() {
    for pattern in ["checksum", "^words::check.*m$"] {
        let lines = top(&format!("words.pprof -bench=Words -list={pattern}"));
        assert_eq!(
            lines[6..10],
            [
                ". . 7 let mut sum = 0_u64;",
                ". 92.00ms 21.9% 8 for byte in text.bytes() {",
                "108.0ms 25.7% 284.0ms 67.6% 9 sum = (sum ^ (sum >> 7)).wrapping_mul(31) + \
                 u64::from(byte);",
                ". . 10 }",
            ]
        );
    }
}

#[test]
fn without_the_source_list_still_has_the_lines() {
    let lines = top("words.pprof -bench=Words -list=<u64>::wrapping_mul");
    assert!(lines[3].contains("(cannot be read: "), "{lines:?}");
    assert!(lines[4].starts_with("176.0ms 41.9% "), "{lines:?}");
}

#[test]
fn what_cannot_be_shown_is_an_error_that_says_why() {
    for (args, cause) in [
        ("words.rs", "cannot read words.rs as a pprof profile"),
        ("absent", "cannot open absent"),
        ("words.pprof -list=nobody", "no sampled function matches"),
        ("words.pprof -bench=Nobody", "no sampled benchmark matches"),
        ("words.pprof -sample_index=x", "choose among samples, cpu,"),
        ("words.pprof -sample_index=inuse_space", "has no samples"),
    ] {
        let message = run(args).exits(1).stderr;
        assert!(message.contains(cause), "{args}: {message}");
    }
}
