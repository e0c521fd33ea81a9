//! Counting verdicts, and printing them beside their targets.

use std::time::Duration;

/// The comparisons of one workload at one true change.
#[derive(Default)]
pub(crate) struct Tally {
    changes: Vec<f64>,
    verdicts: usize,
    pub(crate) time: Duration,
}

impl Tally {
    pub(crate) fn add(&mut self, has_verdict: bool, change: f64) {
        self.verdicts += usize::from(has_verdict);
        self.changes.push(change);
    }

    pub(crate) fn share(&self) -> f64 {
        self.verdicts as f64 / self.changes.len() as f64
    }

    pub(crate) fn mean_time(&self) -> Duration {
        self.time / self.changes.len() as u32
    }

    pub(crate) fn line(&self, tool: &str, workload: &str, percent: u64) -> String {
        let mut changes = self.changes.clone();
        changes.sort_by(f64::total_cmp);
        let runs = changes.len();
        format!(
            "{tool:9} {workload:8} +{percent}%  {} {} of {runs}, read {:+.2}% ({:+.2}% to {:+.2}%), {:.2} s each",
            if percent == 0 {
                "false verdicts"
            } else {
                "seen"
            },
            self.verdicts,
            changes[runs / 2],
            changes[0],
            changes[runs - 1],
            self.mean_time().as_secs_f64(),
        )
    }
}

/// Prints a line with whether it met its target, and returns that.
pub(crate) fn report(line: &str, is_met: bool) -> bool {
    println!("{line}  {}", if is_met { "ok" } else { "MISSED" });
    is_met
}
