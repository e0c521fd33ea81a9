//! Which round a benchmark needs next, and when it has had enough.
//!
//! A study advances one round at a time, so that the rounds of several benchmarks can be
//! interleaved. Verdicts are looked at only at set points, since each look is a chance of a false one.

use std::time::Duration;

use super::rig::Result;

use super::gate::{Comparison, Gate};
use super::horizon::Horizon;
use super::long::{Course, Outcome};
use super::plan::Plan;
use super::rig::{Cores, Rig, Start};
use super::round::{self, Round};
use super::short;
use super::units::{self, ROUNDS_FOR_SCATTER, Unit, is_exact};
use crate::model::{TIME, Verdict};

/// The chance that an interval misses. The looks share it.
const ALPHA: f64 = 0.01;
/// Short rounds are looked at after this many budgets, and at least this many rounds.
const SHORT_LOOKS: [(f64, usize); 3] = [(0.8, MIN_ROUNDS), (2.0, 10), (4.0, 15)];
/// Long rounds are looked at when there are this many. The first three can only confirm short ones.
const LONG_LOOKS: [usize; 12] = [1, 2, 3, 4, 6, 9, 14, 22, 35, 60, 120, 300];
/// Link orders are looked at when this many have been tried.
const LINK_ORDER_LOOKS: [usize; 5] = [8, 16, 24, 40, 64];
/// Links cost time and disk, so only a verdict that is undecided gets more orders than this.
const LINK_ORDERS_FOR_PRECISION: usize = 24;
/// Looks that lie close together see much the same, so those at long rounds, or at link orders,
/// count as this many.
const LOOKS_IN_EFFECT: f64 = 4.0;
/// An undecided verdict has had at least this many rounds, however slow they are.
const MIN_ROUNDS: usize = 6;
const SHORT_ROUNDS_PER_BUDGET: u32 = 40;
const SHORT_ROUNDS_PER_BUDGET_IF_SLOW_TO_START: u32 = 10;
/// One kind of round gets this many budgets to make a verdict precise, and this many to decide it.
const BUDGETS_FOR_PRECISION: u32 = 6;
const BUDGETS_FOR_DECISION: u32 = 20;
/// Where code lies changes its speed by up to this many percent, and seldom by more than the second.
const LARGEST_PLACEMENT: f64 = 25.0;
const USUAL_PLACEMENT: f64 = 10.0;

#[derive(Clone, Debug, Hash)]
pub(crate) struct Settings {
    pub(crate) budget: Duration,
    pub(crate) horizon: Horizon,
    pub(crate) gate: Gate,
    pub(crate) relinks: Relinks,
}

/// Which small changes in time are measured again in other link orders.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Relinks {
    Never,
    /// Those that are better or worse.
    Verdicts,
    /// Also those that read the same, since placement can cancel a real change.
    Always,
}

/// What a finished study found.
#[derive(Clone, Debug)]
pub(crate) struct Measured {
    pub(crate) units: Vec<Comparison>,
    /// Units that one side lacks, or that are not finite.
    pub(crate) left_out: Vec<String>,
    /// N: the figures are for this many iterations from a fresh start.
    pub(crate) iterations: u64,
    /// A small change in time could not be checked against other link orders.
    pub(crate) may_be_placement: bool,
    /// A `-budget` that should settle the units that are undecided.
    pub(crate) settling_budget: Duration,
    plan: Plan,
    course: Course,
}

impl Measured {
    /// Runs one more long round, of `iterations`, and takes no reading.
    pub(in crate::compare) fn replay(
        &self,
        rig: &mut impl Rig,
        index: usize,
        iterations: u64,
    ) -> Result<()> {
        let mut random = fastrand::Rng::new();
        let start = round::start(index, self.plan.cores, &mut random);
        let mut course = match iterations == self.iterations {
            true => self.course.clone(),
            false => Course::new(Horizon::Iterations(iterations), &self.plan),
        };
        course.run(rig, &self.plan, start, &mut random).map(drop)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Short,
    Long,
}

/// Rounds of one kind.
#[derive(Default)]
struct Series {
    rounds: Vec<Round>,
    spent: Duration,
    /// The looks that have been taken.
    looks: usize,
}

impl Series {
    /// Whether verdicts that rest on these rounds call for more of them.
    fn should_go_on<'a>(
        &self,
        mut units: impl Iterator<Item = &'a Comparison>,
        budget: Duration,
    ) -> bool {
        units.any(|unit| match unit.is_decided {
            true => !unit.is_precise && self.spent < budget * BUDGETS_FOR_PRECISION,
            false => self.rounds.len() < MIN_ROUNDS || self.spent < budget * BUDGETS_FOR_DECISION,
        })
    }

    /// The time that it takes to have `count` rounds, if each takes `guess` or as long as before.
    fn time_to_reach(&self, count: usize, guess: Duration) -> Duration {
        let each = self.spent.checked_div(self.rounds.len() as u32);
        each.unwrap_or(guess) * count.saturating_sub(self.rounds.len()) as u32
    }
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    /// Rounds of the binaries as they were built.
    Built(Kind),
    /// Rounds with another link order each.
    Relinked(Kind),
}

pub(in crate::compare) struct Study<'a> {
    name: String,
    settings: &'a Settings,
    random: fastrand::Rng,
    plan: Plan,
    course: Course,
    stage: Stage,
    short: Series,
    long: Series,
    relinked: Series,
}

impl<'a> Study<'a> {
    /// Runs the trial. `name` chooses the thresholds.
    pub(in crate::compare) fn begin(
        rig: &mut impl Rig,
        name: String,
        settings: &'a Settings,
        random: fastrand::Rng,
    ) -> Result<Self> {
        let plan = Plan::new(rig, settings.horizon)?;
        Ok(Self {
            name,
            settings,
            random,
            course: Course::new(settings.horizon, &plan),
            plan,
            stage: Stage::Built(Kind::Long),
            short: Series::default(),
            long: Series::default(),
            relinked: Series::default(),
        })
    }

    pub(in crate::compare) fn needs_all_cores(&self) -> bool {
        self.plan.cores == Cores::All
    }

    /// The least time that the rounds which are known to be needed will take.
    pub(in crate::compare) fn time_left(&self) -> Duration {
        let budget = self.settings.budget;
        let slice = Duration::from_nanos(self.plan.iteration_ns() as u64);
        let long_round = 2 * match self.settings.horizon {
            Horizon::Time(time) => time.max(slice),
            Horizon::Iterations(n) => slice.saturating_mul(n as u32),
        };
        match self.stage {
            Stage::Built(Kind::Long) if self.long.rounds.is_empty() => {
                match slice * 16 < long_round {
                    true => long_round + budget,
                    false => long_round * MIN_ROUNDS as u32,
                }
            }
            Stage::Built(Kind::Long) => {
                let count = LONG_LOOKS[self.long.looks].max(ROUNDS_FOR_SCATTER);
                self.long.time_to_reach(count, long_round)
            }
            Stage::Built(Kind::Short) => {
                let (budgets, count) = SHORT_LOOKS[self.short.looks];
                let by_time = budget.mul_f64(budgets).saturating_sub(self.short.spent);
                by_time.max(self.short.time_to_reach(count, slice))
            }
            Stage::Relinked(_) => {
                (self.relinked).time_to_reach(LINK_ORDER_LOOKS[self.relinked.looks], budget)
            }
        }
    }

    /// Runs one round. Returns the findings once there is no need for another.
    pub(in crate::compare) fn advance(&mut self, rig: &mut impl Rig) -> Result<Option<Measured>> {
        if !self.run_round(rig)? {
            return Ok(None);
        }
        if self.has_shown_memory() {
            self.stage = Stage::Built(Kind::Long);
            return Ok(None);
        }
        let budget = self.settings.budget;
        let (series, is_due) = match self.stage {
            Stage::Built(Kind::Short) => {
                let (budgets, count) = SHORT_LOOKS[self.short.looks];
                let is_due =
                    self.short.rounds.len() >= count && self.short.spent >= budget.mul_f64(budgets);
                (&mut self.short, is_due)
            }
            Stage::Built(Kind::Long) => {
                let count = self.long.rounds.len();
                let is_over =
                    count >= MIN_ROUNDS && self.long.spent >= budget * BUDGETS_FOR_DECISION;
                let is_due = is_over || count >= LONG_LOOKS[self.long.looks];
                (&mut self.long, is_due)
            }
            Stage::Relinked(_) => {
                let is_due = self.relinked.rounds.len() >= LINK_ORDER_LOOKS[self.relinked.looks];
                (&mut self.relinked, is_due)
            }
        };
        if !is_due {
            return Ok(None);
        }
        series.looks += 1;
        self.look(rig)
    }

    /// Whether the first few short rounds have just shown that the time must come from long ones.
    fn has_shown_memory(&self) -> bool {
        let (long, short) = (&self.long.rounds, &self.short.rounds);
        matches!(self.stage, Stage::Built(Kind::Short))
            && short.len() == MIN_ROUNDS
            && (units::units(long, short).0.iter()).any(|it| it.is_clearly_unsteady(long, short))
    }

    /// False if the round gave no reading.
    fn run_round(&mut self, rig: &mut impl Rig) -> Result<bool> {
        let (series, kind) = match self.stage {
            Stage::Built(Kind::Short) => (&mut self.short, Kind::Short),
            Stage::Built(Kind::Long) => (&mut self.long, Kind::Long),
            Stage::Relinked(kind) => (&mut self.relinked, kind),
        };
        let index = series.rounds.len();
        let link_order = matches!(self.stage, Stage::Relinked(_)).then_some(index as u32 + 1);
        if let Some(seed) = link_order
            && !rig.relink(seed)?
        {
            return Err(anyhow::anyhow!("could not be linked in another order").into());
        }
        let start = Start {
            link_order,
            ..round::start(index, self.plan.cores, &mut self.random)
        };
        if kind == Kind::Short {
            let per_budget = match rig.is_slow_to_start() || link_order.is_some() {
                true => SHORT_ROUNDS_PER_BUDGET_IF_SLOW_TO_START,
                false => SHORT_ROUNDS_PER_BUDGET,
            };
            let (began, length) = (rig.now(), self.settings.budget / per_budget);
            (series.rounds).push(short::run(
                rig,
                &self.plan,
                start,
                length,
                ((self.course.iterations() - 1) / self.plan.slice_n) as usize,
                &mut self.random,
            )?);
            series.spent += rig.now() - began;
            return Ok(true);
        }
        let (outcome, spent) = self.course.run(rig, &self.plan, start, &mut self.random)?;
        match outcome {
            Outcome::Read(round) => {
                series.rounds.push(*round);
                series.spent += spent;
                return Ok(true);
            }
            Outcome::Again => {}
            Outcome::Threaded => {
                self.plan.give_all_cores();
                self.start_over();
            }
            Outcome::Waits => self.stop_taking_turns(),
        }
        Ok(false)
    }

    fn stop_taking_turns(&mut self) {
        self.plan.can_take_turns = false;
        self.start_over();
    }

    /// Drops the rounds so far, which were run by a plan that has proved wrong.
    fn start_over(&mut self) {
        self.course = Course::new(self.settings.horizon, &self.plan);
        self.stage = Stage::Built(Kind::Long);
        (self.short, self.long, self.relinked) = Default::default();
    }

    /// Short rounds are of use only if one is much shorter than a long one.
    fn has_short_rounds(&self) -> bool {
        let pairs = self.plan.min_pairs.max(2) as u64;
        self.plan.can_take_turns && self.course.iterations() >= 4 * pairs * self.plan.slice_n
    }

    /// Chooses the next stage, or concludes.
    fn look(&mut self, rig: &mut impl Rig) -> Result<Option<Measured>> {
        if self.short.rounds.is_empty() && self.has_short_rounds() {
            self.stage = Stage::Built(Kind::Short);
            return Ok(None);
        }
        let budget = self.settings.budget;
        let (units, left_out) = units::units(&self.long.rounds, &self.short.rounds);
        let mut own_clocks = units
            .iter()
            .map(|unit| unit.may_read_own_clock(&self.long.rounds));
        if self.plan.is_cut() && own_clocks.any(|reads| reads == Some(true)) {
            self.stop_taking_turns();
            return Ok(None);
        }
        let Some(findings) =
            (units.iter().map(|unit| self.judge(unit))).collect::<Option<Vec<_>>>()
        else {
            self.stage = Stage::Built(Kind::Long);
            return Ok(None);
        };
        let from = |kind| findings.iter().filter(move |f| f.0 == kind).map(|f| &f.1);
        // Short rounds that ended early are too few to give a time.
        if self.short.looks == 0 && from(Kind::Short).any(|unit| unit.unit == TIME) {
            self.stage = Stage::Built(Kind::Short);
            return Ok(None);
        }
        let mut is_unchecked = false;
        match self.stage {
            Stage::Relinked(kind) => {
                let has_looks = self.relinked.looks < LINK_ORDER_LOOKS.len();
                let seeks_precision = self.relinked.rounds.len() < LINK_ORDERS_FOR_PRECISION;
                let timed = from(kind)
                    .filter(|unit| !unit.change.is_exact())
                    .filter(|unit| seeks_precision || !unit.is_decided);
                if has_looks && self.relinked.should_go_on(timed, budget) {
                    return Ok(None);
                }
            }
            Stage::Built(_) => {
                let has_looks = self.long.looks < LONG_LOOKS.len();
                if has_looks && self.long.should_go_on(from(Kind::Long), budget) {
                    self.stage = Stage::Built(Kind::Long);
                    return Ok(None);
                }
                let has_looks = self.short.looks < SHORT_LOOKS.len();
                if has_looks && self.short.should_go_on(from(Kind::Short), budget) {
                    self.stage = Stage::Built(Kind::Short);
                    return Ok(None);
                }
                let kind = [Kind::Long, Kind::Short]
                    .into_iter()
                    .find(|&kind| from(kind).any(|unit| self.calls_for_link_orders(unit)));
                if let Some(kind) = kind
                    && rig.relink(1)?
                {
                    self.stage = Stage::Relinked(kind);
                    return Ok(None);
                }
                is_unchecked = findings.iter().any(|(_, unit)| {
                    unit.verdict != Verdict::Same && is_timed_within(unit, USUAL_PLACEMENT)
                });
            }
        }
        let units: Vec<_> = findings.into_iter().map(|(_, unit)| unit).collect();
        Ok(Some(Measured {
            settling_budget: self.settling_budget(&units),
            units,
            left_out,
            iterations: self.course.iterations(),
            may_be_placement: is_unchecked,
            plan: self.plan.clone(),
            course: self.course.clone(),
        }))
    }

    fn calls_for_link_orders(&self, unit: &Comparison) -> bool {
        let is_wanted = match self.settings.relinks {
            Relinks::Never => false,
            Relinks::Verdicts => unit.verdict != Verdict::Same,
            Relinks::Always => true,
        };
        is_wanted && is_timed_within(unit, LARGEST_PLACEMENT)
    }

    /// A unit's verdict and the kind of round that it rests on. `None` until there is one.
    fn judge(&self, unit: &Unit) -> Option<(Kind, Comparison)> {
        unit.may_read_own_clock(&self.long.rounds)?;
        let (mut kind, mut sample, mut looks) = match unit
            .confirmed(&self.long.rounds, &self.short.rounds)
        {
            Some(sample) => (Kind::Short, sample, SHORT_LOOKS.len() as f64),
            None => {
                // Two rounds can show the same change by chance.
                let sample = unit.sample(&self.long.rounds).filter(|&sample| {
                    sample.count >= ROUNDS_FOR_SCATTER || (is_exact(sample) && sample.center == 0.0)
                })?;
                (Kind::Long, sample, LOOKS_IN_EFFECT)
            }
        };
        let is_steady = kind == Kind::Short;
        if let Stage::Relinked(relinked_kind) = self.stage
            && (relinked_kind == kind || relinked_kind == Kind::Long)
            && !is_exact(sample)
            && let Some(relinked) = unit.sample(&self.relinked.rounds)
        {
            (kind, sample, looks) = (relinked_kind, relinked, LOOKS_IN_EFFECT);
        }
        let estimate = unit.estimate(sample, ALPHA / looks);
        let mut comparison = self.settings.gate.judge(&self.name, estimate);
        comparison.is_steady = is_steady;
        Some((kind, comparison))
    }

    /// An interval narrows with the square root of the time that is spent on it.
    fn settling_budget(&self, units: &[Comparison]) -> Duration {
        let arms = (units.iter().filter(|unit| !unit.is_decided))
            .map(|unit| (unit.change.high - unit.change.low) / 2.0);
        let factor = (arms.fold(0.0, f64::max) / crate::model::threshold::DEFAULT).powi(2);
        let budgets_spent = self.long.spent / BUDGETS_FOR_DECISION;
        (self.settings.budget.max(budgets_spent)).mul_f64(factor.clamp(4.0, 30.0))
    }
}

/// Whether a change is of a kind that moving the code could explain, and under `percent`.
fn is_timed_within(unit: &Comparison, percent: f64) -> bool {
    unit.is_timed && !unit.change.is_exact() && unit.change.center.abs() < percent
}
