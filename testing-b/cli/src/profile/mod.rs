//! pprof profiles, ours or Go's, and the views of them that commands show.
//!
//! A [`Profile`] is a list of samples, each a stack with a value for every metric. [`flames`] merges
//! the stacks into trees, and [`costs`] sums them by function and by line.

pub(crate) mod callgrind;
pub(crate) mod costs;
pub(crate) mod debug_info;
mod decode;
pub(crate) mod flames;
pub(crate) mod proto;
pub(crate) mod source;

use std::io::Read;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

pub(crate) use crate::model::FlameGraph;

/// Every profile starts with gzip's signature.
pub(crate) const SIGNATURE: [u8; 2] = [0x1f, 0x8b];

#[derive(Debug, Default)]
pub(crate) struct Profile {
    /// As in the run's `pkg:` line, if the file says.
    pub(crate) package: Option<String>,
    pub(crate) metrics: Vec<Metric>,
    /// The metric to show unless another is asked for.
    pub(crate) default_metric: usize,
    pub(crate) places: Vec<Place>,
    /// By name. Samples without a `benchmark` label are under `None`.
    pub(crate) benchmarks: IndexMap<Option<String>, Benchmark>,
}

/// pprof's sample type, such as `cpu` in `nanoseconds`.
#[derive(Debug)]
pub(crate) struct Metric {
    pub(crate) name: String,
    pub(crate) unit: String,
}

/// A line in a function: one frame of a stack.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// In the form of [`crate::model::names::stable`].
    pub(crate) function: Arc<str>,
    /// Empty without debug info.
    pub(crate) file: Arc<str>,
    /// 0 if it is not known.
    pub(crate) line: u32,
    /// The compiler put this code into its caller.
    pub(crate) is_inlined: bool,
    /// The function is not part of a library, a dependency or the harness.
    pub(crate) is_users: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Benchmark {
    /// How many the samples cover, if the file says.
    pub(crate) iterations: Option<u64>,
    pub(crate) samples: Vec<Sample>,
}

#[derive(Debug)]
pub(crate) struct Sample {
    /// Indexes into [`Profile::places`], innermost first.
    pub(crate) stack: Vec<usize>,
    /// One for each metric. None is negative.
    pub(crate) values: Vec<i64>,
}

impl Profile {
    pub(crate) fn metric_named(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name == name)
    }

    /// Of all benchmarks, as far as the file says.
    pub(crate) fn iterations(&self) -> u64 {
        let known = self.benchmarks.values().filter_map(|it| it.iterations);
        known.fold(0, u64::saturating_add)
    }

    /// Innermost first.
    pub(crate) fn stack_of<'a>(
        &'a self,
        sample: &'a Sample,
    ) -> impl DoubleEndedIterator<Item = &'a Place> {
        sample.stack.iter().map(|&index| &self.places[index])
    }
}

/// A flame graph for each benchmark and metric that has any cost.
pub(crate) fn read(file: &str, packed: impl Read) -> Result<Vec<FlameGraph>> {
    Ok(flames::all_in(file, &Profile::read(packed)?))
}

#[cfg(test)]
impl Profile {
    /// A CPU profile of `BenchmarkA` from stacks, each with its number of samples of 1 µs.
    ///
    /// A stack is written outermost first, as in `app::a:3 +app::b:7`. A plus marks an inlined
    /// frame. The user's crate is `app`, and its code is in `/app/lib.rs`.
    pub(crate) fn of_stacks(iterations: u64, stacks: &[(&str, i64)]) -> Self {
        let mut places = Vec::new();
        let mut place = |text: &str| {
            let (function, line) = text.rsplit_once(':').unwrap();
            let is_users = function.contains("app::");
            places.push(Place {
                function: function.trim_start_matches('+').into(),
                file: if is_users { "/app/lib.rs" } else { "" }.into(),
                line: line.parse().unwrap(),
                is_inlined: function.starts_with('+'),
                is_users,
            });
            places.len() - 1
        };
        let samples = stacks.iter().map(|&(stack, count)| Sample {
            stack: stack.rsplit(' ').map(&mut place).collect(),
            values: vec![count, count * 1000],
        });
        let benchmark = Benchmark {
            iterations: Some(iterations),
            samples: samples.collect(),
        };
        let metrics = [("samples", "count"), ("cpu", "nanoseconds")].map(|(name, unit)| Metric {
            name: name.to_owned(),
            unit: unit.to_owned(),
        });
        Self {
            package: None,
            metrics: metrics.into(),
            default_metric: 1,
            places,
            benchmarks: [(Some("BenchmarkA".to_owned()), benchmark)].into(),
        }
    }
}
