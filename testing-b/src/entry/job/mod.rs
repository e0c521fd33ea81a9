//! What the flags ask a binary to do: [`measure`] its benchmarks, [`list`] them, [`work`] for a
//! comparison, or [`suggest`] a pattern.
//!
//! A job is started, is given each top-level benchmark, and is finished.

mod list;
mod measure;
mod suggest;
mod work;

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::Write;
use std::sync::Arc;

use testing_b_protocol::{marks, variables};

use super::ambient::Ambient;
use super::error::RunError;
use super::flags::{self, Flags};
use crate::b::host::Pace;
use crate::drive::slices::Link;
use crate::drive::walk::Body;
use crate::measure::clock::TimeSource;
use crate::measure::timer::Metrics;
use crate::run::context::Context;
use crate::run::output::Output;
use crate::run::pools;

pub(super) trait Job: Send {
    /// Is told the names of all top-level benchmarks beforehand, where those are known.
    fn expect(&mut self, _name: &str) {}

    /// The seed by which to shuffle the top-level benchmarks, if they are to be.
    fn shuffle_seed(&self) -> Option<i64> {
        None
    }

    fn take(&mut self, name: &str, defaults: Pace, body: Body<'_>);

    /// False once no later benchmark would be run.
    fn wants_more(&self) -> bool {
        true
    }

    /// A worker's pipes to the command.
    fn link(&self) -> Option<Arc<Link>> {
        None
    }

    /// Returns whether everything passed.
    fn finish(self: Box<Self>) -> Result<bool, RunError>;
}

/// Where the benchmarks come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// A `Suite` in the user's code, which may be a small part of its program.
    Suite,
    /// `main!`, so that starting the program again runs the same benchmarks.
    #[cfg_attr(carried, expect(dead_code))]
    Main,
    /// Another harness's stand-in. That is the whole program too.
    Adopted,
}

/// What a job needs beside the flags.
pub(super) struct Setup {
    pub(super) origin: Origin,
    pub(super) clock: TimeSource,
    /// Whether `-maxwall` may take the clock's time for real.
    pub(super) clock_is_wall: bool,
    pub(super) default_cpu: Option<usize>,
}

impl Setup {
    pub(super) fn new(origin: Origin) -> Self {
        Self {
            origin,
            clock: TimeSource::Real,
            clock_is_wall: true,
            default_cpu: None,
        }
    }

    fn cpus(&self, flags: &Flags) -> Result<Vec<usize>, RunError> {
        flags.cpus(self.default_cpu.unwrap_or_else(pools::default_size))
    }

    /// For a job that calls benchmarks but measures nothing.
    fn plain_context(&self, output: &Arc<Output>) -> Arc<Context> {
        Context::new(
            self.clock.clone(),
            Arc::clone(output),
            Metrics::default(),
            false,
        )
    }
}

/// Starts the job that `arguments` ask for. `None` if there is nothing more to do.
#[inline(never)]
#[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
pub(super) fn start(
    arguments: Vec<OsString>,
    setup: &Setup,
    output: &Arc<Output>,
) -> Result<Option<Box<dyn Job>>, RunError> {
    std::hint::black_box(marks::HARNESS);
    #[cfg(carried)]
    std::hint::black_box(marks::CARRIED);
    let flags = Flags::parse(arguments)?;
    Ambient::of(&flags).publish();
    Ok(Some(if flags.help {
        output.print(&flags::usage());
        return Ok(None);
    } else if flags.is_worker {
        return work::start(&flags, setup, output);
    } else if flags.libtest.ignored {
        // No benchmark is ignored, so there is nothing to list or to run.
        return Ok(None);
    } else if suggest::is_asked_for() {
        return suggest::start(&flags, setup, output);
    } else if flags.libtest.list || !flags.list.is_empty() {
        list::top_level(&flags, output)?
    } else if flags.lists_all {
        list::all(&flags, setup, output)?
    } else {
        measure::start(flags, setup, output)?
    }))
}

/// Closes the output, prints any error, and returns the exit code.
#[inline(never)]
#[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
pub(super) fn exit_code(passed: Result<bool, RunError>, output: &Output) -> u8 {
    let lost =
        (output.close()).map(|error| RunError::failure(format!("cannot write output: {error}")));
    match lost.map_or(passed, Err) {
        Ok(passed) => u8::from(!passed),
        Err(error) => {
            output.print_stderr(error.message);
            error.code
        }
    }
}

/// Tells `cargo testb` if anything matched. Returns whether it has asked to be told.
fn report_match_to_caller(has_match: bool) -> Result<bool, RunError> {
    let Some(path) = std::env::var_os(variables::MATCH_FILE) else {
        return Ok(false);
    };
    if has_match {
        let file = OpenOptions::new().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(b"matched\n"))
            .map_err(|error| {
                RunError::failure(format!("cannot write {}: {error}", path.to_string_lossy()))
            })?;
    }
    Ok(true)
}
