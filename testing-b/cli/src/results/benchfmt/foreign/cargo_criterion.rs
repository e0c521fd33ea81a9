//! cargo-criterion's `--message-format=json`, which has all the samples of a run.

use serde::Deserialize;
use serde_json::Value;

use super::batch::Batch;
use super::criterion_data::{self, Samples, Throughput};
use crate::results::benchfmt::flaw::Flaw;

#[derive(Deserialize)]
struct Complete {
    id: String,
    unit: String,
    #[serde(default)]
    throughput: Vec<Amount>,
}

#[derive(Deserialize)]
struct Amount {
    per_iteration: u64,
    unit: String,
}

pub(super) fn read(object: &Value, batch: &mut Batch) -> Result<bool, Flaw> {
    if object["reason"] != "benchmark-complete" {
        return Ok(false);
    }
    let complete = Complete::deserialize(object)?;
    if complete.unit != "ns" {
        return Err(Flaw::UnknownUnit {
            unit: complete.unit,
            harness: "criterion",
        });
    }
    let amount = |unit: &str| {
        let amount = complete.throughput.iter().find(|it| it.unit == unit);
        amount.map(|amount| amount.per_iteration)
    };
    let throughput = Throughput {
        bytes: amount("bytes"),
        elements: amount("elements"),
        ..Throughput::default()
    };
    let times = Samples::deserialize(object)?.times()?;
    criterion_data::put(complete.id, throughput, times, batch);
    Ok(true)
}
