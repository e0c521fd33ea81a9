//! Letting a benchmark be worse on purpose, by `-accept` or by a commit's trailer.

use anyhow::{Result, anyhow};

use crate::build::Repository;
use crate::model::Report;
use crate::model::pattern::{self, Pattern};

const TRAILER: &str = "Benchmark-Accept";

#[derive(clap::Args)]
pub(super) struct AcceptArgs {
    /// Let the benchmarks that match be worse; may be repeated
    #[arg(long, value_name = "PATTERN")]
    accept: Vec<Pattern>,
}

impl AcceptArgs {
    pub(super) fn accepts_all(&self) -> bool {
        self.accept.iter().any(Pattern::matches_all)
    }

    /// Those of the flag, and then `trailers`.
    pub(super) fn patterns(&self, trailers: &[Pattern]) -> Vec<Pattern> {
        [&self.accept, trailers].concat()
    }
}

pub(super) fn apply(report: &mut Report, patterns: &[Pattern]) {
    for pattern in patterns {
        warn_if_unmatched(report, pattern, "-accept");
        report.accept(pattern);
    }
}

/// The patterns that the commits which `head` has over `base` accept. The line may stand anywhere in
/// a message, since a squash merge joins several messages into one.
pub(super) fn trailers(repository: &Repository, base: &str, head: &str) -> Result<Vec<Pattern>> {
    let range = format!("{base}..{head}");
    let messages = repository.run(&["log", "--no-show-signature", "--format=%B", &range, "--"])?;
    let values = (messages.lines().filter_map(|line| line.split_once(':')))
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case(TRAILER))
        .map(|(_, value)| value.trim())
        .filter(|value| !value.is_empty());
    let parse = |value: &str| {
        value
            .parse()
            .map_err(|cause| anyhow!("the trailer `{TRAILER}: {value}`: {cause}"))
    };
    values.map(parse).collect()
}

/// A misspelt pattern would leave the gate other than the user thinks it is.
pub(super) fn warn_if_unmatched(report: &Report, pattern: &Pattern, flag: &str) {
    let names = report.benchmarks.iter().map(|benchmark| &benchmark.name);
    let names = names
        .chain(&report.skipped)
        .chain(&report.removed)
        .map(String::as_str);
    let is_whole = report.shard.is_none() && report.unmeasured.is_empty();
    if is_whole && !report.benchmarks.is_empty() && !names.clone().any(|name| pattern.matches(name))
    {
        let nearest = pattern::nearest(&pattern.text, names);
        let nearest = nearest.map(|name| format!("; the nearest is {name}"));
        say!(
            "Warning: no result matches `{}` in {flag}{}",
            pattern.text,
            nearest.unwrap_or_default()
        );
    }
}
