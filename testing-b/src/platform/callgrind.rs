//! Requests to valgrind's callgrind. Outside it, each is a few instructions that do nothing.

use std::ffi::CStr;

/// Valgrind numbers a tool's requests from its two letters.
const FIRST_REQUEST: usize = (b'C' as usize) << 24 | (b'T' as usize) << 16;

/// Has it begin to count, in all threads.
pub(crate) fn begin() {
    request(FIRST_REQUEST + 4, 0);
}

/// Has it write what it has counted to a new file with this label, and start again from zero.
#[inline]
pub(crate) fn dump(label: &CStr) {
    request(FIRST_REQUEST + 3, label.as_ptr() as usize);
}

/// Valgrind knows a request by four rotations that add up to none.
#[inline]
fn request(number: usize, argument: usize) {
    let words = [number, argument, 0, 0, 0, 0];
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instructions change only the flags. Valgrind reads `words`, and answers in `rdx`.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(),
            inout("rdx") 0_usize => _,
            options(nostack),
        );
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instructions change nothing. Valgrind reads `words`, and answers in `x3`.
    unsafe {
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") words.as_ptr(),
            inout("x3") 0_usize => _,
            options(nostack),
        );
    }
    let _ = words;
}
