//! The rounds of one length, in samples.

use std::time::Duration;

use super::mean::{LOOKS, Mean, NEGLIGIBLE};
use super::round::Round;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Length {
    Short,
    Long,
}

#[derive(Default)]
pub(super) struct Series {
    pub(super) samples: Vec<Vec<Round>>,
    /// The rounds of the next sample, so far.
    open: Vec<Round>,
}

impl Series {
    pub(super) fn of(round: Round) -> Self {
        Self {
            samples: vec![vec![round]],
            open: Vec::new(),
        }
    }

    /// Whether too few samples have a round in which the core was not shared.
    pub(super) fn shared_core(&self) -> bool {
        let quiet = (self.samples.iter()).filter(|rounds| rounds.iter().any(|it| !it.shared_core));
        quiet.count() < LOOKS[0]
    }

    /// The mean of what `read` makes of each round. `None` before the first look.
    ///
    /// A shared core can hide a change. So such rounds are left out, if that makes a difference.
    pub(super) fn mean(&self, read: impl Fn(&Round) -> f64) -> Option<Mean> {
        let mean_of = |is_taken: fn(&&Round) -> bool| {
            let samples = (self.samples.iter())
                .map(|rounds| Vec::from_iter(rounds.iter().filter(is_taken).map(&read)));
            Mean::of_samples(&Vec::from_iter(samples.filter(|it| !it.is_empty())))
        };
        let all = mean_of(|_| true)?;
        let differs = |quiet: &Mean| (quiet.center - all.center).abs() > NEGLIGIBLE;
        Some(
            mean_of(|round| !round.shared_core)
                .filter(differs)
                .unwrap_or(all),
        )
    }

    /// Those of the samples that are complete.
    pub(super) fn rounds(&self) -> impl Iterator<Item = &Round> + Clone {
        self.samples.iter().flatten()
    }

    /// The number of the next round.
    pub(super) fn next_index(&self) -> usize {
        self.rounds().count() + self.open.len()
    }

    pub(super) fn spent(&self) -> Duration {
        self.rounds().map(|round| round.took).sum()
    }

    /// Adds a round. A sample is complete once it has taken `sample_time`. Returns whether it is
    /// time to choose what comes next: at a look, or after any sample before the first look.
    pub(super) fn push(&mut self, round: Round, sample_time: Duration) -> bool {
        self.open.push(round);
        if self.open.iter().map(|round| round.took).sum::<Duration>() < sample_time {
            return false;
        }
        self.samples.push(std::mem::take(&mut self.open));
        self.samples.len() < LOOKS[0] || LOOKS.contains(&self.samples.len())
    }

    /// The samples that are missing until the next look. `None` after the last.
    pub(super) fn to_next_look(&self) -> Option<usize> {
        let count = self.samples.len();
        (LOOKS.iter().find(|&&look| look > count)).map(|look| look - count)
    }
}
