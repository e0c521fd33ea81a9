//! The checks of many comparisons of one workload.

use anyhow::{Context, Result};
use benches::check::Check;
use benches::rounds::median;

use crate::project::{Comparison, Reading};

/// The median change in percent, and the range.
pub(crate) fn spread(changes: impl IntoIterator<Item = f64>) -> String {
    let mut changes = Vec::from_iter(changes);
    changes.sort_by(f64::total_cmp);
    match (changes.first(), changes.last()) {
        (Some(low), Some(high)) => {
            format!("read {:+.2}% ({low:+.2}% to {high:+.2}%)", median(&changes))
        }
        _ => String::new(),
    }
}

/// The mean time that one benchmark took in the comparisons.
pub(crate) fn seconds_each(what: &str, runs: &[Comparison]) -> Check {
    let seconds: f64 = runs.iter().map(|run| run.took.as_secs_f64()).sum();
    let benchmarks = runs.iter().flat_map(Comparison::times).count();
    Check::amount(
        format!("{what}: time"),
        seconds / benchmarks as f64,
        "s each",
    )
}

/// How often the one benchmark's time got the right verdict for `percent` more work, or the wrong
/// one if that is 0.
pub(crate) fn verdicts(workload: &str, percent: u64, runs: &[Comparison]) -> Result<Check> {
    let times: Option<Vec<_>> = runs.iter().map(|run| run.times().next()).collect();
    let times = times.context("no result")?.into_iter();
    let details = spread(times.clone().map(Reading::change));
    let check = match percent {
        0 => Check::count(
            format!("{workload}: false verdicts"),
            times.map(|time| time.verdict != "same"),
        ),
        _ => Check::count(
            format!("{workload} +{percent}%: seen"),
            times.map(|time| time.verdict == "worse"),
        ),
    };
    Ok(check.details(details))
}
