//! The registers that unwinding needs, and where a walk gets them.

use std::arch::asm;

#[derive(Clone, Copy)]
pub(crate) struct Registers {
    pub(super) instruction: usize,
    pub(super) stack: usize,
    pub(super) frame: usize,
}

impl Registers {
    pub(crate) fn interrupted(context: &libc::ucontext_t) -> Self {
        let register = |index: libc::c_int| context.uc_mcontext.gregs[index as usize] as usize;
        Self {
            instruction: register(libc::REG_RIP),
            stack: register(libc::REG_RSP),
            frame: register(libc::REG_RBP),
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
        }
    }
}
