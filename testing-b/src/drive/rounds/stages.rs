//! From a benchmark's first call to one result, under the names of Go's `testing/benchmark.go`.
//!
//! A classic benchmark is called with ever larger N, by [`launch`]. A loop is called once, and
//! [`LoopPacer`] extends it in the same steps. `-warmup` and `-maxwall` are our additions to both.

use crate::b::B;
use crate::b::host::{Function, Pace, Pacer};
use crate::b::looping::Progress;
use crate::go::names;
use crate::go::ramp::{BenchTime, MAX_N, predict_n};
use crate::measure::maxwall::{LoopLimit, RoundLimit};
use crate::measure::round::Round;
use crate::measure::timer::Timer;
use crate::run::record::Record;

const DEFAULT_BENCHTIME: BenchTime = BenchTime::Nanoseconds(1_000_000_000);
const LEAST_DEFAULT_MAXWALL_NS: u64 = 2_000_000_000;

/// How long one result is to take, with every default filled in.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    benchtime: BenchTime,
    pub(super) warmup_ns: u64,
    /// The untimed per-iteration work that it may do, if there is a limit.
    maxwall_ns: Option<u64>,
}

impl Plan {
    pub(super) fn new(flags: Pace, attribute: Pace, maxwall_ns: Option<u64>) -> Self {
        let benchtime = (flags.benchtime.or(attribute.benchtime)).unwrap_or(DEFAULT_BENCHTIME);
        let maxwall_ns = match benchtime {
            BenchTime::Iterations(_) => 0,
            BenchTime::Nanoseconds(goal_ns) => {
                maxwall_ns.unwrap_or(goal_ns.saturating_mul(10).max(LEAST_DEFAULT_MAXWALL_NS))
            }
        };
        Self {
            benchtime,
            warmup_ns: flags.warmup_ns.or(attribute.warmup_ns).unwrap_or(0),
            maxwall_ns: (maxwall_ns > 0).then_some(maxwall_ns),
        }
    }

    pub(super) fn has_time_goal(self) -> bool {
        matches!(self.benchtime, BenchTime::Nanoseconds(_))
    }

    pub(super) fn pacer(self) -> Box<dyn Pacer> {
        Box::new(LoopPacer { plan: self })
    }
}

/// The way from the first run to the result.
pub(super) struct Ramp {
    pub(super) plan: Plan,
    pub(super) first: Round,
    pub(super) last: Round,
    /// `-maxwall` ended the rounds early.
    pub(super) was_cut: bool,
}

/// The first run, with N=1. It shows whether this is a parent, a loop or a classic benchmark.
pub(super) fn run1(b: &mut B, function: &mut Function<'_>) -> Round {
    run_n(b, function, 1)
}

/// Goes on from the first run until the last round is the result, or there is a verdict.
pub(super) fn do_bench(b: &mut B, function: &mut Function<'_>, plan: Plan, first: Round) -> Ramp {
    let mut ramp = Ramp {
        plan,
        first,
        last: first,
        was_cut: false,
    };
    // A loop has already found its N, within the first run.
    if b.has_looped() {
        return ramp;
    }
    if plan.warmup_ns > 0 {
        warm_up(b, function, &mut ramp);
    }
    if !b.record.has_verdict() {
        launch(b, function, &mut ramp);
    }
    ramp
}

/// Calls a classic benchmark with ever larger N.
fn launch(b: &mut B, function: &mut Function<'_>, ramp: &mut Ramp) {
    let goal_ns = match ramp.plan.benchtime {
        BenchTime::Nanoseconds(goal_ns) => goal_ns,
        BenchTime::Iterations(1) => return,
        BenchTime::Iterations(n) => return ramp.last = run_n(b, function, n),
    };
    let mut limit = ramp.plan.maxwall_ns.map(RoundLimit::new);
    while !b.record.has_verdict() && ramp.last.timed_ns < goal_ns && ramp.last.n < MAX_N {
        let last = ramp.last;
        let wanted = predict_n(goal_ns, b.measured_n() as u64, last.timed_ns, last.n);
        match (limit.as_mut()).map_or(Some(wanted), |limit| limit.allow(last, wanted)) {
            Some(n) => ramp.last = run_n(b, function, n),
            None => return ramp.was_cut = true,
        }
    }
}

/// One call of the benchmark function.
fn run_n(b: &mut B, function: &mut Function<'_>, n: u64) -> Round {
    let (output, label) = (&b.context.output, names::with_cpu(b.name(), b.cpu));
    match n {
        1 => output.progress(format_args!("running {label}")),
        _ => output.progress(format_args!("running {label} with N={n}")),
    }
    b.call(n, function)
}

/// Calls a classic benchmark until `-warmup` has passed, then starts again from a first run.
fn warm_up(b: &mut B, function: &mut Function<'_>, ramp: &mut Ramp) {
    let mut last = ramp.first;
    let mut left_ns = ramp.plan.warmup_ns;
    while !b.record.has_verdict() {
        let took_ns = last.timed_ns.saturating_add(last.untimed_ns);
        left_ns = left_ns.saturating_sub(took_ns);
        if left_ns == 0 || last.n == MAX_N {
            ramp.first = run1(b, function);
            ramp.last = ramp.first;
            return;
        }
        last = run_n(b, function, predict_n(left_ns, last.n, took_ns, last.n));
    }
}

/// Paces `looping` and its kin, as the slow path of Go's `B.Loop` does.
struct LoopPacer {
    plan: Plan,
}

impl LoopPacer {
    /// How many more iterations the warm-up needs. Pauses count, so that slow setups cannot stretch it.
    fn warm_up(&self, done: u64, timer: &Timer) -> u64 {
        let took_ns = timer.elapsed_ns().saturating_add(timer.pauses().total_ns);
        match done {
            0 => 1,
            _ if took_ns >= self.plan.warmup_ns => 0,
            _ => predict_n(self.plan.warmup_ns, done, took_ns, done) - done,
        }
    }
}

impl Pacer for LoopPacer {
    fn next(&mut self, progress: &mut Progress, timer: &mut Timer, _: &Record) -> u64 {
        if self.plan.warmup_ns > 0 && progress.warm_up_n == 0 {
            // A loop that keeps resetting its timer would never get there.
            let more = if progress.resets > 0 {
                0
            } else {
                self.warm_up(progress.n, timer)
            };
            if more > 0 {
                return more;
            }
            progress.end_warm_up(timer);
        }
        let done = progress.n;
        if done == 0 {
            progress.limit = self.plan.maxwall_ns.map(LoopLimit::new);
            return 1;
        }
        let goal_ns = match self.plan.benchtime {
            BenchTime::Nanoseconds(goal_ns) => goal_ns,
            BenchTime::Iterations(count) if done >= count => return 0,
            BenchTime::Iterations(count) => {
                progress.first_ns = timer.elapsed_ns();
                return count - done;
            }
        };
        let elapsed_ns = timer.elapsed_ns();
        if done == 1 {
            progress.first_ns = elapsed_ns;
        }
        progress.was_cut &= elapsed_ns < goal_ns;
        if elapsed_ns >= goal_ns || progress.was_cut {
            return 0;
        }
        predict_n(goal_ns, done, elapsed_ns, done) - done
    }
}
