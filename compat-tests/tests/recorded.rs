//! Replays transcripts that were recorded from Go. Needs no Go.

mod common;

use std::fs;

use common::{assert_none, play, seed_report};
use compat_tests::transcript::diff_recorded;
use compat_tests::{corpus, generate};
use rayon::prelude::*;

/// Plays each scenario of `folder` and compares with the file beside it that has this `ending`.
fn replay(folder: &str, ending: &str) {
    let files = corpus::named(folder).unwrap();
    let mismatches = files.par_iter().filter_map(|file| {
        let expected = fs::read_to_string(file.with_extension(ending)).unwrap();
        let diff = diff_recorded(&expected, &play(file))?;
        Some(format!("{}\n{diff}", file.display()))
    });
    assert_none(mismatches.collect(), files.len());
}

#[test]
fn named_scenarios_match_go() {
    replay("match", "out");
}

#[test]
fn deliberate_differences_give_our_own_answers() {
    replay("differ", "want");
}

#[test]
fn random_scenarios_match_go() {
    let recorded = corpus::random().unwrap();
    let mismatches = recorded.par_iter().filter_map(|(seed, expected)| {
        let file = corpus::temporary(&generate::scenario(*seed)).unwrap();
        let diff = diff_recorded(expected, &play(file.path()))?;
        Some(seed_report(*seed, &diff))
    });
    assert_none(mismatches.collect(), recorded.len());
}

#[test]
fn a_misspelt_scenario_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, r#"{"benchmarks": [{"body": [{"op": "slep"}]}]}"#).unwrap();
    let refusal = play(file.path());
    assert!(refusal.contains("unknown variant `slep`"), "{refusal}");
}
