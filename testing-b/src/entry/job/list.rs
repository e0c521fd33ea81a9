//! The jobs that print names: `-list` and libtest's `--list`, which run nothing, and `-listall`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Job, Setup, report_match_to_caller};
use crate::b::host::Pace;
use crate::drive::listing::{Finding, Listener, Listing};
use crate::drive::walk::{Body, Walk};
use crate::entry::error::RunError;
use crate::entry::flags::Flags;
use crate::go::matcher::{self, Match, Matcher};
use crate::run::output::Output;

pub(super) fn top_level(flags: &Flags, output: &Arc<Output>) -> Result<Box<dyn Job>, RunError> {
    let (selects, suffix): (Selects, _) = if flags.libtest.list {
        let matcher = flags.matcher()?;
        (
            Box::new(move |name| matcher.test(name) != Match::None),
            ": benchmark",
        )
    } else {
        let regex = matcher::compile(&flags.list).map_err(|cause| {
            RunError::failure(format!(
                "invalid regexp in -test.list ({:?}): {cause}",
                flags.list
            ))
        })?;
        (Box::new(move |name| regex.is_match(name)), "")
    };
    Ok(Box::new(TopLevel {
        selects,
        suffix,
        output: Arc::clone(output),
        has_match: false,
    }))
}

type Selects = Box<dyn Fn(&str) -> bool + Send>;

struct TopLevel {
    selects: Selects,
    suffix: &'static str,
    output: Arc<Output>,
    has_match: bool,
}

impl Job for TopLevel {
    fn take(&mut self, name: &str, _: Pace, _: Body<'_>) {
        if (self.selects)(name) {
            self.has_match = true;
            self.output.print(&format!("{name}{}\n", self.suffix));
        }
    }

    fn finish(self: Box<Self>) -> Result<bool, RunError> {
        report_match_to_caller(self.has_match).map(|_| true)
    }
}

pub(super) fn all(
    flags: &Flags,
    setup: &Setup,
    output: &Arc<Output>,
) -> Result<Box<dyn Job>, RunError> {
    let listing = Arc::new(Listing {
        cpu: setup.cpus(flags)?[0],
        listener: Printer {
            matcher: flags.matcher()?,
            output: Arc::clone(output),
            has_match: AtomicBool::new(false),
            has_failure: AtomicBool::new(false),
        },
    });
    output.relay_prints().map_err(RunError::cannot_start)?;
    let walk = Walk::new(&setup.plain_context(output), listing.clone());
    Ok(Box::new(All { walk, listing }))
}

struct All {
    walk: Arc<Walk>,
    listing: Arc<Listing<Printer>>,
}

impl Job for All {
    fn take(&mut self, name: &str, defaults: Pace, body: Body<'_>) {
        self.walk.visit(name, defaults, body);
    }

    fn finish(self: Box<Self>) -> Result<bool, RunError> {
        let printer = &self.listing.listener;
        report_match_to_caller(printer.has_match.load(Relaxed))?;
        Ok(!printer.has_failure.load(Relaxed))
    }
}

/// Prints the names that a run would give a result.
struct Printer {
    matcher: Matcher,
    output: Arc<Output>,
    has_match: AtomicBool,
    has_failure: AtomicBool,
}

impl Listener for Printer {
    fn select(&self, name: &str) -> Match {
        if self.output.is_broken() {
            Match::None
        } else {
            self.matcher.test(name)
        }
    }

    fn found(&self, name: &str, finding: Finding<'_>) {
        match finding {
            Finding::Entered | Finding::Skipped => {}
            Finding::Leaf => {
                self.has_match.store(true, Relaxed);
                self.output.print(&format!("{name}\n"));
            }
            Finding::Failed(log) => {
                self.has_failure.store(true, Relaxed);
                self.output
                    .print_stderr(format!("--- FAIL: {name}\n{log}").trim_end());
            }
        }
    }
}
