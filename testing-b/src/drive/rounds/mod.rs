//! The driver of an ordinary run: it measures each benchmark as Go does, and prints its rows.
//!
//! This file repeats a benchmark for `-count` and `-cpu`, and reports it. [`stages`] takes it from
//! its first call to one result.

mod name_column;
mod stages;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use self::name_column::NameColumn;
use self::stages::{Plan, Ramp};
use super::walk::{Driver, Visit};
use super::warnings::{Evidence, Load, Warned, Warner};
use crate::b::B;
use crate::b::host::{Outcome, Pace};
use crate::go::matcher::{Match, Matcher};
use crate::run::output::{Output, Row};

/// How each benchmark is to be run.
pub(crate) struct Settings {
    pub(crate) pace: Pace,
    pub(crate) count: u64,
    /// Never empty.
    pub(crate) cpus: Vec<usize>,
    pub(crate) benchmem: bool,
    pub(crate) failfast: bool,
    /// `None` for the default.
    pub(crate) maxwall_ns: Option<u64>,
    pub(crate) warns: bool,
    /// The benchmarks were written for another harness, so advice on ours would not help.
    pub(crate) is_adopted: bool,
}

pub(crate) struct Rounds {
    settings: Settings,
    matcher: Matcher,
    output: Arc<Output>,
    name_column: NameColumn,
    warner: Option<Warner>,
    has_failure: AtomicBool,
    has_match: AtomicBool,
}

impl Rounds {
    pub(crate) fn new(settings: Settings, matcher: Matcher, output: &Arc<Output>) -> Self {
        Self {
            name_column: NameColumn::new(&settings.cpus),
            warner: (settings.warns).then(|| Warner::new(Arc::clone(output), settings.is_adopted)),
            output: Arc::clone(output),
            settings,
            matcher,
            has_failure: AtomicBool::new(false),
            has_match: AtomicBool::new(false),
        }
    }

    /// Makes room in the table for a top-level benchmark that is to come.
    pub(crate) fn expect(&self, name: &str) {
        if self.select(name) != Match::None {
            self.name_column.reserve(name);
        }
    }

    pub(crate) fn has_failure(&self) -> bool {
        self.has_failure.load(Relaxed)
    }

    pub(crate) fn has_match(&self) -> bool {
        self.has_match.load(Relaxed)
    }

    /// Whether nothing more should start.
    pub(crate) fn is_stopping(&self) -> bool {
        (self.settings.failfast && self.has_failure()) || self.output.is_broken()
    }

    pub(crate) fn warn_of_missing_allocator(&self) {
        if let Some(warner) = &self.warner {
            warner.missing_allocator();
        }
    }

    /// Reports a benchmark that ended with its first run: a parent, a failure or a skip.
    fn report_unmeasured(&self, b: B) -> Outcome {
        if b.failed() && b.subs.is_none() {
            b.timer.keep_samples(None);
        }
        if b.failed() {
            self.has_failure.store(true, Relaxed);
            self.output.failure(b.name(), &b.record.take_log());
        } else if b.skipped() {
            self.output.skip(b.name(), b.name());
        }
        Outcome {
            failed: b.failed(),
            result: b.subs.unwrap_or_default(),
        }
    }

    /// Prints the row that a measured benchmark has come to, and any warnings about it.
    fn report(
        &self,
        b: &B,
        row: Row<'_>,
        ramp: &Ramp,
        load: Option<Load>,
        warned: &mut Warned,
    ) -> Outcome {
        if b.failed() || !b.skipped() {
            b.timer
                .keep_samples((!b.failed()).then_some(b.measured_n() as u64));
        }
        if b.failed() {
            self.has_failure.store(true, Relaxed);
            self.output.row_failure(row, &b.record.take_log());
            return Outcome {
                failed: true,
                ..Outcome::default()
            };
        }
        if b.skipped() {
            self.output.skip(b.name(), &row.label());
            return Outcome::default();
        }

        let result = b.result();
        let shows_memory = self.settings.benchmem || b.reports_allocs;
        self.output
            .result(row, &result, shows_memory, &b.record.take_log());
        if shows_memory && result.lacks_allocator {
            self.warn_of_missing_allocator();
        }
        if let Some(warner) = self.warner.as_ref().filter(|_| !self.output.is_broken()) {
            let usage = b.usage();
            let evidence = Evidence {
                result: &result,
                shows_memory,
                wants_latency: b.context.metrics.latency,
                first: ramp.first,
                last: ramp.last,
                was_cut: ramp.was_cut || usage.was_cut,
                has_time_goal: ramp.plan.has_time_goal(),
                was_warmed: ramp.plan.warmup_ns > 0,
                has_subs: b.subs.is_some(),
                is_unoptimised: cfg!(unoptimised) && b.context.clock.is_real(),
                child: b.note_of_child(),
                usage,
                load,
                costs: warner.costs(&b.context.clock),
            };
            warner.judge(b.name(), &evidence, warned);
        }
        Outcome {
            failed: false,
            result,
        }
    }
}

impl Driver for Rounds {
    fn select(&self, name: &str) -> Match {
        if self.is_stopping() {
            Match::None
        } else {
            self.matcher.test(name)
        }
    }

    fn drive(&self, visit: &mut Visit<'_, '_>) -> Outcome {
        let Settings { cpus, count, .. } = &self.settings;
        let is_match = visit.fit == Match::Full;
        self.has_match.fetch_or(is_match, Relaxed);
        self.output.announce(visit.name);
        self.name_column.fit(visit.name);
        let plan = Plan::new(self.settings.pace, visit.defaults, self.settings.maxwall_ns);
        let mut warned = Warned::default();

        // One result. The first run of the first also shows whether there is anything to measure.
        let mut repeat = |cpu: usize, is_first: bool| {
            let mut outcome = None;
            let b = visit.enter(cpu, plan.pacer(), &mut |b, function| {
                let load_before =
                    (self.warner.is_some() && b.context.clock.is_real()).then(Load::now);
                let first = stages::run1(b, function);
                if is_first && (!is_match || b.subs.is_some() || b.record.has_verdict()) {
                    return;
                }
                self.output.header();
                outcome = Some(Outcome::default());
                if *count > 0 {
                    // Go has printed the name by now, so a late sub-benchmark does not widen it.
                    let (name, width) = (b.name().to_owned(), self.name_column.width());
                    let row = Row {
                        name: &name,
                        cpu,
                        width,
                    };
                    let ramp = stages::do_bench(b, function, plan, first);
                    let load = load_before.map(|before| Load::now().since(before));
                    outcome = Some(self.report(b, row, &ramp, load, &mut warned));
                }
            });
            outcome.ok_or_else(|| self.report_unmeasured(b))
        };

        let mut outcome = match repeat(cpus[0], true) {
            Ok(measured) => measured,
            Err(unmeasured) => return unmeasured,
        };
        let repeats = cpus.iter().flat_map(|&cpu| (0..*count).map(move |_| cpu));
        for cpu in repeats.skip(1).take_while(|_| !self.is_stopping()) {
            let (Ok(latest) | Err(latest)) = repeat(cpu, false);
            outcome = Outcome {
                failed: outcome.failed || latest.failed,
                ..latest
            };
        }
        outcome
    }
}
