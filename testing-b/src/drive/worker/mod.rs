//! `-worker`: the binary lists its benchmarks, or runs one in slices, for `cargo testb diff`.

mod link;
mod protocol;
mod slices;

use std::hint::black_box;
use std::io;
use std::sync::Arc;

use self::link::Link;
use self::protocol::{Reply, Request, Target};
pub(crate) use self::slices::Slices;
use crate::b::B;
use crate::drive::runner::{self, Body, Outcome};
use crate::go::matcher::Match;
use crate::run::session::Session;

/// The alignment of the stack and of most allocators.
const SHIFT_STEP: usize = 16;

pub(crate) struct Worker {
    link: Arc<Link>,
    /// `None` when listing.
    target: Option<Target>,
}

impl Worker {
    /// Agrees on a version, given the caller's newest, and takes the job. `None` if there is none.
    pub(crate) fn greet(version: u64) -> io::Result<Option<Self>> {
        let link = Arc::new(Link::open()?);
        link.send(&Reply::Hello(version.min(protocol::VERSION)));
        let target = match link.receive() {
            Request::List => None,
            Request::Bench(target) => Some(target),
            Request::Run(_) | Request::Stop => return Ok(None),
        };
        Ok(Some(Self { link, target }))
    }

    /// Stands in for [`runner::run_selected`].
    pub(crate) fn visit(
        &self,
        session: &Arc<Session>,
        name: &str,
        body: &mut Body<'_>,
    ) -> Option<Outcome> {
        let (fit, cpu, shift) = match &self.target {
            Some(target) => (fit(name, &target.name), target.cpu, target.shift),
            None => (session.select(name), session.settings.cpus[0], 0),
        };
        if fit == Match::None {
            return None;
        }
        self.link.send(&Reply::Enter(name));
        let is_target = self.target.is_some() && fit == Match::Full;
        let mut b = B::new(session, name.to_owned(), cpu);
        // Once is enough: sub-benchmarks run on their parent's thread.
        let shift = if name.contains('/') { 0 } else { shift };
        runner::in_pool(&mut b, |b| {
            shifted(shift, &mut || match is_target {
                true => b.serve(&self.link, body),
                false => _ = b.run_n(1, body),
            });
        });

        if b.failed() {
            self.link.send(&Reply::Failed(name, &b.record.take_log()));
        } else if b.skipped() {
            self.link.send(&Reply::Skipped(name));
        } else if self.target.is_none() && fit == Match::Full && b.subs.is_none() {
            for &cpu in &session.settings.cpus {
                self.link.send(&Reply::Leaf(name, cpu));
            }
        }
        Some(Outcome {
            failed: b.failed(),
            ..Outcome::default()
        })
    }

    pub(crate) fn end(&self) {
        self.link.send(&Reply::End);
    }
}

fn fit(name: &str, target: &str) -> Match {
    match target.strip_prefix(name) {
        Some("") => Match::Full,
        Some(rest) if rest.starts_with('/') => Match::Partial,
        _ => Match::None,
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
