//! Counts allocations in front of a global allocator that is not ours.
//!
//! The linker's `--wrap=NAME` sends each call of `NAME` to `__wrap_NAME`, and gives the original as
//! `__real_NAME`. The command first puts its compiler's own spelling in place of each name.

#![cfg_attr(lto, feature(linkage))]

use std::alloc::{GlobalAlloc, Layout};

// A harness without this cannot say whether it counts already, and then must not count twice.
use testing_b::__private::CountingAlloc;

unsafe extern "Rust" {
    #[link_name = "__real___rust_alloc"]
    fn real_alloc(size: usize, align: usize) -> *mut u8;
    #[link_name = "__real___rust_alloc_zeroed"]
    fn real_alloc_zeroed(size: usize, align: usize) -> *mut u8;
    #[link_name = "__real___rust_realloc"]
    fn real_realloc(block: *mut u8, size: usize, align: usize, new_size: usize) -> *mut u8;
    #[link_name = "__real___rust_dealloc"]
    fn real_dealloc(block: *mut u8, size: usize, align: usize);
}

/// The program's global allocator.
struct Real;

// SAFETY: each method passes its arguments on unchanged.
unsafe impl GlobalAlloc for Real {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract.
        unsafe { real_alloc(layout.size(), layout.align()) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract.
        unsafe { real_alloc_zeroed(layout.size(), layout.align()) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract.
        unsafe { real_realloc(block, layout.size(), layout.align(), new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract.
        unsafe { real_dealloc(block, layout.size(), layout.align()) }
    }
}

const COUNTING: CountingAlloc<Real> = CountingAlloc::new(Real);

#[unsafe(export_name = "__wrap___rust_alloc")]
unsafe fn alloc(size: usize, align: usize) -> *mut u8 {
    // SAFETY: the caller has taken a layout apart, and upholds the contract.
    unsafe { COUNTING.alloc(Layout::from_size_align_unchecked(size, align)) }
}

#[unsafe(export_name = "__wrap___rust_alloc_zeroed")]
unsafe fn alloc_zeroed(size: usize, align: usize) -> *mut u8 {
    // SAFETY: as above.
    unsafe { COUNTING.alloc_zeroed(Layout::from_size_align_unchecked(size, align)) }
}

#[unsafe(export_name = "__wrap___rust_realloc")]
unsafe fn realloc(block: *mut u8, size: usize, align: usize, new_size: usize) -> *mut u8 {
    // SAFETY: as above.
    unsafe {
        COUNTING.realloc(
            block,
            Layout::from_size_align_unchecked(size, align),
            new_size,
        )
    }
}

#[unsafe(export_name = "__wrap___rust_dealloc")]
unsafe fn dealloc(block: *mut u8, size: usize, align: usize) {
    // SAFETY: as above.
    unsafe { COUNTING.dealloc(block, Layout::from_size_align_unchecked(size, align)) }
}

/// LTO hides from the linker all names but those that a crate exports. These export the four, and
/// give way to the allocator's own definitions.
#[cfg(lto)]
mod exported {
    #[linkage = "weak"]
    #[unsafe(export_name = "__rust_alloc")]
    fn alloc(_: usize, _: usize) -> *mut u8 {
        std::process::abort()
    }

    #[linkage = "weak"]
    #[unsafe(export_name = "__rust_alloc_zeroed")]
    fn alloc_zeroed(_: usize, _: usize) -> *mut u8 {
        std::process::abort()
    }

    #[linkage = "weak"]
    #[unsafe(export_name = "__rust_realloc")]
    fn realloc(_: *mut u8, _: usize, _: usize, _: usize) -> *mut u8 {
        std::process::abort()
    }

    #[linkage = "weak"]
    #[unsafe(export_name = "__rust_dealloc")]
    fn dealloc(_: *mut u8, _: usize, _: usize) {
        std::process::abort()
    }
}
