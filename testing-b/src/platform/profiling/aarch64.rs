//! aarch64, where a call leaves its return address in the link register.

use std::arch::asm;
use std::ffi::c_void;

use gimli::{AArch64, Register, Vendor};

use super::Registers;

pub(crate) const STACK_POINTER: Register = AArch64::SP;
pub(crate) const FRAME_POINTER: Register = AArch64::X29;
pub(crate) const RETURN_ADDRESS: Register = AArch64::X30;
/// Functions that sign their return address say so in an instruction of this vendor's.
pub(crate) const DWARF_VENDOR: Vendor = Vendor::AArch64;
/// The bytes that a call puts on the stack.
pub(crate) const CALL_BYTES: u8 = 0;

impl Registers {
    pub(super) fn interrupted(context: &libc::ucontext_t) -> Self {
        let machine = &context.uc_mcontext;
        Self {
            instruction: machine.pc as usize,
            stack: machine.sp as usize,
            frame: machine.regs[29] as usize,
            link: machine.regs[30] as usize,
        }
    }

    /// They describe the caller's frame, and hold only until it returns.
    #[inline(always)]
    pub(crate) fn here() -> Self {
        let (instruction, stack, frame, link);
        // SAFETY: it only copies registers.
        unsafe {
            asm!(
                "adr x9, .", "mov x10, sp", "mov x11, x29", "mov x12, x30",
                out("x9") instruction, out("x10") stack, out("x11") frame, out("x12") link,
                options(preserves_flags),
            );
        }
        Self {
            instruction,
            stack,
            frame,
            link,
        }
    }
}

/// The address that a saved return address stands for, without its signature if it has one.
#[inline]
pub(crate) fn code_address(mut saved: usize) -> usize {
    // SAFETY: this is `xpaclri`, which changes only the link register. Older processors skip it.
    unsafe { asm!("hint #7", inout("x30") saved, options(pure, nomem, nostack, preserves_flags)) };
    saved
}

/// Calls `function(argument)` with the stack pointer at `top`.
///
/// # Safety
///
/// `top` must be the end of enough unused memory, and a multiple of 16. The call must be safe.
#[inline]
pub(super) unsafe fn call_on_stack(
    top: *mut u8,
    function: unsafe extern "C" fn(*mut c_void),
    argument: *mut c_void,
) {
    // SAFETY: the callee preserves x20, so the old stack comes back.
    unsafe {
        asm!(
            "mov x20, sp", "mov sp, x1", "blr x2", "mov sp, x20",
            in("x0") argument, in("x1") top, in("x2") function, out("x20") _,
            clobber_abi("C"),
        );
    }
}
