//! The driver of a worker: a binary that `cargo testb` started with `-worker`, to compare it with
//! another.
//!
//! The command names one benchmark, and the walk goes down to it. There a [`server`] runs a few
//! iterations on each request, so that two binaries can take turns. Requests and replies travel over
//! the [`link`].

mod link;
mod server;

use std::hint::black_box;
use std::sync::{Arc, Mutex};

use testing_b_protocol::{Reply, Request, Target};

pub(crate) use self::link::Link;
use self::server::Server;
pub use self::server::lengthen_plain_run;
use super::listing::{Finding, Listener};
use super::walk::{Driver, OneIteration, Visit};
use crate::b::B;
use crate::b::host::Outcome;
use crate::go::matcher::{Match, Matcher};
use crate::lock;

/// The alignment of the stack and of most allocators.
const SHIFT_STEP: usize = 16;

pub(crate) struct Slices {
    link: Arc<Link>,
    /// `None` once there is nothing more to serve.
    target: Mutex<Option<Target>>,
}

impl Slices {
    pub(crate) fn new(link: Arc<Link>, target: Target) -> Self {
        Self {
            link,
            target: Mutex::new(Some(target)),
        }
    }

    pub(crate) fn has_target(&self) -> bool {
        lock(&self.target).is_some()
    }

    /// The target's thread count and shift. The shift is given out once, for the first benchmark on
    /// the way to the target, since sub-benchmarks run on their parent's stack.
    fn take_placement(&self) -> (usize, u8) {
        let mut target = lock(&self.target);
        (target.as_mut()).map_or((1, 0), |target| {
            (target.cpu, std::mem::take(&mut target.shift))
        })
    }

    /// Enters a benchmark on the way to the target.
    fn pass_through(&self, visit: &mut Visit<'_, '_>) -> bool {
        let (cpu, shift) = self.take_placement();
        self.link.send(Reply::Enter(visit.name.to_owned()));
        let b = visit.enter(cpu, Box::new(OneIteration), &mut |b, function| {
            shifted(shift, &mut || _ = b.call(1, function));
        });
        self.report_verdict(&b)
    }

    /// Enters the target and serves its slices, then takes the next target if one is to follow.
    fn serve(&self, visit: &mut Visit<'_, '_>) -> bool {
        let (cpu, shift) = self.take_placement();
        self.link.send(Reply::Enter(visit.name.to_owned()));
        let server = Server::new(Arc::clone(&self.link));
        let b = visit.enter(cpu, Box::new(server.clone()), &mut |b, function| {
            shifted(shift, &mut || server.serve(b, function));
        });
        let failed = self.report_verdict(&b);
        *lock(&self.target) = match server.was_told_next().then(|| self.link.receive()) {
            // An adopted suite's own pool was sized for the first target, and stays so.
            Some(Request::Bench(next)) if next.cpu == cpu || !visit.is_known_leaf() => Some(next),
            _ => None,
        };
        failed
    }

    /// Returns whether it failed.
    fn report_verdict(&self, b: &B) -> bool {
        let name = b.name().to_owned();
        if b.failed() {
            let log = b.record.take_log();
            self.link.send(Reply::Failed { name, log });
        } else if b.skipped() {
            self.link.send(Reply::Skipped(name));
        }
        b.failed()
    }
}

impl Driver for Slices {
    fn select(&self, name: &str) -> Match {
        let target = lock(&self.target);
        match target
            .as_ref()
            .and_then(|target| target.name.strip_prefix(name))
        {
            Some("") => Match::Full,
            Some(rest) if rest.starts_with('/') => Match::Partial,
            _ => Match::None,
        }
    }

    fn drive(&self, visit: &mut Visit<'_, '_>) -> Outcome {
        let mut failed = visit.fit == Match::Partial && self.pass_through(visit);
        // The next target may be the same benchmark, on another number of threads.
        while visit.fit == Match::Full && self.select(visit.name) == Match::Full {
            failed |= self.serve(visit);
        }
        Outcome {
            failed,
            ..Outcome::default()
        }
    }
}

/// Answers the request `list`.
pub(crate) struct ListReplies {
    pub(crate) link: Arc<Link>,
    pub(crate) matcher: Matcher,
    pub(crate) cpus: Vec<usize>,
}

impl Listener for ListReplies {
    fn select(&self, name: &str) -> Match {
        self.matcher.test(name)
    }

    fn found(&self, name: &str, finding: Finding<'_>) {
        let name = name.to_owned();
        match finding {
            Finding::Entered => self.link.send(Reply::Enter(name)),
            Finding::Leaf => {
                for &cpu in &self.cpus {
                    let name = name.clone();
                    self.link.send(Reply::Leaf { name, cpu });
                }
            }
            Finding::Skipped => self.link.send(Reply::Skipped(name)),
            Finding::Failed(log) => {
                let log = log.to_owned();
                self.link.send(Reply::Failed { name, log });
            }
        }
    }
}

/// Moves the stack and the heap within their pages, which address randomisation does not. Otherwise
/// an edit that happens to move the data would have the same luck in every round.
fn shifted(steps: u8, work: &mut dyn FnMut()) {
    let heap = black_box(Vec::<u8>::with_capacity(usize::from(steps) * SHIFT_STEP));
    descend(steps, work);
    drop(heap);
}

#[inline(never)]
fn descend(frames: u8, work: &mut dyn FnMut()) {
    match frames.checked_sub(1) {
        Some(left) => descend(left, work),
        None => work(),
    }
    // Keeps the call above from becoming a jump.
    black_box(());
}
