//! From rounds to a result for each unit: which rounds give it, and whether there are enough.
//!
//! Short rounds are used only if the long ones give the same answer.

use std::cmp;

use testing_b_model::{Both, Interval, Row, Verdict};

use super::gate::{self, Estimate, RESOLUTION};
use super::mean::{
    ENOUGH_SAMPLES, LOOKS, MINOR_SHARE, Mean, NEGLIGIBLE, USUAL_LUCK, average, broad_median,
    lingering,
};
use super::rig::Errand;
use super::round::Round;
use super::units::{Kind, Unit};

/// Two figures differ if they lie this many standard errors apart.
const APART: f64 = 2.5;
/// A benchmark does the same work in two rounds if their times are within this factor.
const ALIKE_WITHIN: f64 = 1.5;

/// A benchmark's rounds so far. There is at least one long one.
pub(super) struct Evidence<'a> {
    pub(super) long: &'a [Round],
    pub(super) short: &'a [Round],
    /// More short rounds in the pass's link order, if earlier benchmarks may leave state that changes
    /// its readings. Only the long rounds have that state, and these tell its effect from that order's luck.
    pub(super) controls: Option<&'a [Round]>,
    /// How many short rounds take the time of a long one.
    pub(super) short_per_long: f64,
    pub(super) judge: &'a dyn Fn(Estimate) -> Row,
}

/// What the rounds say of one unit.
pub(super) struct Finding {
    /// `None` until there are enough rounds.
    pub(super) row: Option<Row>,
    /// The kind of round that would add to it.
    pub(super) errand: Errand,
    /// The long rounds read otherwise than the short ones, and earlier state may be why.
    pub(super) may_be_state: bool,
}

impl Evidence<'_> {
    pub(super) fn findings(&self, units: &[Unit]) -> Vec<Finding> {
        let excess = self.excess().filter(|_| !self.are_short_too_noisy());
        units.iter().map(|it| self.finding(it, excess)).collect()
    }

    fn finding(&self, unit: &Unit, excess: Option<Mean>) -> Finding {
        let Self { long, short, .. } = *self;
        let of_short = |row| Finding {
            row,
            errand: Errand::Short,
            may_be_state: false,
        };
        let first = unit.change(&long[0]);
        let repeats = |rounds: &[Round]| {
            (rounds.iter()).all(|round| unit.is_same_change(unit.change(round), first))
        };
        if short.len() >= LOOKS[0] && repeats(long) && repeats(short) {
            let is_constant = !unit.varies(long) && !unit.varies(short);
            return of_short(Some(self.judge_steady(unit.repeated(is_constant))));
        }
        let (mut has_few_short, mut may_be_state) = (false, false);
        if let Some(excess) = excess {
            let Some(mut mean) = mean(short, |round| unit.change(round)) else {
                return of_short(None);
            };
            mean.error *= lingering(&Vec::from_iter(short.iter().map(|it| unit.change(it))));
            // Where there is no noise at all, a difference of any size is real.
            let is_noisy = mean.error > 1e-12;
            if is_noisy && let Some((row, is_confirmed)) = self.with_excess(unit, mean, excess) {
                if is_confirmed && self.totals_agree(unit, mean, &row) {
                    let Interval { low, high, .. } = row.change;
                    let is_plain = low.abs().min(high.abs()) > 100.0 * USUAL_LUCK
                        && row.verdict != Verdict::Same;
                    let is_enough = short.len() >= ENOUGH_SAMPLES || is_plain;
                    return of_short(is_enough.then_some(row));
                }
                may_be_state = is_confirmed && self.controls.is_some();
                // There is nothing to confirm until the short rounds have an answer.
                let are_cheaper = (short.len() as f64) < self.short_per_long * long.len() as f64;
                has_few_short = !row.is_decided && are_cheaper;
            }
            // A shared core may have hidden from the short rounds what the long ones saw.
            let wanted = ENOUGH_SAMPLES * long.len() * if shared_core(short) { 4 } else { 1 };
            has_few_short |= is_noisy && short.len() < wanted;
            has_few_short &= short.len() < LOOKS[LOOKS.len() - 1];
        }
        let estimate = mean(long, |round| unit.change(round)).map(|mean| match repeats(long) {
            true => unit.repeated(!unit.varies(long)),
            false => unit.estimate(mean.interval()),
        });
        let row = estimate.map(self.judge);
        // Either kind may be the one that is off, and short rounds cost little.
        if has_few_short && !row.as_ref().is_some_and(|row| row.is_decided) {
            return of_short(row);
        }
        Finding {
            row,
            errand: Errand::Long,
            may_be_state,
        }
    }

    fn judge_steady(&self, estimate: Estimate) -> Row {
        (self.judge)(Estimate {
            is_steady: true,
            ..estimate
        })
    }

    /// By how many percent `change` makes the unit worse.
    fn harm(&self, unit: &Unit, change: f64) -> f64 {
        (self.judge)(unit.estimate(Interval::around(change, 0.0))).worst_case
    }

    /// Whether a second of long rounds says more of the time than one of short rounds. It can with
    /// threads, which take a while to settle on their cores.
    fn are_short_too_noisy(&self) -> bool {
        // A few long rounds may agree by chance, but each knows its own error.
        let own = average(&Vec::from_iter(self.long.iter().map(|it| it.ratio.error)));
        let typical = usual_ratio(self.short, ENOUGH_SAMPLES).zip(usual_ratio(self.long, LOOKS[0]));
        typical.is_some_and(|(short, long)| {
            ([own, long.error].iter()).all(|it| short.error > it * self.short_per_long.sqrt())
        })
    }

    /// How far the long rounds' log ratio of times lies above that of their own early slices. It
    /// comes from the very same processes, so their luck is not in it.
    ///
    /// `None` if short rounds are no guide: there are none, the excess is large, or its error is unknown.
    fn excess(&self) -> Option<Mean> {
        // The noisier a process's early slices are, the less they say of it, and the more other processes do.
        let usual = usual_ratio(self.short, ENOUGH_SAMPLES);
        let of_round = |round: &Round| {
            let early = round.early?.ratio;
            // Those say nothing of a process that is plainly unlike them.
            let alike = usual.filter(|it| !is_real(early.minus(*it)));
            let early = alike.map_or(early, |it| early.pooled(it));
            Some(round.ratio.minus(early))
        };
        let all: Vec<Mean> = self.long.iter().map(of_round).collect::<Option<_>>()?;
        let mut excess = mean_of_known(&all);
        // One wild early reading would spoil that. Several totals can be set against the short rounds instead.
        if let Some(usual) = usual.filter(|_| all.len() >= LOOKS[0]) {
            let all = Vec::from_iter(self.long.iter().map(|it| it.ratio.minus(usual)));
            excess = cmp::min_by(excess, mean_of_known(&all), |a, b| {
                a.error.total_cmp(&b.error)
            });
        }
        let change = average(&Vec::from_iter(self.long.iter().map(|it| it.ratio.center)));
        // Two processes drift apart as they run, but seldom by more than `same` may hide.
        let most = (MINOR_SHARE * change.abs()).max(gate::widest_same(0.0) / 100.0);
        let is_small = !is_real(excess) || excess.center.abs() <= most;
        (is_small && excess.error.is_finite()).then_some(Mean::known(excess.center, excess.error))
    }

    /// The result from the short rounds, whose mean is `short`, unless later iterations clearly differ.
    /// And whether the gate's answer is the same with what those may add.
    fn with_excess(&self, unit: &Unit, short: Mean, time_excess: Mean) -> Option<(Row, bool)> {
        let long = average(&Vec::from_iter(self.long.iter().map(|it| unit.change(it))));
        let beyond = Mean::known(long - short.center, short.scatter(self.short.len()));
        let excess = match unit.kind {
            Kind::Timed { power, .. } => {
                Mean::known(f64::from(power) * time_excess.center, time_excess.error)
            }
            _ if is_real(beyond) => return None,
            _ => Mean::known(0.0, 0.0),
        };
        if self.controls.is_some() && !self.does_same_work() {
            return None;
        }
        let is_minor = excess.center.abs() <= MINOR_SHARE * long.abs();
        let mean = match is_real(excess) && is_minor {
            true => short.plus(excess),
            false => short,
        };
        let row = self.judge_steady(unit.estimate(mean.interval()));
        let harm = |change| self.harm(unit, change);
        // Drift may hide in `same`, but not in a change that is named.
        let may_be_drift = row.verdict == Verdict::Same
            && harm(short.center + excess.center).abs() <= gate::widest_same(row.threshold);
        if is_real(excess) && !is_minor && !may_be_drift {
            return None;
        }
        // A noisy round that has come out low by chance confirms nothing. The early slices are always
        // a little noisy, so only half of their part of the error counts.
        let of_totals = own_error(self.long.iter().map(|it| it.ratio)).min(excess.error);
        let margin = (excess.error.powi(2) + 3.0 * of_totals.powi(2)).sqrt();
        let ends = [short.center - margin, short.center + margin].into_iter();
        let mut harms = ends.flat_map(|end| [harm(end), harm(end + excess.center)]);
        let is_confirmed = harms.all(|it| agrees(&row, it, RESOLUTION));
        Some((row, is_confirmed))
    }

    /// Whether the long rounds' own totals bear out `row`, which comes from the `short` rounds.
    fn totals_agree(&self, unit: &Unit, short: Mean, row: &Row) -> bool {
        let harm = |change| self.harm(unit, change);
        let totals = |placement: f64| {
            (self.long.iter())
                .map(move |it| unit.change(it) - f64::from(it.link_order == 0) * placement)
        };
        let total = |placement| broad_median(totals(placement).map(harm).collect());
        // A total is all that is known of the benchmark with its earlier state, so it gets no excuse
        // but the luck that its link order is known to have.
        if let Some(controls) = self.controls {
            let alike = (controls.iter().chain(self.short)).filter(|it| it.link_order == 0);
            let alike = broad_median(alike.map(|it| unit.change(it)).collect());
            let placement = alike - short.center;
            let long = broad_median(totals(placement).collect());
            let is_near = (long - short.center).abs()
                <= luck_beside(long).max(short.scatter(self.short.len()));
            return is_near && agrees(row, total(placement), 0.0);
        }
        // Otherwise it may be off by the luck of its process too, unless it is a count.
        let lucks = (self.short.iter().map(|it| unit.change(it) - short.center))
            .chain([USUAL_LUCK, -USUAL_LUCK])
            .filter(|_| !matches!(unit.kind, Kind::Counted { .. }))
            .map(|luck| harm(short.center + luck / self.long.len() as f64) - harm(short.center));
        let total = total(0.0);
        (lucks.chain([0.0])).any(|luck| agrees(row, total - luck, RESOLUTION))
    }

    /// Whether an early iteration usually costs in a short round about what it does in some long one.
    fn does_same_work(&self) -> bool {
        let early =
            |rounds: &[Round]| Vec::from_iter(rounds.iter().filter_map(|it| Some(it.early?.ns)));
        let usual = broad_median(early(self.short));
        early(self.long)
            .into_iter()
            .any(|long| is_alike(usual, long))
    }
}

/// Whether a reading of `harm` percent gives the gate's answer that `row` does. Beside a row that
/// passes, it may be `slack` points past the threshold.
fn agrees(row: &Row, harm: f64, slack: f64) -> bool {
    let most = (row.threshold + slack).min(gate::widest_same(row.threshold));
    match row.fails_gate {
        true => harm > row.threshold - RESOLUTION,
        false => harm <= most.max(row.worst_case),
    }
}

/// The log ratio of times in one of `rounds`, with their scatter as its error. `None` for fewer than `least`.
fn usual_ratio(rounds: &[Round], least: usize) -> Option<Mean> {
    (rounds.len() >= least).then(|| {
        let mean = Mean::trimmed(rounds.iter().map(|it| it.ratio.center));
        Mean::known(mean.center, mean.scatter(rounds.len()))
    })
}

/// A few readings do not show their scatter, and may agree by chance. But most know their own error.
fn mean_of_known(readings: &[Mean]) -> Mean {
    let mut mean = Mean::trimmed(readings.iter().map(|it| it.center));
    let own = own_error(readings.iter().copied());
    if readings.len() < LOOKS[0] || (own.is_finite() && own > mean.error) {
        mean.error = own;
    }
    mean
}

/// The error of the mean of `readings`, from what each says of its own.
fn own_error(readings: impl ExactSizeIterator<Item = Mean>) -> f64 {
    let count = readings.len() as f64;
    readings.map(|it| it.error.powi(2)).sum::<f64>().sqrt() / count
}

/// Whether a difference is neither noise nor negligible.
fn is_real(difference: Mean) -> bool {
    difference.center.abs() > NEGLIGIBLE.max(APART * difference.error)
}

/// How far two readings of about `change` may lie apart by the luck of their processes.
fn luck_beside(change: f64) -> f64 {
    (4.0 * NEGLIGIBLE).max(MINOR_SHARE * change.abs())
}

fn is_alike(one: f64, other: f64) -> bool {
    one.max(other) <= ALIKE_WITHIN * one.min(other)
}

/// Whether two long rounds read alike, as far as one process's luck lets them, and on one side of
/// the threshold.
pub(super) fn read_alike(
    units: &[Unit],
    [one, other]: [&Round; 2],
    judge: impl Fn(Estimate) -> Row,
) -> bool {
    let has_same_change = |unit: &Unit| {
        let [one, other] = [one, other].map(|round| unit.change(round));
        let fails = |change| judge(unit.estimate(Interval::around(change, 0.0))).fails_gate;
        let luck = match fails(one) == fails(other) {
            true => luck_beside(one),
            false if matches!(unit.kind, Kind::Counted { .. }) => 0.0,
            false => NEGLIGIBLE,
        };
        (one - other).abs() <= luck
    };
    let times = Both::from_fn(|side| is_alike(one.sides[side].ns, other.sides[side].ns));
    times.base && times.head && units.iter().all(has_same_change)
}

/// Whether too few of `rounds` had the core to themselves.
pub(super) fn shared_core(rounds: &[Round]) -> bool {
    rounds.iter().filter(|round| !round.shared_core).count() < LOOKS[0]
}

/// The mean of what `read` makes of each round. `None` before the first look.
///
/// A shared core can hide a change. So such rounds are left out, if they read otherwise.
fn mean(rounds: &[Round], read: impl Fn(&Round) -> f64) -> Option<Mean> {
    let mean_of = |is_taken: fn(&&Round) -> bool| {
        let mut samples = indexmap::IndexMap::<_, Vec<f64>>::new();
        for round in rounds.iter().filter(is_taken) {
            samples
                .entry(round.link_order)
                .or_default()
                .push(read(round));
        }
        Mean::of_samples(&Vec::from_iter(samples.into_values()))
    };
    let quiet = mean_of(|round| !round.shared_core);
    match quiet.zip(mean_of(|round| round.shared_core)) {
        Some((quiet, shared)) if is_real(quiet.minus(shared)) => Some(quiet),
        _ => mean_of(|_| true),
    }
}
