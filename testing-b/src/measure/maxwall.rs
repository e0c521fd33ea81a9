//! `-maxwall`: bounds the untimed work that grows with N, and ignores the work that does not.
//!
//! One measurement cannot tell the two apart. N is therefore cut only once the budget has really
//! been spent on work that was seen to recur. A classic benchmark has a [`RoundLimit`], which is
//! asked between rounds, and a loop has a [`LoopLimit`], which is told of each pause.

use crate::measure::round::Round;

/// How many iterations at `each_ns` fit into `room_ns`, with a margin for a wrong estimate.
fn fitting(room_ns: f64, each_ns: f64) -> u64 {
    if each_ns > 0.0 {
        (0.95 * room_ns / each_ns) as u64
    } else {
        u64::MAX
    }
}

/// One part of the untimed time, followed from round to round.
struct Part {
    /// The least that it has taken in any round.
    one_off_ns: f64,
    /// What the last round took beyond that.
    growth_ns: f64,
}

impl Part {
    const UNSEEN: Self = Self {
        one_off_ns: f64::INFINITY,
        growth_ns: 0.0,
    };

    /// Notes what the latest round took, and returns the previous round's growth.
    fn update(&mut self, took_ns: u64) -> f64 {
        self.one_off_ns = self.one_off_ns.min(took_ns as f64);
        std::mem::replace(&mut self.growth_ns, took_ns as f64 - self.one_off_ns)
    }

    /// Whether it grew by more than chance. Setup takes longer some times than others, but seldom
    /// nearly twice as long.
    fn has_grown(&self) -> bool {
        self.growth_ns > 0.8 * self.one_off_ns
    }
}

/// The limit for the classic form, where each round starts afresh, setup included. A round cannot
/// be interrupted, so a suspicion shortens the next one.
pub(crate) struct RoundLimit {
    /// What is left of the budget.
    room_ns: f64,
    last_n: u64,
    /// Followed apart from the rest, so that many short pauses stand out beside a long setup.
    pauses_but_the_longest: Part,
    rest: Part,
}

impl RoundLimit {
    pub(crate) fn new(budget_ns: u64) -> Self {
        Self {
            room_ns: budget_ns as f64,
            last_n: 0,
            pauses_but_the_longest: Part::UNSEEN,
            rest: Part::UNSEEN,
        }
    }

    /// The N to run after `last`, at most `wanted`. `None` means that `last` must be the result.
    pub(crate) fn allow(&mut self, last: Round, wanted: u64) -> Option<u64> {
        let (pauses, rest) = (&mut self.pauses_but_the_longest, &mut self.rest);
        let paused_ns = last.pauses.total_ns - last.pauses.longest_ns;
        let earlier_pauses_ns = pauses.update(paused_ns);
        let earlier_rest_ns = rest.update(last.untimed_ns.saturating_sub(paused_ns));
        let earlier_n = std::mem::replace(&mut self.last_n, last.n);
        if last.n <= 1 {
            // Leave most of the room for the rounds that confirm and use what this one finds.
            return Some(wanted.min(fitting(self.room_ns / 4.0, last.untimed_ns as f64).max(2)));
        }

        let added = (last.n - 1) as f64;
        let mut proven_ns = if pauses.has_grown() {
            pauses.growth_ns
        } else {
            0.0
        };
        // Lazy setup makes the rest jump once. Work for each iteration makes it rise again, and
        // at about the rate of the round before.
        if rest.has_grown() && earlier_n > 1 && rest.growth_ns > 1.3 * earlier_rest_ns {
            let earlier_each_ns = earlier_rest_ns / (earlier_n - 1) as f64;
            proven_ns += rest.growth_ns.min(3.0 * earlier_each_ns * added);
            self.room_ns -= earlier_rest_ns;
        }
        self.room_ns -= proven_ns;
        let fits = fitting(self.room_ns, proven_ns / added);
        if fits < wanted && fits <= last.n + last.n / 5 {
            return None;
        }

        let rise_ns = pauses.growth_ns + rest.growth_ns - earlier_pauses_ns - earlier_rest_ns;
        let suspected_each_ns = rise_ns / (last.n - earlier_n) as f64;
        let least = if rest.has_grown() {
            last.n + last.n.div_ceil(2)
        } else {
            4 * last.n
        };
        let cautious = fitting(self.room_ns - rest.growth_ns, suspected_each_ns).max(least);
        Some(wanted.min(fits).min(cautious))
    }
}

/// The limit for `looping` and its kin, which can end after any pause.
pub(crate) struct LoopLimit {
    budget_ns: u64,
    total_ns: u64,
    longest_ns: u64,
    second_longest_ns: u64,
}

impl LoopLimit {
    pub(crate) fn new(budget_ns: u64) -> Self {
        Self {
            budget_ns,
            total_ns: 0,
            longest_ns: 0,
            second_longest_ns: 0,
        }
    }

    /// Adds a pause, and returns whether the budget is spent. The longest pause may be lazy setup,
    /// so it counts only as much as the next longest. Those of the first iteration count as one.
    #[inline]
    pub(crate) fn is_spent_by(&mut self, pause_ns: u64, is_first_iteration: bool) -> bool {
        self.total_ns += pause_ns;
        if is_first_iteration {
            self.longest_ns = self.total_ns;
        } else if pause_ns > self.second_longest_ns {
            self.second_longest_ns = pause_ns.min(self.longest_ns);
            self.longest_ns = pause_ns.max(self.longest_ns);
        }
        self.total_ns - self.longest_ns + self.second_longest_ns >= self.budget_ns
    }
}
