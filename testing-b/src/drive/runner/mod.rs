//! The walk over benchmarks and sub-benchmarks: which run, on how many threads, and how often.

mod rounds;

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::b::B;
use crate::drive::warnings::Warned;
use crate::go::matcher::Match;
use crate::go::result::BenchmarkResult;
use crate::measure::round::Round;
use crate::run::output::Row;
use crate::run::session::Session;

pub(crate) type Body<'a> = dyn FnMut(&mut B) + Send + 'a;

/// How a benchmark ended, over all its repeats.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) failed: bool,
    /// The last result, or the sum of the sub-benchmarks.
    pub(crate) result: BenchmarkResult,
}

impl B {
    /// Runs `f` as a sub-benchmark, if the flags select it. Returns false if it failed.
    ///
    /// ```
    /// fn sum(b: &mut testing_b::B) {
    ///     for size in [10, 1000] {
    ///         b.run(format!("size={size}"), |b| { // BenchmarkSum/size=10
    ///             let numbers = vec![1_u64; size];
    ///             b.iter(|| numbers.iter().sum::<u64>());
    ///         });
    ///     }
    /// }
    /// ```
    ///
    /// A benchmark that calls this runs once and is not measured itself. White space in `name`
    /// becomes `_`, and a repeated name gets a number.
    #[doc(alias = "Run")]
    pub fn run(&mut self, name: impl Display, mut f: impl FnMut(&mut B) + Send) -> bool {
        self.run_sub(&name, &mut f)
    }

    fn run_sub(&mut self, name: &dyn Display, body: &mut Body<'_>) -> bool {
        let (session, record) = (&self.session, &self.record);
        let outcome = self.timer.lend(|| {
            run_selected(
                session,
                &session.sub_name(&record.name, &name.to_string()),
                body,
            )
        });
        let subs = self.subs.get_or_insert_default();
        let Some(outcome) = outcome else { return true };
        subs.add_sub_benchmark(&outcome.result);
        if outcome.failed {
            self.fail();
        }
        !outcome.failed
    }
}

/// Runs a benchmark and prints its results. `None` if the flags leave it out.
pub(crate) fn run_selected(
    session: &Arc<Session>,
    name: &str,
    body: &mut Body<'_>,
) -> Option<Outcome> {
    if let Some(worker) = &session.settings.worker {
        return worker.visit(session, name, body);
    }
    let fit = session.select(name);
    if fit == Match::None {
        return None;
    }
    session.has_match.fetch_or(fit == Match::Full, Relaxed);
    session.output.announce(name);
    session.fit_name_width(name);

    let mut b = B::new(session, name.to_owned(), session.settings.cpus[0]);
    // The first result goes on from the first run, so both happen on one thread.
    let mut outcome = Outcome::default();
    let mut warned = Warned::default();
    let mut is_leaf = false;
    in_pool(&mut b, |b| {
        let first = b.run1(body);
        is_leaf = fit == Match::Full && b.subs.is_none() && !b.record.has_verdict();
        if is_leaf {
            session.output.header();
        }
        if is_leaf && session.settings.count > 0 {
            outcome = measure(b, first, body, &mut warned);
        }
    });
    if !is_leaf {
        return Some(report_unmeasured(b));
    }

    let settings = &session.settings;
    let repeats = settings
        .cpus
        .iter()
        .flat_map(|&cpu| (0..settings.count).map(move |_| cpu));
    for cpu in repeats.skip(1).take_while(|_| !session.is_stopping()) {
        let mut b = B::new(session, name.to_owned(), cpu);
        let repeat = in_pool(&mut b, |b| {
            let first = b.run1(body);
            measure(b, first, body, &mut warned)
        });
        let repeat = repeat.unwrap_or_else(|| report_unmeasured(b));
        outcome = Outcome {
            failed: outcome.failed || repeat.failed,
            ..repeat
        };
    }
    Some(outcome)
}

/// Does `work` in a pool of the benchmark's size, or fails the benchmark if there can be none.
pub(crate) fn in_pool<T: Send>(b: &mut B, work: impl FnOnce(&mut B) -> T + Send) -> Option<T> {
    let session = Arc::clone(&b.session);
    let pool = session
        .pools
        .get(b.cpu)
        .inspect_err(|error| b.error(error))
        .ok()?;
    let outer = std::mem::replace(&mut *crate::lock(&session.running), Arc::clone(&b.record));
    let answer = pool.install(|| work(b));
    *crate::lock(&session.running) = outer;
    Some(answer)
}

/// Reports a benchmark that ended with its first run: a parent, a failure or a skip.
fn report_unmeasured(b: B) -> Outcome {
    if b.failed() && b.subs.is_none() {
        b.timer.keep_samples(None);
    }
    if b.failed() {
        b.session.has_failure.store(true, Relaxed);
        b.session.output.failure(b.name(), &b.record.take_log());
    } else if b.skipped() {
        b.session.output.skip(b.name(), b.name());
    }
    Outcome {
        failed: b.failed(),
        result: b.subs.unwrap_or_default(),
    }
}

/// Takes a benchmark from its first run to one row of the table.
fn measure(b: &mut B, first: Round, body: &mut Body<'_>, warned: &mut Warned) -> Outcome {
    let session = Arc::clone(&b.session);
    let name = b.name().to_owned();
    let row = Row {
        name: &name,
        cpu: b.cpu,
        width: session.name_width(),
    };
    let ramp = b.do_bench(first, body);
    if b.failed() || !b.skipped() {
        b.timer.keep_samples((!b.failed()).then_some(b.n as u64));
    }
    if b.failed() {
        session.has_failure.store(true, Relaxed);
        session.output.row_failure(row, &b.record.take_log());
        return Outcome {
            failed: true,
            ..Outcome::default()
        };
    }
    if b.skipped() {
        session.output.skip(&name, &row.label());
        return Outcome::default();
    }

    let result = b.result();
    let shows_memory = session.settings.benchmem || b.reports_allocs;
    session
        .output
        .result(row, &result, shows_memory, &b.record.take_log());
    if shows_memory && !session.has_allocator {
        session.warn_of_missing_allocator();
    }
    if session.settings.warns && !session.output.is_broken() {
        for line in warned.new_lines(&name, &b.evidence(&ramp, &result, shows_memory)) {
            session.output.print_stderr(line);
        }
    }
    Outcome {
        failed: false,
        result,
    }
}
