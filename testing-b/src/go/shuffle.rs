//! The order that `-shuffle` gives.

/// A Fisher-Yates shuffle. The generator is written out here so that a seed keeps its order in every
/// release, which a library would not promise.
pub(crate) fn shuffle<T>(items: &mut [T], seed: i64) {
    let mut state = seed as u64;
    for last in (1..items.len()).rev() {
        items.swap(last, (split_mix(&mut state) % (last as u64 + 1)) as usize);
    }
}

/// The next number of the SplitMix64 generator.
fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
