//! Walks a stack, in a way that is safe in a signal handler and quick enough for the allocator.
//!
//! The system's unwinder takes locks, and crashes when it interrupts itself. This one looks up
//! rules that were worked out beforehand, and asks the kernel before it reads a page.

mod rules;

use std::cell::Cell;
use std::ptr;

pub(super) use self::rules::Rules;
use self::rules::{Base, Rule};
use super::modules;
use crate::platform::profiling::stacks::{self, is_readable};
use crate::platform::profiling::{Registers, processor};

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
pub(super) fn walk(mut at: Registers, mut readable: Readable, mut visit: impl FnMut(usize)) {
    let root = ROOT.get();
    visit(at.instruction);
    // Code without rules is most often a stub that has just been called.
    let mut rule = rule_at(at.instruction).unwrap_or(Rule::AT_ENTRY);
    for _ in 1..MAX_DEPTH {
        let Some(caller) = step(at, rule, &mut readable) else {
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
    let mut saved = |offset: i16, register: usize| match offset {
        0 => Some(register),
        _ => readable.word_at(stack.checked_add_signed(offset.into())?),
    };
    let return_address = saved(rule.return_address_at, at.link)?;
    Some(Registers {
        instruction: processor::code_address(return_address).checked_sub(1)?,
        stack,
        frame: saved(rule.frame_pointer_at, at.frame)?,
        // The call has overwritten the caller's.
        link: 0,
    })
}

/// Adjacent pages of a stack that are known to be readable.
///
/// Rules can be wrong for a few instructions, as when a panic lands or a coroutine switches stacks.
/// That must cost the rest of one sample and not the process. What one walk learns is not kept for
/// the next, since a coroutine's stack may be unmapped in between.
pub(super) struct Readable {
    start: usize,
    end: usize,
}

impl Readable {
    pub(super) const NOTHING: Self = Self { start: 0, end: 0 };

    /// What lies above `at`, if that is on the thread's own stack. Not for a signal handler.
    pub(super) fn above(at: Registers) -> Self {
        thread_local!(static OWN_STACK: Cell<Option<(usize, usize)>> = const { Cell::new(None) });
        let (bottom, top) = OWN_STACK.get().unwrap_or_else(|| {
            let stack = stacks::own_stack();
            (stack.start, stack.end)
        });
        OWN_STACK.set(Some((bottom, top)));
        if !(bottom..top).contains(&at.stack) {
            return Self::NOTHING;
        }
        Self {
            start: at.stack - at.stack % PAGE,
            end: top - top % PAGE,
        }
    }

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_mapped_memory_is_read() {
        let word = 73_847_363_usize;
        let mut readable = Readable::NOTHING;
        let address = (&raw const word).expose_provenance();
        assert_eq!(readable.word_at(address), Some(word));
        for wild in [0, 8, PAGE, address + 1, 1 << 62, usize::MAX - 7] {
            assert_eq!(readable.word_at(wild), None, "{wild:#x}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_registers_give_a_stack(offset: usize, frame: usize, link: usize, stack: Option<usize>, junk: [usize; 32]) {
            modules::refresh();
            let code = &modules::all().next().unwrap().code;
            let junk = junk.map(|word| code.start + word % code.len());
            let at = Registers {
                instruction: code.start + offset % code.len(),
                stack: stack.unwrap_or(junk.as_ptr().expose_provenance()),
                frame,
                link,
            };
            let mut depth = 0;
            walk(at, Readable::NOTHING, |_| depth += 1);
            prop_assert!((1..=MAX_DEPTH).contains(&depth));
        }
    }
}
