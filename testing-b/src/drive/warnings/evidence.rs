//! The rules that decide which warnings a result draws.

use testing_b_protocol::{Note, instructions};

use super::machine::{Costs, Load};
use super::text::Warning;
use crate::b::batch_size::Batching;
use crate::b::call::Usage;
use crate::go::result::{self, ALLOCS_PER_OP, BYTES_PER_OP, BenchmarkResult};
use crate::measure::round::Round;

/// No processor runs a loop this fast, so the loop is gone.
const NO_LOOP_NS: f64 = 0.05;
/// Workers start and end at different times, and share the cores with each other.
const PARALLEL_SLACK: f64 = 1.5;
/// Making a future and dropping it takes less than this. More is work that was meant.
const FUTURE_NS: f64 = 100.0;
/// The share of the measured time that pauses may take.
const PAUSE_SHARE: f64 = 0.1;
/// The share of iterations that may allocate while the row says 0 allocs/op.
const ALLOCATING_SHARE: f64 = 0.1;
/// The share of the measured time that the first iteration may add.
const COLD_SHARE: f64 = 0.2;
/// Less than this in a first iteration may be page faults, or another process's turn.
const COLD_NS: u64 = 10_000_000;
/// How many times the others' cost makes an iteration stand out.
const FAR_MORE: f64 = 3.0;
/// What an iteration may lose when it runs alone, with no others to overlap with.
const ALONE_SLACK_NS: f64 = 40.0;
/// An input of this many bytes takes longer to move than a short iteration to run.
const LARGE_INPUT: usize = 512;
/// What moving a byte of a batch costs, from the nearest cache to the farthest memory.
const MOVE_NS: std::ops::Range<f64> = 0.005..0.5;
/// Fewer pauses or allocations than this are taken for setup.
const RECURRING: u64 = 10;

/// What is known about how a result came to be.
pub(crate) struct Evidence<'a> {
    pub(crate) result: &'a BenchmarkResult,
    pub(crate) shows_memory: bool,
    pub(crate) wants_latency: bool,
    pub(crate) first: Round,
    pub(crate) last: Round,
    pub(crate) was_cut: bool,
    /// `-benchtime` is a duration, not a count.
    pub(crate) has_time_goal: bool,
    pub(crate) was_warmed: bool,
    pub(crate) has_subs: bool,
    pub(crate) is_unoptimised: bool,
    /// Set if it ran a child process.
    pub(crate) child: Option<Note>,
    pub(crate) usage: Usage,
    pub(crate) load: Option<Load>,
    pub(crate) costs: Costs,
}

impl Evidence<'_> {
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let extra = &self.result.extra;
        let is_memory = |unit: &str| [BYTES_PER_OP, ALLOCS_PER_OP].contains(&unit);
        let has_bad_override =
            (extra.iter()).any(|(unit, &value)| is_memory(unit) && !result::fits_integer(value));
        let not_finite =
            (extra.iter()).find(|(unit, value)| !is_memory(unit) && !value.is_finite());
        let lacks_latency = self.wants_latency && !extra.contains_key("p50-ns");
        let is_per_process = |unit: &str| ["peak-B", instructions::UNIT].contains(&unit);
        let lacks_child = self.shows_memory || extra.keys().any(|unit| is_per_process(unit));
        let warnings = [
            self.about_time(),
            self.cold_start(),
            (self.load.and_then(Load::starved_percent)).map(Warning::BusyMachine),
            self.resets_in_loop().then_some(Warning::ResetInLoop),
            self.usage.erased_metric.clone().map(Warning::ErasedMetric),
            not_finite.map(|(unit, _)| Warning::NotFinite(unit.clone())),
            lacks_latency.then_some(Warning::NoLatency),
            self.has_subs.then_some(Warning::LateSubBenchmark),
            (self.shows_memory && self.hides_allocations()).then_some(Warning::RoundedAllocs),
            (self.shows_memory && has_bad_override).then_some(Warning::MemoryOverride),
            self.is_unoptimised.then_some(Warning::Unoptimised),
            self.was_cut.then_some(Warning::Cut),
            self.child
                .clone()
                .filter(|_| lacks_child)
                .map(Warning::Note),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// With its own ns/op, a benchmark does not rely on the timer.
    fn has_own_ns_per_op(&self) -> bool {
        self.result.extra.contains_key("ns/op")
    }

    /// At most one, since each of these explains the symptoms of those after it.
    fn about_time(&self) -> Option<Warning> {
        let Round {
            timed_ns, pauses, ..
        } = self.last;
        let usage = &self.usage;
        let busy_cores = usage.workers.min(self.costs.cores).max(1);
        let each_ns = timed_ns as f64 * busy_cores as f64 / self.result.n as f64;
        if usage.returns_future && each_ns < FUTURE_NS {
            return Some(Warning::NeverAwaited);
        }
        if self.result.n <= 1
            || self.has_own_ns_per_op()
            || usage.supplies_time
            || self.resets_in_loop()
        {
            return None;
        }
        let slack = if busy_cores > 1 { PARALLEL_SLACK } else { 1.0 };
        let is_empty =
            each_ns <= NO_LOOP_NS.max(slack * self.costs.empty_loop_ns(usage.counts_in_memory));
        let was_stopped = self.last.ended_stopped || pauses.count > 0;
        let pauses_ns = pauses.count as f64 * self.costs.clock_read_ns;

        if !usage.is_loop && !usage.has_read_n {
            Some(Warning::IgnoresN)
        } else if !usage.is_loop && was_stopped && self.work_was_untimed(is_empty) {
            Some(Warning::TimerLeftStopped)
        } else if let Some(warning) = usage
            .batching
            .and_then(|inputs| self.about_inputs(inputs, each_ns))
        {
            Some(warning)
        } else if is_empty {
            Some(Warning::EmptyLoop)
        } else if pauses.count >= RECURRING && pauses_ns >= PAUSE_SHARE * timed_ns as f64 {
            Some(match usage.batching {
                Some(inputs) if inputs.is_one_at_a_time => Warning::PauseForEach,
                Some(_) => Warning::ShortBatches,
                None => Warning::Pauses,
            })
        } else {
            None
        }
    }

    fn about_inputs(&self, inputs: Batching, each_ns: f64) -> Option<Warning> {
        let alone_ns = inputs.alone_ns.unwrap_or(0) as f64;
        let fair_ns = FAR_MORE * each_ns + 2.0 * self.costs.clock_read_ns + ALONE_SLACK_NS;
        let is_moving = inputs.moved_bytes >= LARGE_INPUT
            && MOVE_NS.contains(&(each_ns / inputs.moved_bytes as f64));
        if inputs.holds_guard {
            Some(Warning::GuardAsInput)
        } else if alone_ns > fair_ns && !self.is_unoptimised {
            Some(Warning::SharedState)
        } else {
            is_moving.then_some(Warning::LargeInput)
        }
    }

    /// A lone iteration may be slow by nature, but nothing shows that, short of running another.
    fn cold_start(&self) -> Option<Warning> {
        if self.was_warmed || self.has_own_ns_per_op() || self.resets_in_loop() {
            return None;
        }
        let (n, timed_ns) = (self.result.n, self.last.timed_ns);
        if n == 1 {
            let is_unplanned = self.has_time_goal && !self.was_cut && timed_ns >= COLD_NS;
            return is_unplanned.then_some(Warning::OnlyColdStart);
        }
        let first_ns = self.usage.first_ns;
        let later_ns = timed_ns.saturating_sub(first_ns) as f64 / (n as f64 - 1.0);
        let stands_out = first_ns >= COLD_NS && first_ns as f64 >= FAR_MORE * later_ns;
        let matters = first_ns as f64 - later_ns >= COLD_SHARE * timed_ns as f64;
        (stands_out && matters).then_some(Warning::ColdStart)
    }

    fn resets_in_loop(&self) -> bool {
        self.usage.resets >= if self.usage.is_loop { 1 } else { RECURRING }
    }

    /// Whether the time that grew with N was the untimed part. Stopping the timer for teardown is
    /// sound, and then the timed part grows too.
    fn work_was_untimed(&self, is_empty: bool) -> bool {
        let (first, last) = (self.first, self.last);
        let untimed_grew = last.untimed_ns > first.untimed_ns.saturating_mul(10);
        let timed_stayed = is_empty
            || (last.timed_ns <= first.timed_ns.saturating_mul(3) && last.pauses.count < RECURRING);
        last.untimed_ns > last.timed_ns.saturating_mul(10) && untimed_grew && timed_stayed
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
