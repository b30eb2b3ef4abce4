//! A map for inner loops, where the standard hash would take longer than all the rest.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// A map whose keys are 64 bits.
pub(crate) type WordMap<T> = HashMap<u64, T, BuildHasherDefault<WordHasher>>;

/// Mixes a word with one multiplication. Saved row keys depend on its result.
#[inline]
pub(crate) fn quick_hash(word: u64) -> u64 {
    let product = u128::from(word) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

#[derive(Default)]
pub(crate) struct WordHasher(u64);

impl Hasher for WordHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = u64::from_ne_bytes(bytes.try_into().expect("keys are words"));
    }

    #[inline]
    fn finish(&self) -> u64 {
        quick_hash(self.0)
    }
}
