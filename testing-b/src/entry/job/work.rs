//! The job of `-worker`: doing what `cargo testb` asks, which hears of failures through the protocol
//! and not the exit code.

use std::sync::Arc;

use testing_b_protocol::{Reply, Request};

use super::{Job, Origin, Setup};
use crate::b::host::Pace;
use crate::drive::listing::Listing;
use crate::drive::slices::{Link, ListReplies, Slices};
use crate::drive::walk::{Body, Walk};
use crate::entry::error::RunError;
use crate::entry::flags::Flags;
use crate::measure::alloc::peak;
use crate::measure::profile::Profiler;
use crate::measure::profile_flags::ProfileError;
use crate::measure::timer::Metrics;
use crate::run::context::Context;
use crate::run::output::Output;
use crate::run::{outline, pools};

struct Work {
    link: Arc<Link>,
    walk: Arc<Walk>,
    /// `None` when listing.
    slices: Option<Arc<Slices>>,
    profiler: Option<Profiler>,
}

pub(super) fn start(
    flags: &Flags,
    setup: &Setup,
    output: &Arc<Output>,
) -> Result<Option<Box<dyn Job>>, RunError> {
    let mut cpus = setup.cpus(flags)?;
    let matcher = flags.matcher()?;
    let mut metrics = flags.metrics;
    if !flags.measures() {
        cpus.truncate(1);
        metrics = Metrics::default();
    }
    let link = Arc::new(Link::open().map_err(RunError::cannot_start)?);
    let work = match link.receive() {
        Request::List => {
            outline::begin(setup.origin != Origin::Main);
            let listing = Listing {
                cpu: cpus[0],
                listener: ListReplies {
                    link: Arc::clone(&link),
                    matcher,
                    cpus,
                },
            };
            Work {
                walk: Walk::new(&setup.plain_context(output), Arc::new(listing)),
                slices: None,
                profiler: None,
                link,
            }
        }
        Request::Bench(target) => {
            if setup.origin == Origin::Adopted {
                pools::size_foreign_pool(target.cpu);
            }
            let profiler = Profiler::start(&flags.profiles, output.package(), output.notifier());
            if let Err(ProfileError::Needs(_, need)) = profiler {
                link.send(Reply::CannotProfile(need));
            }
            let profiler = profiler.map_err(RunError::cannot_profile)?;
            let context = Context::new(
                setup.clock.clone(),
                Arc::clone(output),
                metrics,
                profiler.is_some(),
            );
            let slices = Arc::new(Slices::new(Arc::clone(&link), target));
            peak::set_watching(context.metrics.peak);
            Work {
                walk: Walk::new(&context, slices.clone()),
                slices: Some(slices),
                profiler,
                link,
            }
        }
        Request::Run(_) | Request::Next | Request::Stop => return Ok(None),
    };
    Ok(Some(Box::new(work)))
}

impl Job for Work {
    fn take(&mut self, name: &str, defaults: Pace, body: Body<'_>) {
        self.walk.visit(name, defaults, body);
    }

    fn wants_more(&self) -> bool {
        self.slices
            .as_ref()
            .is_none_or(|slices| slices.has_target())
    }

    fn link(&self) -> Option<Arc<Link>> {
        Some(Arc::clone(&self.link))
    }

    /// The profiles are whole before `end` is sent.
    fn finish(self: Box<Self>) -> Result<bool, RunError> {
        peak::set_watching(false);
        let written = self.profiler.map_or(Ok(()), Profiler::finish);
        self.link
            .send(outline::finish().map_or(Reply::End, Reply::Listed));
        written.map(|()| true).map_err(RunError::failure)
    }
}
