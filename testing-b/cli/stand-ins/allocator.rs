//! The counting allocator of an adopted suite.
//!
//! It is a crate of its own because a program can have only one global allocator: the command
//! links it in, and leaves it out of a suite that declares another.

use std::alloc::{GlobalAlloc, Layout, System};

use testing_b::CountingAlloc;

/// The system's allocator behind a call, as it is in a program that declares none. A suite's own is
/// behind one too, so counting costs the same whichever a side has.
struct OutOfLine;

// SAFETY: each method passes its arguments on unchanged.
unsafe impl GlobalAlloc for OutOfLine {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract.
        unsafe { System.alloc(layout) }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract.
        unsafe { System.realloc(block, layout, new_size) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAlloc<OutOfLine> = CountingAlloc::new(OutOfLine);
