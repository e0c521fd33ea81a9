//! What the recorded and the live comparisons share.

use std::path::Path;
use std::process::Command;

/// What the `play` binary prints: the transcript, and standard error.
pub(crate) fn play_with(scenario: &Path, extra_args: &[String]) -> (String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_play"))
        .arg(scenario)
        .args(extra_args)
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
    // Where there is no transcript, the reason belongs in the diff.
    let transcript = if output.status.success() {
        stdout
    } else {
        stderr.clone()
    };
    (transcript, stderr)
}

pub(crate) fn play(scenario: &Path) -> String {
    play_with(scenario, &[]).0
}

/// Fails with the shortest of the mismatches, if there are any.
#[track_caller]
pub(crate) fn assert_none(mut mismatches: Vec<String>, compared: usize) {
    const SHOWN: usize = 12;
    assert!(compared > 0, "nothing was compared");
    let count = mismatches.len();
    mismatches.sort_by_key(String::len);
    mismatches.truncate(SHOWN);
    let shown = mismatches.join("\n");
    assert!(count == 0, "{count} of {compared} differ:\n\n{shown}");
}

pub(crate) fn seed_report(seed: u64, diff: &str) -> String {
    format!("seed {seed} (cargo run -p compat-tests --bin generate -- {seed})\n{diff}")
}
