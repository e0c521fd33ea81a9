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

/// A round's untimed time in two parts, so that many short pauses stand out beside a long setup:
/// the pauses but the longest, and all the rest.
fn untimed_parts(round: Round) -> [f64; 2] {
    let short_pauses_ns = round.pauses.total_ns - round.pauses.longest_ns;
    [
        short_pauses_ns,
        round.untimed_ns.saturating_sub(short_pauses_ns),
    ]
    .map(|ns| ns as f64)
}

/// The limit for the classic form, where each round starts afresh, setup included.
pub(crate) struct RoundLimit {
    room_ns: f64,
    /// The least that each part has taken in any round.
    one_off_ns: [f64; 2],
}

impl RoundLimit {
    pub(crate) fn new(budget_ns: u64) -> Self {
        Self {
            room_ns: budget_ns as f64,
            one_off_ns: [f64::INFINITY; 2],
        }
    }

    /// The N to run after `last`, at most `wanted`. `None` means that `last` must be the result.
    pub(crate) fn allow(&mut self, last: Round, wanted: u64) -> Option<u64> {
        let (mut suspected_ns, mut proven_ns) = (0.0, 0.0);
        for (part_ns, one_off_ns) in untimed_parts(last).into_iter().zip(&mut self.one_off_ns) {
            *one_off_ns = one_off_ns.min(part_ns);
            let growth_ns = part_ns - *one_off_ns;
            suspected_ns += growth_ns;
            // Setup takes longer some times than others; it does not nearly double.
            if growth_ns > 0.8 * *one_off_ns {
                proven_ns += growth_ns;
            }
        }
        if last.n <= 1 {
            return Some(wanted.min(fitting(self.room_ns, last.untimed_ns as f64).max(2)));
        }
        self.room_ns -= proven_ns;

        let added = (last.n - 1) as f64;
        let fits = fitting(self.room_ns, proven_ns / added);
        if fits < wanted && fits <= last.n + last.n / 5 {
            return None;
        }
        let cautious = fitting(self.room_ns, suspected_ns / added).max(4 * last.n);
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
