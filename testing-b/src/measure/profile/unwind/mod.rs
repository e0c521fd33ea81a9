//! Walks a stack, in a way that is safe in a signal handler and quick enough for the allocator.
//!
//! The system's unwinder takes locks, and crashes when it interrupts itself. This one looks up
//! rules that were worked out beforehand, and asks the kernel before it reads a page.

mod registers;
mod rules;

use std::cell::Cell;
use std::ptr;

pub(super) use self::registers::Registers;
pub(super) use self::rules::Rules;
use self::rules::{Base, Rule};
use super::modules;

pub(super) const MAX_DEPTH: usize = 128;
/// No page is smaller.
const PAGE: usize = 4096;

// An address in the frame from which the harness called the benchmark.
thread_local!(static ROOT: Cell<usize> = const { Cell::new(0) });

/// Ends this thread's stacks here, above the frames of the harness and rayon. `user_code` must not
/// unwind.
#[inline]
pub(crate) fn as_root<T>(user_code: impl FnOnce() -> T) -> T {
    let outer = ROOT.get();
    ROOT.set((&raw const outer).addr());
    let answer = user_code();
    ROOT.set(outer);
    answer
}

/// Visits an address in each frame, innermost first and [`MAX_DEPTH`] at most. For a caller it lies
/// in the call instruction, since the return address may belong to the next line.
#[inline]
pub(super) fn walk(mut at: Registers, readable: &mut Readable, mut visit: impl FnMut(usize)) {
    let root = ROOT.get();
    visit(at.instruction);
    // Code without rules is most often a stub that has just been called.
    let mut rule = rule_at(at.instruction).unwrap_or(Rule::AT_ENTRY);
    for _ in 1..MAX_DEPTH {
        let Some(caller) = step(at, rule, readable) else {
            return;
        };
        if (at.stack..caller.stack).contains(&root) {
            return;
        }
        let Some(callers_rule) = rule_at(caller.instruction) else {
            return;
        };
        visit(caller.instruction);
        (at, rule) = (caller, callers_rule);
    }
}

#[inline]
fn rule_at(address: usize) -> Option<Rule> {
    let module = modules::loaded_at(address)?;
    module.rules.at(address - module.code.start)
}

#[inline]
fn step(at: Registers, rule: Rule, readable: &mut Readable) -> Option<Registers> {
    let base = match rule.base {
        Base::Stack => at.stack,
        Base::Frame => at.frame,
        Base::Outermost => return None,
    };
    let stack = base.checked_add(rule.frame_size as usize)?;
    if stack < at.stack {
        return None;
    }
    let return_address = readable.word_at(stack.checked_sub(size_of::<usize>())?)?;
    let frame = match rule.frame_pointer_at {
        0 => at.frame,
        offset => readable.word_at(stack.checked_add_signed(offset.into())?)?,
    };
    Some(Registers {
        instruction: return_address.checked_sub(1)?,
        stack,
        frame,
    })
}

/// Adjacent pages of a stack that are known to be readable.
///
/// Rules can be wrong for a few instructions, as when a panic lands or a coroutine switches stacks.
/// That must cost the rest of one sample and not the process.
#[derive(Clone, Copy, Default)]
pub(super) struct Readable {
    start: usize,
    end: usize,
}

impl Readable {
    pub(super) const NOTHING: Self = Self { start: 0, end: 0 };

    #[inline]
    fn word_at(&mut self, address: usize) -> Option<usize> {
        let is_valid = address.is_multiple_of(align_of::<usize>())
            && ((self.start..self.end).contains(&address) || self.admit(address));
        // SAFETY: the word is aligned and its page readable. It belongs to no Rust object.
        is_valid.then(|| unsafe { ptr::read_volatile(address as *const usize) })
    }

    #[cold]
    fn admit(&mut self, address: usize) -> bool {
        /// A gap of this many pages is checked, so that a large frame does not split the range.
        const BRIDGE: usize = 256 * PAGE;
        let page = address - address % PAGE;
        if !is_readable(page) {
            return false;
        }
        let (start, end) = (self.start.min(page), self.end.max(page + PAGE));
        let gap = self.end.min(page + PAGE)..self.start.max(page);
        *self = if gap.len() <= BRIDGE && gap.step_by(PAGE).all(is_readable) {
            Self { start, end }
        } else {
            Self {
                start: page,
                end: page + PAGE,
            }
        };
        true
    }
}

/// The kernel reads the new signal mask before it rejects the operation, so the error tells.
fn is_readable(page: usize) -> bool {
    const NO_OPERATION: libc::c_long = -1;
    const MASK_BYTES: usize = 8;
    // SAFETY: the kernel checks the address, and with an invalid operation it changes nothing.
    // `errno` is this thread's, and gets back the value that the benchmark may still want.
    unsafe {
        let errno = libc::__errno_location();
        let before = errno.replace(0);
        libc::syscall(
            libc::SYS_rt_sigprocmask,
            NO_OPERATION,
            page,
            0_usize,
            MASK_BYTES,
        );
        errno.replace(before) == libc::EINVAL
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_mapped_memory_is_read() {
        let word = 73_847_363_usize;
        let mut readable = Readable::default();
        let address = (&raw const word).expose_provenance();
        assert_eq!(readable.word_at(address), Some(word));
        for wild in [0, 8, PAGE, address + 1, 1 << 62, usize::MAX - 7] {
            assert_eq!(readable.word_at(wild), None, "{wild:#x}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_registers_give_a_stack(offset: usize, frame: usize, stack: Option<usize>, junk: [usize; 32]) {
            modules::refresh();
            let code = &modules::all().next().unwrap().code;
            let junk = junk.map(|word| code.start + word % code.len());
            let at = Registers {
                instruction: code.start + offset % code.len(),
                stack: stack.unwrap_or(junk.as_ptr().expose_provenance()),
                frame,
            };
            let mut depth = 0;
            walk(at, &mut Readable::default(), |_| depth += 1);
            prop_assert!((1..=MAX_DEPTH).contains(&depth));
        }
    }
}
