//! All that the comparisons print for one small history. `INSTA_UPDATE=always` renews the snapshots.
//!
//! `data/0.1.0-0bed5ea` holds its benchmarks, and the JSON that that release printed for it.

use std::sync::LazyLock;

use scratch::{BENCH, Outcome, PACKAGE, Scratch};
use serde_json::Value;

const DATE: &str = "2026-01-02T03:04:05Z";

/// From `v0` to `v3`. In `v2`, the library takes 25% longer and starts to allocate, and one
/// benchmark takes the place of another.
static HISTORY: LazyLock<Scratch> = LazyLock::new(|| {
    let repo = (Scratch::lasting("output").with_real_harness())
        .with_variable("GIT_AUTHOR_DATE", DATE)
        .with_variable("GIT_COMMITTER_DATE", DATE);
    let benchmarks = include_str!("../data/0.1.0-0bed5ea/work.rs");
    repo.write("Cargo.toml", &format!("{PACKAGE}{BENCH}[workspace]\n"))
        .write("benches/work.rs", benchmarks);
    for (number, ns) in [100, 100, 125, 125].into_iter().enumerate() {
        repo.cost(ns);
        repo.commit(&format!("v{number}"));
    }
    repo
});

/// Each command's name, its arguments and its exit code. No time is explained, since a CPU profile
/// differs from run to run.
const COMMANDS: [(&str, &str, i32); 4] = [
    ("diff", "v0 v3 -threshold=ns/op=off", 1),
    ("bisect", "v0 v3 -bench=Parse -explain=none", 1),
    ("history", "v0..v3 -bench=Parse -fresh", 0),
    ("versus", "old new", 0),
];

fn run(command: &str, arguments: &str, flags: &str) -> Outcome {
    let line = format!("{command} {arguments} -cpu=1 -budget=20ms -benchtime=100x -jobs=1 {flags}");
    Outcome::of(&mut HISTORY.testb(&line))
}

#[test]
fn text_and_markdown() {
    for (command, arguments, code) in COMMANDS {
        for format in ["text", "markdown"] {
            let outcome = run(command, arguments, &format!("-format={format}"));
            insta::assert_snapshot!(format!("{command}-{format}"), outcome.exits(code).stdout);
        }
    }
}

/// Checks that `new` has every key of `old`, and the same value unless that is prose or a count of
/// iterations.
fn assert_extends(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        _ if path.ends_with("/notes") => assert!(new.is_array(), "{path}"),
        (Value::Object(new), Value::Object(old)) => {
            for (key, old) in old {
                let path = format!("{path}/{key}");
                assert_extends(new.get(key).expect(&path), old, &path);
            }
        }
        (Value::Array(new), Value::Array(old)) => {
            // Results of other units may have come between.
            let is_older = |it: &&Value| old.iter().any(|old| old.get("unit") == it.get("unit"));
            let new = Vec::from_iter(new.iter().filter(|it| old.is_empty() || is_older(it)));
            assert_eq!(new.len(), old.len(), "{path}");
            for (index, (new, old)) in new.into_iter().zip(old).enumerate() {
                assert_extends(new, old, &format!("{path}/{index}"));
            }
        }
        (Value::Number(new), Value::Number(old)) => {
            let [new, old] = [new, old].map(|number| number.as_f64().unwrap());
            let is_close = (new - old).abs() <= 1e-6 * old.abs().max(1.0);
            assert!(is_close || path.contains("/iterations/"), "{path}: {new}");
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn json_has_all_that_it_was_released_with() {
    // The causes come from a profile.
    if !cfg!(target_os = "linux") {
        return;
    }
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/0.1.0-0bed5ea");
    for (command, arguments, code) in COMMANDS {
        let old = std::fs::read(format!("{released}/{command}.json")).unwrap();
        let new = run(command, arguments, "-format=json").exits(code).report();
        assert_extends(&new, &serde_json::from_slice(&old).unwrap(), command);
    }
}
