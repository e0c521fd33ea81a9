//! How much time a result is worth. Times are counted in units of `-budget`.

use std::time::Duration;

use testing_b_model::{Interval, Row, Verdict, threshold};

use super::gate;

/// No benchmark gets more, unless its first reading took most of that, or it has had too few rounds.
const MOST_BUDGETS: u32 = 30;
/// Fewer readings than this may agree by chance, or seem hopelessly noisy.
pub(super) const LEAST_TO_DECIDE: usize = 6;
/// For a result that is undecided, but passes all the same.
pub(super) const BUDGETS_TO_DECIDE: u32 = 5;
/// A cost that one process in ten pays, as with a bad hash seed, is seldom missed by this many.
const PROCESSES: usize = 24;

/// What a benchmark's results are worth.
pub(super) struct Effort {
    pub(super) budget: Duration,
    /// The time that it took to get a first reading of all N iterations.
    pub(super) first_reading: Duration,
    /// The outcome cannot depend on it: a unit has failed already, or no change should reach it.
    pub(super) is_moot: bool,
}

impl Effort {
    /// How long the study may have taken, for `row` to be worth another round.
    pub(super) fn limit(&self, row: &Row) -> Duration {
        let likeliest = row.worst_case - (row.change.high - row.change.low) / 2.0;
        let budgets = match row.is_decided {
            true => u32::from(self.is_rough(row)),
            false if self.is_moot => 3,
            false if row.is_in_doubt() || likeliest > row.threshold => MOST_BUDGETS,
            false => BUDGETS_TO_DECIDE,
        };
        match budgets {
            0 => Duration::ZERO,
            MOST_BUDGETS => (self.budget * MOST_BUDGETS)
                .max(self.first_reading + self.budget * BUDGETS_TO_DECIDE),
            _ => self.first_reading + self.budget * budgets,
        }
    }

    /// What short rounds may take in all, for a decided result of `rounds` of them to meet more processes.
    /// A change that is barely told from none gets three times as many, since a few may agree by chance.
    pub(super) fn time_for_processes(&self, row: &Row, rounds: usize) -> Duration {
        let Interval { low, center, high } = row.change;
        let is_barely_told = row.verdict != Verdict::Same && center.abs() < high - low;
        match rounds {
            _ if row.change.is_exact() => Duration::ZERO,
            ..PROCESSES => self.budget * BUDGETS_TO_DECIDE,
            _ if is_barely_told && rounds < 3 * PROCESSES => self.budget,
            _ => Duration::ZERO,
        }
    }

    /// Whether more rounds could still show a change that is called the same.
    fn is_rough(&self, row: &Row) -> bool {
        if row.verdict != Verdict::Same || row.change.is_exact() {
            return false;
        }
        // An interval narrows with the square root of the time that is spent on it.
        let widest = gate::widest_same(row.threshold) / self.budget.as_secs_f64().sqrt();
        let (worst, arm) = (row.worst_case, (row.change.high - row.change.low) / 2.0);
        // A change as large as the threshold passes, but is worth naming.
        let may_reach_threshold = worst > row.threshold && worst - arm > row.threshold / 4.0;
        may_reach_threshold || (worst > 0.0 && row.change.center.abs() + arm > widest)
    }
}

/// A `-budget` that should settle those of `rows` that are undecided after `spent`.
pub(super) fn settling_budget(rows: &[Row], budget: Duration, spent: Duration) -> Duration {
    let arms = (rows.iter().filter(|row| !row.is_decided))
        .map(|row| (row.change.high - row.change.low) / 2.0);
    let factor = (arms.fold(0.0, f64::max) / threshold::DEFAULT).powi(2);
    (budget.max(spent / MOST_BUDGETS)).mul_f64(factor.clamp(4.0, MOST_BUDGETS.into()))
}
