//! critcmp's `--export`. It has no samples, so a result is one: the mean, which critcmp shows.

use serde::Deserialize;
use serde_json::Value;

use super::batch::Batch;
use super::criterion_data::{Benchmark, Estimates};
use crate::results::benchfmt::flaw::Flaw;

#[derive(Deserialize)]
struct Exported {
    criterion_benchmark_v1: Benchmark,
    criterion_estimates_v1: Estimates,
}

pub(super) fn read(object: &Value, batch: &mut Batch) -> Result<bool, Flaw> {
    let is_exported = |entry: &Value| entry.get("criterion_benchmark_v1").is_some();
    let entries = object["benchmarks"].as_object();
    let Some(entries) = entries.filter(|entries| entries.values().any(is_exported)) else {
        return Ok(false);
    };
    for entry in entries.values() {
        match Exported::deserialize(entry) {
            Ok(exported) => {
                let mean = exported.criterion_estimates_v1.mean.point_estimate;
                exported.criterion_benchmark_v1.put(vec![mean], batch);
            }
            Err(error) => batch.report(error.into()),
        }
    }
    Ok(true)
}
