//! The `black_box` of the harnesses that are older than the standard library's.

use std::mem::ManuallyDrop;

/// Hides a value by a volatile read. The compiler still knows that nothing else changes, so code
/// around it compiles otherwise than around [`std::hint::black_box`].
pub fn black_box<T>(value: T) -> T {
    let value = ManuallyDrop::new(value);
    // SAFETY: the value is valid, and the copy is the only one that is dropped.
    unsafe { (&raw const *value).read_volatile() }
}
