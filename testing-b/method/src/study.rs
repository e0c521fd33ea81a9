//! Which round a benchmark needs next, and what becomes of one that goes wrong.
//!
//! A study advances one round at a time, so that the rounds of many benchmarks can share processes.

use std::time::Duration;

use testing_b_model::{Row, TIME, Verdict};

use super::effort::{BUDGETS_TO_DECIDE, Effort, LEAST_TO_DECIDE, settling_budget};
use super::findings::{Findings, Terms};
use super::gate::Gate;
use super::long::Long;
use super::mean::USUAL_LUCK;
use super::plan::{Pairing, Plan, Surprise, iteration_ns};
use super::probe::{Probes, Scrutiny};
use super::ramp::{Course, Horizon};
use super::retry::{self, Retry};
use super::rig::{Cores, Errand, History, LINK_ORDERS, Result, Rig, Start};
use super::round::Round;
use super::{estimate, short, units};

#[derive(Clone, Debug, Hash)]
pub struct Settings {
    pub budget: Duration,
    pub horizon: Horizon,
    pub gate: Gate,
    /// Whether rounds have link orders of their own, where the sides can be linked again.
    pub relinks: bool,
}

/// What a study has found so far.
#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub rows: Vec<Row>,
    /// The rows come from a single reading.
    pub is_rough: bool,
    /// Units that one side lacks, or that are not finite.
    pub left_out: Vec<String>,
    /// N: the figures are for this many iterations from a fresh start.
    pub iterations: u64,
    /// The time has changed, but by so little that where the code lies could be the cause.
    pub is_small_change: bool,
    /// Another hardware thread was at work on the core throughout, which can hide a change.
    pub shared_core: bool,
    pub sides_collide: bool,
    /// It reads otherwise without the earlier benchmarks.
    pub needs_history: bool,
    /// A `-budget` that should settle the units that are undecided.
    pub settling_budget: Duration,
}

#[derive(Clone)]
pub struct Study {
    /// Chooses the thresholds.
    name: String,
    settings: Settings,
    scrutiny: Scrutiny,
    /// `None` once it is over.
    next: Option<Errand>,
    probes: Probes,
    plan: Plan,
    findings: Findings,
    /// Earlier benchmarks may leave state for it.
    has_history: bool,
    /// Whether that changes its readings. `None` until a long round without them has been tried.
    history_matters: Option<bool>,
    /// A new process takes so long to reach it that its rounds had better be part of a pass.
    is_slow_to_reach: bool,
    retry: Retry,
    /// The time of all its rounds, and of those up to the first long one.
    spent: Duration,
    first_reading: Duration,
}

impl Study {
    pub fn new(name: String, settings: Settings, scrutiny: Scrutiny, has_history: bool) -> Self {
        let probes = Probes::new(scrutiny);
        Self {
            name,
            settings,
            scrutiny,
            next: Some(Errand::Probe(probes.next_side())),
            probes,
            plan: Plan::new(),
            findings: Findings::default(),
            has_history,
            history_matters: None,
            is_slow_to_reach: false,
            retry: Retry::default(),
            spent: Duration::ZERO,
            first_reading: Duration::ZERO,
        }
    }

    pub fn spent(&self) -> Duration {
        self.spent
    }

    /// Whether it has had as much time as a result that passes is worth.
    pub fn is_slow(&self) -> bool {
        self.spent >= self.settings.budget * BUDGETS_TO_DECIDE
    }

    /// How far its long rounds go, once one has.
    pub fn course(&self) -> Option<Course> {
        let is_loop = self.probes.first.as_ref()?.head.is_loop();
        (!self.findings.long.is_empty()).then(|| Course::to(self.plan.iterations(), is_loop))
    }

    pub fn is_probed(&self) -> bool {
        self.probes.first.is_some()
    }

    /// What a study takes that meets no trouble. It has been probed.
    pub fn usual_time(&self) -> Duration {
        let iteration =
            Duration::from_secs_f64(self.probes.first.as_ref().map_or(0.0, iteration_ns) / 1e9);
        let horizon = self.settings.horizon;
        let one_side = horizon
            .time()
            .unwrap_or(iteration.mul_f64(horizon.most_iterations() as f64));
        // Slow iterations leave no room for short rounds, and need several long ones.
        match iteration * 6 < one_side {
            true => one_side * 2 + self.settings.budget.mul_f64(0.75),
            false => one_side.max(iteration * 2) * 12,
        }
    }

    /// How its next round starts. `None` once it needs no more.
    pub fn next_start(&self) -> Option<Start> {
        let errand = self.next?;
        let number = match errand {
            Errand::Probe(_) => self.probes.count as u32,
            // It is held against the first, so it has the same link order and seeds.
            Errand::Long if self.is_history_untried() => 0,
            _ => self.findings.next_number(errand),
        };
        let number = number + self.retry.offset();
        Some(self.start(
            errand,
            number,
            errand == Errand::Long && self.findings.long.is_empty(),
        ))
    }

    fn may_drop_history(&self) -> bool {
        self.has_history
            && !self.is_slow_to_reach
            && !self.plan.needs_history
            && self.history_matters != Some(true)
    }

    /// Whether its next long round is the one that goes without the earlier benchmarks.
    fn is_history_untried(&self) -> bool {
        self.may_drop_history() && self.history_matters.is_none()
    }

    fn start(&self, errand: Errand, number: u32, is_pass: bool) -> Start {
        let plan = &self.plan;
        let is_probe = matches!(errand, Errand::Probe(_));
        let history = match errand {
            _ if plan.needs_history || is_pass => History::Full,
            Errand::Long if self.may_drop_history() => History::None,
            Errand::Long => History::Full,
            Errand::Probe(_) if self.history_matters == Some(true) => History::Full,
            Errand::Memory if self.has_history && self.findings.memory_needs_history() => {
                History::Full
            }
            _ => History::Brief,
        };
        let cores = if is_probe { Cores::All } else { plan.cores };
        Start {
            errand,
            number,
            history,
            cores,
            is_alone: plan.pairing == Pairing::Alone && !is_probe,
            needs_machine: cores == Cores::All || plan.is_heavy,
        }
    }

    /// Runs its next round. An error ends the study. If both sides skip, that error has no side.
    pub fn advance(&mut self, rig: &mut impl Rig) -> Result<()> {
        let (start, began) = (self.next_start().expect("it is not over"), rig.now());
        let outcome = self.run(rig, start);
        let took = rig.now() - began;
        self.spent += took;
        let surprise = match outcome {
            Ok(Some(surprise)) => Some(surprise),
            Ok(None) => {
                self.retry.passed()?;
                self.choose_next(start, took, rig)
            }
            Err(error) => match retry::remedy(&error.fault, start, &self.plan, self.has_history) {
                Some(remedy) => self.retry.failed(error, remedy),
                None => {
                    self.next = Some(Errand::Probe(self.probes.after_fault(error)?));
                    None
                }
            },
        };
        if let Some(plan) = surprise.and_then(|it| self.plan.after(it)) {
            (self.plan, self.findings) = (plan, Findings::default());
            if self.is_probed() && !self.probes.is_under_way() {
                self.next = Some(Errand::Long);
            }
        }
        Ok(())
    }

    /// Runs a round and keeps its reading, unless it brings a surprise.
    fn run(&mut self, rig: &mut impl Rig, start: Start) -> Result<Option<Surprise>> {
        let (horizon, findings) = (self.settings.horizon, &mut self.findings);
        let is_pass = start.errand == Errand::Long && findings.long.is_empty();
        if is_pass && self.has_history && self.probes.renew(rig, start, horizon)? {
            let probes = self.probes.first.as_ref().expect("they are new");
            self.plan.fit(probes, horizon, rig.room());
            return Ok(Some(Surprise::NeedsHistory));
        }
        match (start.errand, &self.probes.first) {
            (Errand::Probe(side), _) => self.probes.take(rig, side, start, horizon)?,
            (_, None) => unreachable!("the probes come first"),
            (Errand::Long, Some(probes)) => {
                let plan = &mut self.plan;
                match (Long {
                    plan,
                    probes,
                    horizon,
                    first_slices: self.probes.first_slices.as_ref(),
                })
                .run(rig, start)?
                {
                    Ok(round) => self.keep_long(round, start),
                    Err(surprise) => return Ok(Some(surprise)),
                }
            }
            (Errand::Short, Some(probes)) => {
                let turn =
                    (self.plan.short_turn(probes, horizon)).expect("the plan has short rounds");
                findings.keep_short(short::run(rig, turn, start)?);
            }
            (Errand::Memory, Some(probes)) => {
                let memory = findings.memory.as_mut().expect("the peak is being read");
                memory.read(rig, probes, start, self.has_history)?;
            }
        }
        rig.leave().map(|()| None)
    }

    /// Earlier benchmarks are costly to run in full. So the first long round is repeated without them,
    /// and if that reads the same, all later ones go without.
    fn keep_long(&mut self, round: Round, start: Start) {
        let long = &mut self.findings.long;
        if start.history == History::None && self.history_matters.is_none() {
            let (units, _) = units::units(long, &[]);
            let judge = |estimate| self.settings.gate.judge(&self.name, estimate);
            self.history_matters = Some(!estimate::read_alike(&units, [&long[0], &round], judge));
        } else {
            long.push(round);
        }
    }

    /// Sets the kind of the next round, after one that began with `start` and gave a reading.
    fn choose_next(&mut self, start: Start, took: Duration, rig: &impl Rig) -> Option<Surprise> {
        if self.probes.is_under_way() {
            self.next = Some(Errand::Probe(self.probes.next_side()));
            return None;
        }
        let probes = self.probes.first.as_ref().expect("the probes come first");
        if matches!(start.errand, Errand::Probe(_)) && self.probes.count == 1 {
            self.plan.fit(probes, self.settings.horizon, rig.room());
            self.is_slow_to_reach = rig.is_slow_to_reach();
        }
        if self.findings.long.is_empty() {
            self.next = self.next_before_pass();
            return None;
        }
        if self.findings.may_read_own_clock() && self.plan.after(Surprise::RealTime).is_some() {
            return Some(Surprise::RealTime);
        }
        if self.findings.long.len() == 1 && start.errand == Errand::Long {
            self.first_reading = self.spent;
        }
        let terms = Terms {
            judge: &|estimate| self.settings.gate.judge(&self.name, estimate),
            effort: Effort {
                budget: self.settings.budget,
                first_reading: self.first_reading,
                is_moot: self.scrutiny != Scrutiny::Full,
            },
            spent: self.spent,
            took,
            has_history: self.has_history && self.history_matters != Some(false),
            iterations: self.plan.iterations(),
            horizon: self.settings.horizon,
        };
        self.next = self.findings.next(start.errand, &terms);
        if self.findings.may_be_state {
            self.history_matters = Some(true);
        }
        if self.next.is_none() && self.is_slower_alone() {
            if self.probes.count == LEAST_TO_DECIDE {
                return Some(Surprise::Collides);
            }
            self.next = Some(Errand::Probe(self.probes.next_side()));
        }
        // The command that repeats a failure must know whether to run the earlier benchmarks.
        if self.next.is_none() && self.findings.has_failure() && self.is_history_untried() {
            self.next = Some(Errand::Long);
        }
        None
    }

    /// A benchmark that no change should reach gets rough readings, until one shows no slowdown.
    fn next_before_pass(&mut self) -> Option<Errand> {
        let probes = self.probes.first.as_ref()?;
        let readings = self.probes.count + self.findings.short.len();
        // A probe of slow iterations has only one of them, so one interruption counts.
        let has_few = readings == 1 && probes.iter().any(|it| it.samples.len() == 1);
        let rows = self.rough_rows(if has_few { 2.5 } else { 1.0 } * USUAL_LUCK);
        if self.scrutiny != Scrutiny::Full && rows.iter().all(|row| row.verdict != Verdict::Worse) {
            None
        } else if self.scrutiny == Scrutiny::Full || readings >= LEAST_TO_DECIDE {
            self.findings.short.clear();
            Some(Errand::Long)
        } else if self
            .plan
            .short_turn(probes, self.settings.horizon)
            .is_some()
        {
            Some(Errand::Short)
        } else {
            Some(Errand::Probe(self.probes.next_side()))
        }
    }

    /// Whether a time passes, though the latest probes make the head far slower than the rounds do.
    /// Each side runs undisturbed in its probe, so the rounds may be hiding something: the sides read
    /// one file, or one spins until a deadline that passes in the other's turn.
    fn is_slower_alone(&self) -> bool {
        let passes = |row: &&Row| row.unit == TIME && !row.fails_gate && !row.is_in_doubt();
        let time = self.findings.rows().find(passes);
        let (Some(time), Some(probed)) = (time, &self.probes.latest) else {
            return false;
        };
        let pass = &self.findings.long[0];
        let early = pass.early.map_or(pass.ratio, |early| early.ratio);
        let paired = (time.values.head / time.values.base).ln().max(early.center);
        self.plan.pairing != Pairing::Alone
            && self.scrutiny == Scrutiny::Full
            && probed.ratio.center > paired + 2.0 * USUAL_LUCK
    }

    /// The best single reading, judged as if a time in it were off by up to `luck`.
    fn rough_rows(&self, luck: f64) -> Vec<Row> {
        let Findings { long, short, .. } = &self.findings;
        let Some(round) = long
            .first()
            .or(short.last())
            .or(self.probes.latest.as_ref())
        else {
            return Vec::new();
        };
        let (units, _) = units::units(std::slice::from_ref(round), &[]);
        let rough = units.iter().map(|unit| unit.rough(round, luck));
        rough
            .map(|it| self.settings.gate.judge(&self.name, it))
            .collect()
    }

    /// Whether what is known so far makes a failure likely.
    pub fn is_suspect(&self) -> bool {
        let luck = if self.findings.long.is_empty() {
            4.0
        } else {
            0.5
        } * USUAL_LUCK;
        self.findings.has_failure() || self.rough_rows(luck).iter().any(|row| row.fails_gate)
    }

    pub fn has_failure(&self) -> bool {
        self.findings.has_failure()
    }

    /// Before the study is over, that is a rough reading unless a unit has failed.
    pub fn measured(&self) -> Measured {
        let findings = &self.findings;
        let mut rows = Vec::from_iter(findings.rows().cloned());
        let is_unreached_noise =
            self.scrutiny != Scrutiny::Full && rows.iter().any(|row| !row.is_decided);
        let is_rough = !findings.has_failure()
            && (self.next.is_some() || findings.long.is_empty() || is_unreached_noise);
        if is_rough {
            rows = self.rough_rows(USUAL_LUCK);
            for row in &mut rows {
                (row.verdict, row.fails_gate, row.is_decided) = (Verdict::Same, false, true);
            }
        }
        let is_small_change = |row: &Row| {
            row.unit == TIME
                && row.verdict != Verdict::Same
                && !row.change.is_exact()
                && row.change.center.abs() < 100.0 * USUAL_LUCK
        };
        Measured {
            is_small_change: rows.iter().any(is_small_change),
            settling_budget: settling_budget(&rows, self.settings.budget, self.spent),
            rows,
            is_rough,
            left_out: findings.left_out.clone(),
            iterations: match self.plan.iterations() {
                0 => self.probes.iterations(),
                n => n,
            },
            shared_core: findings.shared_core && !is_rough,
            sides_collide: self.plan.pairing == Pairing::Alone,
            needs_history: self.has_history && !self.may_drop_history(),
        }
    }

    /// How round `number` of a [`replay`](Self::replay) starts. It has the sides as they were built.
    /// A result that `is_steady` showed in short rounds, so it needs no more history than they have.
    pub fn replay_start(&self, number: u32, is_steady: bool) -> Start {
        let mut start = self.start(Errand::Long, number * LINK_ORDERS, false);
        if is_steady && start.history == History::Full {
            start.history = History::Brief;
        }
        start
    }

    /// Runs one more long round, of `iterations`, and takes no reading.
    pub fn replay(&self, rig: &mut impl Rig, start: Start, iterations: u64) -> Result<()> {
        let probes = self.probes.first.as_ref().expect("it has been measured");
        let plan = &mut self.plan.for_replay(iterations);
        let horizon = Horizon::Iterations(iterations);
        let mut long = Long {
            plan,
            probes,
            horizon,
            first_slices: None,
        };
        long.run(rig, start).and_then(|_| rig.leave())
    }
}
