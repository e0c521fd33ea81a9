//! Which round a benchmark needs next, and when it has had enough.
//!
//! A study advances one round at a time, so that the rounds of several benchmarks can be interleaved.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::gate::{self, Gate};
use super::horizon::Horizon;
use super::long::{Ending, LongRounds};
use super::memory::Memory;
use super::plan::{Pairing, Plan, Surprise};
use super::rig::{Cores, Result, Rig, Start};
use super::series::{Length, Series};
use super::{short, units};
use crate::model::{BYTES, Both, PEAK, Row, TIME, Verdict, threshold};

const SAMPLES_PER_BUDGET: u32 = 10;
/// Making a verdict precise is worth this many budgets, and this many samples: each costs a link.
const BUDGETS_FOR_PRECISION: u32 = 6;
const SAMPLES_FOR_PRECISION: usize = 22;
/// Deciding a verdict is worth this many budgets, or this many samples however slow they are.
const FOR_DECISION: (u32, usize) = (20, 6);
/// Doubt keeps the whole comparison from passing, and is worth more.
const FOR_DOUBT: (u32, usize) = (100, 11);
/// Where code lies seldom changes its speed by more than this many percent.
const USUAL_PLACEMENT: f64 = 10.0;
/// A budget that is suggested is this many times the one that did not suffice.
const LARGER_BUDGETS: RangeInclusive<f64> = 4.0..=30.0;

#[derive(Clone, Debug, Hash)]
pub(crate) struct Settings {
    pub(crate) budget: Duration,
    pub(crate) horizon: Horizon,
    pub(crate) gate: Gate,
    /// Whether each sample has a link order of its own, where the rig can link.
    pub(crate) relinks: bool,
}

/// What a finished study found.
#[derive(Clone, Debug)]
pub(crate) struct Measured {
    pub(crate) rows: Vec<Row>,
    /// Units that one side lacks, or that are not finite.
    pub(crate) left_out: Vec<String>,
    /// N: the figures are for this many iterations from a fresh start.
    pub(crate) iterations: u64,
    /// A small change in time was seen in one link order only.
    pub(crate) may_be_placement: bool,
    /// Another hardware thread was at work on the core throughout, which can hide a change.
    pub(crate) shared_core: bool,
    /// A `-budget` that should settle the units that are undecided.
    pub(crate) settling_budget: Duration,
    plan: Plan,
    long_rounds: LongRounds,
}

impl Measured {
    /// Runs one more long round, of `iterations`, and takes no reading.
    pub(in crate::compare) fn replay(
        &self,
        rig: &mut impl Rig,
        index: usize,
        iterations: u64,
    ) -> Result<()> {
        let start = Start::of_round(index, self.plan.cores, &mut fastrand::Rng::new());
        let mut rounds = match iterations == self.iterations {
            true => self.long_rounds.clone(),
            false => LongRounds::new(Horizon::Iterations(iterations), &self.plan),
        };
        rounds.opening = None;
        rounds.run(rig, &self.plan, start).map(drop)
    }
}

pub(in crate::compare) struct Study<'a> {
    name: String,
    settings: &'a Settings,
    random: fastrand::Rng,
    plan: Plan,
    long_rounds: LongRounds,
    next: Length,
    short: Series,
    long: Series,
    /// The settings ask for link orders, and the rig has not refused one.
    relinks: bool,
    /// What the timed rounds found, while peak memory is still being read.
    timed: Option<(Measured, Memory)>,
}

impl<'a> Study<'a> {
    /// Runs the trial. `name` chooses the thresholds.
    pub(in crate::compare) fn begin(
        rig: &mut impl Rig,
        name: String,
        settings: &'a Settings,
        mut random: fastrand::Rng,
    ) -> Result<Self> {
        let start = Start::of_round(0, Cores::All, &mut random);
        let plan = Plan::new(rig, settings.horizon, start)?;
        Ok(Self {
            name,
            settings,
            random,
            long_rounds: LongRounds::new(settings.horizon, &plan),
            plan,
            next: Length::Long,
            short: Series::default(),
            long: Series::default(),
            relinks: settings.relinks,
            timed: None,
        })
    }

    pub(in crate::compare) fn needs_all_cores(&self) -> bool {
        self.plan.cores == Cores::All
    }

    /// Runs one round. Returns the findings once there is no need for another.
    pub(in crate::compare) fn advance(&mut self, rig: &mut impl Rig) -> Result<Option<Measured>> {
        if let Some((measured, memory)) = self.timed.take() {
            return self.read_memory(rig, measured, memory);
        }
        let start = self.next_start(rig)?;
        let (round, series) = match self.next {
            Length::Short => (short::run(rig, &self.plan, start)?, &mut self.short),
            Length::Long => match self.long_rounds.run(rig, &self.plan, start)? {
                Ending::Read(round) => (*round, &mut self.long),
                Ending::Again => return Ok(None),
                Ending::Surprised(surprise) => {
                    self.start_over(surprise);
                    return Ok(None);
                }
            },
        };
        let sample_time = match rig.is_slow_to_start() {
            true => Duration::ZERO,
            false => self.settings.budget / SAMPLES_PER_BUDGET,
        };
        let Some(measured) = series
            .push(round, sample_time)
            .then(|| self.look())
            .flatten()
        else {
            return Ok(None);
        };
        // A time that never varies is not from the real clock, and is not disturbed either.
        let passes = |row: &&Row| row.unit == TIME && !row.fails_gate && !row.change.is_exact();
        // The trial ran the sides as they were built, and so did the first round.
        let as_built = self.long.samples[0][0].log_ratio.exp();
        let ratio = |time: &Row| as_built.max(time.values.head / time.values.base);
        if let Some(ratio) = measured.rows.iter().find(passes).map(ratio)
            && (self.plan).belies(rig, ratio, self.settings.horizon, &mut self.random)?
        {
            self.start_over(Surprise::SlowerAlone);
            return Ok(None);
        }
        let mut readings = self.long.rounds().flat_map(|round| round.sides.iter());
        let bytes = measured.rows.iter().find(|row| row.unit == BYTES);
        let Some(bytes) = bytes else {
            return Ok(Some(measured));
        };
        let memory = match readings.any(|it| it.allocated.bytes > 0.0) {
            true => Memory::new(measured.iterations, bytes.is_steady),
            false => Memory::only_kept(),
        };
        self.timed = Some((measured, memory));
        Ok(None)
    }

    /// Runs one round for the peak, and adds its rows once they are decided.
    fn read_memory(
        &mut self,
        rig: &mut impl Rig,
        mut measured: Measured,
        mut memory: Memory,
    ) -> Result<Option<Measured>> {
        let start = Start::of_round(memory.rounds(), self.plan.cores, &mut self.random);
        if !memory.read(rig, &self.plan, start)? {
            (measured.left_out).extend(memory.allocates.then(|| PEAK.to_owned()));
            return Ok(Some(measured));
        }
        let judge = |estimate| self.settings.gate.judge(&self.name, estimate);
        let is_worth_more = |row: &Row| {
            !row.is_decided
                && self.is_worth_deciding(row, memory.spent, memory.rounds())
                && !memory.is_at_last_look()
        };
        let Some(peak) = memory.peak().map(judge).filter(|row| !is_worth_more(row)) else {
            self.timed = Some((measured, memory));
            return Ok(None);
        };
        let leak = memory.leak().filter(|_| !peak.fails_gate).map(judge);
        if memory.allocates || peak.values != Both::default() {
            measured.rows.extend([peak].into_iter().chain(leak));
        }
        Ok(Some(measured))
    }

    fn series(&self, length: Length) -> &Series {
        match length {
            Length::Short => &self.short,
            Length::Long => &self.long,
        }
    }

    /// The first sample of a series runs the sides as they were built. All benchmarks then go through
    /// the same link orders, so each is linked once.
    fn next_start(&mut self, rig: &mut impl Rig) -> Result<Start> {
        let series = self.series(self.next);
        let (index, order) = (series.next_index(), series.samples.len() as u32);
        self.relinks = self.relinks && (order == 0 || rig.relink(order)?);
        Ok(Start {
            link_order: (self.relinks && order > 0).then_some(order),
            ..Start::of_round(index, self.plan.cores, &mut self.random)
        })
    }

    /// Drops the rounds so far, which were run by a plan that has proved wrong.
    fn start_over(&mut self, surprise: Surprise) {
        self.plan.revise(surprise);
        self.long_rounds = LongRounds::new(self.settings.horizon, &self.plan);
        self.next = Length::Long;
        (self.short, self.long) = Default::default();
    }

    /// Chooses the next length of round, or concludes.
    fn look(&mut self) -> Option<Measured> {
        let (units, left_out) = units::units(&self.long, &self.short);
        let reads_own_clock = |series| units.iter().any(|unit| unit.may_read_own_clock(series));
        if self.plan.pairing == Pairing::Turns
            && (reads_own_clock(&self.long) || reads_own_clock(&self.short))
        {
            self.start_over(Surprise::RealTime);
            return None;
        }
        let (mut rows, mut wanted, mut shared_core) = (Vec::new(), Vec::new(), false);
        for unit in &units {
            let (length, estimate) = unit.estimate(&self.long, &self.short);
            let row = estimate.map(|it| self.settings.gate.judge(&self.name, it));
            if row
                .as_ref()
                .is_none_or(|row| self.is_worth_more(row, length))
            {
                wanted.push(length);
            }
            rows.extend(row.map(|mut row| {
                let may_be_hidden = self.may_be_hidden(&row, length);
                shared_core |= may_be_hidden;
                row.is_decided &= !may_be_hidden;
                row
            }));
        }
        // Short rounds are cheap, and may also show that another unit repeats.
        if let Some(length) = [Length::Short, Length::Long]
            .into_iter()
            .find(|it| wanted.contains(it))
        {
            self.next = length;
            return None;
        }
        let is_small = |row: &Row| {
            row.verdict != Verdict::Same
                && !row.change.is_exact()
                && row.change.center.abs() < USUAL_PLACEMENT
        };
        Some(Measured {
            may_be_placement: !self.relinks
                && rows.iter().any(|row| row.unit == TIME && is_small(row)),
            shared_core,
            settling_budget: self.settling_budget(&rows),
            rows,
            left_out,
            iterations: self.long_rounds.iterations(),
            plan: self.plan.clone(),
            long_rounds: self.long_rounds.clone(),
        })
    }

    /// Whether a time passes on the word of a core that was shared throughout.
    fn may_be_hidden(&self, row: &Row, length: Length) -> bool {
        let passes = !row.fails_gate && row.threshold.is_finite();
        row.unit == TIME && passes && !row.change.is_exact() && self.series(length).shared_core()
    }

    /// Whether a row that rests on rounds of this length is worth another look.
    fn is_worth_more(&self, row: &Row, length: Length) -> bool {
        let series = self.series(length);
        let samples = series.samples.len();

        let is_worth_it = if row.is_decided {
            let is_rough = !gate::is_precise(row) || self.may_be_hidden(row, length);
            is_rough
                && samples < SAMPLES_FOR_PRECISION
                && series.spent() < self.settings.budget * BUDGETS_FOR_PRECISION
        } else {
            self.is_worth_deciding(row, series.spent(), samples)
        };
        is_worth_it && series.to_next_look().is_some()
    }

    fn is_worth_deciding(&self, row: &Row, spent: Duration, samples: usize) -> bool {
        let (budgets, least_samples) = if row.is_in_doubt() {
            FOR_DOUBT
        } else {
            FOR_DECISION
        };
        samples < least_samples || spent < self.settings.budget * budgets
    }

    /// An interval narrows with the square root of the time that is spent on it.
    fn settling_budget(&self, rows: &[Row]) -> Duration {
        let arms = (rows.iter().filter(|row| !row.is_decided))
            .map(|row| (row.change.high - row.change.low) / 2.0);
        let factor = (arms.fold(0.0, f64::max) / threshold::DEFAULT).powi(2);
        let budgets_spent = self.long.spent() / FOR_DECISION.0;
        (self.settings.budget.max(budgets_spent))
            .mul_f64(factor.clamp(*LARGER_BUDGETS.start(), *LARGER_BUDGETS.end()))
    }
}
