//! Heap samples: which allocations are taken, what each stands for, and when it is released.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use super::hash::mix;
use super::samples::{Allocated, Samples};
use super::unwind::{self, MAX_DEPTH, Readable};
use crate::measure::alloc::{self, Slot};
use crate::platform::profiling::{Registers, signals};

const DEFAULT_RATE: u64 = 512 << 10;
/// More than any run allocates, and far from overflow.
const MAX_RATE: u64 = 1 << 60;

static RATE: AtomicU64 = AtomicU64::new(DEFAULT_RATE);
static SEED: AtomicU64 = AtomicU64::new(0);
/// The byte count of the threads that have no slot.
static SHARED_BYTES: AtomicU64 = AtomicU64::new(0);
/// How many live samples have each hash, so that nearly every release can pass after one load.
/// It changes only under the lock of [`Samples`].
static LIVE_BY_HASH: [AtomicU8; 1 << 16] = [const { AtomicU8::new(0) }; 1 << 16];

/// Samples until it is dropped.
pub(super) struct Sampler;

impl Sampler {
    /// As in Go, a rate that is not positive means the default.
    pub(super) fn start(rate: Option<i64>) -> Self {
        let rate = rate.filter(|&rate| rate > 0).map(i64::unsigned_abs);
        RATE.store(rate.unwrap_or(DEFAULT_RATE).min(MAX_RATE), Relaxed);
        SEED.store(RandomState::new().hash_one(0), Relaxed);
        signals::watch_forks();
        alloc::set_sampling(true);
        Self
    }

    pub(super) fn rate(&self) -> u64 {
        RATE.load(Relaxed)
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        alloc::set_sampling(false);
    }
}

/// The sampled bytes among all that one thread allocates: one at random in each run of `rate`.
///
/// Each byte is equally likely, so no pattern of allocations is favoured. Unlike with independent
/// gaps, the total is never off by chance.
struct Marks {
    rate: u64,
    seed: u64,
}

impl Marks {
    fn in_run(&self, run: u64) -> u64 {
        let random = mix(mix(run ^ self.seed));
        let offset = (u128::from(random) * u128::from(self.rate)) >> 64;
        run.wrapping_mul(self.rate).wrapping_add(offset as u64)
    }

    /// What the `size` bytes from `start` stand for, and the first mark after them.
    fn weigh(&self, start: u64, size: u64) -> (u64, u64) {
        let end = start.saturating_add(size);
        // A block this large always holds a mark, so it can stand for itself exactly.
        let is_certain = size >= 2 * self.rate;
        let first_run = if is_certain { end } else { start } / self.rate;
        let mut marks_inside = 0;
        // A smaller block touches three runs at most.
        let mut marks = (0..4).map(|step| self.in_run(first_run.wrapping_add(step)));
        let next = marks.find(|&mark| {
            marks_inside += u64::from((start..end).contains(&mark));
            mark >= end
        });
        let bytes = if is_certain {
            size
        } else {
            marks_inside * self.rate
        };
        (bytes, next.unwrap_or(0))
    }
}

/// Looks at a timed allocation that `slot` has just counted. Returns the bytes until the next mark.
#[inline(never)]
pub(crate) fn allocated(block: *mut u8, size: usize, slot: Option<&Slot>) -> u64 {
    let size = size as u64;
    let marks = Marks {
        rate: RATE.load(Relaxed),
        seed: mix(SEED.load(Relaxed) ^ slot.map_or(0, |slot| (&raw const *slot).addr() as u64)),
    };
    let start = match slot {
        Some(slot) => slot.counts().bytes.wrapping_sub(size),
        None => SHARED_BYTES.fetch_add(size, Relaxed),
    };
    let (bytes, next_mark) = marks.weigh(start, size);
    let allowance = next_mark.saturating_sub(start.saturating_add(size));
    if bytes == 0 || signals::is_forked_child() {
        return allowance;
    }

    let here = Registers::here();
    let weight = Allocated {
        objects: bytes as f64 / size as f64,
        bytes,
    };
    Samples::with_spare_stack(|samples| {
        let (mut stack, mut depth) = ([0; MAX_DEPTH], 0);
        unwind::walk(here, Readable::above(here), |address| {
            stack[depth] = address;
            depth += 1;
        });
        samples.add_allocation(&stack[..depth], block.addr(), weight);
    });
    allowance
}

/// Call it before the block is free, or another thread's new sample might be taken for it.
#[inline]
pub(crate) fn released(block: *mut u8) {
    // The store's own blocks are never samples, but their hashes can match.
    if may_be_sampled(block) && !Samples::are_held_here() && !signals::is_forked_child() {
        Samples::with_spare_stack(|samples| samples.release(block.addr()));
    }
}

#[inline(always)]
pub(crate) fn may_be_sampled(block: *mut u8) -> bool {
    live_count(block.addr()).load(Relaxed) != 0
}

#[inline(always)]
fn live_count(address: usize) -> &'static AtomicU8 {
    &LIVE_BY_HASH[((address as u32).wrapping_mul(0x9e37_79b1) >> 16) as usize]
}

pub(super) fn watch(address: usize) {
    let count = live_count(address);
    count.store(count.load(Relaxed).saturating_add(1), Relaxed);
}

pub(super) fn unwatch(address: usize) {
    let count = live_count(address);
    // A count that has overflowed is no longer known, and stays up.
    let known = count.load(Relaxed);
    if (1..u8::MAX).contains(&known) {
        count.store(known - 1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Marks;

    /// The estimated bytes of each of `sizes`, allocated in turn as the allocator would do it.
    fn estimate(marks: &Marks, sizes: &[u64], rounds: u64) -> Vec<u64> {
        let mut totals = vec![0; sizes.len()];
        let (mut start, mut next_mark) = (0, 0);
        for _ in 0..rounds {
            for (total, &size) in totals.iter_mut().zip(sizes) {
                if start + size > next_mark {
                    let bytes;
                    (bytes, next_mark) = marks.weigh(start, size);
                    *total += bytes;
                }
                start += size;
            }
        }
        totals
    }

    #[test]
    fn a_pattern_as_long_as_the_rate_is_sampled_fairly() {
        let sizes = [16, 48, 192, 768];
        let totals = estimate(
            &Marks {
                rate: 1024,
                seed: 7,
            },
            &sizes,
            400_000,
        );
        for (total, size) in totals.into_iter().zip(sizes) {
            let ratio = total as f64 / (size * 400_000) as f64;
            assert!((0.96..1.04).contains(&ratio), "{size} bytes: {ratio}");
        }
    }

    #[test]
    fn small_blocks_between_large_ones_are_sampled_fairly() {
        let totals = estimate(
            &Marks {
                rate: 1024,
                seed: 7,
            },
            &[100, 1500, 5000],
            100_000,
        );
        assert!((9_700_000..10_300_000).contains(&totals[0]), "{totals:?}");
        assert!(
            (149_000_000..151_000_000).contains(&totals[1]),
            "{totals:?}"
        );
        assert_eq!(totals[2], 500_000_000);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn rate_one_is_exact(seed: u64, sizes in prop::collection::vec(1..9_u64, 1..9)) {
            let thrice: Vec<u64> = sizes.iter().map(|size| 3 * size).collect();
            prop_assert_eq!(estimate(&Marks { rate: 1, seed }, &sizes, 3), thrice);
        }

        #[test]
        fn the_total_of_small_blocks_is_off_by_less_than_the_rate(
            seed: u64,
            sizes in prop::collection::vec(1..2000_u64, 1..9),
        ) {
            let total: u64 = estimate(&Marks { rate: 1000, seed }, &sizes, 50).iter().sum();
            prop_assert!(total.abs_diff(50 * sizes.iter().sum::<u64>()) < 1000);
        }
    }
}
