//! What a plain run measures by way of workers: commands, sizes and instructions.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use testing_b_protocol::instructions::{UNIT, count_line};

use super::instructions;
use super::size::Image;
use crate::build::BenchBinary;
use crate::compare::process::Subject;
use crate::compare::{Horizon, Options};
use crate::model::program::SIZE;
use crate::model::{Fault, TIME};

/// A command stops early once its `prepare` has made it take this many times `-benchtime`.
const MOST_UNTIMED: u32 = 10;

/// A benchmark that the flags select.
pub(crate) struct Selected(Subject);

/// The iterations of a result, and its values by their units.
pub(crate) type Figures = (u64, BTreeMap<String, f64>);

/// What `binary` holds. The error is the log of a setup that failed.
pub(crate) fn list(
    binary: &BenchBinary,
    options: &Options,
) -> Result<Result<Vec<Selected>, String>> {
    let listing = binary.list(options, |_| {})?;
    if let Some((_, log)) = listing
        .failed
        .into_iter()
        .next()
        .filter(|_| binary.launch.is_some())
    {
        return Ok(Err(log));
    }
    let select = |leaf| {
        Selected(Subject {
            binary: binary.clone(),
            leaf,
            sources: None,
        })
    };
    Ok(Ok(listing.leaves.into_iter().map(select).collect()))
}

impl Selected {
    pub(crate) fn name(&self) -> &str {
        &self.0.leaf.name
    }

    /// Runs a command as far as `horizon`, or reads a size.
    pub(crate) fn measure(&self, horizon: Horizon, options: &Options) -> Result<Figures, Fault> {
        let binary = &self.0.binary;
        if binary.is_size() {
            let size = Image::read(&binary.executable)?.size();
            return Ok((1, [(SIZE.to_owned(), size as f64)].into()));
        }
        let mut worker = self.0.open(options, &[])?;
        let (began, mut runs, mut timed) = (Instant::now(), 0, Duration::ZERO);
        let has_time = |timed| {
            horizon
                .time()
                .is_none_or(|it| timed < it && began.elapsed() < it * MOST_UNTIMED)
        };
        while runs == 0 || (runs < horizon.most_iterations() && has_time(timed)) {
            timed += Duration::from_nanos(worker.run(1)?.timed_ns as u64);
            runs += 1;
        }
        let mut values = worker.finish()?.metrics;
        values.insert(
            TIME.to_owned(),
            (timed.as_nanos() / u128::from(runs)) as f64,
        );
        if options.counts_instructions {
            values.insert(UNIT.to_owned(), instructions::of_one(&self.0, options)?);
        }
        Ok((runs, values))
    }

    /// Counts a benchmark's instructions, for its binary to print.
    pub(crate) fn count_line(&self, options: &Options) -> Result<String, Fault> {
        Ok(count_line(
            self.name(),
            self.0.leaf.cpu,
            instructions::of_one(&self.0, options)?,
        ))
    }
}
