//! Measuring one function from ordinary code.

use std::sync::Arc;

use crate::b::B;
use crate::drive::runner::run_selected;
use crate::entry::ambient::{Ambient, Turn};
use crate::go::matcher::Matcher;
use crate::go::result::BenchmarkResult;
use crate::measure::clock::TimeSource;
use crate::run::output::Output;
use crate::run::pools;
use crate::run::session::{Session, Settings};

/// Measures `f` and returns the result instead of printing it.
///
/// ```no_run
/// let result = testing_b::run_benchmark(|b| b.iter(|| vec![0_u8; 64]));
/// println!("{result}");
/// ```
///
/// `-benchtime` and `-maxwall` come from the enclosing run, or else from `TESTING_B_FLAGS`. If `f`
/// calls [`B::run`], the result is the sum of one iteration of each sub-benchmark. If `f` is
/// skipped or fails, the result's `n` is 0. A failure's log and warnings go to standard error.
///
/// Calls from several threads take turns, so one from a thread that a running benchmark waits for
/// never gets its own. Allocations are counted over the whole process.
#[doc(alias = "Benchmark")]
pub fn run_benchmark(mut f: impl FnMut(&mut B) + Send) -> BenchmarkResult {
    let _turn = Turn::wait();
    let Ambient {
        benchtime,
        maxwall_ns,
        ..
    } = Ambient::get();
    let cpu = if pools::is_benchmark_thread() {
        rayon::current_num_threads()
    } else {
        pools::default_size()
    };
    let settings = Settings {
        maxwall_ns,
        benchmem: true,
        warns: true,
        ..Settings::plain(benchtime, cpu)
    };
    let output = Arc::new(Output::failures_only());
    let session = Session::new(settings, Matcher::default(), TimeSource::Real, output);
    let outcome = run_selected(&session, "Benchmark", &mut f).filter(|outcome| !outcome.failed);
    outcome.map(|outcome| outcome.result).unwrap_or_default()
}
