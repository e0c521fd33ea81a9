//! Maps values to positions in a plot, and picks round values to label.

use std::ops::Range;

pub(super) struct Axis {
    low: f64,
    high: f64,
    logarithmic: bool,
    pixels: Range<f64>,
}

/// The least and the greatest of the finite `values`.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Axis {
    pub(super) fn linear((low, high): (f64, f64), pixels: Range<f64>) -> Self {
        Self {
            low,
            high,
            logarithmic: false,
            pixels,
        }
    }

    /// Logarithmic if the values are positive and span more than `ratio`.
    pub(super) fn fitting((low, high): (f64, f64), ratio: f64, pixels: Range<f64>) -> Self {
        Self {
            low,
            high,
            logarithmic: low > 0.0 && high / low > ratio,
            pixels,
        }
    }

    pub(super) fn is_logarithmic(&self) -> bool {
        self.logarithmic
    }

    /// A value beyond an end lands on that end.
    pub(super) fn position(&self, value: f64) -> f64 {
        let measure = |value: f64| if self.logarithmic { value.ln() } else { value };
        let offset = measure(value.clamp(self.low, self.high)) - measure(self.low);
        let share = offset / (measure(self.high) - measure(self.low));
        let share = if share.is_nan() { 0.5 } else { share };
        self.pixels.start + share * (self.pixels.end - self.pixels.start)
    }

    /// Widens a linear axis to `value`.
    pub(super) fn take_in(&mut self, value: f64) {
        if !self.logarithmic {
            (self.low, self.high) = (self.low.min(value), self.high.max(value));
        }
    }

    /// Widens the axis to round values, and returns the ones to label. Byte counts are round in
    /// powers of two.
    pub(super) fn round_out(&mut self, binary: bool) -> Vec<f64> {
        const STEPS: f64 = 5.0;
        let base: f64 = if binary { 2.0 } else { 10.0 };
        // Without this slack, rounding error would put 1e-6 a whole step above itself.
        let (floor, ceil) = (|x: f64| (x + 1e-9).floor(), |x: f64| (x - 1e-9).ceil());
        let ticks: Vec<f64> = if self.logarithmic {
            let (first, last) = (floor(self.low.log(base)), ceil(self.high.log(base)));
            let stride = ((last - first) / STEPS).ceil();
            let count = ((last - first) / stride).ceil() as u8;
            (0..=count)
                .map(|index| base.powf(first + stride * f64::from(index)))
                .collect()
        } else if self.low == self.high {
            vec![self.low]
        } else {
            let (low, high) = (self.low, self.high);
            let least = (high - low) / STEPS;
            let power = base.powf(least.log(base).floor());
            let step = [1.0, 2.0, 5.0]
                .map(|m| m * power)
                .into_iter()
                .find(|step| *step >= least);
            let step = step.unwrap_or(10.0 * power);
            let indices = floor(low / step) as i16..=ceil(high / step) as i16;
            indices.map(|index| f64::from(index) * step).collect()
        };
        (self.low, self.high) =
            extent(ticks.iter().copied().chain([self.low, self.high])).unwrap_or_default();
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        let ticks = |range, binary| Axis::fitting(range, 20.0, 0.0..1.0).round_out(binary);
        assert_eq!(ticks((61.0, 73.0), false), [60.0, 65.0, 70.0, 75.0]);
        assert_eq!(ticks((0.0, 0.0), false), [0.0]);
        assert_eq!(ticks((3.0, 1000.0), false), [1.0, 10.0, 100.0, 1000.0]);
        assert_eq!(ticks((0.0, 3000.0), true), [0.0, 1024.0, 2048.0, 3072.0]);
    }

    #[test]
    fn positions_stay_inside() {
        let axis = Axis::fitting((1.0, 100.0), 20.0, 10.0..30.0);
        assert_eq!(
            [10.0, -1.0, f64::INFINITY].map(|v| axis.position(v).round()),
            [20.0, 10.0, 30.0]
        );
        assert_eq!(Axis::linear((5.0, 5.0), 0.0..10.0).position(5.0), 5.0);
    }
}
