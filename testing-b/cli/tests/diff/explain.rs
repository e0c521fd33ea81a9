//! `-explain` with real profiles. The verdicts come from the fake clock, and the samples do not.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::repository::{REPO, against, binaries};
use crate::{assert_has, report, run};

const SPINS: &str = "-bench=Spins -benchtime=2000x";

fn line_with(text: &str) -> usize {
    let mut lines = include_str!("../data/diff-bench.rs").lines();
    1 + lines.position(|line| line.contains(text)).unwrap()
}

fn causes<'a>(report: &'a Value, unit: &str) -> &'a Value {
    let mut results = report["results"].as_array().unwrap().iter();
    &results.find(|result| result["unit"] == unit).unwrap()["causes"]
}

#[test]
fn a_rise_in_time_names_the_function_and_the_line_within_the_repository() {
    // This waits for the binaries, so that no other test copies one while it is rebuilt.
    let unexplained = report(binaries(SPINS), 1);
    assert_eq!(causes(&unexplained, "ns/op"), &json!([]));

    let report = report(against(&format!("{SPINS} -explain=failed")), 1);
    let cause = &causes(&report, "ns/op")[0];
    assert_eq!(cause["function"], "app::spins::spin", "{report}");
    assert_eq!(cause["file"], "app/bench.rs");
    assert_eq!(cause["line"], line_with("black_box(500_u64)"));
    assert_eq!(cause["base"], 0.0);
}

#[test]
fn a_rise_in_allocations_names_the_line_that_allocates() {
    let flags = "-bench=Allocates -benchtime=40000x -explain=failed";
    let place = format!("bench.rs:{}", line_with("count % 10 == 0"));
    let text = run(binaries(flags), 1).0;
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    let (_, cause) = words.split_once("Cause: app::allocates at ").unwrap();
    assert_has(cause, &format!("{place} "));
    assert_has(cause, "0.1 allocations to each iteration");

    let markdown = run(binaries(&format!("{flags} -format=markdown")), 1).0;
    assert_has(
        &markdown,
        "| ≈0 allocations | ≈0.1 allocations | +0.1 allocations |",
    );
}

#[test]
fn a_change_that_passes_is_explained_only_on_request() {
    let explained = |which: &str| {
        let flags = format!("-bench=Allocates -threshold=allocs/op=off,B/op=off -explain={which}");
        causes(&report(binaries(&flags), 0), "allocs/op") != &json!([])
    };
    assert_eq!(["failed", "changed"].map(explained), [false, true]);
}

#[test]
fn a_base_that_cannot_profile_leaves_the_verdict_with_a_note() {
    let mut command = binaries(SPINS);
    let base = (command
        .get_args()
        .skip_while(|it| *it != "-base-bin")
        .nth(1))
    .unwrap();
    let script = format!(
        "#!/bin/sh\n\
         case \"$*\" in *-cpuprofilerate*)\n\
             printf '@testing-b%s\\n' ' hello 3' ' cannot-profile feature'; exit 1\n\
         esac\n\
         exec '{}' \"$@\"\n",
        base.display()
    );
    let old = REPO.beside("old-base");
    // With the binary at its end, the script passes for one.
    fs::write(
        &old,
        [script.into_bytes(), fs::read(base).unwrap()].concat(),
    )
    .unwrap();
    fs::set_permissions(&old, fs::Permissions::from_mode(0o755)).unwrap();
    command.arg("-base-bin").arg(old).arg("-explain=failed");
    let report = report(command, 1);
    assert_eq!(causes(&report, "ns/op"), &json!([]));
    assert_has(
        &report["notes"].to_string(),
        "a profile of the base needs the `profile` feature",
    );
}
