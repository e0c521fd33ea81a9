//! Go's state machine: the rounds that lead to one result.

use std::sync::atomic::Ordering::Relaxed;

use super::Body;
use crate::b::B;
use crate::drive::warnings::Evidence;
use crate::go::names;
use crate::go::ramp::{BenchTime, MAX_N, predict_n};
use crate::go::result::BenchmarkResult;
use crate::measure::maxwall::RoundLimit;
use crate::measure::round::Round;
use crate::run::panics::{self, Ending};

/// The way from the first run to the result.
pub(super) struct Ramp {
    first: Round,
    last: Round,
    was_cut: bool,
}

impl B {
    /// The first run, with N=1. It shows whether this is a parent, a self-timing loop or a classic
    /// benchmark.
    pub(super) fn run1(&mut self, body: &mut Body<'_>) -> Round {
        self.run_n(1, body)
    }

    /// Goes on from the first run until the last round is the result, or there is a verdict.
    pub(super) fn do_bench(&mut self, first: Round, body: &mut Body<'_>) -> Ramp {
        // `looping` has already found its N, within the first run.
        if self.looped.has_begun() || self.record.has_verdict() {
            return Ramp {
                first,
                last: first,
                was_cut: self.looped.was_cut,
            };
        }
        self.launch(first, body)
    }

    /// Calls a classic benchmark with ever larger N.
    fn launch(&mut self, first: Round, body: &mut Body<'_>) -> Ramp {
        let mut ramp = Ramp {
            first,
            last: first,
            was_cut: false,
        };
        let goal_ns = match self.session.settings.benchtime {
            BenchTime::Nanoseconds(goal_ns) => goal_ns,
            BenchTime::Iterations(1) => return ramp,
            BenchTime::Iterations(n) => {
                return Ramp {
                    last: self.run_n(n, body),
                    ..ramp
                };
            }
        };
        let budget_ns = self.session.settings.untimed_budget_ns();
        let mut limit = budget_ns.map(RoundLimit::new);
        while !self.record.has_verdict() && ramp.last.timed_ns < goal_ns && ramp.last.n < MAX_N {
            let wanted = predict_n(goal_ns, self.n as u64, ramp.last.timed_ns, ramp.last.n);
            match limit
                .as_mut()
                .map_or(Some(wanted), |limit| limit.allow(ramp.last, wanted))
            {
                Some(n) => ramp.last = self.run_n(n, body),
                None => {
                    return Ramp {
                        was_cut: true,
                        ..ramp
                    };
                }
            }
        }
        ramp
    }

    /// One call of the benchmark function, then its cleanups.
    pub(crate) fn run_n(&mut self, n: u64, body: &mut Body<'_>) -> Round {
        let label = names::with_cpu(self.name(), self.cpu);
        match n {
            1 => self
                .session
                .output
                .progress(format_args!("running {label}")),
            _ => self
                .session
                .output
                .progress(format_args!("running {label} with N={n}")),
        }
        let began_at = self.session.clock.now();
        let mut ended_stopped = false;
        self.begin_round(n as usize);
        let ending = panics::catch(|| {
            body(self);
            ended_stopped = !self.timer.is_running();
            self.stop_timer();
        });
        self.record_ending(&ending);
        if matches!(ending, Ending::Returned)
            && self.looped.is_unfinished()
            && !self.record.has_verdict()
        {
            self.error(
                "benchmark function returned without B.Loop() == false (break or return in loop?)",
            );
        }
        self.run_cleanups();
        // An early exit or a cleanup may have left it running.
        self.timer.abandon();
        // With no other thread to take them, jobs from `rayon::spawn` would run in the next benchmark.
        while self.cpu == 1 && rayon::yield_local() == Some(rayon::Yield::Executed) {}

        let timed_ns = self.timer.elapsed_ns();
        let untimed_ns = self.session.clock.since(began_at).saturating_sub(timed_ns);
        Round {
            n,
            timed_ns,
            untimed_ns,
            pauses: self.timer.pauses(),
            ended_stopped,
        }
    }

    pub(super) fn evidence<'a>(
        &self,
        ramp: &Ramp,
        result: &'a BenchmarkResult,
        shows_memory: bool,
    ) -> Evidence<'a> {
        Evidence {
            result,
            shows_memory,
            first: ramp.first,
            last: ramp.last,
            was_cut: ramp.was_cut,
            is_loop: self.looped.has_begun(),
            is_batched: self.looped.is_batched,
            returns_future: self.looped.returns_future,
            resets: self.resets,
            has_read_n: self.has_read_n.load(Relaxed),
            has_subs: self.subs.is_some(),
            workers: if self.has_run_parallel.load(Relaxed) {
                self.cpu * self.parallelism
            } else {
                1
            },
            is_unoptimised: cfg!(unoptimised)
                && matches!(self.session.clock, crate::measure::clock::TimeSource::Real),
            costs: self.session.costs(),
        }
    }
}
