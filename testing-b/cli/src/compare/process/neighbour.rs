//! Whether another hardware thread is using this thread's core, as another machine's may on a host.
//!
//! Two threads share the core's front end, so each gets half of its width. That slows code which
//! keeps the core busy, and hides a change in code which waits, as for a mispredicted branch.

use std::sync::Mutex;

/// The instructions that any core with two threads starts in a cycle, when it is not shared.
const NARROWEST: f64 = 4.0;
/// A core is shared if it has less than this part of its width.
const LEAST_SHARE: f64 = 0.8;

/// The widths that have been seen.
struct Widths {
    last: f64,
    /// The most that was seen twice running, since one reading may be wild.
    full: f64,
}

impl Widths {
    const fn new() -> Self {
        Self {
            last: 0.0,
            full: NARROWEST,
        }
    }

    fn is_full(&mut self, width: f64) -> bool {
        self.full = self.full.max(width.min(self.last));
        self.last = width;
        width >= LEAST_SHARE * self.full
    }
}

/// Takes about 30 µs. True where it cannot be told.
pub(super) fn has_core_to_itself() -> bool {
    static WIDTHS: Mutex<Widths> = Mutex::new(Widths::new());
    width()
        .is_none_or(|width| (WIDTHS.lock().expect("nothing panics with the lock")).is_full(width))
}

/// The instructions that the core starts for this thread in a cycle: those that do nothing, timed
/// against additions that each wait a cycle for the last.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn width() -> Option<f64> {
    use std::arch::asm;
    use std::time::Instant;

    const ADDITIONS: u32 = 32;
    const PASSES: u64 = 500;
    let quickest = |work: fn()| {
        let times = [(); 3].map(|()| {
            let began = Instant::now();
            work();
            began.elapsed()
        });
        times.into_iter().min().unwrap_or_default().as_secs_f64()
    };
    // SAFETY: both loops end, and change only the registers that they are given.
    let additions = quickest(|| unsafe {
        asm!("2:", ".rept {count}", "add {x}, {x}", ".endr", "dec {n}", "jnz 2b",
            count = const ADDITIONS, x = inout(reg) 1_u64 => _, n = inout(reg) PASSES => _,
            options(nomem, nostack));
    });
    // SAFETY: as above.
    let idle = quickest(|| unsafe {
        asm!("2:", ".rept {count}", "nop", ".endr", "dec {n}", "jnz 2b",
            count = const ADDITIONS * NARROWEST as u32, n = inout(reg) PASSES => _, options(nomem, nostack));
    });
    Some(NARROWEST * additions / idle).filter(|width| width.is_normal())
}

/// The cores of other processors seldom have two threads, and only Linux keeps this thread on the
/// workers' core.
#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
fn width() -> Option<f64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_core_is_shared_if_it_is_narrower_than_any_or_than_it_was() {
        let mut widths = Widths::new();
        let told = [2.0, 3.9, 12.0, 3.9, 5.9, 5.8, 3.9].map(|width| widths.is_full(width));
        assert_eq!(told, [false, true, true, true, true, true, false]);
    }
}
