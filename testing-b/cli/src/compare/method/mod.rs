//! Measuring one benchmark on two sides. Nothing here touches the system: a [`Rig`] does that, so
//! the tests run on a simulated machine.
//!
//! **The quantity** is the ratio of the sides' total costs for iterations 0 to N from a fresh start,
//! averaged over processes and link orders. `horizon` finds N.
//!
//! **A round** starts both sides afresh and gives one reading. A `trial` of each side chooses the
//! `plan`: which cores they get, and the [`Pairing`](plan::Pairing) that keeps them closest in time.
//!
//! - A `long` round runs all N iterations. It reads the quantity itself, but takes a second.
//! - A `short` round runs only the *opening*: the first few milliseconds, in tiny turns, of which a
//!   typical pair is the reading. That is cheap and precise, but blind to rare and late costs.
//!
//! A long round begins with the same opening, so it also reads the *excess* of the total over the
//! opening, in the very same processes. While that is negligible, short rounds give the time.
//! Otherwise long ones do. `units` does the same for the other units of a result, and `memory` adds the peak.
//!
//! **A sample** is the rounds in a tenth of the budget. They share a link order, and no two samples
//! of a `series` do, so samples are independent where rounds are not.
//!
//! **The stopping rule** is one schedule of looks, after 4 to 64 samples, which share the 1% chance
//! of a miss equally. So the intervals of all looks hold together, and a `study` may stop at any of
//! them, for any reason. `mean` makes the interval, and `gate` the verdict.
//!
//! A benchmark that no change reaches gets none of this, but only a [`glance`](glance()).

mod gate;
mod glance;
mod horizon;
mod long;
mod mean;
mod memory;
mod plan;
mod rig;
mod round;
mod series;
mod short;
mod study;
#[cfg(test)]
mod tests;
mod trial;
mod turns;
mod units;

pub(crate) use self::gate::Gate;
pub(super) use self::glance::glance;
pub(crate) use self::horizon::Horizon;
pub(super) use self::rig::{Cores, Counts, Form, Rig, Slice, Start, Summary};
pub(super) use self::study::Study;
pub(crate) use self::study::{Measured, Settings};
