//! The live heap and its highest point, for `-metrics=peak`.
//!
//! A peak over all threads needs one shared counter, which is why it is off by default.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// Bytes live above the start of the timed region.
static LEVEL: AtomicI64 = AtomicI64::new(0);
/// All bytes that were allocated while it watched, less those released. No pause or reset changes it.
static LIVE: AtomicI64 = AtomicI64::new(0);
static HIGHEST: AtomicI64 = AtomicI64::new(0);

pub(crate) fn set_watching(on: bool) {
    super::set_gate(super::PEAK, on);
    super::watch_releases(super::PEAK, on);
}

pub(super) fn change(bytes: i64, timed: bool) {
    LIVE.fetch_add(bytes, Relaxed);
    let level = LEVEL.fetch_add(bytes, Relaxed) + bytes;
    if timed && level > HIGHEST.load(Relaxed) {
        HIGHEST.fetch_max(level, Relaxed);
    }
}

pub(crate) fn reset() {
    LEVEL.store(0, Relaxed);
    HIGHEST.store(0, Relaxed);
}

pub(crate) fn level() -> i64 {
    LEVEL.load(Relaxed)
}

/// Goes on after a pause that began at `level_before`. What the pause added is setup and does
/// not count; what it released is no longer live.
pub(crate) fn resume(level_before: i64) {
    LEVEL.store(level().min(level_before).max(0), Relaxed);
}

pub(crate) fn live() -> i64 {
    LIVE.load(Relaxed)
}

/// Makes the peak at least `bytes`.
pub(crate) fn raise(bytes: i64) {
    HIGHEST.fetch_max(bytes, Relaxed);
}

pub(crate) fn highest() -> u64 {
    HIGHEST.load(Relaxed).unsigned_abs()
}
