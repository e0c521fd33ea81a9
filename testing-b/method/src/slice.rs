//! What a worker says of some iterations, and how much of their time was the benchmark's own.

use testing_b_model::median::median;
use testing_b_protocol::{self as protocol, Form};

use super::mean::MINOR_SHARE;
use super::rig::Cores;

/// Two clocks that are read one after the other can differ by this much.
const CLOCK_SKEW_NS: f64 = 5e3;
/// A CPU clock that ticks gives only whole multiples of the first, and can be behind by the second.
const CPU_TICK_NS: (f64, f64) = (1e6, 16e6);
/// Other threads count if they use this share of the CPU time.
const THREADS_SHARE: f64 = 0.02;
/// Threads wait for each other and for a core, so they may be busy for as little as this share.
const LEAST_BUSY_WITH_THREADS: f64 = 0.4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub allocs: f64,
    pub bytes: f64,
}

/// The protocol's [`Slice`](protocol::Slice), in numbers to calculate with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slice {
    pub form: Form,
    pub timed_ns: f64,
    pub allocated: Counts,
    pub own_cpu_ns: f64,
    pub other_cpu_ns: f64,
    pub wall_ns: f64,
    pub only_preempted: bool,
    pub has_reset: bool,
    pub plain_run_ns: f64,
}

impl From<protocol::Slice> for Slice {
    fn from(slice: protocol::Slice) -> Self {
        Self {
            form: slice.form,
            timed_ns: slice.timed_ns as f64,
            allocated: Counts {
                allocs: slice.allocs as f64,
                bytes: slice.allocated_bytes as f64,
            },
            own_cpu_ns: slice.own_cpu_ns as f64,
            other_cpu_ns: slice.other_cpu_ns as f64,
            wall_ns: slice.wall_ns as f64,
            only_preempted: slice.only_preempted,
            has_reset: slice.has_reset,
            plain_run_ns: slice.plain_run_ns as f64,
        }
    }
}

impl Slice {
    pub(super) fn is_loop(&self) -> bool {
        self.form == Form::Loop
    }

    fn has_fine_cpu_clock(&self) -> bool {
        self.own_cpu_ns % CPU_TICK_NS.0 != 0.0
    }

    /// Whether all of its real time beyond its CPU time went to other processes.
    pub(super) fn tells_losses(&self) -> bool {
        self.only_preempted && self.has_fine_cpu_clock()
    }

    /// The real time that other processes took from this slice, as far as that is known.
    fn lost_ns(&self) -> f64 {
        let lost_ns = self.wall_ns - self.own_cpu_ns;
        if lost_ns > CLOCK_SKEW_NS && self.tells_losses() {
            lost_ns
        } else {
            0.0
        }
    }

    /// The real time that this slice needed, timed or not.
    pub(super) fn work_ns(&self) -> f64 {
        self.wall_ns - self.lost_ns()
    }
}

pub(super) fn total(slices: &[Slice], part: fn(&Slice) -> f64) -> f64 {
    slices.iter().map(part).sum()
}

/// The timed part of each slice, less what other processes took from it.
///
/// The loss may have fallen while the timer was stopped. So an interrupted slice is given the usual
/// timed share of its CPU time, within what its own figures allow. If they are far from that, it
/// is an unusual slice, and the loss is spread evenly over it.
pub(super) fn costs(slices: &[Slice]) -> Vec<f64> {
    let shares = slices.iter().map(|s| s.timed_ns / s.wall_ns.max(1.0));
    let timed_share = median(shares).unwrap_or_default();
    let cost = |slice: &Slice| {
        let (usual, lost_ns) = (timed_share * slice.own_cpu_ns, slice.lost_ns());
        match usual.min(slice.timed_ns).max(slice.timed_ns - lost_ns) {
            allowed if (allowed - usual).abs() <= MINOR_SHARE * usual => allowed,
            _ => slice.timed_ns * (1.0 - lost_ns / slice.wall_ns.max(1.0)),
        }
    };
    slices.iter().map(cost).collect()
}

/// Whether other threads or child processes did a real part of the work, and more than `spin_ns`: an
/// idle pool spins for a while before it sleeps.
pub(super) fn uses_threads(slices: &[Slice], spin_ns: f64) -> bool {
    let least_ns = (THREADS_SHARE * total(slices, |s| s.own_cpu_ns)).max(spin_ns);
    slices.iter().any(|slice| slice.form == Form::Parallel)
        || total(slices, |s| s.other_cpu_ns) > least_ns
}

/// Whether a single thread was busy for less than `least_busy` of the time. What the benchmark waits
/// for, such as a deadline or a server, would come nearer during the other side's turns.
pub(super) fn waits(slices: &[Slice], cores: Cores, least_busy: f64) -> bool {
    let share = match cores {
        Cores::One => least_busy,
        Cores::All => LEAST_BUSY_WITH_THREADS,
    };
    let busy_ns = total(slices, |slice| slice.own_cpu_ns + slice.other_cpu_ns);
    let work_ns = total(slices, Slice::work_ns);
    let uncounted_ns = match slices.iter().any(Slice::has_fine_cpu_clock) {
        true => 0.0,
        // Each slice may lack a tick, or have one too many.
        false => {
            1.5 * CPU_TICK_NS.1
                * (work_ns / CPU_TICK_NS.1)
                    .min(slices.len() as f64)
                    .max(1.0)
                    .sqrt()
        }
    };
    // Zero means that the system does not tell.
    busy_ns > 0.0 && busy_ns + uncounted_ns < share * work_ns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_time_that_others_took_from_the_timed_part_is_taken_out() {
        let slice = |timed: f64, cpu: f64, wall: f64, only_preempted| Slice {
            timed_ns: timed * 1e4,
            own_cpu_ns: cpu * 1e4,
            wall_ns: wall * 1e4,
            only_preempted,
            ..Slice::default()
        };
        let mut slices = vec![slice(1.0, 4.0, 4.0, true); 9];
        slices.extend([
            slice(9.0, 4.0, 12.0, true),  // interrupted while timed
            slice(1.0, 4.0, 12.0, true),  // and while not
            slice(9.0, 12.0, 12.0, true), // a rare cost
            slice(9.0, 4.0, 12.0, false), // a rare sleep
        ]);
        assert_eq!(costs(&slices)[8..], [1e4, 1e4, 1e4, 9e4, 9e4]);

        let mut slices = vec![slice(4.0, 4.0, 4.0, true); 9];
        slices.push(slice(8.0, 20.0, 40.0, true)); // a rare pause, on half of a core
        assert_eq!(costs(&slices)[9], 4e4);
    }
}
