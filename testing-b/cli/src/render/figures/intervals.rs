//! A change and its interval as a dot on a bar, on a scale that all rows of a table share.

use maud::{Markup, html};

use super::axis::{Axis, extent};
use crate::model::Interval;
use crate::render::colour::Tone;
use crate::render::number::brief;

/// The scale reaches at least this many percent to either side.
const LEAST_REACH: f64 = 3.0;

/// A scale of ratios, so that twice and half look alike.
pub(in crate::render) struct Intervals {
    /// In percent.
    ends: [f64; 2],
    axis: Axis,
}

impl Intervals {
    /// Takes in every interval, in percent. An exact change has no width to lose, and may lie outside.
    pub(in crate::render) fn new(changes: impl Iterator<Item = Interval>) -> Self {
        let intervals = changes.filter(|change| !change.is_exact());
        let ends = intervals.flat_map(|it| [it.low, it.center, it.high]);
        let ends = ends.filter(|end| *end > -100.0);
        let (low, high) = extent(ends.chain([-LEAST_REACH, LEAST_REACH])).unwrap_or_default();
        let ends = [low.floor().max(low.midpoint(-100.0)), high.ceil()];
        let [low, high] = ends.map(ratio);
        Self {
            ends,
            axis: Axis::fitting((low, high), 1.0, 3.0..97.0),
        }
    }

    pub(in crate::render) fn guide(&self) -> String {
        let [low, high] = self.ends.map(|end| brief(end, 2));
        format!(
            "The plots run from {low}% to +{high}% on a scale of ratios, with a line at no change. \
             An arrow points to what lies beyond."
        )
    }

    pub(in crate::render) fn plot(&self, change: Interval, tone: Tone) -> Markup {
        let x = |percent: f64| format!("{:.1}%", self.axis.position(ratio(percent)));
        let (Interval { low, center, high }, [least, most]) = (change, self.ends);
        html! {
            svg.(tone.class()) height="18" aria-hidden="true" {
                line.zero x1=(x(0.0)) x2=(x(0.0)) y2="18" {}
                line.center x1=(x(low)) x2=(x(high)) y1="9" y2="9" {}
                @if (least..=most).contains(&center) { circle cx=(x(center)) cy="9" r="3" {} }
                @if low < least { svg x=(x(least)) { path.arrow d="M0 4l-7 5L0 14z" {} } }
                @if high > most { svg x=(x(most)) { path.arrow d="M0 4l7 5L0 14z" {} } }
            }
        }
    }
}

fn ratio(percent: f64) -> f64 {
    1.0 + percent / 100.0
}
