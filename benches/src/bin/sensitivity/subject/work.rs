//! Two workloads whose cost is proportional to `steps`, so that a change has a known true size.

use std::hint::black_box;

/// A chain of multiplications, each of which waits for the last.
pub(crate) fn compute(steps: u64) -> u64 {
    let mut state = black_box(1_u64);
    for _ in 0..black_box(steps) * 10 {
        state = (state ^ (state >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    state
}

/// Formats numbers into strings that all live until the caller drops them.
pub(crate) fn allocate(steps: u64) -> Vec<String> {
    let numbers = 1_000_000..1_000_000 + black_box(steps);
    numbers.map(|number| format!("item-{number}")).collect()
}
