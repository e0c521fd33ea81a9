//! The harness's flags that a plain run and the comparisons share.
//!
//! Values pass through as text. The binaries check them, so that each grammar has one home.

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Benchmark flags")]
pub(super) struct HarnessFlags {
    /// Take the benchmarks that match, one expression for each level of the name [default: all]
    #[arg(long, value_name = "REGEXP")]
    pub(super) bench: Option<String>,
    /// Leave out the benchmarks that match
    #[arg(long, value_name = "REGEXP")]
    pub(super) skip: Option<String>,
    /// Time to measure each benchmark for, or Nx for N iterations [default: 1s]; in a comparison,
    /// how far into a benchmark's life to look
    #[arg(long, value_name = "TIME")]
    pub(super) benchtime: Option<String>,
    /// Report allocations; a comparison always does
    #[arg(long)]
    benchmem: bool,
    /// Thread counts to run each benchmark with, such as 1,2,4
    #[arg(long, value_name = "LIST")]
    pub(super) cpu: Option<String>,
    /// Further metrics, separated by commas: cpu, peak, exact, latency
    #[arg(long, value_name = "LIST")]
    pub(super) metrics: Option<String>,
    /// Tell long benchmarks to do less
    #[arg(long)]
    short: bool,
}

impl HarnessFlags {
    /// The arguments for a binary in a plain run.
    pub(super) fn arguments(&self) -> Vec<String> {
        let values = [("bench", &self.bench), ("benchtime", &self.benchtime)];
        let own = spell(&values, &[("benchmem", self.benchmem)]);
        [own, self.common_arguments()].concat()
    }

    /// The arguments for a worker of a comparison, which sets the iterations itself.
    pub(super) fn worker_arguments(&self) -> Vec<String> {
        // An empty pattern matches everything, but would tell the harness not to measure.
        let bench = self.bench.as_deref().filter(|pattern| !pattern.is_empty());
        let mut arguments = self.common_arguments();
        arguments.push(format!("-bench={}", bench.unwrap_or(".")));
        arguments
    }

    fn common_arguments(&self) -> Vec<String> {
        let values = [
            ("skip", &self.skip),
            ("cpu", &self.cpu),
            ("metrics", &self.metrics),
        ];
        spell(&values, &[("short", self.short)])
    }
}

/// Writes the flags that are set as the harness reads them: `-name=value` and `-switch`.
pub(super) fn spell(values: &[(&str, &Option<String>)], switches: &[(&str, bool)]) -> Vec<String> {
    let values =
        (values.iter()).filter_map(|(name, value)| Some(format!("-{name}={}", value.as_ref()?)));
    let switches = switches.iter().filter(|(_, on)| *on);
    values
        .chain(switches.map(|(name, _)| format!("-{name}")))
        .collect()
}
