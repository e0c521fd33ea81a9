//! The things that each benchmark of a run is given to work with.

use std::sync::Arc;

use super::output::Output;
use super::panics;
use super::pools::Pools;
use super::running::Running;
use crate::measure::alloc;
use crate::measure::clock::TimeSource;
use crate::measure::instructions;
use crate::measure::profile::Recording;
use crate::measure::timer::{Meters, Metrics, Timer};

pub(crate) struct Context {
    pub(crate) clock: TimeSource,
    pub(crate) output: Arc<Output>,
    pub(crate) pools: Pools,
    pub(crate) running: Arc<Running>,
    /// Whether the global allocator counts.
    pub(crate) has_allocator: bool,
    /// Those that were asked for and can be measured.
    pub(crate) metrics: Metrics,
    pub(crate) instructions: instructions::Request,
    is_profiled: bool,
}

impl Context {
    pub(crate) fn new(
        clock: TimeSource,
        output: Arc<Output>,
        mut metrics: Metrics,
        is_profiled: bool,
    ) -> Arc<Self> {
        panics::install_hook();
        let has_allocator = alloc::is_installed();
        metrics.peak &= has_allocator;
        metrics.exact &= has_allocator;

        let running = Arc::new(Running::default());
        let (blamed, streamed) = (Arc::clone(&running), Arc::clone(&output));
        let pools = Pools::new(Arc::new(move |payload| {
            let record = blamed.record();
            record.fail();
            record.log(&streamed, &panics::describe(&*payload));
        }));
        Arc::new(Self {
            clock,
            output,
            pools,
            running,
            has_allocator,
            metrics,
            instructions: instructions::Request::from_environment(),
            is_profiled,
        })
    }

    /// A timer for one result of the benchmark `name`.
    pub(crate) fn new_timer(&self, name: &str, cpu: usize) -> Timer {
        let recording = self.is_profiled.then(|| Recording::new(name, cpu));
        let meters = Meters::new(self.metrics, recording, self.instructions.of(name, cpu));
        Timer::new(self.clock.clone(), meters)
    }
}
