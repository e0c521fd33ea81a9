//! The walk over the tree of benchmarks: it names each, asks the driver whether it is wanted, and
//! enters it on the right thread.
//!
//! The tree is never built. A sub-benchmark comes to light when its parent calls [`B::run`], which
//! leads back here.

use std::sync::{Arc, Mutex};

use crate::b::B;
use crate::b::host::{Function, Outcome, Pace, Pacer, SendFunction, SubRunner};
use crate::b::looping::Progress;
use crate::go::matcher::Match;
use crate::go::names::Names;
use crate::lock;
use crate::measure::timer::Timer;
use crate::run::context::Context;
use crate::run::outline::{self, Code};
use crate::run::pools;
use crate::run::record::Record;

/// Decides what happens at each benchmark of the walk.
pub(crate) trait Driver: Send + Sync {
    /// Whether the benchmark `name` is wanted, or may have sub-benchmarks that are.
    fn select(&self, name: &str) -> Match;

    /// Runs a selected benchmark, by entering it as often as it takes.
    fn drive(&self, visit: &mut Visit<'_, '_>) -> Outcome;
}

/// A benchmark's function, and where it may run.
pub(crate) enum Body<'a> {
    /// In a pool of `-cpu` threads.
    Pooled(&'a mut SendFunction<'a>),
    /// On the calling thread. It is known to have no sub-benchmarks.
    Leaf(&'a mut Function<'a>),
}

pub(crate) struct Walk {
    context: Arc<Context>,
    driver: Arc<dyn Driver>,
    names: Mutex<Names>,
}

impl Walk {
    pub(crate) fn new(context: &Arc<Context>, driver: Arc<dyn Driver>) -> Arc<Self> {
        Arc::new(Self {
            context: Arc::clone(context),
            driver,
            names: Mutex::default(),
        })
    }

    /// Hands a benchmark to the driver. `None` if that leaves it out.
    pub(crate) fn visit(
        self: &Arc<Self>,
        name: &str,
        defaults: Pace,
        body: Body<'_>,
    ) -> Option<Outcome> {
        let fit = self.driver.select(name);
        let mut visit = Visit {
            name,
            fit,
            defaults,
            walk: self,
            body,
        };
        let is_wanted = fit == Match::Full || (fit == Match::Partial && !visit.is_known_leaf());
        is_wanted.then(|| self.driver.drive(&mut visit))
    }
}

impl SubRunner for Walk {
    fn run_sub(
        self: Arc<Self>,
        parent: &str,
        name: &str,
        defaults: Pace,
        function: &mut SendFunction<'_>,
    ) -> Option<Outcome> {
        let name = lock(&self.names).unique(parent, name);
        let _within = outline::enter(&name, Code::of_closure(function));
        self.visit(&name, defaults, Body::Pooled(function))
    }
}

/// What a driver does with a benchmark once it is on the benchmark's thread.
type Work<'a> = dyn FnMut(&mut B, &mut Function<'_>) + Send + 'a;

/// The walk's stop at one selected benchmark.
pub(crate) struct Visit<'a, 'b> {
    pub(crate) name: &'a str,
    pub(crate) fit: Match,
    pub(crate) defaults: Pace,
    walk: &'a Arc<Walk>,
    body: Body<'b>,
}

impl Visit<'_, '_> {
    pub(crate) fn is_known_leaf(&self) -> bool {
        matches!(self.body, Body::Leaf(_))
    }

    /// Gives `work` a new `B` and the function, with `cpu` threads, and returns that `B`. If the
    /// threads cannot start, the `B` has failed and `work` is not done.
    pub(crate) fn enter(&mut self, cpu: usize, pacer: Box<dyn Pacer>, work: &mut Work<'_>) -> B {
        let (context, walk) = (&self.walk.context, Arc::clone(self.walk));
        let mut b = B::new(
            Arc::clone(context),
            self.name,
            cpu,
            self.defaults,
            pacer,
            walk,
        );
        let outer = context.running.replace(Arc::clone(&b.record));
        match &mut self.body {
            Body::Leaf(function) => pools::as_benchmark_thread(|| work(&mut b, function)),
            Body::Pooled(function) => match context.pools.get(cpu) {
                Ok(pool) => pool.install(|| work(&mut b, function)),
                Err(error) => b.error(error),
            },
        }
        context.running.replace(outer);
        b
    }
}

/// Paces a benchmark that is entered only to reach its sub-benchmarks.
pub(super) struct OneIteration;

impl Pacer for OneIteration {
    fn next(&mut self, progress: &mut Progress, _: &mut Timer, _: &Record) -> u64 {
        u64::from(progress.n == 0)
    }
}
