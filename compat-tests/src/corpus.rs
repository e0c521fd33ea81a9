//! The scenarios and recordings in `scenarios/`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use tempfile::NamedTempFile;

use crate::generate;
use crate::go::{Oracle, Screened};
use crate::scenario::Scenario;

/// `random.out` holds Go's transcript for each seed below this that the oracle does not set aside.
const RECORDED_SEEDS: u64 = 400;
const SEED_HEADING: &str = "=== seed ";

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("scenarios")
        .join(name)
}

/// The scenario files in `match` or `differ`, in order. Go's transcript is beside each, as `.out`.
pub fn named(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(path(folder))? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort();
    Ok(files)
}

/// The recorded random set: seeds, and Go's transcript for each.
pub fn random() -> Result<Vec<(u64, String)>> {
    let text = fs::read_to_string(path("random.out"))?;
    text.split(SEED_HEADING)
        .skip(1)
        .map(|entry| {
            let (seed, transcript) = entry.split_once('\n').context("random.out is cut short")?;
            Ok((seed.parse()?, transcript.to_owned()))
        })
        .collect()
}

/// Saves a scenario where an interpreter can read it.
pub fn temporary(scenario: &Scenario) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    fs::write(&file, scenario.to_json())?;
    Ok(file)
}

/// Asks Go what each `.out` file should hold.
pub fn record_all(oracle: &Oracle) -> Result<Vec<(PathBuf, String)>> {
    let mut recordings = [named("match")?, named("differ")?]
        .concat()
        .par_iter()
        .map(|file| {
            let transcript = oracle.record(file, &[])?.transcript();
            Ok((file.with_extension("out"), transcript))
        })
        .collect::<Result<Vec<_>>>()?;
    let random = (0..RECORDED_SEEDS)
        .into_par_iter()
        .map(|seed| {
            let file = temporary(&generate::scenario(seed))?;
            Ok(match oracle.screen(file.path())? {
                Screened::Kept(go) => format!("{SEED_HEADING}{seed}\n{}", go.transcript()),
                Screened::SetAside(_) => String::new(),
            })
        })
        .collect::<Result<String>>()?;
    recordings.push((path("random.out"), random));
    Ok(recordings)
}
