//! Notes where each benchmark's code lies, while a worker lists them.
//!
//! A worker has the process to itself, so the outline is the process's.

use std::sync::Mutex;

use testing_b_protocol::outline::{Outline, Scope};

use crate::{lock, platform};

/// `None` unless this is a listing.
static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);

struct Recorder {
    outline: Outline,
    entry_point: usize,
    depth: usize,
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
        recorder.outline.scopes.push(Scope {
            depth: recorder.depth,
            offset: code.address.wrapping_sub(recorder.entry_point) as isize as i64,
            captures: code.captures,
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
