//! Measuring one benchmark on two sides. Nothing here touches the system: a [`Rig`] does that.
//!
//! The change is in the total cost of iterations 0 to N, from a fresh start. A *long round*
//! measures exactly that, but takes a second and is good to about a percent. A *short round* is ten
//! times more precise in a fortieth of the time, but is right only if the benchmark is steady.
//!
//! So a [`Study`] runs a `trial` and makes a `plan`, then runs one long round (`long`) and many short ones (`short`). For
//! each unit (`units`), the short rounds give the figure if the long ones agree with them. If not,
//! more long rounds are run, and give it themselves. A small change in time may be only an effect
//! of where the code lies, so it is measured again with another link order in each round. `gate`
//! turns the figures into verdicts.

mod gate;
mod horizon;
mod interval;
mod long;
mod plan;
mod rig;
mod round;
mod short;
#[cfg(test)]
mod simulation;
mod study;
#[cfg(test)]
mod tests;
mod trial;
mod units;

pub(crate) use self::gate::Gate;
pub(crate) use self::horizon::Horizon;
pub(super) use self::rig::{Cores, Counts, Form, Rig, Slice, Start, Summary};
pub(super) use self::study::Study;
pub(crate) use self::study::{Measured, Relinks, Settings};
