//! Work whose allocations show which code was on the clock.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Makes one allocation of `bytes`.
pub fn allocate(bytes: usize) {
    black_box(Vec::<u8>::with_capacity(bytes));
}

/// Allocates so many bytes when it is dropped.
pub struct Dropped(pub usize);

impl Drop for Dropped {
    fn drop(&mut self) {
        allocate(self.0);
    }
}

static ALIVE: AtomicU64 = AtomicU64::new(0);

/// An input of which only so many may exist at once.
pub struct Scarce(());

impl Scarce {
    pub fn one_of(limit: u64) -> Self {
        assert!(ALIVE.fetch_add(1, Relaxed) < limit, "too many inputs");
        Self(())
    }
}

impl Drop for Scarce {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}
