//! The trial that comes before a benchmark's rounds: one side runs alone for a moment, and shows
//! its form, its pace, and whether it uses threads or waits.
//!
//! Nothing comes between a side's slices here. A benchmark that keeps to a schedule would catch up
//! after each gap, and look quick and busy.

use super::rig::Result;

use super::horizon::{Horizon, MAX_N, Probe, aim, coverage};
use super::rig::{Form, Rig, Slice};
use crate::model::Side;

/// Less work than this is lost in a slice's overhead.
const CLEAR_NS: f64 = 100e3;
/// Work of this length stands out from the noise of any setup.
const SURELY_CLEAR_NS: f64 = 100e6;
/// Long enough that other threads get a turn on a busy machine.
const PROBE_NS: f64 = 10e6;
/// A reading this long is not worth taking again, and a turn this long is poorly paired.
const SLOW_NS: f64 = 20e6;

#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub(super) form: Form,
    /// The real time of an early iteration.
    pub(super) iteration_ns: f64,
    /// The timed and the real time that a call takes besides its iterations.
    pub(super) setup_ns: (f64, f64),
    /// Two slices of equal size, or the same one twice if iterations are slow.
    pub(super) samples: [Slice; 2],
    /// Two sizes of slice, the larger last.
    pub(super) probes: [Probe; 2],
    /// Its metrics, if it has any, are the same in every call, and so come from no clock.
    pub(super) has_fixed_metrics: bool,
}

impl Trial {
    /// Whether its iterations can be cut into short turns.
    pub(super) fn can_be_cut(&self) -> bool {
        self.form == Form::Loop && self.iteration_ns < SLOW_NS
    }

    /// Tries out one side of a rig that has just started, and finishes it.
    pub(super) fn of(rig: &mut impl Rig, side: Side, horizon: Horizon) -> Result<Self> {
        // A loop's first slice includes its setup.
        let first = rig.slice(side, 1)?;
        let left = horizon.most_iterations() - u64::from(first.form == Form::Loop);
        let mut runner = Runner {
            rig,
            side,
            left,
            latest: (1, first),
        };
        let (_, one) = runner.best_of_few(1)?;
        let (iteration_ns, setup_ns) = runner.pace(&one)?;
        let (n, samples) = match (PROBE_NS / iteration_ns) as u64 {
            0 | 1 => (1, [one.clone(), one]),
            // Twice, because a new pool's threads spin before they sleep.
            wanted => {
                let ((_, first), (n, second)) = (runner.run(wanted)?, runner.run(wanted)?);
                (n, [first, second])
            }
        };
        let mut trial = Self {
            form: samples[0].form,
            iteration_ns,
            setup_ns,
            has_fixed_metrics: n > 1 && samples[0].metrics == samples[1].metrics,
            samples,
            probes: [(1, 0.0); 2],
        };
        if let Horizon::Time(time) = horizon {
            let covered =
                |n, slice: &Slice| coverage(time, std::slice::from_ref(slice), setup(n, setup_ns));
            let small = (
                n,
                covered(n, &trial.samples[0]).min(covered(n, &trial.samples[1])),
            );
            trial.probes = [small; 2];
            // One call must not run into minutes, so see first how its cost grows with N.
            let larger = aim(small, small, 0.1);
            if !trial.can_be_cut() && larger >= 2 * n {
                let (n, slice) = runner.run(larger)?;
                trial.probes[1] = (n, covered(n, &slice));
            }
        }
        let has_metrics = !rig.finish(side)?.metrics.is_empty();
        trial.has_fixed_metrics =
            !has_metrics || (trial.has_fixed_metrics && trial.form != Form::Loop);
        Ok(trial)
    }
}

/// What to leave out of a call of `n` iterations. Setup does not count towards the horizon, even if
/// it is timed, or it could leave no room for iterations.
pub(super) fn setup(n: u64, setup_ns: (f64, f64)) -> (f64, f64) {
    if n > 1 { setup_ns } else { (0.0, 0.0) }
}

/// Runs slices on one side, but none past the count in `-benchtime`: its inputs may run out there.
struct Runner<'a, R> {
    rig: &'a mut R,
    side: Side,
    left: u64,
    latest: (u64, Slice),
}

impl<R: Rig> Runner<'_, R> {
    /// Up to `wanted` iterations, and how many they were. If none are left, the latest slice again.
    fn run(&mut self, wanted: u64) -> Result<(u64, Slice)> {
        if let n @ 1.. = wanted.min(self.left) {
            self.latest = (n, self.rig.slice(self.side, n)?);
            self.left -= if self.latest.1.form == Form::Loop {
                n
            } else {
                0
            };
        }
        Ok(self.latest.clone())
    }

    /// The quickest of a few slices. A stall must not pass for work.
    fn best_of_few(&mut self, wanted: u64) -> Result<(u64, Slice)> {
        let mut best = self.run(wanted)?;
        let mut spent_ns = best.1.work_ns();
        for _ in 1..4 {
            if best.1.work_ns() > SLOW_NS && spent_ns > 5.0 * SLOW_NS {
                break;
            }
            let (n, slice) = self.run(wanted)?;
            spent_ns += slice.work_ns();
            if n == best.0 && slice.work_ns() < best.1.work_ns() {
                best = (n, slice);
            }
        }
        Ok(best)
    }

    /// Grows a slice until its iterations stand out from its setup, and returns the time of each.
    fn pace(&mut self, one: &Slice) -> Result<(f64, (f64, f64))> {
        let (one_ns, is_loop) = (one.work_ns(), one.form == Form::Loop);
        if is_loop && one_ns >= CLEAR_NS {
            return Ok((one_ns, (0.0, 0.0)));
        }
        let clear_ns = (one_ns / 2.0).clamp(CLEAR_NS, SURELY_CLEAR_NS);
        let mut wanted = 2;
        let (n, many) = loop {
            let (n, many) = self.best_of_few(wanted)?;
            let added_ns = many.work_ns() - one_ns;
            // At the limit, the work does not grow with N.
            if added_ns >= clear_ns || n != wanted || n == MAX_N {
                break (n, many);
            }
            wanted = (n * if added_ns < clear_ns / 8.0 { 16 } else { 4 }).min(MAX_N);
        };
        let iteration_ns = |part: fn(&Slice) -> f64| match n {
            1 => part(one),
            _ => (part(&many) - part(one)).max(1.0) / (n - 1) as f64,
        };
        let setup_ns = |part: fn(&Slice) -> f64| match part(one) - iteration_ns(part) {
            // Less is within an iteration's noise.
            ns if !is_loop && ns > iteration_ns(part) / 4.0 => ns,
            _ => 0.0,
        };
        let setups = (setup_ns(|slice| slice.timed_ns), setup_ns(Slice::work_ns));
        Ok((iteration_ns(Slice::work_ns), setups))
    }
}
