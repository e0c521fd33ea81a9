//! Measuring one function from ordinary code: a run with one benchmark and no table.

use std::sync::Arc;

use super::ambient::{Ambient, RunLock};
use crate::b::B;
use crate::b::host::Pace;
use crate::drive::rounds::{Rounds, Settings};
use crate::drive::walk::{Body, Walk};
use crate::go::matcher::Matcher;
use crate::go::result::BenchmarkResult;
use crate::measure::clock::TimeSource;
use crate::measure::timer::Metrics;
use crate::run::context::Context;
use crate::run::output::Output;
use crate::run::pools;

/// Measures `f` and returns the result instead of printing it.
///
/// ```no_run
/// let result = testing_b::run_benchmark(|b| b.iter(|| vec![0_u8; 64]));
/// println!("{result}");
/// ```
///
/// `-benchtime`, `-warmup` and `-maxwall` come from the enclosing run, or else from
/// `TESTING_B_FLAGS`. If `f`
/// calls [`B::run`], the result is the sum of one iteration of each sub-benchmark. If `f` is
/// skipped or fails, the result's `n` is 0. A failure's log and warnings go to standard error.
///
/// Calls from several threads take turns, so one from a thread that a running benchmark waits for
/// never gets its own. Allocations are counted over the whole process.
#[doc(alias = "Benchmark")]
pub fn run_benchmark(mut f: impl FnMut(&mut B) + Send) -> BenchmarkResult {
    let _only_run = RunLock::acquire();
    let ambient = Ambient::get();
    let cpu = if pools::is_benchmark_thread() {
        rayon::current_num_threads()
    } else {
        pools::default_size()
    };
    let settings = Settings {
        pace: ambient.pace,
        count: 1,
        cpus: vec![cpu],
        benchmem: true,
        failfast: false,
        maxwall_ns: ambient.maxwall_ns,
        warns: true,
        is_adopted: false,
    };
    let output = Arc::new(Output::failures_only());
    let rounds = Rounds::new(settings, Matcher::default(), &output);
    let context = Context::new(TimeSource::Real, output, Metrics::default(), false);
    let outcome = Walk::new(&context, Arc::new(rounds)).visit(
        "Benchmark",
        Pace::default(),
        Body::Pooled(&mut f),
    );
    let passed = outcome.filter(|outcome| !outcome.failed);
    passed.map(|outcome| outcome.result).unwrap_or_default()
}
