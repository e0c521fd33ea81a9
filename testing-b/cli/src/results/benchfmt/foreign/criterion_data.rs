//! What criterion saves of a benchmark, as its folder, cargo-criterion and critcmp all hold it.

use serde::Deserialize;

use super::batch::{Batch, Id};
use super::units::{BIT_RATE, ELEMENT_RATE};
use crate::model::BYTE_RATE;
use crate::model::TIME;
use crate::results::benchfmt::flaw::Flaw;
use crate::results::benchfmt::unit::Kind;

#[derive(Deserialize)]
pub(super) struct Benchmark {
    group_id: String,
    function_id: Option<String>,
    value_str: Option<String>,
    throughput: Option<Throughput>,
}

/// What one iteration handles. criterion sets one field, and critcmp writes the others as null.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Throughput {
    #[serde(alias = "BytesDecimal", alias = "bytes")]
    pub(super) bytes: Option<u64>,
    #[serde(alias = "elements")]
    pub(super) elements: Option<u64>,
    pub(super) bits: Option<u64>,
    pub(super) elements_and_bytes: Option<Box<Self>>,
}

/// The total time of each sample, in nanoseconds, and its number of iterations.
#[derive(Deserialize)]
pub(super) struct Samples {
    #[serde(alias = "iteration_count", alias = "iterations")]
    iters: Vec<f64>,
    #[serde(alias = "measured_values", alias = "values")]
    times: Vec<f64>,
}

#[derive(Deserialize)]
pub(super) struct Estimates {
    #[serde(alias = "Mean")]
    pub(super) mean: Estimate,
}

#[derive(Deserialize)]
pub(super) struct Estimate {
    pub(super) point_estimate: f64,
}

impl Samples {
    /// The time of one iteration in each sample.
    pub(super) fn times(&self) -> Result<Vec<f64>, Flaw> {
        if self.times.is_empty() || self.times.len() != self.iters.len() {
            return Err(Flaw::UnevenSamples);
        }
        let samples = self.times.iter().zip(&self.iters);
        Ok(samples.map(|(time, count)| time / count).collect())
    }
}

impl Benchmark {
    pub(super) fn put(self, times: Vec<f64>, batch: &mut Batch) {
        let levels = [Some(self.group_id), self.function_id, self.value_str];
        let id = Vec::from_iter(levels.into_iter().flatten()).join("/");
        put(id, self.throughput.unwrap_or_default(), times, batch);
    }
}

/// Makes a result of the times of one run, with the rates that they imply.
pub(super) fn put(id: String, mut throughput: Throughput, times: Vec<f64>, batch: &mut Batch) {
    if let Some(both) = throughput.elements_and_bytes {
        throughput = *both;
    }
    batch.begin(Id::Whole(id));
    batch.set(TIME, Kind::Measured, times.clone());
    let amounts = [
        (BYTE_RATE, 1e6, throughput.bytes),
        (ELEMENT_RATE, 1.0, throughput.elements),
        (BIT_RATE, 1.0, throughput.bits),
    ];
    for (unit, size, amount) in amounts {
        if let Some(amount) = amount {
            let rates = times.iter().map(|time| amount as f64 / size * 1e9 / time);
            batch.set(unit, Kind::Measured, rates.collect());
        }
    }
}
