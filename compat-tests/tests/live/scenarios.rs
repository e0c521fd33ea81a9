//! Whole transcripts.

use std::collections::BTreeMap;
use std::fs;

use compat_tests::go::{Oracle, Screened};
use compat_tests::scenario::{Benchmark, Kind, Op, Scenario};
use compat_tests::transcript::{diff, diff_recorded};
use compat_tests::{corpus, generate};
use rayon::prelude::*;

use crate::common::{assert_none, play, seed_report};
use crate::{SEED, number_from_env};

#[test]
#[ignore = "needs Go"]
fn the_recordings_are_still_gos() {
    let recordings = corpus::record_all(&Oracle::build().unwrap()).unwrap();
    let stale = recordings.iter().filter_map(|(file, fresh)| {
        let diff = diff_recorded(&fs::read_to_string(file).unwrap(), fresh)?;
        Some(format!("{}\n{diff}", file.display()))
    });
    assert_none(stale.collect(), recordings.len());
}

#[test]
#[ignore = "needs Go"]
fn fresh_random_scenarios_match_go() {
    let wanted = number_from_env("SCENARIOS").unwrap_or(1000);
    let oracle = Oracle::build().unwrap();
    let compare = |seed| {
        let file = corpus::temporary(&generate::scenario(seed)).unwrap();
        match oracle.screen(file.path()) {
            Ok(Screened::Kept(go)) => {
                Ok(diff(&go.transcript(), &play(file.path())).map(|diff| seed_report(seed, &diff)))
            }
            Ok(Screened::SetAside(reason)) => Err(reason),
            Err(error) => panic!("seed {seed}: {error:#}"),
        }
    };

    let (mut next_seed, mut compared) = (*SEED, 0);
    let mut mismatches = Vec::new();
    let mut set_aside = BTreeMap::<String, u64>::new();
    while compared < wanted {
        let seeds = next_seed..next_seed + (wanted - compared);
        next_seed = seeds.end;
        for outcome in seeds.into_par_iter().map(compare).collect::<Vec<_>>() {
            match outcome {
                Ok(mismatch) => {
                    compared += 1;
                    mismatches.extend(mismatch);
                }
                Err(reason) => *set_aside.entry(reason).or_default() += 1,
            }
        }
        assert!(
            set_aside.values().sum::<u64>() < wanted.max(100),
            "most scenarios were set aside: {set_aside:?}"
        );
    }
    let same = compared - mismatches.len() as u64;
    eprintln!("{same} of {compared} random scenarios match Go. Set aside: {set_aside:?}");
    assert_none(mismatches, compared as usize);
}

#[test]
#[ignore = "needs Go"]
fn every_code_point_is_rewritten_as_in_go() {
    let code_points: Vec<char> = ('\0'..=char::MAX).collect();
    // Go collects garbage before each benchmark, so few long names are much quicker than many.
    let runs = code_points.chunks(8192).map(|chunk| Op {
        name: chunk.iter().collect(),
        ..Kind::Run.op()
    });
    let file = corpus::temporary(&Scenario {
        args: vec!["-bench=.".to_owned(), "-benchtime=1x".to_owned()],
        benchmarks: vec![Benchmark {
            name: "BenchmarkNames".to_owned(),
            body: runs.collect(),
        }],
        ..Scenario::default()
    })
    .unwrap();

    let go = Oracle::build().unwrap().record(file.path(), &[]).unwrap();
    let (go, ours) = (go.transcript(), play(file.path()));
    assert!(go.len() > code_points.len(), "Go printed too little: {go}");
    let same = go.bytes().zip(ours.bytes()).take_while(|(a, b)| a == b);
    let start = go.floor_char_boundary(same.count().saturating_sub(20));
    let [go, ours] = [go, ours].map(|text| text[start..].chars().take(60).collect::<String>());
    assert_eq!(ours, go, "from byte {start}");
}
