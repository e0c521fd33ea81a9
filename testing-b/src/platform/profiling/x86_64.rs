//! x86-64, where a call pushes its return address.

use std::arch::asm;
use std::ffi::c_void;

use gimli::{Register, Vendor, X86_64};

use super::Registers;

pub(crate) const STACK_POINTER: Register = X86_64::RSP;
pub(crate) const FRAME_POINTER: Register = X86_64::RBP;
pub(crate) const RETURN_ADDRESS: Register = X86_64::RA;
pub(crate) const DWARF_VENDOR: Vendor = Vendor::Default;
/// The bytes that a call puts on the stack.
pub(crate) const CALL_BYTES: u8 = 8;

impl Registers {
    pub(super) fn interrupted(context: &libc::ucontext_t) -> Self {
        let register = |index: libc::c_int| context.uc_mcontext.gregs[index as usize] as usize;
        Self {
            instruction: register(libc::REG_RIP),
            stack: register(libc::REG_RSP),
            frame: register(libc::REG_RBP),
            link: 0,
        }
    }

    /// They describe the caller's frame, and hold only until it returns.
    #[inline(always)]
    pub(crate) fn here() -> Self {
        let (instruction, stack, frame);
        // SAFETY: it only copies registers.
        unsafe {
            asm!(
                "mov rdx, rbp", "mov rcx, rsp", "lea rax, [rip - 7]",
                out("rax") instruction, out("rcx") stack, out("rdx") frame,
                options(preserves_flags),
            );
        }
        Self {
            instruction,
            stack,
            frame,
            link: 0,
        }
    }
}

/// The address that a saved return address stands for.
#[inline]
pub(crate) fn code_address(saved: usize) -> usize {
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
    // SAFETY: the callee preserves r12, so the old stack comes back.
    unsafe {
        asm!(
            "mov r12, rsp", "mov rsp, rsi", "call rdx", "mov rsp, r12",
            in("rdi") argument, in("rsi") top, in("rdx") function, out("r12") _,
            clobber_abi("C"),
        );
    }
}
