//! What a comparison does for whole programs, and the counting of instructions.
//!
//! | Module | Job |
//! |---|---|
//! | [`launcher`] | serves a command as a worker, so that the method times it as any benchmark |
//! | [`usage`] | runs a program once, and reads its time and memory |
//! | [`unchanged`] | proves that a change cannot reach a command |
//! | [`size`] | reads a binary's size, and what grew in it |
//! | [`instructions`] | counts those of a benchmark or a command, under [`valgrind`] |
//! | [`untimed`] | adds sizes and counts to the results of a comparison |
//! | [`alone`] | measures one side, for a plain run |

pub(crate) mod alone;
pub(super) mod instructions;
mod launcher;
mod size;
pub(super) mod unchanged;
pub(super) mod untimed;
mod usage;
mod valgrind;

pub(crate) use self::launcher::answer_as_launcher;
pub(crate) use self::valgrind::check_installed as check_valgrind;
use super::{Horizon, Options, Pair};
use crate::build::Launch;
use crate::model::{Both, Fault, RunError, Side};

/// By default, a round of a command of 20 ms then has four runs a side.
const ROUNDS_PER_HORIZON: u32 = 6;

impl Pair {
    /// `None` unless it is a command or a size.
    pub(super) fn launches(&self) -> Option<Both<&Launch>> {
        let Both { base, head } = self.sides.each_ref().map(|it| it.binary.launch.as_deref());
        Some(Both::new(base?, head?))
    }

    pub(super) fn is_size(&self) -> bool {
        self.sides.head.binary.is_size()
    }
}

/// How far a round of a command goes. No run leaves state for the next, so a long round would show
/// nothing that several brief ones do not, and those each have a link order of their own.
pub(super) fn horizon(of_benchmarks: Horizon) -> Horizon {
    (of_benchmarks.time()).map_or(of_benchmarks, |time| {
        Horizon::Time(time / ROUNDS_PER_HORIZON)
    })
}

/// The time that one run of a command spends in the kernel, on each side.
pub(super) fn kernel_ns(pair: &Pair, runs: u64, options: &Options) -> Result<Both<f64>, RunError> {
    let mut options = options.clone();
    options.arguments.push(launcher::KERNEL_FLAG.to_owned());
    let of = |side: Side| {
        let mut worker = pair.sides[side].open(&options, &[])?;
        (0..runs).try_for_each(|_| worker.run(1).map(drop))?;
        Ok::<_, Fault>(
            worker
                .finish()?
                .metrics
                .get(launcher::KERNEL_TIME)
                .copied()
                .unwrap_or(0.0),
        )
    };
    let of = |side| of(side).map_err(|fault| fault.of(side));
    Ok(Both::new(of(Side::Base)?, of(Side::Head)?))
}
