//! Notes where each benchmark's code lies, while a worker lists them.
//!
//! A worker has the process to itself, so the outline is the process's.

use std::sync::Mutex;

use testing_b_protocol::outline::{Captures, Outline, Scope};

use crate::{lock, platform};

/// `None` unless this is a listing.
static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);

struct Recorder {
    outline: Outline,
    entry_point: usize,
    depth: usize,
    /// Whether the next scope is known to change nothing that it holds.
    is_next_read_only: bool,
}

/// What leads to all the code of a function or a closure.
#[derive(Clone, Copy, Debug)]
pub struct Code {
    address: usize,
    captures: bool,
}

impl Code {
    /// The code of a function, given as `function as *const ()`.
    pub fn of_function(function: *const ()) -> Self {
        Self {
            address: function.addr(),
            captures: false,
        }
    }

    /// The code of a closure, which its vtable leads to.
    pub fn of_closure<T: ?Sized>(closure: &(dyn FnMut(&mut T) + '_)) -> Self {
        let pointer = std::ptr::from_ref(closure);
        // SAFETY: it is two pointers in some order, and their addresses are valid as numbers.
        let words: [*const (); 2] = unsafe { std::mem::transmute(pointer) };
        Self {
            address: words[usize::from(words[0] == pointer.cast())].addr(),
            captures: size_of_val(closure) > 0,
        }
    }
}

/// Starts an outline, where the system tells where the program lies.
pub(crate) fn begin(has_setup: bool) {
    *lock(&RECORDER) = platform::entry_point().map(|entry_point| Recorder {
        outline: Outline {
            has_setup,
            scopes: Vec::new(),
        },
        entry_point,
        depth: 0,
        is_next_read_only: false,
    });
}

/// Says that `main` runs no code of the user's after all.
pub fn rule_out_setup() {
    if let Some(recorder) = &mut *lock(&RECORDER) {
        recorder.outline.has_setup = false;
    }
}

pub(crate) fn finish() -> Option<Outline> {
    lock(&RECORDER).take().map(|recorder| recorder.outline)
}

/// A scope of the outline, which ends when this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Within(());

/// Begins a scope, within those that have not ended.
pub fn enter(name: &str, code: Code) -> Within {
    if let Some(recorder) = &mut *lock(&RECORDER) {
        let captures = match (
            code.captures,
            std::mem::take(&mut recorder.is_next_read_only),
        ) {
            (false, _) => Captures::Nothing,
            (true, true) => Captures::ReadOnly,
            (true, false) => Captures::Anything,
        };
        recorder.outline.scopes.push(Scope {
            depth: recorder.depth,
            offset: code.address.wrapping_sub(recorder.entry_point) as isize as i64,
            captures,
            name: name.to_owned(),
        });
        recorder.depth += 1;
    }
    Within(())
}

impl Drop for Within {
    fn drop(&mut self) {
        if let Some(recorder) = &mut *lock(&RECORDER) {
            recorder.depth = recorder.depth.saturating_sub(1);
        }
    }
}

/// A promise about the next scope, which ends when this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Lent(());

/// Says that the next scope holds nothing but `function`, and `input` to read.
pub fn lend<F, I: ?Sized>(_function: &F, _input: &I) -> Lent {
    promise(size_of::<F>() == 0, std::any::type_name::<I>());
    Lent(())
}

fn promise(holds_only_input: bool, input: &str) {
    if let Some(recorder) = &mut *lock(&RECORDER) {
        recorder.is_next_read_only = holds_only_input && is_plain_data(input);
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        promise(false, "");
    }
}

/// Whether the type of this name is known to have no cell, lock or raw pointer in it.
fn is_plain_data(name: &str) -> bool {
    const PLAIN: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char str \
        alloc::string::String alloc::vec::Vec alloc::boxed::Box core::option::Option";
    let is_plain = |word: &str| {
        word.bytes().all(|it| it.is_ascii_digit()) || PLAIN.split(' ').any(|it| it == word)
    };
    name.split(['<', '>', '[', ']', '(', ')', '&', ',', ';', ' '])
        .all(is_plain)
}

#[cfg(test)]
mod tests {
    use std::any::type_name;
    use std::cell::Cell;

    use super::is_plain_data;

    #[test]
    fn only_types_that_cannot_change_behind_a_reference_are_plain() {
        assert!(is_plain_data(type_name::<(
            &str,
            Vec<[u8; 4]>,
            Option<String>
        )>()));
        for name in [
            type_name::<Vec<Cell<u8>>>(),
            type_name::<*const u8>(),
            type_name::<&dyn Fn()>(),
            type_name::<std::fs::File>(),
        ] {
            assert!(!is_plain_data(name), "{name}");
        }
    }
}
