//! Settings that tune criterion's sampling, statistics and plots. They are accepted, but testing-b's
//! flags decide how long a benchmark runs.

use std::time::Duration;

use testing_b::__private::adopt;

/// criterion's defaults.
pub(crate) const WARM_UP_TIME: Duration = Duration::from_secs(3);
pub(crate) const MEASUREMENT_TIME: Duration = Duration::from_secs(5);

/// Tells the harness how long criterion would run a benchmark with these settings.
pub(crate) fn note_times(warm_up: Duration, measurement: Duration) {
    adopt::lengthen_plain_run(warm_up.saturating_add(measurement));
}

/// Defines builder methods that take `self` as the given type and return it unchanged.
macro_rules! settings_without_effect {
    ($this:ty: $($name:ident($($parameter:ident: $type:ty),*)),+ $(,)?) => {$(
        /// Accepted, and has no effect.
        pub fn $name(self: $this, $($parameter: $type),*) -> $this {
            self
        }
    )+};
}

/// Defines the settings that a whole suite and a group both have.
macro_rules! sampling_settings {
    ($this:ty) => {
        settings_without_effect! { $this:
            sample_size(_samples: usize),
            nresamples(_resamples: usize),
            noise_threshold(_threshold: f64),
            confidence_level(_level: f64),
            significance_level(_level: f64),
        }

        /// Only sets how far a comparison follows a benchmark whose memory keeps growing.
        pub fn warm_up_time(self: $this, time: std::time::Duration) -> $this {
            $crate::settings::note_times(time, $crate::settings::MEASUREMENT_TIME);
            self
        }

        /// Only sets how far a comparison follows a benchmark whose memory keeps growing.
        pub fn measurement_time(self: $this, time: std::time::Duration) -> $this {
            $crate::settings::note_times($crate::settings::WARM_UP_TIME, time);
            self
        }
    };
}

/// How criterion would spread iterations over samples.
#[derive(Clone, Copy, Debug, Default)]
pub enum SamplingMode {
    #[default]
    Auto,
    Linear,
    Flat,
}

/// What criterion would draw its plots with.
#[derive(Clone, Copy, Debug)]
pub enum PlottingBackend {
    Gnuplot,
    Plotters,
    None,
}

/// The scale of a plot's axes.
#[derive(Clone, Copy, Debug, Default)]
pub enum AxisScale {
    #[default]
    Linear,
    Logarithmic,
}

/// How criterion would draw a group's plots.
#[derive(Clone, Debug, Default)]
pub struct PlotConfiguration(());

impl PlotConfiguration {
    settings_without_effect!(Self: summary_scale(_scale: AxisScale));
}

/// What criterion would do with a saved baseline.
#[derive(Clone, Copy, Debug)]
pub enum Baseline {
    #[cfg(before = "0.4")]
    Compare,
    #[cfg(not(before = "0.4"))]
    CompareLenient,
    #[cfg(not(before = "0.4"))]
    CompareStrict,
    Save,
    #[cfg(not(before = "0.4"))]
    Discard,
}
