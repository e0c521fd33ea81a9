//! Quick hashing of addresses, since heap samples are stored on the benchmark's time.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

pub(super) type QuickMap<K, V> = HashMap<K, V, BuildHasherDefault<QuickHasher>>;

/// Spreads each bit of `word` over the whole answer.
#[inline]
pub(super) fn mix(word: u64) -> u64 {
    let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[derive(Default)]
pub(super) struct QuickHasher(u64);

impl Hasher for QuickHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().copied().map(u64::from_ne_bytes);
        let all = words.chain(rest.iter().copied().map(u64::from));
        self.0 = all.fold(self.0, |state, word| mix(state ^ word));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
