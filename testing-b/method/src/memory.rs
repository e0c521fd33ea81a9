//! Peak memory, which is read in rounds of its own, since following it slows every allocation.
//!
//! Two brief runs show whether the peak grows with the iterations. Only then are all N run.

use std::ops::Range;

use testing_b_model::{Both, Interval, LEAK, PEAK};

use super::effort::LEAST_TO_DECIDE;
use super::gate::Estimate;
use super::mean::{LOOKS, Mean, average};
use super::probe::Probe;
use super::rig::{Result, Rig, Start};
use super::round::Running;

/// A smaller difference is none: the first in a peak that repeats, and up to the second in one that varies.
const LEAST_BYTES: Range<f64> = 256.0..4096.0;
/// Each run is this many times longer than the last.
const STEP: u64 = 8;
/// A leak's rate is the same early and late, within this factor.
const EVEN_WITHIN: f64 = 2.0;

#[derive(Clone)]
pub(super) struct Memory {
    /// The iterations of each run, ending with those that are compared.
    sizes: Vec<u64>,
    /// A reading of each size, and then more of the last.
    peaks: Vec<Both<f64>>,
    /// Early iterations allocate and keep what later ones do.
    is_steady: bool,
    /// The second run read otherwise than the first, and may have lacked earlier state.
    pub(super) may_be_state: bool,
    /// The measured iterations allocate.
    pub(super) allocates: bool,
    /// A side does not tell its peak.
    pub(super) is_untold: bool,
}

impl Memory {
    pub(super) fn new(n: u64, is_steady: bool) -> Self {
        let mut sizes = vec![n.div_ceil(STEP * STEP), n.div_ceil(STEP), n];
        sizes.dedup();
        Self {
            sizes,
            peaks: Vec::new(),
            is_steady,
            may_be_state: false,
            allocates: true,
            is_untold: false,
        }
    }

    /// For iterations that allocate nothing. An adopted benchmark has been called once before them,
    /// and may have kept memory then.
    pub(super) fn only_kept() -> Self {
        Self {
            allocates: false,
            ..Self::new(1, true)
        }
    }

    pub(super) fn rounds(&self) -> usize {
        self.peaks.len()
    }

    /// Whether the next run is to meet the state that earlier benchmarks leave. That is costly, so the
    /// second goes without, and stands if it reads as the first did.
    pub(super) fn needs_history(&self) -> bool {
        self.may_be_state || (self.allocates && self.peaks.is_empty())
    }

    /// Runs one round.
    pub(super) fn read(
        &mut self,
        rig: &mut impl Rig,
        probes: &Both<Probe>,
        start: Start,
        has_history: bool,
    ) -> Result<()> {
        let n = self.sizes[self.peaks.len().min(self.sizes.len() - 1)];
        let mut running = Running::begin(rig, start)?;
        running.take_whole(n, probes.each_ref().map(Probe::is_loop))?;
        let peaks = running
            .finish()?
            .map(|summary| summary.metrics.get(PEAK).copied());
        let Some((base, head)) = peaks.base.zip(peaks.head) else {
            self.is_untold = true;
            return Ok(());
        };
        let peaks = Both::new(base, head);
        let differs = |first: &Both<f64>| *first != peaks;
        if has_history && !self.needs_history() && self.peaks.first().is_some_and(differs) {
            self.may_be_state = true;
            return Ok(());
        }
        self.peaks.push(peaks);
        if let [first, second] = self.peaks[..]
            && self.is_steady
            && first == second
        {
            self.sizes.truncate(2);
        }
        Ok(())
    }

    /// Those of the size that is compared.
    pub(super) fn readings(&self) -> &[Both<f64>] {
        self.peaks.get(self.sizes.len() - 1..).unwrap_or_default()
    }

    /// The change in the peak, if this is a point at which to look.
    pub(super) fn peak(&self) -> Option<Estimate> {
        let readings = self.readings();
        let first = readings.first()?;
        let bases = Vec::from_iter(readings.iter().map(|peaks| peaks.base));
        let base = average(&bases);
        // With threads the peak varies. What the base's own runs differ by is no difference either.
        let spread = bases.iter().map(|peak| 2.0 * (peak - base).abs());
        // A few readings show only a small part of how far it can vary.
        let strays = (readings.iter().map(|it| largest_gap(it, first))).fold(0.0, f64::max);
        let slight = (16.0 * strays).clamp(LEAST_BYTES.start, LEAST_BYTES.end);
        let least = spread.fold(slight, f64::max);
        let repeats = readings.len() > 1 && strays == 0.0;
        let differences = Vec::from_iter(readings.iter().map(|peaks| peaks.head - peaks.base));
        let is_slight = |it: &f64| it.abs() < slight;
        let difference = if differences.iter().all(is_slight) {
            Interval::around(average(&differences), 0.0)
        } else if strays == 0.0 {
            // A peak that a race sets takes a few values, so a few readings may agree by chance.
            (readings.len() >= LEAST_TO_DECIDE).then(|| Interval::around(differences[0], 0.0))?
        } else if LOOKS.contains(&readings.len()) {
            Mean::trimmed(differences).interval()
        } else {
            return None;
        };
        let head = difference.map(|bytes| base + bytes);
        // One reading of the size that is compared is exact if a smaller size gave the same.
        let is_repeated = repeats || (self.sizes.len() == 2 && self.peaks[0] == *first);
        Some(Estimate {
            floor: least,
            is_exact: is_repeated,
            ..Estimate::new(PEAK, base, head)
        })
    }

    /// The bytes that each iteration of the head leaves behind, if those of the base leave none.
    /// Beside a large peak, that can be under any threshold for all of N iterations.
    pub(super) fn leak(&self) -> Option<Estimate> {
        let (&[few, more, all], [first, second, third, ..]) = (&self.sizes[..], &self.peaks[..])
        else {
            return None;
        };
        let early = (second.head - first.head) / (more - few) as f64;
        let late = (third.head - second.head) / (all - more) as f64;
        let is_even = early.min(late) >= 1.0 && early.max(late) <= EVEN_WITHIN * early.min(late);
        (is_even && third.base == second.base)
            .then(|| Estimate::new(LEAK, 0.0, Interval::around(late, 0.0)))
    }
}

/// How far two readings lie apart, on the side where that is more.
fn largest_gap(one: &Both<f64>, other: &Both<f64>) -> f64 {
    ((one.base - other.base).abs()).max((one.head - other.head).abs())
}
