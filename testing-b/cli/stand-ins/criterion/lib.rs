//! Stands in for criterion 0.3 to 0.8 and criterion2, and runs their suites on testing-b.
//!
//! The command compiles this in place of criterion's own source, with criterion's features. Each
//! benchmark is offered to the harness as the suite declares it, and a [`Bencher`] runs criterion's
//! timing loops at testing-b's pace. Settings of sampling, statistics and plots have no effect.
//!
//! The API is that of all the versions together. Where they conflict, `cfg(before = "0.N")` holds
//! for a suite that asks for an earlier one. criterion2 counts as 0.5, with `cfg(criterion2)`.

#[macro_use]
mod settings;

#[cfg(feature = "async")]
mod async_bencher;
pub mod async_executor;
mod bencher;
#[cfg(before = "0.4")]
mod builders;
mod filter;
mod group;
pub mod measurement;
#[path = "../shared/names.rs"]
mod names;
#[path = "../shared/pacing.rs"]
mod pacing;
pub mod profiler;
#[path = "../shared/run.rs"]
mod run;
#[cfg(criterion2)]
mod setup_wrapper;
#[cfg(all(before = "0.6", not(any(criterion2, feature = "real_blackbox"))))]
#[path = "../shared/volatile.rs"]
mod volatile;

#[cfg(any(not(before = "0.6"), criterion2, feature = "real_blackbox"))]
pub use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use testing_b::__private::adopt::{self, Terms};
use testing_b::__private::outline::{self, Code};

#[cfg(feature = "async")]
pub use crate::async_bencher::AsyncBencher;
pub use crate::bencher::{BatchSize, Bencher};
#[cfg(before = "0.4")]
pub use crate::builders::{Benchmark, BenchmarkDefinition, Fun, ParameterizedBenchmark};
pub use crate::filter::BenchmarkFilter;
pub use crate::group::{BenchmarkGroup, BenchmarkId, Throughput};
use crate::measurement::{Measurement, WallTime};
use crate::profiler::Profiler;
use crate::run::Running;
pub use crate::settings::{AxisScale, Baseline, PlotConfiguration, PlottingBackend, SamplingMode};
#[cfg(criterion2)]
pub use crate::setup_wrapper::WrapperRunner;
#[cfg(all(before = "0.6", not(any(criterion2, feature = "real_blackbox"))))]
pub use crate::volatile::black_box;

const TERMS: Terms = Terms {
    one_at_a_time: "BatchSize::PerIteration",
    by_reference: "iter_batched_ref",
    awaiting: "b.to_async(runtime).iter(work)",
    ..Terms::NATIVE
};

/// What a suite declares its benchmarks to.
pub struct Criterion<M: Measurement = WallTime> {
    filter: BenchmarkFilter,
    running: Running,
    measurement: M,
}

impl Default for Criterion {
    fn default() -> Self {
        settings::note_times(settings::WARM_UP_TIME, settings::MEASUREMENT_TIME);
        Self {
            filter: BenchmarkFilter::AcceptAll,
            running: Running::begin(),
            measurement: WallTime,
        }
    }
}

impl<M: Measurement> Criterion<M> {
    /// Starts a group, whose name is the first level of its benchmarks' names.
    pub fn benchmark_group<S: Into<String>>(&mut self, name: S) -> BenchmarkGroup<'_, M> {
        BenchmarkGroup::new(self, name.into())
    }

    /// Runs `f` as the benchmark `id`.
    pub fn bench_function<F>(&mut self, id: &str, mut f: F) -> &mut Self
    where
        F: FnMut(&mut Bencher<'_, M>),
    {
        self.offer(id, None, &mut f);
        self
    }

    /// Runs `f` on `input` as the benchmark `id`.
    pub fn bench_with_input<F, I>(&mut self, id: BenchmarkId, input: &I, mut f: F) -> &mut Self
    where
        F: FnMut(&mut Bencher<'_, M>, &I),
    {
        let _lent = outline::lend(&f, input);
        self.bench_function(&id.0, |bencher| f(bencher, hidden(input)))
    }

    /// Every benchmark of the suite passes through here.
    fn offer(
        &self,
        id: &str,
        throughput: Option<&Throughput>,
        f: &mut dyn FnMut(&mut Bencher<'_, M>),
    ) {
        if !self.filter.accepts(id) {
            return;
        }
        run::offer(&names::from_id(id), &TERMS, Code::of_closure(f), |b| {
            let total = Bencher::call(b, &self.measurement, f);
            match throughput {
                _ if !M::is_wall_time() => measurement::report(b, &self.measurement, &total),
                Some(throughput) => throughput.report(b),
                None => {}
            }
        });
    }

    /// Has the benchmarks report `measurement` in place of wall time.
    pub fn with_measurement<M2: Measurement>(self, measurement: M2) -> Criterion<M2> {
        Criterion {
            filter: self.filter,
            running: self.running,
            measurement,
        }
    }

    /// criterion calls a profiler only under `--profile-time`, which `-cpuprofile` replaces.
    pub fn with_profiler<P: Profiler + 'static>(self, _profiler: P) -> Self {
        self
    }

    /// Asks for profiling in place of measuring, which is not honoured.
    pub fn profile_time(self, time: Option<Duration>) -> Self {
        if time.is_some() {
            adopt::note(adopt::Note::ProfileTimeIgnored);
        }
        self
    }

    /// Leaves out the benchmarks whose ids do not match a regular expression.
    pub fn with_filter<S: Into<String>>(self, filter: S) -> Self {
        self.with_benchmark_filter(BenchmarkFilter::Regex(filter.into()))
    }

    /// Leaves out the benchmarks that `filter` does not accept.
    pub fn with_benchmark_filter(self, filter: BenchmarkFilter) -> Self {
        Self { filter, ..self }
    }

    /// The arguments are testing-b's flags, which the harness has read. From 0.5 on, criterion
    /// also forgets an earlier filter here.
    pub fn configure_from_args(self) -> Self {
        if cfg!(before = "0.5") {
            return self;
        }
        self.with_benchmark_filter(BenchmarkFilter::AcceptAll)
    }

    /// A suite may call this many times or never, so the run ends with the process instead.
    pub fn final_summary(&self) {}

    /// No plots are drawn.
    pub fn can_plot(&self) -> bool {
        false
    }

    sampling_settings!(Self);
    settings_without_effect! { Self:
        with_plots(),
        without_plots(),
        plotting_backend(_backend: PlottingBackend),
        with_output_color(_enabled: bool),
        output_directory(_path: &Path),
        save_baseline(_name: String),
    }
    #[cfg(before = "0.4")]
    settings_without_effect!(Self: retain_baseline(_name: String));
    #[cfg(not(before = "0.4"))]
    settings_without_effect!(Self: retain_baseline(_name: String, _strict: bool));
}

/// A benchmark's input, which criterion hides from the compiler since 0.4.
fn hidden<I: ?Sized>(input: &I) -> &I {
    match cfg!(before = "0.4") {
        true => input,
        false => black_box(input),
    }
}

/// Runs groups as a whole `main`. It is also the test runner that `#[criterion]` suites name.
pub fn runner(groups: &[&dyn Fn()]) {
    run::main(|| groups.iter().for_each(|group| group()));
}

/// Calls a group's target, unless no later benchmark can run and its setup would be wasted.
#[doc(hidden)]
pub fn __declare<M: Measurement>(
    criterion: &mut Criterion<M>,
    name: &str,
    target: &mut dyn FnMut(&mut Criterion<M>),
) {
    if adopt::wants_more() {
        let _within = outline::enter(name, Code::of_closure(target));
        // Hidden, so that the target stays a function of its own.
        std::hint::black_box(target)(criterion);
    }
}

/// Defines a function that runs each target with one [`Criterion`].
#[macro_export]
macro_rules! criterion_group {
    (name = $group:ident; config = $config:expr; targets = $($target:path),+ $(,)*) => {
        #[doc = "A group of benchmarks."]
        pub fn $group() {
            let configured: $crate::Criterion<_> = $config;
            let criterion = &mut configured.configure_from_args();
            $($crate::__declare(criterion, ::std::stringify!($target), &mut |c| { $target(c); });)+
        }
    };
    ($group:ident, $($target:path),+ $(,)*) => {
        $crate::criterion_group!(
            name = $group; config = $crate::Criterion::default(); targets = $($target),+
        );
    };
}

/// Defines a `main` that runs the groups.
#[macro_export]
macro_rules! criterion_main {
    ($($group:path),+ $(,)*) => {
        fn main() {
            $crate::runner(&[$(&|| { $group(); }),+]);
        }
    };
}
