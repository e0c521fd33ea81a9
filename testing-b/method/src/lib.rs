//! Measuring one benchmark on two sides. Nothing here touches the system: a [`Rig`] does that, so
//! the tests run on a simulated machine.
//!
//! The figure that we want is the ratio of the sides' total costs for iterations 0 to N, averaged
//! over processes and link orders. A [`Study`] gets there in four phases, one round at a time.
//!
//! 1. A `probe` runs each side alone for a few milliseconds. It shows how fast the benchmark is and
//!    whether it uses threads or waits. From that comes the `plan` for the other rounds.
//! 2. A `long` round runs all N iterations, after the earlier benchmarks that leave state for it.
//!    The first long rounds of a suite share one process a side, and are called *the pass*.
//! 3. `short` rounds refine that reading. Each runs only the first few milliseconds, in tiny turns,
//!    in a link order of its own. They are precise, but blind to rare and late costs, so `estimate`
//!    uses them only if the long rounds give the same answer. Otherwise there are more long rounds.
//! 4. `memory` rounds read the peak, and are not timed.
//!
//! `mean` makes an interval, and `gate` a verdict. The study stops when every verdict is decided,
//! or is worth no more `effort`.
//! If the benchmark does something that the plan did not expect, the rounds start again with the
//! plan that `Plan::after` gives.
//!
//! For a benchmark that no change reaches, the probes are only a net under that claim.

mod effort;
mod estimate;
mod findings;
mod gate;
mod long;
mod mean;
mod memory;
mod plan;
mod probe;
mod ramp;
mod retry;
mod rig;
mod round;
mod short;
mod slice;
mod study;
#[cfg(test)]
mod tests;
mod units;

pub use self::gate::Gate;
pub use self::probe::Scrutiny;
pub use self::ramp::{Course, Horizon, run_through};
pub use self::rig::{Cores, Errand, History, LINK_ORDERS, Rig, Room, Start, Usage};
pub use self::slice::{Counts, Slice};
pub use self::study::{Measured, Settings, Study};
