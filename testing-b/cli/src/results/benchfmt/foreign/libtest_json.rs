//! libtest's `--format json`. An event is one sample.

use serde::Deserialize;
use serde_json::Value;

use super::batch::{Batch, Id};
use super::libtest::name;
use crate::model::BYTE_RATE;
use crate::model::TIME;
use crate::results::benchfmt::flaw::Flaw;
use crate::results::benchfmt::health::Mark;

#[derive(Deserialize)]
struct Bench {
    name: String,
    median: f64,
    /// In spite of its name, the figure that the text gives as MB/s.
    mib_per_second: Option<f64>,
}

pub(super) fn read(object: &Value, batch: &mut Batch) -> Result<bool, Flaw> {
    let [kind, event, path] = ["type", "event", "name"].map(|key| object[key].as_str());
    match (kind, event, path) {
        (Some("bench"), ..) => {
            let bench = Bench::deserialize(object)?;
            batch.begin(Id::of_path(&bench.name));
            batch.add(TIME, bench.median);
            if let Some(rate) = bench.mib_per_second {
                batch.add(BYTE_RATE, rate);
            }
        }
        (Some("suite"), Some("started"), _) => batch.mark(Mark::Began),
        (Some("suite"), Some("ok"), _) => batch.mark(Mark::Ended),
        (Some("suite" | "test"), Some("failed"), _) => batch.mark(Mark::Failed(path.map(name))),
        (Some("test"), Some("ignored"), Some(path)) => batch.mark(Mark::Skipped(name(path))),
        _ => return Ok(false),
    }
    Ok(true)
}
