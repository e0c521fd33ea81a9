//! A `target/criterion` folder, with all the samples of a run.
//!
//! criterion keeps `ID/BASELINE/*.json`, and the last run as the baseline `new`. cargo-criterion
//! keeps `data/main/ID/*.cbor`, which is read if criterion's own files are not there.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::batch::Batch;
use super::criterion_data::{Benchmark, Estimates, Samples};
use crate::results::benchfmt::flaw::{Flaw, ReadError};

const LAST_RUN: &str = "new";
const BENCHMARK: &str = "benchmark.json";
const SAMPLES: &str = "sample.json";
const ESTIMATES: &str = "estimates.json";
const INDEX: &str = "benchmark.cbor";

/// cargo-criterion's index of one benchmark.
#[derive(Deserialize)]
struct Index {
    id: Benchmark,
    latest_record: PathBuf,
}

/// Puts the results of a baseline in `batch`. Returns what could not be read, by file.
pub(in crate::results::benchfmt) fn read(
    folder: &str,
    baseline: Option<&str>,
    batch: &mut Batch,
) -> Result<Vec<(PathBuf, Flaw)>, ReadError> {
    let path = folder.to_owned();
    let (mut runs, mut indexes) = (BTreeSet::new(), Vec::new());
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| ReadError::Read {
            path: error
                .path()
                .unwrap_or(folder.as_ref())
                .display()
                .to_string(),
            source: error.into(),
        })?;
        match entry.file_name().to_str() {
            Some(BENCHMARK | SAMPLES) => runs.extend(entry.path().parent().map(Path::to_owned)),
            Some(INDEX) => indexes.push(entry.into_path()),
            _ => {}
        }
    }
    if runs.is_empty() && baseline.is_none() && !indexes.is_empty() {
        let failed = |index: &PathBuf| read_index(index, batch).err();
        return Ok(indexes.iter().filter_map(failed).collect());
    }
    let name = |run: &PathBuf| Some(run.file_name()?.to_string_lossy().into_owned());
    let saved: BTreeSet<String> = runs.iter().filter_map(name).collect();
    let only = saved.first().filter(|_| saved.len() == 1);
    let wanted = baseline.or(only.map(String::as_str)).unwrap_or(LAST_RUN);
    if saved.is_empty() {
        return Err(ReadError::NoBaselines { path });
    } else if !saved.contains(wanted) {
        return Err(ReadError::NoSuchBaseline {
            path,
            wanted: wanted.to_owned(),
            saved: saved.into_iter().collect(),
        });
    }
    let chosen = runs.iter().filter(|run| run.ends_with(wanted));
    Ok(chosen
        .filter_map(|run| read_run(run, batch).err())
        .collect())
}

fn read_run(run: &Path, batch: &mut Batch) -> Result<(), (PathBuf, Flaw)> {
    let benchmark: Benchmark = decode(&run.join(BENCHMARK))?;
    let times = match run.join(SAMPLES) {
        samples if samples.exists() => times(&samples)?,
        _ => vec![(decode::<Estimates>(&run.join(ESTIMATES))?.mean).point_estimate],
    };
    benchmark.put(times, batch);
    Ok(())
}

fn read_index(path: &Path, batch: &mut Batch) -> Result<(), (PathBuf, Flaw)> {
    let index: Index = decode(path)?;
    let times = times(&path.with_file_name(index.latest_record))?;
    index.id.put(times, batch);
    Ok(())
}

fn times(path: &Path) -> Result<Vec<f64>, (PathBuf, Flaw)> {
    (decode::<Samples>(path)?.times()).map_err(|flaw| (path.to_owned(), flaw))
}

fn decode<T: DeserializeOwned>(path: &Path) -> Result<T, (PathBuf, Flaw)> {
    let bad = |cause: String| (path.to_owned(), Flaw::BadData(cause));
    let bytes = fs::read(path).map_err(|error| bad(error.to_string()))?;
    if path.extension().is_some_and(|it| it == "cbor") {
        ciborium::from_reader(bytes.as_slice()).map_err(|error| bad(error.to_string()))
    } else {
        serde_json::from_slice(&bytes).map_err(|error| bad(error.to_string()))
    }
}
