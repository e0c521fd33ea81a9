//! A figure, and the range in which its true value lies.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: f64,
    pub center: f64,
    pub high: f64,
}

impl Interval {
    pub fn around(center: f64, arm: f64) -> Self {
        Self {
            low: center - arm,
            center,
            high: center + arm,
        }
    }

    /// Applies a function that only rises or only falls.
    pub fn map(self, f: impl Fn(f64) -> f64) -> Self {
        let (a, b) = (f(self.low), f(self.high));
        Self {
            low: a.min(b),
            center: f(self.center),
            high: a.max(b),
        }
    }

    /// Every round gave the same figure.
    pub fn is_exact(self) -> bool {
        self.low == self.high || self.high - self.low < 1e-9
    }
}
