//! What differs between processors.

use std::arch::asm;

pub(super) use self::processor::*;

/// The registers that unwinding needs.
#[derive(Clone, Copy)]
pub(crate) struct Registers {
    pub(super) instruction: usize,
    pub(super) stack: usize,
    pub(super) frame: usize,
    /// The return address while it is still in a register, or 0.
    pub(super) link: usize,
}

#[cfg(target_arch = "x86_64")]
mod processor {
    use gimli::{Register, X86_64};

    use super::{Registers, asm};

    pub(crate) const STACK_POINTER: Register = X86_64::RSP;
    pub(crate) const FRAME_POINTER: Register = X86_64::RBP;
    pub(crate) const VENDOR: gimli::Vendor = gimli::Vendor::Default;
    pub(crate) const PUSHED_BY_CALL: u16 = 8;
    pub(crate) const ADDRESS_MASK: usize = usize::MAX;

    impl Registers {
        pub(crate) fn interrupted(context: &libc::ucontext_t) -> Self {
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
}

#[cfg(target_arch = "aarch64")]
mod processor {
    use gimli::{AArch64, Register};

    use super::{Registers, asm};

    pub(crate) const STACK_POINTER: Register = AArch64::SP;
    pub(crate) const FRAME_POINTER: Register = AArch64::X29;
    pub(crate) const VENDOR: gimli::Vendor = gimli::Vendor::AArch64;
    pub(crate) const PUSHED_BY_CALL: u16 = 0;
    /// Pointer authentication signs a return address in its upper bits.
    pub(crate) const ADDRESS_MASK: usize = (1 << 48) - 1;

    impl Registers {
        pub(crate) fn interrupted(context: &libc::ucontext_t) -> Self {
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
                    "adr x0, .", "mov x1, sp", "mov x2, x29", "mov x3, x30",
                    out("x0") instruction, out("x1") stack, out("x2") frame, out("x3") link,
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
}
