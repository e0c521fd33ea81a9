//! What the allocator knows about the calling thread.

use std::cell::Cell;
use std::marker::PhantomData;

use super::slots::{self, Counts, Slot};
use super::unlikely;

/// A value that the gate never has.
const NO_GATE: u8 = u8::MAX;

thread_local! {
    // No destructor, so it is readable while the thread starts and ends.
    static LOCAL: Local = const {
        Local {
            quick: Cell::new(None),
            plain_gate: Cell::new(NO_GATE),
            quick_gate: Cell::new(NO_GATE),
            allowance: Cell::new(0),
            slot: Cell::new(None),
            has_asked_for_slot: Cell::new(false),
            counted: Cell::new(true),
            probes: Cell::new(0),
            probed: Cell::new(Counts { allocs: 0, bytes: 0 }),
        }
    };
    static RELEASE_AT_EXIT: ReleaseAtExit = const { ReleaseAtExit };
}

struct Local {
    /// The slot, unless something here needs the slow path.
    quick: Cell<Option<&'static Slot>>,
    /// `quick_gate` if the allowance has no end, so that it need not be kept. Otherwise [`NO_GATE`].
    plain_gate: Cell<u8>,
    /// The open gate that `allowance` was given under. [`NO_GATE`] whenever `quick` is `None`.
    quick_gate: Cell<u8>,
    /// The bytes that may be counted before the slow path has to look again. It is how
    /// `-memprofile` finds its next sample.
    allowance: Cell<u64>,
    slot: Cell<Option<&'static Slot>>,
    has_asked_for_slot: Cell<bool>,
    counted: Cell<bool>,
    probes: Cell<u32>,
    probed: Cell<Counts>,
}

impl Local {
    fn change<T>(edit: impl FnOnce(&Self) -> T) -> T {
        LOCAL.with(|local| {
            let answer = edit(local);
            let is_plain = local.counted.get() && local.probes.get() == 0;
            local.quick.set(local.slot.get().filter(|_| is_plain));
            if local.quick.get().is_none() {
                local.plain_gate.set(NO_GATE);
                local.quick_gate.set(NO_GATE);
            }
            answer
        })
    }
}

struct ReleaseAtExit;

impl Drop for ReleaseAtExit {
    fn drop(&mut self) {
        if let Some(slot) = Local::change(|local| local.slot.take()) {
            slot.release();
        }
    }
}

#[inline(always)]
pub(super) fn quick_slot() -> Option<&'static Slot> {
    LOCAL.with(|local| local.quick.get())
}

/// Returns whether it counted the allocation, or `None` if there is no allowance under `gate`.
#[inline(always)]
pub(super) fn count_within_allowance(gate: u8, size: usize) -> Option<bool> {
    LOCAL.with(|local| {
        if gate != local.plain_gate.get() {
            unlikely();
            if gate != local.quick_gate.get() {
                return None;
            }
            let (left, is_overdrawn) = local.allowance.get().overflowing_sub(size as u64);
            local.allowance.set(left);
            if is_overdrawn {
                return Some(false);
            }
        }
        // SAFETY: only `change` writes `quick`, and with `None` it sets both gates to `NO_GATE`.
        unsafe { local.quick.get().unwrap_unchecked() }.add_as_owner(size);
        Some(true)
    })
}

/// Lets the quick path count `bytes` more while the gate stays as it is. `u64::MAX` is no limit.
pub(super) fn allow(gate: Option<u8>, bytes: u64) {
    Local::change(|local| {
        local
            .plain_gate
            .set(gate.filter(|_| bytes == u64::MAX).unwrap_or(NO_GATE));
        local.quick_gate.set(gate.unwrap_or(NO_GATE));
        local.allowance.set(bytes);
    });
}

pub(super) fn slot() -> Option<&'static Slot> {
    LOCAL.with(|local| local.slot.get())
}

pub(crate) fn is_counted() -> bool {
    LOCAL.with(|local| local.counted.get())
}

/// Counts one allocation, and returns whether it was the benchmark's and not the harness's.
pub(super) fn count(size: usize, timed: bool) -> bool {
    Local::change(|local| {
        let is_alive = || !cfg!(frees_slots) || RELEASE_AT_EXIT.try_with(|_| ()).is_ok();
        if !local.has_asked_for_slot.replace(true) && is_alive() {
            local.slot.set(Slot::claim());
        }
        if local.probes.get() > 0 {
            local.probed.set(local.probed.get().plus(Counts {
                allocs: 1,
                bytes: size as u64,
            }));
        }
        if timed && local.counted.get() {
            match local.slot.get() {
                Some(slot) => slot.add_as_owner(size),
                None => slots::add_shared(size),
            }
        }
        local.counted.get()
    })
}

/// A running total of what this thread has allocated on the clock.
pub(crate) fn own_counts() -> Counts {
    slot().map(Slot::counts).unwrap_or_default()
}

/// Marks this thread's allocations as the harness's own, until it is dropped.
pub(crate) struct Scope {
    was_counted: bool,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Scope {
    pub(crate) fn uncounted() -> Self {
        let was_counted = Local::change(|local| local.counted.replace(false));
        Self {
            was_counted,
            stays_on_its_thread: PhantomData,
        }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        Local::change(|local| local.counted.set(self.was_counted));
    }
}

/// Counts this thread's allocations while it lives, whether or not a timer runs.
pub(crate) struct Probe {
    at_start: Counts,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Probe {
    pub(crate) fn start() -> Self {
        let at_start = Local::change(|local| {
            local.probes.set(local.probes.get() + 1);
            local.probed.get()
        });
        Self {
            at_start,
            stays_on_its_thread: PhantomData,
        }
    }

    pub(crate) fn counts(&self) -> Counts {
        LOCAL.with(|local| local.probed.get()).since(self.at_start)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        Local::change(|local| local.probes.set(local.probes.get() - 1));
    }
}
