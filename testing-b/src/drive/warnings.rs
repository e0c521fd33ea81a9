//! Telling the user when a number means nothing, and what to do about it.

use std::hint::black_box;

use crate::b::call_repeatedly;
use crate::go::result::{self, ALLOCS_PER_OP, BYTES_PER_OP, BenchmarkResult};
use crate::measure::clock::TimeSource;
use crate::measure::round::Round;

/// No processor runs a loop this fast, so the loop is gone.
const NO_LOOP_NS: f64 = 0.05;
/// An empty loop takes one cycle an iteration, or two by bad placement or a busy sibling thread.
const EMPTY_LOOP_CYCLES: f64 = 2.4;
/// Workers start and end at different times, and share the cores with each other.
const PARALLEL_SLACK: f64 = 1.5;
/// Making a future and dropping it takes less than this. More is work that was meant.
const FUTURE_NS: f64 = 100.0;
const PAUSE_SHARE: f64 = 0.1;
const ALLOCATING_SHARE: f64 = 0.1;
/// Fewer pauses or allocations than this are taken for setup.
const RECURRING: u64 = 10;

/// What the harness itself costs on this machine.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Costs {
    cycle_ns: f64,
    clock_read_ns: f64,
    cores: usize,
}

impl Costs {
    pub(crate) fn measure(clock: &TimeSource) -> Self {
        let quickest = |iterations: u64, run: &dyn Fn(u64)| {
            let time_once = |_| {
                let began_at = clock.now();
                run(black_box(iterations));
                clock.since(began_at)
            };
            (0..9).map(time_once).min().unwrap_or(0) as f64 / iterations as f64
        };
        // Each step waits four cycles for the last, which neither placement nor load changes.
        let chain =
            |count| _ = black_box((0..count).fold(count, |x: u64, i| x.wrapping_mul(x) ^ i));
        Self {
            cycle_ns: if cfg!(unoptimised) {
                0.0
            } else {
                quickest(20_000, &chain) / 4.0
            },
            clock_read_ns: quickest(200, &|count| call_repeatedly(count, &mut || clock.now())),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

/// What is known about how a result came to be.
pub(crate) struct Evidence<'a> {
    pub(crate) result: &'a BenchmarkResult,
    pub(crate) shows_memory: bool,
    pub(crate) first: Round,
    pub(crate) last: Round,
    pub(crate) was_cut: bool,
    pub(crate) is_loop: bool,
    pub(crate) is_batched: bool,
    pub(crate) returns_future: bool,
    pub(crate) resets: u64,
    pub(crate) has_read_n: bool,
    pub(crate) has_subs: bool,
    pub(crate) workers: usize,
    pub(crate) is_unoptimised: bool,
    pub(crate) costs: Costs,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Warning {
    IgnoresN,
    TimerLeftStopped,
    NeverAwaited,
    EmptyLoop,
    Pauses,
    ShortBatches,
    ResetInLoop,
    LateSubBenchmark,
    RoundedAllocs,
    MemoryOverride,
    Unoptimised,
    Cut,
}

impl Warning {
    fn line(self, name: &str) -> String {
        let text = match self {
            Self::IgnoresN => {
                "ignores N, so its ns/op means nothing. Use b.iter, or loop over 0..b.n()."
            }
            Self::TimerLeftStopped => {
                "left the timer stopped, so its work was not timed. Call start_timer before the loop."
            }
            Self::NeverAwaited => {
                "returns a future (or closure) that is never awaited, so it times an empty loop. \
                 Use runtime.block_on(async { while b.looping() { work().await; } })."
            }
            Self::EmptyLoop => {
                "is as fast as an empty loop: its work was optimised away or is outside the loop, \
                 or a future was never awaited. Pass inputs and results through black_box."
            }
            Self::Pauses => {
                "owes much of its measured time to pauses of the timer. Use b.iter_with, which \
                 makes inputs in batches."
            }
            Self::ShortBatches => {
                "owes much of its measured time to pauses of the timer, because its inputs are too \
                 large or slow to make many at once. Do more work on each."
            }
            Self::ResetInLoop => {
                "calls reset_timer inside its loop, which drops time but not iterations. Use \
                 stop_timer and start_timer."
            }
            Self::LateSubBenchmark => {
                "calls run only after its first round, so it was measured too. Call run at any N."
            }
            Self::RoundedAllocs => {
                "prints 0 allocs/op, rounded down, though it often allocates. Use -metrics=exact."
            }
            Self::MemoryOverride => {
                "reports a B/op or allocs/op that no integer can hold. Use another unit."
            }
            Self::Unoptimised => "was built without optimisation. Use cargo bench, or --release.",
            Self::Cut => {
                return format!(
                    "Note: {name} had its N cut, because its untimed work reached -maxwall. Raise \
                     that, or set it to 0, to run for the whole -benchtime."
                );
            }
        };
        format!("Warning: {name} {text}")
    }
}

impl Evidence<'_> {
    fn warnings(&self) -> impl Iterator<Item = Warning> {
        let overrides = [BYTES_PER_OP, ALLOCS_PER_OP].map(|unit| self.result.extra.get(unit));
        let has_bad_override = overrides
            .iter()
            .flatten()
            .any(|&&value| !result::fits_integer(value));
        let others = [
            (self.resets_in_loop(), Warning::ResetInLoop),
            (self.has_subs, Warning::LateSubBenchmark),
            (
                self.shows_memory && self.hides_allocations(),
                Warning::RoundedAllocs,
            ),
            (
                self.shows_memory && has_bad_override,
                Warning::MemoryOverride,
            ),
            (self.is_unoptimised, Warning::Unoptimised),
            (self.was_cut, Warning::Cut),
        ];
        let others = others
            .into_iter()
            .filter_map(|(holds, warning)| holds.then_some(warning));
        self.about_time().into_iter().chain(others)
    }

    /// At most one, since each of these explains the symptoms of those after it.
    fn about_time(&self) -> Option<Warning> {
        let Round {
            timed_ns, pauses, ..
        } = self.last;
        let busy_cores = self.workers.min(self.costs.cores).max(1);
        let each_ns = timed_ns as f64 * busy_cores as f64 / self.result.n as f64;
        if self.returns_future && each_ns < FUTURE_NS {
            return Some(Warning::NeverAwaited);
        }
        // With its own ns/op, a benchmark does not rely on the timer.
        if self.result.n <= 1 || self.result.extra.contains_key("ns/op") || self.resets_in_loop() {
            return None;
        }
        let slack = if busy_cores > 1 { PARALLEL_SLACK } else { 1.0 };
        let is_empty = each_ns <= NO_LOOP_NS.max(slack * EMPTY_LOOP_CYCLES * self.costs.cycle_ns);
        let was_stopped = self.last.ended_stopped || pauses.count > 0;
        let pauses_ns = pauses.count as f64 * self.costs.clock_read_ns;

        if !self.is_loop && !self.has_read_n {
            Some(Warning::IgnoresN)
        } else if !self.is_loop && was_stopped && self.work_was_untimed(is_empty) {
            Some(Warning::TimerLeftStopped)
        } else if is_empty {
            Some(Warning::EmptyLoop)
        } else if pauses.count >= RECURRING && pauses_ns >= PAUSE_SHARE * timed_ns as f64 {
            Some(if self.is_batched {
                Warning::ShortBatches
            } else {
                Warning::Pauses
            })
        } else {
            None
        }
    }

    fn resets_in_loop(&self) -> bool {
        self.resets >= if self.is_loop { 1 } else { RECURRING }
    }

    /// Stopping the timer for teardown is sound; then the timed part still grows with N.
    fn work_was_untimed(&self, is_empty: bool) -> bool {
        let (first, last) = (self.first, self.last);
        let untimed_grew = last.untimed_ns > 10 * first.untimed_ns;
        let timed_stayed =
            is_empty || (last.timed_ns <= 3 * first.timed_ns && last.pauses.count < RECURRING);
        last.untimed_ns > 10 * last.timed_ns && untimed_grew && timed_stayed
    }

    fn hides_allocations(&self) -> bool {
        let BenchmarkResult {
            n,
            mem_allocs,
            extra,
            ..
        } = self.result;
        let is_explained =
            extra.contains_key(ALLOCS_PER_OP) || extra.contains_key("allocs-exact/op");
        let share = *mem_allocs as f64 / *n as f64;
        !is_explained && *mem_allocs >= RECURRING && (ALLOCATING_SHARE..1.0).contains(&share)
    }
}

/// The warnings that one benchmark has drawn, over its repeats.
#[derive(Default)]
pub(crate) struct Warned(Vec<Warning>);

impl Warned {
    pub(crate) fn new_lines(&mut self, name: &str, evidence: &Evidence<'_>) -> Vec<String> {
        let fresh: Vec<_> = evidence
            .warnings()
            .filter(|warning| !self.0.contains(warning))
            .collect();
        self.0.extend(&fresh);
        fresh.iter().map(|warning| warning.line(name)).collect()
    }
}
