//! What becomes of a round that ends in a fault.
//!
//! A round is not quite a plain run: the other side is alive, and the earlier benchmarks may not have
//! run in full. That is to blame only if the fault comes every time, in any link order and with any
//! seed. A fault that comes now and then is the benchmark's own.

use testing_b_model::{Fault, RunError};

use super::plan::{Plan, Surprise};
use super::rig::{Errand, History, LINK_ORDERS, Result, Start};

const TRIES: u32 = 3;

/// The faults of the latest rounds, which are all tries of the same one.
#[derive(Clone, Default)]
pub(super) struct Retry {
    first: Option<RunError>,
    count: u32,
}

impl Retry {
    /// What to add to a round's number, for another link order and other seeds.
    pub(super) fn offset(&self) -> u32 {
        self.count * (LINK_ORDERS.pow(3) + 1)
    }

    /// After a round that went well. Returns the fault that it has failed to repeat.
    pub(super) fn passed(&mut self) -> Result<()> {
        std::mem::take(self).first.map_or(Ok(()), Err)
    }

    /// After a round that did not. Returns `remedy` once it is due, or else `None` for another try.
    pub(super) fn failed(&mut self, error: RunError, remedy: Surprise) -> Option<Surprise> {
        self.first.get_or_insert(error);
        self.count += 1;
        (self.count == TRIES).then(|| {
            *self = Self::default();
            remedy
        })
    }
}

/// A way of running that is closer to a plain run than `start`, if that could make `fault` go away.
pub(super) fn remedy(
    fault: &Fault,
    start: Start,
    plan: &Plan,
    has_history: bool,
) -> Option<Surprise> {
    let is_probe = matches!(start.errand, Errand::Probe(_));
    let may_help = match fault {
        Fault::Failed { .. } | Fault::Crashed { .. } | Fault::Earlier { .. } => true,
        Fault::Returned | Fault::NotFoundAgain => true,
        Fault::Skipped | Fault::Hung { .. } => !is_probe,
        Fault::CannotProfile(_) | Fault::TooOld | Fault::TooNew { .. } => false,
        Fault::Count(_) | Fault::BadReply(_) | Fault::Stopped | Fault::System(_) => false,
    };
    let remedy = match has_history && start.history != History::Full {
        true => Some(Surprise::NeedsHistory),
        false => (!is_probe).then_some(Surprise::Collides),
    };
    remedy.filter(|&it| may_help && plan.after(it).is_some())
}
