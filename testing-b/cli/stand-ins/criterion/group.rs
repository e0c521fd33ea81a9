//! Groups of benchmarks, their ids and their throughput.

use std::fmt::Display;

use testing_b::B;

use crate::measurement::Measurement;
use crate::{Bencher, Criterion, PlotConfiguration, SamplingMode, hidden, run};

/// Benchmarks that share the first level of their names.
pub struct BenchmarkGroup<'a, M: Measurement> {
    criterion: &'a mut Criterion<M>,
    name: String,
    throughput: Option<Throughput>,
}

impl<'a, M: Measurement> BenchmarkGroup<'a, M> {
    pub(crate) fn new(criterion: &'a mut Criterion<M>, name: String) -> Self {
        Self {
            criterion,
            name,
            throughput: None,
        }
    }

    /// Sets the work of one iteration, for the benchmarks that are declared after this.
    pub fn throughput(&mut self, throughput: Throughput) -> &mut Self {
        self.throughput = Some(throughput);
        self
    }

    /// Runs `f` as the benchmark `id` of this group.
    pub fn bench_function<ID: IntoBenchmarkId, F>(&mut self, id: ID, mut f: F) -> &mut Self
    where
        F: FnMut(&mut Bencher<'_, M>),
    {
        let id = format!("{}/{}", self.name, id.into_benchmark_id().0);
        self.criterion.offer(&id, self.throughput.as_ref(), &mut f);
        self
    }

    /// Runs `f` on `input` as the benchmark `id` of this group.
    pub fn bench_with_input<ID: IntoBenchmarkId, F, I>(
        &mut self,
        id: ID,
        input: &I,
        mut f: F,
    ) -> &mut Self
    where
        F: FnMut(&mut Bencher<'_, M>, &I),
        I: ?Sized,
    {
        let _lent = testing_b::__private::outline::lend(&f, input);
        self.bench_function(id, |bencher| f(bencher, hidden(input)))
    }

    /// Ends the group. Its benchmarks have already run.
    pub fn finish(self) {}

    sampling_settings!(&mut Self);
    settings_without_effect! { &mut Self:
        sampling_mode(_mode: SamplingMode),
        plot_config(_configuration: PlotConfiguration),
    }
}

/// The levels of a benchmark's name below its group.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BenchmarkId(pub(crate) String);

impl BenchmarkId {
    /// The id `function/parameter`.
    pub fn new<S: Into<String>, P: Display>(function: S, parameter: P) -> Self {
        Self(format!("{}/{parameter}", function.into()))
    }

    /// An id that is the parameter alone.
    pub fn from_parameter<P: Display>(parameter: P) -> Self {
        Self(parameter.to_string())
    }
}

/// An id, or a string that serves as one.
pub trait IntoBenchmarkId {
    fn into_benchmark_id(self) -> BenchmarkId;
}

impl IntoBenchmarkId for BenchmarkId {
    fn into_benchmark_id(self) -> BenchmarkId {
        self
    }
}

impl<S: Into<String>> IntoBenchmarkId for S {
    fn into_benchmark_id(self) -> BenchmarkId {
        BenchmarkId(self.into())
    }
}

/// The work of one iteration. Each version has exactly its own variants, because the formatters of
/// custom measurements match on them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Throughput {
    Bytes(u64),
    #[cfg(not(before = "0.4"))]
    BytesDecimal(u64),
    #[cfg(not(before = "0.7"))]
    Bits(u64),
    Elements(u64),
    #[cfg(not(before = "0.8"))]
    ElementsAndBytes {
        elements: u64,
        bytes: u64,
    },
}

impl Throughput {
    /// Its bytes, and what else it counts, with the unit of that count's rate.
    pub(crate) fn amounts(&self) -> (Option<u64>, Option<(u64, &'static str)>) {
        match *self {
            Self::Bytes(bytes) => (Some(bytes), None),
            #[cfg(not(before = "0.4"))]
            Self::BytesDecimal(bytes) => (Some(bytes), None),
            #[cfg(not(before = "0.7"))]
            Self::Bits(bits) => (None, Some((bits, "bits/s"))),
            Self::Elements(elements) => (None, Some((elements, "elems/s"))),
            #[cfg(not(before = "0.8"))]
            Self::ElementsAndBytes { elements, bytes } => {
                (Some(bytes), Some((elements, "elems/s")))
            }
        }
    }

    /// Adds its columns to a benchmark whose loop has ended.
    pub(crate) fn report(&self, b: &mut B) {
        let (bytes, counted) = self.amounts();
        if let Some(bytes) = bytes {
            b.set_bytes(bytes.try_into().unwrap_or(i64::MAX));
        }
        if let Some((count, unit)) = counted {
            run::report_rate(b, count as f64, unit);
        }
    }
}
