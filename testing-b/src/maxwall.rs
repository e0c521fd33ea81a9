//! `-maxwall`: bounds the untimed work that grows with N, and ignores the work that does not.
//!
//! One measurement cannot tell the two apart. A suspicion therefore only shortens the next step,
//! and N is cut only once the budget has really been spent on work that was seen to grow.

use crate::ramp::Round;

/// How many iterations at `each_ns` fit into `room_ns`, with a margin for a wrong estimate.
fn fitting(room_ns: f64, each_ns: f64) -> u64 {
    if each_ns > 0.0 {
        (0.95 * room_ns / each_ns) as u64
    } else {
        u64::MAX
    }
}

impl Round {
    /// The longest pause is left out, since it may be setup.
    fn short_pauses_ns(&self) -> u64 {
        self.pauses.total_ns - self.pauses.longest_ns
    }

    fn other_untimed_ns(&self) -> u64 {
        self.untimed_ns.saturating_sub(self.short_pauses_ns())
    }
}

/// The limit for the classic form, where each round starts afresh, setup included.
pub(crate) struct RoundLimit {
    room_ns: f64,
    first: Round,
    one_off_ns: u64,
}

impl RoundLimit {
    pub(crate) fn new(budget_ns: u64, first: Round) -> Self {
        Self {
            room_ns: budget_ns as f64,
            first,
            one_off_ns: first.other_untimed_ns(),
        }
    }

    /// The N to run after `last`, at most `wanted`. `None` means that `last` must be the result.
    pub(crate) fn allow(&mut self, last: Round, wanted: u64) -> Option<u64> {
        if last.n <= 1 {
            return Some(wanted.min(fitting(self.room_ns, last.untimed_ns as f64).max(2)));
        }
        let in_pauses = if last.pauses.count > self.first.pauses.count {
            last.short_pauses_ns()
                .saturating_sub(self.first.short_pauses_ns()) as f64
        } else {
            0.0
        };
        self.one_off_ns = self.one_off_ns.min(last.other_untimed_ns());
        let elsewhere = (last.other_untimed_ns() - self.one_off_ns) as f64;
        // Setup takes longer some times than others; it does not nearly double.
        let is_growth = elsewhere > 0.8 * self.one_off_ns as f64;
        let proven = in_pauses + if is_growth { elsewhere } else { 0.0 };
        self.room_ns -= proven;

        let added = (last.n - 1) as f64;
        let fits = fitting(self.room_ns, proven / added);
        if fits < wanted && fits <= last.n + last.n / 5 {
            return None;
        }
        let cautious = fitting(self.room_ns, (in_pauses + elsewhere) / added).max(4 * last.n);
        Some(wanted.min(fits).min(cautious))
    }
}

/// The limit for `looping` and its kin, where one loop is extended again and again.
#[derive(Default)]
pub(crate) struct LoopLimit {
    spent_ns: f64,
    last_n: u64,
    last_paused_ns: u64,
    last_each_ns: f64,
}

impl LoopLimit {
    /// The total to extend a loop of `n` iterations to, at most `wanted`. `None` ends the loop.
    pub(crate) fn allow(
        &mut self,
        budget_ns: u64,
        n: u64,
        paused_ns: u64,
        wanted: u64,
    ) -> Option<u64> {
        let added = (n - self.last_n) as f64;
        let each_ns = paused_ns.saturating_sub(self.last_paused_ns) as f64 / added;
        // A pause that happens once shows in one step alone, so it proves nothing.
        let proven_each_ns = each_ns.min(2.0 * self.last_each_ns);
        self.spent_ns += proven_each_ns * if self.last_n == 1 { n as f64 } else { added };
        (self.last_n, self.last_paused_ns, self.last_each_ns) = (n, paused_ns, each_ns);

        let room_ns = budget_ns as f64 - self.spent_ns;
        let is_spent = room_ns < 0.1 * budget_ns as f64 || fitting(room_ns, proven_each_ns) == 0;
        (!is_spent).then(|| wanted.min(n.saturating_add(fitting(room_ns, each_ns).max(1))))
    }
}
