//! Settings that are accepted and have no effect, since they tune criterion's sampling, statistics
//! and plots. testing-b's flags decide how long a benchmark runs.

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
            warm_up_time(_time: std::time::Duration),
            measurement_time(_time: std::time::Duration),
            nresamples(_resamples: usize),
            noise_threshold(_threshold: f64),
            confidence_level(_level: f64),
            significance_level(_level: f64),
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
