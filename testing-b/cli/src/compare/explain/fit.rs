//! From the costs in profiles to figures that add up to a result's own.
//!
//! Profiles are other runs than the verdict's, and slower ones. One function may also rise by more
//! than the result, because another fell. So a cause is given as its part of the result's change,
//! and the flame graph weighs each sample to the same figures.

use super::causes::Changed;
use super::tally::{Charge, Metric};
use crate::model::{Both, Side};

pub(super) struct Fit {
    /// For each cause, its cost on each side in the result's unit.
    pub(super) costs: Vec<Both<f64>>,
    /// What the samples of each cause are multiplied by, and last what the others are.
    weights: Vec<Both<f64>>,
}

/// The factor from a profile's costs to a result's. One for both sides makes no function change that
/// did not. `totals` are the profiles', and `values` the result's.
pub(super) fn scale(metric: Metric, totals: Both<f64>, values: Both<f64>) -> f64 {
    match metric {
        // The profiler's own cost and several threads both make CPU time exceed the result.
        Metric::Time if values.base > 0.0 => (values.base / totals.base).min(1.0),
        _ => 1.0,
    }
}

impl Fit {
    /// `causes` all went the result's way. Each charge has the index of its cause, if any.
    pub(super) fn new(
        causes: &[Changed<'_>],
        charges: &[(Option<usize>, &Charge<'_>)],
        values: Both<f64>,
        scale: f64,
    ) -> Self {
        let mut sampled = vec![Both::<f64>::default(); causes.len() + 1];
        for (cause, charge) in charges {
            sampled[cause.unwrap_or(causes.len())][charge.side] += charge.cost;
        }
        let cheaper = if values.head < values.base {
            Side::Head
        } else {
            Side::Base
        };
        let dearer = cheaper.other();
        // The largest factor up to `scale` that keeps `cost` within `room`.
        let within = |room: f64, cost: f64| (room.max(0.0) / cost).min(scale);
        let level = within(values[cheaper], sampled.iter().map(|it| it[cheaper]).sum());
        let changes = causes.iter().map(|it| it.series.change().abs());
        let slope = within(values[dearer] - values[cheaper], changes.clone().sum());

        let (mut costs, mut weights, mut room) = (Vec::new(), Vec::new(), values[dearer]);
        for ((cause, change), sampled) in causes.iter().zip(changes).zip(&sampled) {
            let extra = |side| if side == dearer { slope * change } else { 0.0 };
            costs.push(Both::from_fn(|side| {
                level * cause.series.mean(cheaper) + extra(side)
            }));
            let dear = level * sampled[cheaper] + extra(dearer);
            room -= dear;
            weights.push(Both::from_fn(|side| {
                if side == dearer {
                    dear / sampled[side]
                } else {
                    level
                }
            }));
        }
        let others = within(room, sampled[causes.len()][dearer]);
        weights.push(Both::from_fn(
            |side| if side == dearer { others } else { level },
        ));
        Self { costs, weights }
    }

    /// A sample's cost in the result's unit.
    pub(super) fn cost(&self, cause: Option<usize>, charge: &Charge<'_>) -> f64 {
        charge.cost * self.weights[cause.unwrap_or(self.costs.len())][charge.side]
    }
}
