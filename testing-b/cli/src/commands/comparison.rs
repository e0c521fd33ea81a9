//! The flags that the comparisons share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use testing_b_protocol::Flag;

use super::accept;
use super::harness_flags::HarnessFlags;
use super::output::OutputArgs;
use super::times::{parse_horizon, parse_time};
use crate::compare::{Explain, Gate, Horizon, Options, Settings};
use crate::model::unit::are_same;
use crate::model::{Report, Shard, TIME, threshold};
use crate::render::words;
use crate::system::{journal, stop};

#[derive(clap::Args)]
pub(super) struct ComparisonArgs {
    /// How long to spend on each benchmark; one in doubt gets up to 30 times that. Raise it if results are undecided
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = parse_time)]
    budget: Duration,
    /// Percent by which a result may get worse, for all results, a unit or a pattern: 5,allocs/op=0,Parse:10 [default: 2]
    #[arg(long, value_name = "LIST")]
    threshold: Vec<threshold::List>,
    /// Custom units that are better when higher; rates such as ops/s and qps always are
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    higher: Vec<String>,
    /// Compare at most this many benchmarks at once, a core each [default: every physical core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long one setup or one call may take before it counts as hung
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = parse_time)]
    timeout: Duration,
    /// Also measure the benchmarks that no change reaches
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    pub(super) output: OutputArgs,
    #[command(flatten)]
    pub(super) harness: HarnessFlags,
}

/// For the comparisons that can name causes.
#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// Which results are profiled, to name the edit that changed them
    #[arg(long = "explain", value_enum, value_name = "WHICH", default_value_t)]
    pub(super) which: Explain,
}

/// For `diff` and `versus`, which are one comparison each.
#[derive(clap::Args)]
pub(super) struct GateArgs {
    /// Stop measuring this long after the start, and report what is known; the same command resumes
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    max_time: Option<Duration>,
    #[command(flatten)]
    explain: ExplainArgs,
}

impl ComparisonArgs {
    /// Those of a comparison without flags.
    pub(super) fn default_options() -> Result<Options> {
        let command = <Self as clap::Args>::augment_args(clap::Command::new(""));
        <Self as clap::FromArgMatches>::from_arg_matches(&command.try_get_matches_from([""])?)?
            .options()
    }

    pub(super) fn options(&self) -> Result<Options> {
        self.output
            .html
            .iter()
            .for_each(|page| journal::declare_output(page));
        let horizon = match self.harness.value(Flag::Benchtime) {
            Some(text) => parse_horizon(text)
                .map_err(|cause| anyhow!("invalid value '{text}' for -benchtime: {cause}"))?,
            None => Horizon::Usual,
        };
        // One call may have to cover the whole horizon, on half of a core.
        let longest_call = match horizon {
            Horizon::Time(time) => time.saturating_sub(Duration::from_secs(1)) * 20,
            Horizon::Usual | Horizon::Iterations(_) => Duration::ZERO,
        };
        Ok(Options {
            arguments: self.harness.worker_arguments(),
            settings: Settings {
                budget: self.budget,
                horizon,
                gate: Gate {
                    thresholds: self
                        .threshold
                        .iter()
                        .flat_map(|list| list.0.clone())
                        .collect(),
                    higher: self.higher.clone(),
                },
                relinks: true,
            },
            timeout: self.timeout + longest_call,
            shard: Shard::ALL,
            jobs: self.jobs.map(NonZeroUsize::get),
            explain: Explain::None,
            accepted: Vec::new(),
            fails_fast: false,
            step: String::new(),
            is_full: self.full,
            counts_instructions: self.harness.counts_instructions()?,
            journal: None,
            announce: None,
        })
    }

    /// A misspelt unit or pattern would leave the gate other than the user thinks it is.
    pub(super) fn warn_of_unused_names(&self, report: &Report) {
        let thresholds = || self.threshold.iter().flat_map(|list| &list.0);
        let is_whole = report.shard.is_none() && !report.benchmarks.is_empty();
        for unit in thresholds()
            .filter_map(|it| it.unit.as_ref())
            .chain(&self.higher)
        {
            // A gate on counts alone has no times.
            if is_whole && unit != TIME && !report.rows().any(|(_, row)| are_same(&row.unit, unit))
            {
                say!("Warning: no result has the unit `{unit}`");
            }
        }
        for pattern in thresholds().filter_map(|it| it.pattern.as_ref()) {
            accept::warn_if_unmatched(report, pattern, "-threshold");
        }
    }
}

impl GateArgs {
    /// From now on, a signal or `-max-time` ends the comparison with a report. Returns `options`
    /// for one that says its verdicts as they come, and keeps them in `cache` if it is stopped.
    pub(super) fn begin(
        &self,
        options: Options,
        began: Instant,
        cache: PathBuf,
    ) -> Result<Options> {
        stop::heed(self.max_time.map(|time| began + time))?;
        Ok(Options {
            journal: Some(cache.join("stopped")),
            announce: Some(words::verdict),
            explain: self.explain.which,
            ..options
        })
    }
}
