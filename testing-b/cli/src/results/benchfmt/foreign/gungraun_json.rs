//! gungraun's `--output-format=json` and `summary.json`, in versions 6 and 7 of its schema.

use serde::Deserialize;
use serde_json::Value;

use super::batch::Batch;
use super::{counts, gungraun};
use crate::results::benchfmt::flaw::Flaw;

#[derive(Deserialize)]
struct Summary {
    module_path: String,
    id: Option<String>,
    profiles: Vec<Profile>,
}

/// One tool's counts.
#[derive(Deserialize)]
struct Profile {
    tool: String,
    #[serde(alias = "summaries")]
    data: Value,
}

pub(super) fn read(object: &Value, batch: &mut Batch) -> Result<bool, Flaw> {
    let (Some(version), Some(_)) = (object["version"].as_str(), object.get("benchmark_exe")) else {
        return Ok(false);
    };
    if !matches!(version, "6" | "7") {
        return Err(Flaw::GungraunVersion(version.to_owned()));
    }
    let summary = Summary::deserialize(object)?;
    gungraun::begin(&summary.module_path, &summary.id.unwrap_or_default(), batch);
    for Profile { tool, data } in &summary.profiles {
        if tool == "Perf" {
            batch.report(Flaw::PerfCounts);
            continue;
        }
        // Version 6 has one more level, named after the kind of tool.
        let older = (data["total"]["summary"].as_object()).and_then(|kind| kind.values().next());
        let metrics = older.unwrap_or(&data["total"]["metrics"]).as_object();
        for (key, metric) in metrics.into_iter().flatten() {
            if let Some(value) = new_value(metric) {
                counts::set(batch, tool, key, value);
            }
        }
    }
    Ok(true)
}

/// A metric may have a new value, an old one, or both.
fn new_value(metric: &Value) -> Option<f64> {
    let sides = &metric["metrics"];
    let tagged = sides.get("Left").unwrap_or(&sides["Both"][0]);
    let readings = [&metric["values"]["new"], &tagged["Int"], &tagged["Float"]];
    readings.into_iter().find_map(Value::as_f64)
}
