//! What [`B`] needs from whoever runs it. `drive` implements these, so that `B` knows no driver.

use std::sync::Arc;

use super::B;
use super::looping::Progress;
use crate::go::ramp::BenchTime;
use crate::go::result::BenchmarkResult;
use crate::measure::timer::Timer;
use crate::run::record::Record;

/// A benchmark function.
pub(crate) type Function<'a> = dyn FnMut(&mut B) + 'a;
/// One that may run on a pool's thread.
pub(crate) type SendFunction<'a> = dyn FnMut(&mut B) + Send + 'a;

/// Decides how long a loop such as [`B::iter`] goes on.
pub(crate) trait Pacer: Send + Sync {
    /// How many iterations come next; 0 ends the loop. It is asked, with the timer running, when the
    /// loop begins and whenever those of the last answer are done.
    fn next(&mut self, progress: &mut Progress, timer: &mut Timer, record: &Record) -> u64;
}

/// Runs the sub-benchmarks of [`B::run`].
pub(crate) trait SubRunner: Send + Sync {
    /// `None` if it is not selected.
    fn run_sub(
        self: Arc<Self>,
        parent: &str,
        name: &str,
        defaults: Pace,
        function: &mut SendFunction<'_>,
    ) -> Option<Outcome>;
}

/// How long to warm up and to measure, as far as a flag or `#[benchmark]` has said.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pace {
    pub(crate) benchtime: Option<BenchTime>,
    pub(crate) warmup_ns: Option<u64>,
}

/// How a benchmark ended, over all its repeats.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) failed: bool,
    /// The last result, or the sum of the sub-benchmarks.
    pub(crate) result: BenchmarkResult,
}
