//! Whether a report passes. A pass says that everything was judged, and that nothing is past its
//! threshold.

use serde::{Deserialize, Serialize};

use super::{Report, Row};

/// The values are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Pass = 0,
    Fail = 1,
    Incomplete = 2,
}

/// Something that keeps a report from passing, though it is no regression. Most name a benchmark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gap<'a> {
    /// The report has this many errors.
    Errors(usize),
    /// The comparison was stopped before this many benchmarks had their verdicts.
    Unmeasured(usize),
    NothingCompared,
    /// One side skips it.
    Lost(&'a str),
    InDoubt(&'a str),
    /// Only under `-strict`.
    Undecided(&'a str),
    /// Only under `-strict`.
    Removed(&'a str),
}

impl Report {
    pub(crate) fn outcome(&self) -> Outcome {
        if self.rows().any(|(_, row)| row.fails_gate) {
            Outcome::Fail
        } else if self.gaps().is_empty() {
            Outcome::Pass
        } else {
            Outcome::Incomplete
        }
    }

    /// The gravest first.
    pub(crate) fn gaps(&self) -> Vec<Gap<'_>> {
        let (errors, unmeasured) = (self.errors.len(), self.unmeasured.len());
        let mut gaps = Vec::from_iter((errors > 0).then_some(Gap::Errors(errors)));
        gaps.extend((unmeasured > 0).then_some(Gap::Unmeasured(unmeasured)));
        if gaps.is_empty() && self.rows().next().is_none() && !self.is_empty_shard {
            gaps.push(Gap::NothingCompared);
        }
        gaps.extend(self.lost.iter().map(|name| Gap::Lost(name)));
        for benchmark in &self.benchmarks {
            if benchmark.rows.iter().any(Row::is_in_doubt) {
                gaps.push(Gap::InDoubt(&benchmark.name));
            } else if self.is_strict && benchmark.rows.iter().any(Row::is_open) {
                gaps.push(Gap::Undecided(&benchmark.name));
            }
        }
        let removed = self.removed.iter().filter(|_| self.is_strict);
        gaps.extend(removed.map(|name| Gap::Removed(name)));
        gaps
    }

    /// The most, in percent, by which an undecided row may be worse. `None` if none may be.
    pub(crate) fn largest_bound(&self) -> Option<f64> {
        let open = self.rows().filter(|(_, row)| row.is_open());
        (open.map(|(_, row)| row.worst_case).reduce(f64::max)).filter(|bound| *bound > 0.0)
    }
}
