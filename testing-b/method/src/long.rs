//! Long rounds: both sides run iterations 0 to N, and the totals are the reading.
//!
//! The first that reaches the horizon fixes the turns of all the others.

use testing_b_model::median::median;
use testing_b_model::{Both, Side};
use testing_b_protocol::Summary;

use super::mean::{ENOUGH_SAMPLES, Mean, wandering};
use super::plan::{LONGEST_TURN_NS, Pairing, Plan, Surprise, iteration_ns};
use super::probe::Probe;
use super::ramp::{AIM, Distance, Horizon, Ramp, counted_ns};
use super::rig::{Cores, Result, Rig, Start, Usage};
use super::round::{Reading, Round, Running, Turn, log_ratio};
use super::short;
use super::slice::{Slice, costs, total, uses_threads, waits};

/// The faster side's turn, which must be long enough to refill a core's caches several times over.
const TURN_NS: f64 = 10e6;
/// A turn is cut into this many slices if the sides change places after each. So is one that is
/// partly untimed: most slices then escape interruption, and show the timed share.
const SLICES_PER_TURN: u64 = 10;
/// A thread waits if it is busy for less than this share of a long round.
const LEAST_BUSY: f64 = 0.7;
/// The standard error of two sides that have shared a core throughout.
const AT_ONCE_ERROR: f64 = 0.005;

/// What a long round needs to know. It writes the turns into `plan`, once they are fixed.
pub(super) struct Long<'a> {
    pub(super) plan: &'a mut Plan,
    pub(super) probes: &'a Both<Probe>,
    pub(super) horizon: Horizon,
    /// From probes in the pass's own workers. They have paid what a process pays only once.
    pub(super) first_slices: Option<&'a Both<Slice>>,
}

/// A reading, or why there is none.
pub(super) type Outcome = std::result::Result<Round, Surprise>;

impl Long<'_> {
    pub(super) fn run(&mut self, rig: &mut impl Rig, start: Start) -> Result<Outcome> {
        let short_turn = self.plan.short_turn(self.probes, self.horizon);
        let mut running = Running::begin(rig, start)?;
        let (mut turns, before, after);
        if self.plan.pairing > Pairing::Turns {
            turns = vec![Turn::whole(self.plan.n)];
            before = Both::default();
            after = running.take_whole(self.plan.n, self.probes.each_ref().map(Probe::is_loop))?;
        } else {
            turns = Vec::from_iter([Turn::whole(1)].into_iter().chain(short_turn));
            running.take(turns[0])?;
            Side::BOTH.into_iter().for_each(|it| running.rig.watch(it));
            (turns[1..].iter()).try_for_each(|&turn| running.take(turn))?;
            before = Both::from_fn(|side| running.rig.usage(side));
            if !self.plan.is_cut(self.probes) {
                turns = vec![self.turn_of(self.plan.n)];
                running.take(turns[0])?;
            } else if self.plan.turns.is_empty() {
                self.lay_out(&mut running, &mut turns)?;
            } else {
                let rest = &self.plan.turns[turns.len()..];
                rest.iter().try_for_each(|&turn| running.take(turn))?;
                turns.clone_from(&self.plan.turns);
            }
            after = Both::from_fn(|side| running.rig.usage(side));
        }
        // The same iterations use the same memory, so only the first round can be too heavy.
        let usage = Usage::of_both(after).filter(|_| self.plan.turns.is_empty());
        let surprise = self.surprise(&running, usage);
        let summaries = running.finish()?;
        let mut early = short_turn.map(|turn| short::early(&running, turn));
        let shared_core = running.shared_core();

        let mut slices = running.slices;
        if let Some(first) = self.first_slices.filter(|_| self.plan.turns.is_empty()) {
            for side in Side::BOTH {
                let own = &mut slices[side][0];
                (own.timed_ns, own.allocated) = (first[side].timed_ns, first[side].allocated);
                (own.wall_ns, own.own_cpu_ns) = (first[side].wall_ns, first[side].own_cpu_ns);
            }
        }
        slices.iter_mut().for_each(keep_what_counts);
        if let Some(surprise) = surprise.or_else(|| self.missed(&slices, after)) {
            return Ok(Err(surprise));
        }
        self.plan.turns = turns;
        let grown = Both::from_fn(|side| Some(after[side]?.held - before[side]?.held));
        let (sides, ratio, spells) = self.read(&slices, summaries, short_turn);
        // A processor may run one loop at several speeds, each for many milliseconds. So the early slices
        // can agree with each other, and still be untypical of their process.
        if let Some(early) = &mut early {
            early.ratio.error = early.ratio.error.hypot(wandering(&spells));
        }
        Ok(Ok(Round {
            link_order: start.link_order(),
            ratio,
            early,
            sides,
            shared_core,
            outgrown: (grown.base.zip(grown.head)).map_or(0.0, |(base, head)| head - base),
        }))
    }

    /// All of `n` iterations in one slice a side.
    fn turn_of(&self, n: u64) -> Turn {
        Turn {
            is_at_once: self.plan.pairing == Pairing::AtOnce,
            ..Turn::whole(n)
        }
    }

    /// Adds turns until the horizon is reached, or there is a surprise. Each is sized by what the
    /// last one cost, since a benchmark's pace may change over its life.
    fn lay_out(&self, running: &mut Running<'_, impl Rig>, turns: &mut Vec<Turn>) -> Result<()> {
        let plain_run_ns = running.slices.head[0].plain_run_ns;
        let (mut ramp, mut counted) = (Ramp::default(), Both::new(0.0, 0.0));
        let mut pace = Both::from_fn(|_| iteration_ns(self.probes));
        // The first iteration came with the setup, and says nothing of the pace.
        let mut seen = 1;
        loop {
            let usages = Both::from_fn(|side| running.rig.usage(side));
            let usage = Usage::of_both(usages);
            ramp.record(distance(running.iterations, counted, usages));
            let goal_ns = ramp.goal_ns(self.horizon, plain_run_ns);
            let Some(goal_ns) = goal_ns.filter(|_| self.surprise(running, usage).is_none()) else {
                return Ok(());
            };
            // Changing places after every slice pairs the sides several times better, but is right
            // only while they cannot push each other out of the cache.
            let alternates = self.plan.cores == Cores::One
                && usage.is_some_and(|it| it.touched <= running.rig.room().own_cache);
            // The memory is looked at again whenever the run has doubled.
            let mut stage_ns = goal_ns.min(f64::MAX);
            while stage_ns / 2.0 > (ramp.latest.ns * AIM).max(3.0 * TURN_NS) {
                stage_ns /= 2.0;
            }
            loop {
                let last = turns[turns.len() - 1];
                if running.slices.base.len() > seen {
                    for side in Side::BOTH {
                        let new = &running.slices[side][seen..];
                        counted[side] += counted_ns(new, &Slice::default());
                        let typical_ns = median(new.iter().map(Slice::work_ns));
                        pace[side] = typical_ns.unwrap_or_default() / last.n as f64;
                    }
                    seen = running.slices.base.len();
                }
                let (done, ns) = (running.iterations, counted.base.max(counted.head));
                // Enough to get there, and no more on a clock that runs faster than real time.
                let left = match done {
                    1 => 1,
                    _ => ((done - 1) as f64 * (stage_ns / ns - 1.0)).ceil() as u64,
                };
                let left = left.min(self.horizon.most_iterations() - done);
                if left == 0 {
                    break;
                }
                let is_partly_untimed = |it: &Slice| it.timed_ns < 0.98 * it.wall_ns;
                let is_sliced = self.plan.cores == Cores::One
                    && (alternates
                        || running
                            .slices
                            .iter()
                            .flat_map(|all| all.last())
                            .any(is_partly_untimed));
                turns.push(self.next_turn(pace, left, is_sliced, alternates));
                running.take(turns[turns.len() - 1])?;
            }
        }
    }

    /// A turn of at most `left` iterations, each of which takes `pace` nanoseconds.
    fn next_turn(&self, pace: Both<f64>, left: u64, is_sliced: bool, alternates: bool) -> Turn {
        let Both { base, head } = pace;
        let fitting = (TURN_NS / base.min(head)).min(LONGEST_TURN_NS / base.max(head));
        let count = (fitting as u64).clamp(1, left);
        if self.plan.pairing == Pairing::AtOnce {
            return self.turn_of(count);
        }
        let slices = if is_sliced {
            SLICES_PER_TURN.min(count)
        } else {
            1
        };
        Turn {
            slices: slices as usize,
            spell: if alternates { 1 } else { slices as usize },
            ..Turn::whole(count / slices)
        }
    }

    /// What the round so far shows that the plan does not allow for.
    fn surprise(&self, running: &Running<'_, impl Rig>, usage: Option<Usage>) -> Option<Surprise> {
        // The first slice had the setup in it, and every core.
        let sides = running.slices.each_ref().map(|all| &all[1..]);
        let any = |test: &dyn Fn(&[Slice]) -> bool| sides.into_iter().any(test);
        // Of a call's slices, only the last ran at once with the other side's.
        let at_once = if self.plan.is_cut(self.probes) {
            usize::MAX
        } else {
            1
        };
        let has_slept = |all: &[Slice]| all.iter().rev().take(at_once).any(|it| !it.only_preempted);
        let (cores, is_at_once) = (self.plan.cores, self.plan.pairing == Pairing::AtOnce);
        let mostly_waits = |all: &[Slice]| {
            total(all, Slice::work_ns) > 2.0 * TURN_NS && waits(all, cores, LEAST_BUSY)
        };
        let surprises = [
            (any(&|all| uses_threads(all, TURN_NS)), Surprise::Threads),
            (!is_at_once && any(&mostly_waits), Surprise::RealTime),
            (cores == Cores::One && any(&has_slept), Surprise::Sleeps),
            (
                usage.is_some_and(|it| running.rig.room().is_exceeded_by(it)),
                Surprise::Heavy,
            ),
        ];
        let mut shown = (surprises.into_iter()).filter_map(|(is_so, it)| is_so.then_some(it));
        shown.find(|&surprise| self.plan.after(surprise).is_some())
    }

    /// For iterations that ran in one slice: the N to try next, if they fell short of the horizon,
    /// or went far past it for the first time.
    fn missed(&self, slices: &Both<Vec<Slice>>, usages: Both<Option<Usage>>) -> Option<Surprise> {
        if self.plan.is_cut(self.probes) || !self.plan.turns.is_empty() {
            return None;
        }
        let counted = Both::from_fn(|side| {
            let all = &slices[side];
            counted_ns(&all[all.len() - 1..], &self.probes[side].setup)
        });
        let mut ramp = self.plan.ramp;
        ramp.record(distance(self.plan.n, counted, usages));
        let plain_run_ns = slices.head[0].plain_run_ns;
        let n = ramp.next_n(self.horizon, plain_run_ns).or_else(|| {
            let goal_ns = self.plan.ramp.goal_ns(self.horizon, plain_run_ns)?;
            let is_far_past = ramp.latest.ns > 4.0 * goal_ns && !self.plan.has_overshot;
            Some(ramp.aim(AIM * goal_ns).max(2)).filter(|&n| is_far_past && n < self.plan.n)
        })?;
        Some(Surprise::Missed(ramp, n))
    }

    /// Each side's reading, the log ratio of the totals with the error that the round itself shows, and
    /// that of each pair of spells.
    fn read(
        &self,
        slices: &Both<Vec<Slice>>,
        mut summaries: Both<Summary>,
        short_turn: Option<Turn>,
    ) -> (Both<Reading>, Mean, Vec<f64>) {
        let costs = slices.each_ref().map(|slices| costs(slices));
        let totals = costs.each_ref().map(|costs| costs.iter().sum::<f64>());
        // Each spell's share of the head's total would equal its share of the base's, but for noise.
        let (mut squares, mut spells, mut first) = (0.0, Vec::new(), 0);
        for turn in (self.plan.turns.iter()).filter(|_| self.plan.is_cut(self.probes)) {
            for _ in 0..turn.spells() {
                let ns = Both::from_fn(|side| costs[side][first..][..turn.spell].iter().sum());
                spells.push(log_ratio(ns));
                squares += (ns.head / totals.head - ns.base / totals.base).powi(2);
                first += turn.spell;
            }
        }
        let early_spells = short_turn.map_or(0, Turn::spells);
        let error = if spells.len() >= early_spells + ENOUGH_SAMPLES && squares.is_finite() {
            squares.sqrt()
        } else if self.plan.pairing == Pairing::AtOnce && self.plan.cores == Cores::One {
            AT_ONCE_ERROR
        } else {
            f64::INFINITY
        };
        let sides = Both::from_fn(|side| {
            let summary = std::mem::take(&mut summaries[side]);
            Reading::of(&slices[side], self.plan.iterations(), summary)
        });
        (sides, Mean::known(log_ratio(totals), error), spells)
    }
}

/// That of the side which has come furthest.
fn distance(n: u64, counted: Both<f64>, usages: Both<Option<Usage>>) -> Distance {
    Distance {
        n,
        ns: counted.base.max(counted.head),
        held: Usage::of_both(usages).map_or(0.0, |usage| usage.held),
    }
}

/// Drops or empties the slices that a plain run would not count: all but the last call, and what a
/// loop did before it reset its timer.
fn keep_what_counts(slices: &mut Vec<Slice>) {
    if !slices[0].is_loop() {
        slices.drain(..slices.len() - 1);
    }
    let reset = slices.iter().rposition(|slice| slice.has_reset);
    for slice in &mut slices[..reset.unwrap_or(0)] {
        (slice.timed_ns, slice.allocated) = Default::default();
    }
}
