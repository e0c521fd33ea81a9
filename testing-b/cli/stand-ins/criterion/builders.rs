//! The way of declaring benchmarks that came before groups, and that criterion 0.4 removed: a list
//! of functions, perhaps with a list of parameters, is built up and then passed to `bench`.

use std::fmt::Debug;

use crate::measurement::{Measurement, WallTime};
use crate::{Bencher, Criterion, PlotConfiguration, SamplingMode, Throughput};

type Function<I, M> = dyn FnMut(&mut Bencher<'_, M>, &I);
type ThroughputOf<T> = dyn Fn(&T) -> Throughput;

/// A named function of an input.
pub struct Fun<I: Debug, M: Measurement + 'static = WallTime> {
    name: String,
    function: Box<Function<I, M>>,
}

impl<I: Debug + 'static, M: Measurement> Fun<I, M> {
    pub fn new<F>(name: &str, f: F) -> Self
    where
        F: FnMut(&mut Bencher<'_, M>, &I) + 'static,
    {
        Self {
            name: name.to_owned(),
            function: Box::new(f),
        }
    }
}

/// What [`Criterion::bench`] runs.
pub trait BenchmarkDefinition<M: Measurement = WallTime>: Sized {
    fn run(self, group: &str, criterion: &mut Criterion<M>);
}

/// Functions that are each run on each parameter.
pub struct ParameterizedBenchmark<T: Debug, M: Measurement + 'static = WallTime> {
    functions: Vec<Fun<T, M>>,
    parameters: Vec<T>,
    throughput: Option<Box<ThroughputOf<T>>>,
}

impl<T: Debug + 'static, M: Measurement + 'static> ParameterizedBenchmark<T, M> {
    pub fn new<S, F, I>(name: S, f: F, parameters: I) -> Self
    where
        S: Into<String>,
        F: FnMut(&mut Bencher<'_, M>, &T) + 'static,
        I: IntoIterator<Item = T>,
    {
        Self {
            functions: vec![Fun::new(&name.into(), f)],
            parameters: parameters.into_iter().collect(),
            throughput: None,
        }
    }

    pub fn with_function<S, F>(mut self, name: S, f: F) -> Self
    where
        S: Into<String>,
        F: FnMut(&mut Bencher<'_, M>, &T) + 'static,
    {
        self.functions.push(Fun::new(&name.into(), f));
        self
    }

    pub fn throughput<F: Fn(&T) -> Throughput + 'static>(mut self, throughput: F) -> Self {
        self.throughput = Some(Box::new(throughput));
        self
    }

    sampling_settings!(Self);
    settings_without_effect! { Self:
        sampling_mode(_mode: SamplingMode),
        plot_config(_configuration: PlotConfiguration),
    }
}

impl<T: Debug + 'static, M: Measurement> BenchmarkDefinition<M> for ParameterizedBenchmark<T, M> {
    /// An id is `group/function/parameter`, less a lone parameter, and less a lone function that
    /// has the group's name.
    fn run(self, group: &str, criterion: &mut Criterion<M>) {
        let is_alone = self.functions.len() == 1;
        for Fun { name, mut function } in self.functions {
            let stem = match is_alone && name == group {
                true => name,
                false => format!("{group}/{name}"),
            };
            for parameter in &self.parameters {
                let id = match self.parameters.len() {
                    1 => stem.clone(),
                    _ => format!("{stem}/{parameter:?}"),
                };
                let throughput = self.throughput.as_ref().map(|of| of(parameter));
                criterion.offer(&id, throughput.as_ref(), &mut |bencher| {
                    function(bencher, parameter);
                });
            }
        }
    }
}

/// Functions that take no parameter.
pub struct Benchmark<M: Measurement + 'static = WallTime>(ParameterizedBenchmark<(), M>);

impl<M: Measurement + 'static> Benchmark<M> {
    pub fn new<S, F>(name: S, mut f: F) -> Self
    where
        S: Into<String>,
        F: FnMut(&mut Bencher<'_, M>) + 'static,
    {
        Self(ParameterizedBenchmark::new(name, move |b, ()| f(b), [()]))
    }

    pub fn with_function<S, F>(self, name: S, mut f: F) -> Self
    where
        S: Into<String>,
        F: FnMut(&mut Bencher<'_, M>) + 'static,
    {
        Self(self.0.with_function(name, move |b, ()| f(b)))
    }

    pub fn throughput(self, throughput: Throughput) -> Self {
        Self(self.0.throughput(move |()| throughput.clone()))
    }

    sampling_settings!(Self);
    settings_without_effect! { Self:
        sampling_mode(_mode: SamplingMode),
        plot_config(_configuration: PlotConfiguration),
    }
}

impl<M: Measurement> BenchmarkDefinition<M> for Benchmark<M> {
    fn run(self, group: &str, criterion: &mut Criterion<M>) {
        self.0.run(group, criterion);
    }
}

impl<M: Measurement + 'static> Criterion<M> {
    /// Runs a list of benchmarks as the group `group`.
    pub fn bench<B: BenchmarkDefinition<M>>(&mut self, group: &str, benchmarks: B) -> &mut Self {
        benchmarks.run(group, self);
        self
    }

    /// Runs one function on each input.
    pub fn bench_function_over_inputs<I, F>(&mut self, id: &str, f: F, inputs: I) -> &mut Self
    where
        I: IntoIterator,
        I::Item: Debug + 'static,
        F: FnMut(&mut Bencher<'_, M>, &I::Item) + 'static,
    {
        self.bench(id, ParameterizedBenchmark::new(id, f, inputs))
    }

    /// Runs each function on one input.
    pub fn bench_functions<I>(&mut self, id: &str, functions: Vec<Fun<I, M>>, input: I) -> &mut Self
    where
        I: Debug + 'static,
    {
        let benchmarks = ParameterizedBenchmark {
            functions,
            parameters: vec![input],
            throughput: None,
        };
        self.bench(id, benchmarks)
    }
}
