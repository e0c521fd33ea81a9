//! The counters: one slot a thread, reused after the thread ends.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// Room for the largest pool and as many threads again. Unused slots are never paged in.
const CAPACITY: usize = 8192;

static SLOTS: [Slot; CAPACITY] = [const { Slot::new() }; CAPACITY];
static SLOTS_EVER_USED: AtomicUsize = AtomicUsize::new(0);
/// For threads that are ending, or that found no free slot.
static SHARED: Slot = Slot::new();

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counts {
    pub(crate) allocs: u64,
    pub(crate) bytes: u64,
}

impl Counts {
    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            allocs: self.allocs.wrapping_sub(earlier.allocs),
            bytes: self.bytes.wrapping_sub(earlier.bytes),
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            allocs: self.allocs.wrapping_add(other.allocs),
            bytes: self.bytes.wrapping_add(other.bytes),
        }
    }
}

/// Aligned to a pair of cache lines, which some processors fetch together.
#[repr(align(128))]
pub(crate) struct Slot {
    allocs: AtomicU64,
    bytes: AtomicU64,
    taken: AtomicBool,
}

impl Slot {
    const fn new() -> Self {
        Self {
            allocs: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
            taken: AtomicBool::new(false),
        }
    }

    pub(super) fn claim() -> Option<&'static Self> {
        let index = SLOTS
            .iter()
            .position(|slot| !slot.taken.load(Relaxed) && !slot.taken.swap(true, Acquire))?;
        SLOTS_EVER_USED.fetch_max(index + 1, Relaxed);
        Some(&SLOTS[index])
    }

    /// The counts stay, and the next owner adds to them.
    pub(super) fn release(&self) {
        self.taken.store(false, Release);
    }

    #[inline(always)]
    pub(super) fn add_as_owner(&self, size: usize) {
        self.allocs
            .store(self.allocs.load(Relaxed).wrapping_add(1), Relaxed);
        self.bytes
            .store(self.bytes.load(Relaxed).wrapping_add(size as u64), Relaxed);
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts {
            allocs: self.allocs.load(Relaxed),
            bytes: self.bytes.load(Relaxed),
        }
    }
}

pub(super) fn add_shared(size: usize) {
    SHARED.allocs.fetch_add(1, Relaxed);
    SHARED.bytes.fetch_add(size as u64, Relaxed);
}

/// Everything counted so far, over all threads.
pub(crate) fn total() -> Counts {
    let used = &SLOTS[..SLOTS_EVER_USED.load(Relaxed)];
    used.iter()
        .map(Slot::counts)
        .fold(SHARED.counts(), Counts::plus)
}
