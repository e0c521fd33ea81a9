//! What the warnings need to know of the machine: how fast it is, and how busy.

use std::hint::black_box;

use crate::b::looping::{call_repeatedly, take_one};
use crate::measure::clock::TimeSource;
use crate::platform;

/// What bad placement or a busy sibling thread adds to an empty loop.
const PLACEMENT_CYCLES: f64 = 1.4;

/// What the harness itself costs on this machine.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Costs {
    cycle_ns: f64,
    /// An iteration of an empty loop that counts in a register, as `iter` and a `for` do, and of one that
    /// counts in memory. Some processors take five cycles to read back what they have just stored.
    in_register_ns: f64,
    in_memory_ns: f64,
    pub(super) clock_read_ns: f64,
    pub(super) cores: usize,
}

impl Costs {
    pub(super) fn measure(clock: &TimeSource) -> Self {
        let quickest = |iterations: u64, run: &dyn Fn(u64)| {
            let time_once = |_| {
                let began_at = clock.now();
                run(black_box(iterations));
                clock.since(began_at)
            };
            (0..9).map(time_once).min().unwrap_or(0) as f64 / iterations as f64
        };
        // Each step waits four cycles for the last, which neither placement nor load changes.
        let chain =
            |count| _ = black_box((0..count).fold(count, |x: u64, i| x.wrapping_mul(x) ^ i));
        let in_memory = |mut count| {
            let remaining = black_box(&mut count);
            while take_one(remaining) {
                black_box(());
            }
        };
        let each_ns = |run: &dyn Fn(u64)| {
            if cfg!(unoptimised) {
                0.0
            } else {
                quickest(20_000, run)
            }
        };
        Self {
            cycle_ns: each_ns(&chain) / 4.0,
            in_register_ns: each_ns(&|count| call_repeatedly(count, &mut || ())),
            in_memory_ns: each_ns(&in_memory),
            clock_read_ns: quickest(200, &|count| call_repeatedly(count, &mut || clock.now())),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    /// The most that an iteration of an empty loop of this form takes.
    pub(super) fn empty_loop_ns(&self, counts_in_memory: bool) -> f64 {
        let measured_ns = if counts_in_memory {
            self.in_memory_ns
        } else {
            self.in_register_ns
        };
        measured_ns.max(self.cycle_ns) + PLACEMENT_CYCLES * self.cycle_ns
    }
}

/// How the scheduler has treated the process and the calling thread, up to a moment or between two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    wall_ns: u64,
    cpu_ns: u64,
    waited_ns: u64,
}

impl Load {
    /// Over less than this, one unlucky time slice would look like a busy machine.
    const LEAST_WALL_NS: u64 = 100_000_000;

    pub(crate) fn now() -> Self {
        Self {
            waited_ns: platform::waited_for_cpu_ns().unwrap_or(0),
            cpu_ns: platform::cpu_ns(),
            wall_ns: platform::monotonic_ns(),
        }
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            wall_ns: self.wall_ns.saturating_sub(earlier.wall_ns),
            cpu_ns: self.cpu_ns.saturating_sub(earlier.cpu_ns),
            waited_ns: self.waited_ns.saturating_sub(earlier.waited_ns),
        }
    }

    /// The percentage of one CPU that the process got, if other processes kept it well below 100. A
    /// benchmark that sleeps uses little too, but is not kept waiting. One with more threads than
    /// there are cores is kept waiting, but uses a lot.
    pub(super) fn starved_percent(self) -> Option<u64> {
        let quarter_ns = self.wall_ns / 4;
        let is_starved = self.cpu_ns < 3 * quarter_ns && self.waited_ns > quarter_ns;
        (is_starved && self.wall_ns >= Self::LEAST_WALL_NS)
            .then(|| 100 * self.cpu_ns / self.wall_ns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_loop_is_held_to_the_cost_of_its_own_form() {
        // A Xeon at 2.0 GHz.
        let costs = Costs {
            cycle_ns: 0.5,
            in_register_ns: 0.5,
            in_memory_ns: 2.0,
            ..Costs::default()
        };
        assert_eq!(
            [false, true].map(|form| costs.empty_loop_ns(form)),
            [1.2, 2.7]
        );
    }

    #[test]
    fn only_waiting_for_other_processes_is_starvation() {
        let percent = |wall_ms: u64, cpu_ms: u64, waited_ms: u64| {
            let [wall_ns, cpu_ns, waited_ns] =
                [wall_ms, cpu_ms, waited_ms].map(|ms| ms * 1_000_000);
            Load {
                wall_ns,
                cpu_ns,
                waited_ns,
            }
            .starved_percent()
        };
        assert_eq!(percent(1000, 230, 770), Some(23));
        assert_eq!(percent(1000, 950, 50), None, "idle");
        assert_eq!(percent(1000, 10, 5), None, "asleep");
        assert_eq!(percent(1000, 1990, 750), None, "its own threads");
        assert_eq!(percent(10, 2, 8), None, "too short to tell");
    }
}
