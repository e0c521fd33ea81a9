//! Chooses the revisions to measure, and finds the steps among them. Nothing here touches the system.
//!
//! Evenly spaced revisions are each paired with the range's end, which gives a *point* on every curve.
//! Two neighbouring points only suggest a step, since each has noise of its own. So where they differ,
//! or are too wide to tell, the two revisions are compared with each other. If that confirms a change,
//! the revision halfway between them gets its points, and so on down to neighbours.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use indexmap::IndexMap;

use crate::model::{Interval, Row, Verdict};
use crate::search::{halvings, untried_between};

/// How many revisions in a row may fail to give a point before a stretch is left alone.
const MAX_MISSES: usize = 6;
/// The same for a sample, which has others nearby.
const SAMPLE_TRIES: usize = 2;
/// In percent: how far past the threshold a step may be and still hide between two points.
const RESOLUTION: f64 = 1.0;

/// The revisions and their benchmarks, as the scan sees them. Revisions are numbered from the oldest.
pub(super) trait Measurer {
    /// `head` against `base` in `benchmarks`, or in all if that is empty. There are no rows for what
    /// cannot be measured. `left` estimates the comparisons after this one.
    fn compare(
        &mut self,
        base: usize,
        head: usize,
        benchmarks: &[String],
        left: usize,
    ) -> Result<IndexMap<Key, Row>>;
}

/// A benchmark and one of its units.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct Key {
    pub(crate) benchmark: String,
    pub(crate) unit: String,
}

/// The head's value, had the base's been `anchor`. That takes out the machine's changes of speed.
fn level(row: &Row, anchor: f64) -> Interval {
    row.change.map(|percent| match percent.is_finite() {
        true => anchor + anchor.abs() * percent / 100.0,
        false => row.values.head,
    })
}

fn is_step(row: &Row) -> bool {
    row.verdict != Verdict::Same
        && row.threshold.is_finite()
        && row.change.center.abs() >= row.threshold
}

#[derive(Default)]
pub(crate) struct Curve {
    /// The unit's value at each revision that has one.
    pub(crate) points: BTreeMap<usize, Interval>,
    /// The value at the range's end.
    anchor: f64,
    /// Infinite for `off`.
    threshold: f64,
}

impl Curve {
    /// One that gets no more points from a scan.
    pub(crate) fn finished(points: BTreeMap<usize, Interval>) -> Self {
        let anchor = points.values().last().map_or(0.0, |point| point.center);
        Self {
            points,
            anchor,
            threshold: f64::INFINITY,
        }
    }
}

/// A change that was confirmed between two revisions.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) key: Key,
    pub(crate) row: Row,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) curves: IndexMap<Key, Curve>,
    /// Oldest first.
    pub(crate) steps: Vec<Step>,
    /// Two revisions whose points suggest a step that their comparison could not judge.
    pub(crate) doubts: Vec<(usize, usize, Key)>,
    tried: HashSet<usize>,
    compared: HashSet<(usize, usize, Key)>,
}

/// Scans `count` revisions, starting with `samples` of them. Both are at least 2.
pub(super) fn scan(measurer: &mut impl Measurer, count: usize, samples: usize) -> Result<Scan> {
    let (mut scan, end, samples) = (Scan::default(), count - 1, samples.min(count));
    // The end is paired with itself, which gives each curve its anchor.
    scan.add_points(measurer, end, end, samples - 1)?;
    for sample in 0..samples - 1 {
        let [place, next] = [sample, sample + 1].map(|sample| sample * end / (samples - 1));
        for revision in (place..next).take(SAMPLE_TRIES) {
            if scan.add_points(measurer, revision, end, samples - 2 - sample)? {
                break;
            }
        }
    }
    loop {
        let mut gaps = scan.suggested_steps();
        let Some(((from, to), keys)) = gaps.pop_first() else {
            break;
        };
        let cost = |from: usize, to: usize| 2 * halvings(to - from);
        let left = gaps
            .keys()
            .map(|&(from, to)| 1 + cost(from, to))
            .sum::<usize>()
            + cost(from, to);
        if scan.confirm(measurer, from, to, keys, left)? {
            for _ in 0..MAX_MISSES {
                let middle = untried_between(from, to, |revision| scan.tried.contains(&revision));
                let Some(middle) = middle else { break };
                if scan.add_points(measurer, middle, end, left.saturating_sub(1))? {
                    break;
                }
            }
        }
    }
    scan.keep_narrowest_steps();
    Ok(scan)
}

impl Scan {
    /// Adds `later`, whose first revision is this one's `last`. Its curves are scaled to meet these
    /// there, since another day or machine has another speed.
    pub(super) fn append(&mut self, later: Self, last: usize) {
        for (key, Curve { points, .. }) in later.curves {
            let own = &mut (self
                .curves
                .entry(key)
                .or_insert(Curve::finished(BTreeMap::new())))
            .points;
            let scale = own
                .get(&last)
                .zip(points.get(&0))
                .map(|(own, it)| own.center / it.center);
            let scale = scale.filter(|scale| scale.is_normal()).unwrap_or(1.0);
            for (place, point) in points {
                own.entry(last + place)
                    .or_insert(point.map(|value| value * scale));
            }
        }
        let steps = later.steps.into_iter();
        (self.steps).extend(steps.map(|it| Step {
            from: last + it.from,
            to: last + it.to,
            ..it
        }));
        let doubts = later.doubts.into_iter();
        (self.doubts).extend(doubts.map(|(from, to, key)| (last + from, last + to, key)));
    }

    /// False if the revision gave no point.
    fn add_points(
        &mut self,
        measurer: &mut impl Measurer,
        revision: usize,
        end: usize,
        left: usize,
    ) -> Result<bool> {
        self.tried.insert(revision);
        let rows = measurer.compare(end, revision, &[], left)?;
        for (key, row) in &rows {
            let curve = self.curves.entry(key.clone()).or_insert(Curve {
                points: BTreeMap::new(),
                anchor: row.values.base,
                threshold: row.threshold,
            });
            let level = level(row, curve.anchor);
            let level = if revision == end {
                level.map(|_| curve.anchor)
            } else {
                level
            };
            curve.points.insert(revision, level);
        }
        Ok(!rows.is_empty())
    }

    /// The neighbouring points that suggest a step and have not been compared, with their curves.
    fn suggested_steps(&self) -> BTreeMap<(usize, usize), Vec<Key>> {
        let mut gaps = BTreeMap::<_, Vec<_>>::new();
        for (key, curve) in &self.curves {
            for ((&from, &before), (&to, &after)) in
                curve.points.iter().zip(curve.points.iter().skip(1))
            {
                if may_differ(before, after, curve.threshold)
                    && !self.compared.contains(&(from, to, key.clone()))
                {
                    gaps.entry((from, to)).or_default().push(key.clone());
                }
            }
        }
        gaps
    }

    /// Compares two revisions with each other. True if any of `keys` has a step between them.
    fn confirm(
        &mut self,
        measurer: &mut impl Measurer,
        from: usize,
        to: usize,
        keys: Vec<Key>,
        left: usize,
    ) -> Result<bool> {
        let benchmarks =
            indexmap::IndexSet::<_>::from_iter(keys.iter().map(|key| key.benchmark.clone()));
        let rows = measurer.compare(from, to, &Vec::from_iter(benchmarks), left)?;
        let known = self.steps.len();
        for key in keys {
            match rows.get(&key) {
                Some(row) if is_step(row) => self.steps.push(Step {
                    from,
                    to,
                    key: key.clone(),
                    row: row.clone(),
                }),
                Some(row) if row.is_decided => {}
                _ => self.doubts.push((from, to, key.clone())),
            }
            self.compared.insert((from, to, key));
        }
        Ok(self.steps.len() > known)
    }

    /// A step gives way to those that were found within it. One that crept in has none, and stays.
    fn keep_narrowest_steps(&mut self) {
        let all = self.steps.clone();
        self.steps.retain(|outer| {
            !all.iter().any(|inner| {
                (&inner.key, inner.row.verdict) == (&outer.key, outer.row.verdict)
                    && (inner.from, inner.to) != (outer.from, outer.to)
                    && outer.from <= inner.from
                    && inner.to <= outer.to
            })
        });
        self.steps.sort_by_key(|step| (step.to, step.from));
    }
}

/// Whether two points are nearly `threshold` percent apart, or so wide that they could well be more.
fn may_differ(before: Interval, after: Interval, threshold: f64) -> bool {
    let gap = (after.center - before.center).abs();
    let noise = (before.high - before.low).hypot(after.high - after.low) / 2.0;
    let percent = before.center.abs() / 100.0;
    threshold.is_finite()
        && (gap > 0.75 * threshold * percent || gap + noise > (threshold + RESOLUTION) * percent)
}
