//! criterion's hook for measuring something other than wall time.
//!
//! A suite's own [`Measurement`] is started and ended around what is timed, and its total becomes the
//! result. [`WallTime`] is left to the harness's timer, but works in full, since others build on it.

use std::time::{Duration, Instant};

use testing_b::B;

use crate::Throughput;

/// A quantity that grows while a benchmark runs.
pub trait Measurement {
    type Intermediate;
    type Value;

    fn start(&self) -> Self::Intermediate;
    fn end(&self, started: Self::Intermediate) -> Self::Value;
    fn add(&self, first: &Self::Value, second: &Self::Value) -> Self::Value;
    fn zero(&self) -> Self::Value;
    fn to_f64(&self, value: &Self::Value) -> f64;
    fn formatter(&self) -> &dyn ValueFormatter;

    /// The value as wall time. Only [`WallTime`] has one; another `Duration` may be CPU time.
    #[doc(hidden)]
    fn wall_time(_value: &Self::Value) -> Option<Duration>
    where
        Self: Sized,
    {
        None
    }

    #[doc(hidden)]
    fn is_wall_time() -> bool
    where
        Self: Sized,
    {
        false
    }
}

/// Makes a measurement's `total` the result of a benchmark whose loop has ended, in place of ns/op.
pub(crate) fn report<V>(b: &mut B, measurement: &impl Measurement<Value = V>, total: &V) {
    let mut each = [measurement.to_f64(total) / b.n() as f64];
    let unit = measurement.formatter().scale_for_machines(&mut each);
    let unit = match unit.trim() {
        "" => "units".to_owned(),
        unit => unit.replace(char::is_whitespace, "-"),
    };
    b.report_metric(0.0, "ns/op");
    b.report_metric(each[0], &format!("{unit}/op"));
}

/// Gives a measurement's values their units. Each `scale_` method converts `values` in place, and
/// returns the unit that they are then in.
pub trait ValueFormatter {
    fn scale_values(&self, typical_value: f64, values: &mut [f64]) -> &'static str;
    fn scale_throughputs(
        &self,
        typical_value: f64,
        throughput: &Throughput,
        values: &mut [f64],
    ) -> &'static str;
    fn scale_for_machines(&self, values: &mut [f64]) -> &'static str;

    fn format_value(&self, value: f64) -> String {
        with_unit(value, |values| self.scale_values(value, values))
    }

    fn format_throughput(&self, throughput: &Throughput, value: f64) -> String {
        with_unit(value, |values| {
            self.scale_throughputs(value, throughput, values)
        })
    }
}

fn with_unit(mut value: f64, scale: impl FnOnce(&mut [f64]) -> &'static str) -> String {
    let unit = scale(std::slice::from_mut(&mut value));
    format!("{value:.4} {unit}")
}

/// The time that passes, in nanoseconds.
pub struct WallTime;

impl Measurement for WallTime {
    type Intermediate = Instant;
    type Value = Duration;

    fn start(&self) -> Instant {
        Instant::now()
    }

    fn end(&self, started: Instant) -> Duration {
        started.elapsed()
    }

    fn add(&self, first: &Duration, second: &Duration) -> Duration {
        *first + *second
    }

    fn zero(&self) -> Duration {
        Duration::ZERO
    }

    fn to_f64(&self, value: &Duration) -> f64 {
        value.as_nanos() as f64
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        &Nanoseconds
    }

    fn wall_time(value: &Duration) -> Option<Duration> {
        Some(*value)
    }

    fn is_wall_time() -> bool {
        true
    }
}

/// Leaves times in nanoseconds, as testing-b prints them.
struct Nanoseconds;

impl ValueFormatter for Nanoseconds {
    fn scale_values(&self, _typical_value: f64, _values: &mut [f64]) -> &'static str {
        "ns"
    }

    fn scale_throughputs(
        &self,
        _: f64,
        throughput: &Throughput,
        times: &mut [f64],
    ) -> &'static str {
        let (amount, unit) = match throughput.amounts() {
            (_, Some(counted)) => counted,
            (bytes, None) => (bytes.unwrap_or(0), "B/s"),
        };
        for time in times {
            *time = amount as f64 * 1e9 / *time;
        }
        unit
    }

    fn scale_for_machines(&self, _values: &mut [f64]) -> &'static str {
        "ns"
    }
}
