//! The trial that comes before a benchmark's rounds: one side runs alone for a moment, and shows
//! its form, its pace, and whether it uses threads or waits.
//!
//! Nothing comes between a side's slices here. A benchmark that keeps to a schedule would catch up
//! after each gap, and look quick and busy.

use std::ops::RangeInclusive;

use super::horizon::{Horizon, MAX_N, Probe, Setup};
use super::rig::{Form, Result, Rig, Slice};
use super::round::costs;
use crate::model::Side;

/// Less work than this is lost in a slice's overhead, and more stands out from the noise of any setup.
const CLEAR_NS: RangeInclusive<f64> = 100e3..=100e6;
/// A slice grows this many times over until its work is clear.
pub(super) const GROWTH: u64 = 8;
/// The quickest of this many slices counts, since a stall must not pass for work.
const TRIES: usize = 4;
/// Long enough that other threads get a turn on a busy machine.
const SAMPLE_NS: f64 = 10e6;
/// Iterations of this length would make turns that are poorly paired.
const SLOW_NS: f64 = 20e6;
/// A call is tried on this share of the horizon, to see how its cost grows with N.
const PROBED_SHARE: f64 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub(super) form: Form,
    /// The real time of an early iteration.
    pub(super) iteration_ns: f64,
    /// The timed part of one, at the least.
    pub(super) timed_ns: f64,
    pub(super) setup: Setup,
    /// Slices of equal size, or the same one over again if iterations are slow.
    pub(super) samples: [Slice; 3],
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

    /// Whether `test` holds of most samples. One may mislead: a new pool's threads spin before they
    /// sleep, and a benchmark that was held up does not wait until it has caught up.
    pub(super) fn mostly(&self, test: impl Fn(&[Slice]) -> bool) -> bool {
        self.samples.chunks(1).filter(|it| test(it)).count() > self.samples.len() / 2
    }

    /// Tries out one side of a rig that has just started, and finishes it.
    pub(super) fn of(rig: &mut impl Rig, side: Side, horizon: Horizon) -> Result<Self> {
        // A loop's first slice includes its setup.
        let first = rig.slice(side, 1)?;
        let mut runner = Runner {
            rig,
            side,
            left: horizon.most_iterations() - u64::from(first.is_loop()),
            latest: (1, first),
        };
        let (_, one) = runner.best_of_few(1)?;
        let (iteration_ns, setup) = runner.pace(&one)?;
        let (n, samples) = match (SAMPLE_NS / iteration_ns) as u64 {
            0 | 1 => (1, [one.clone(), one.clone(), one]),
            wanted => {
                let samples = [
                    runner.run(wanted)?,
                    runner.run(wanted)?,
                    runner.run(wanted)?,
                ];
                (samples[0].0, samples.map(|(_, slice)| slice))
            }
        };
        let quickest_ns = costs(&samples).into_iter().fold(f64::INFINITY, f64::min);
        let mut trial = Self {
            timed_ns: quickest_ns / n as f64,
            form: samples[0].form,
            iteration_ns,
            setup,
            has_fixed_metrics: n > 1 && samples[0].metrics == samples[1].metrics,
            samples,
            probes: [Probe::default(); 2],
        };
        if let Horizon::Time(time) = horizon {
            let probes = trial.samples.iter().map(|it| Probe::of(time, n, it, setup));
            let small =
                (probes.min_by(|a, b| a.covered.total_cmp(&b.covered))).expect("there are three");
            trial.probes = [small; 2];
            // One call must not run into minutes.
            let larger = small.aim(small, PROBED_SHARE).max(2 * n);
            if !trial.can_be_cut() && larger < small.aim(small, 1.0) {
                let (n, call) = runner.run(larger)?;
                trial.probes[1] = Probe::of(time, n, &call, setup);
            }
        }
        let has_metrics = !rig.finish(side)?.metrics.is_empty();
        trial.has_fixed_metrics =
            !has_metrics || (trial.has_fixed_metrics && trial.form != Form::Loop);
        Ok(trial)
    }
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
            if self.latest.1.is_loop() {
                self.left -= n;
            }
        }
        Ok(self.latest.clone())
    }

    /// The quickest of a few slices, unless they are too long for a stall to matter.
    fn best_of_few(&mut self, wanted: u64) -> Result<(u64, Slice)> {
        let mut best = self.run(wanted)?;
        for tried in 1..TRIES {
            if best.1.work_ns() * tried as f64 > *CLEAR_NS.end() {
                break;
            }
            let (n, slice) = self.run(wanted)?;
            if n == best.0 && slice.work_ns() < best.1.work_ns() {
                best = (n, slice);
            }
        }
        Ok(best)
    }

    /// Grows a slice until its iterations stand out from its setup, and returns the time of each.
    fn pace(&mut self, one: &Slice) -> Result<(f64, Setup)> {
        let one_ns = one.work_ns();
        if one.is_loop() && one_ns >= *CLEAR_NS.start() {
            return Ok((one_ns, Setup::default()));
        }
        let clear_ns = (one_ns / 2.0).clamp(*CLEAR_NS.start(), *CLEAR_NS.end());
        let mut wanted = 2;
        let (n, many) = loop {
            let (n, many) = self.best_of_few(wanted)?;
            // At the limit, the work does not grow with N.
            if many.work_ns() - one_ns >= clear_ns || n != wanted || n == MAX_N {
                break (n, many);
            }
            wanted = (n * GROWTH).min(MAX_N);
        };
        let iteration_ns = |part: fn(&Slice) -> f64| match n {
            1 => part(one).max(1.0),
            _ => (part(&many) - part(one)).max(1.0) / (n - 1) as f64,
        };
        // Less than an iteration is within its noise.
        let setup_ns = |part: fn(&Slice) -> f64| match part(one) - iteration_ns(part) {
            ns if !one.is_loop() && ns > iteration_ns(part) => ns,
            _ => 0.0,
        };
        let setup = Setup {
            timed_ns: setup_ns(|slice| slice.timed_ns),
            real_ns: setup_ns(Slice::work_ns),
        };
        Ok((iteration_ns(Slice::work_ns), setup))
    }
}
