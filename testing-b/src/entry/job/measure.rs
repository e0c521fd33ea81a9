//! The usual job: measuring the benchmarks, or in a test run calling each once.

use std::sync::Arc;
use std::time::Duration;

use testing_b_protocol::variables;

use super::{Job, Origin, Setup, report_match_to_caller, suggest};
use crate::b::host::Pace;
use crate::drive::rounds::{Rounds, Settings};
use crate::drive::walk::{Body, Walk};
use crate::entry::error::RunError;
use crate::entry::flags::Flags;
use crate::go::ramp::BenchTime;
use crate::measure::alloc::peak;
use crate::measure::profile::Profiler;
use crate::measure::timer::Metrics;
use crate::run::context::Context;
use crate::run::output::Output;
use crate::run::pools;
use crate::run::watchdog::Watchdog;

struct Measure {
    flags: Flags,
    origin: Origin,
    seed: Option<i64>,
    context: Arc<Context>,
    rounds: Arc<Rounds>,
    walk: Arc<Walk>,
    profiler: Option<Profiler>,
    watchdog: Watchdog,
}

pub(super) fn start(
    flags: Flags,
    setup: &Setup,
    output: &Arc<Output>,
) -> Result<Box<dyn Job>, RunError> {
    let seed = flags.shuffle_seed()?;
    let settings = settings(&flags, setup)?;
    let matcher = flags.matcher()?;
    if settings.is_adopted && flags.has_cpu_flag() {
        let [cpu] = settings.cpus[..] else {
            let reason =
                "testing: an adopted suite sizes its threads once, so -cpu takes one number";
            return Err(RunError::usage(reason.to_owned()));
        };
        pools::size_foreign_pool(cpu);
    }
    let profiler = Profiler::start(&flags.profiles, output.package(), output.notifier())
        .map_err(RunError::cannot_profile)?;

    output.begin(flags.verbose, flags.json);
    if flags.measures() || flags.json {
        output.relay_prints().map_err(RunError::cannot_start)?;
    }
    match seed {
        Some(_) if settings.is_adopted => {
            output.print_stderr(
                "Note: an adopted suite runs in its own order, whatever -shuffle says.",
            );
        }
        Some(seed) => output.print(&format!("-test.shuffle {seed}\n")),
        None => {}
    }
    let metrics = if flags.measures() {
        flags.metrics
    } else {
        Metrics::default()
    };
    let context = Context::new(
        setup.clock.clone(),
        Arc::clone(output),
        metrics,
        profiler.is_some(),
    );
    let rounds = Arc::new(Rounds::new(settings, matcher, output));
    if context.metrics != metrics {
        rounds.warn_of_missing_allocator();
    }
    let watchdog = Watchdog::start(&context, flags.timeout_ns.map(Duration::from_nanos));
    let watchdog = watchdog.map_err(RunError::cannot_start)?;
    // A run inside a benchmark is not the one that the caller asked about.
    if let Some(path) =
        std::env::var_os(variables::STATUS_FILE).filter(|_| !pools::is_benchmark_thread())
    {
        (context.running.open_status_file(path.as_ref())).map_err(RunError::cannot_start)?;
    }
    peak::set_watching(context.metrics.peak);
    Ok(Box::new(Measure {
        walk: Walk::new(&context, rounds.clone()),
        origin: setup.origin,
        flags,
        seed,
        context,
        rounds,
        profiler,
        watchdog,
    }))
}

fn settings(flags: &Flags, setup: &Setup) -> Result<Settings, RunError> {
    let measuring = Settings {
        pace: flags.pace,
        count: flags.count,
        cpus: setup.cpus(flags)?,
        benchmem: flags.benchmem,
        failfast: flags.failfast,
        maxwall_ns: if setup.clock_is_wall {
            flags.maxwall_ns
        } else {
            Some(0)
        },
        warns: true,
        is_adopted: setup.origin == Origin::Adopted,
    };
    if flags.measures() {
        return Ok(measuring);
    }
    Ok(Settings {
        pace: Pace {
            benchtime: Some(BenchTime::Iterations(1)),
            warmup_ns: Some(0),
        },
        count: 1,
        cpus: vec![measuring.cpus[0]],
        warns: false,
        ..measuring
    })
}

impl Job for Measure {
    fn expect(&mut self, name: &str) {
        self.rounds.expect(name);
    }

    fn shuffle_seed(&self) -> Option<i64> {
        self.seed
    }

    fn take(&mut self, name: &str, defaults: Pace, body: Body<'_>) {
        self.walk.visit(name, defaults, body);
    }

    fn wants_more(&self) -> bool {
        !self.rounds.is_stopping()
    }

    fn finish(self: Box<Self>) -> Result<bool, RunError> {
        let output = &self.context.output;
        peak::set_watching(false);
        drop(self.watchdog);
        self.context.running.close_status_file();
        let written = self.profiler.map_or(Ok(()), Profiler::finish);

        // A job from `rayon::spawn` may panic after its benchmark has ended.
        let between = self.context.running.record();
        if between.failed() {
            output.failure(output.package(), &between.take_log());
        }
        let passed = !self.rounds.has_failure() && !between.failed();
        let has_match = self.rounds.has_match() || !passed || output.is_broken();
        if !report_match_to_caller(has_match)? && !has_match && self.flags.measures() {
            let selection = self.flags.describe_selection();
            output.print_stderr(format_args!("Warning: no benchmark matches {selection}"));
            let can_ask = self.origin != Origin::Suite;
            if let Some(Some(suggestion)) = can_ask.then(|| suggest::ask_own_program(&self.flags)) {
                output.print_stderr(format_args!("Note: {suggestion}"));
            }
        }
        output.conclude(passed && written.is_ok());
        written.map(|()| passed).map_err(RunError::failure)
    }
}
