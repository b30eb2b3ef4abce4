//! Sorting of integer keys.

/// Below this length a comparison sort beats counting.
const RADIX_MIN: usize = 96;

/// A key in the high half and a position in the low half.
#[inline(always)]
pub(crate) fn keyed(key: u32, position: usize) -> u64 {
    u64::from(key) << 32 | position as u64
}

/// The key and position that [`keyed`] joined.
#[inline(always)]
pub(crate) fn unkeyed(entry: u64) -> (u32, usize) {
    ((entry >> 32) as u32, entry as u32 as usize)
}

/// Sorts [`keyed`] entries, with reusable buffers.
#[derive(Debug, Default)]
pub(crate) struct RadixSorter {
    spare: Vec<u64>,
    starts: Vec<u32>,
}

impl RadixSorter {
    /// Sorts entries that are in order of position and have keys up to `max_key`.
    pub(crate) fn sort(&mut self, entries: &mut Vec<u64>, max_key: u32) {
        if entries.len() < RADIX_MIN {
            return entries.sort_unstable();
        }
        let key_bits = (u32::BITS - max_key.leading_zeros()).max(1);
        let passes = key_bits.div_ceil(entries.len().ilog2().min(11));
        let digit_bits = key_bits.div_ceil(passes);
        let mask = (1_usize << digit_bits) - 1;
        self.spare.resize(entries.len(), 0);
        for pass in 0..passes {
            let digit = |entry: u64| (entry >> (32 + pass * digit_bits)) as usize & mask;
            self.starts.clear();
            self.starts.resize(mask + 1, 0);
            let (starts, spare) = (&mut self.starts[..=mask], &mut self.spare[..]);
            for &entry in entries.iter() {
                starts[digit(entry)] += 1;
            }
            let mut total = 0;
            for start in starts.iter_mut() {
                total += std::mem::replace(start, total);
            }
            for &entry in entries.iter() {
                let start = &mut starts[digit(entry)];
                spare[*start as usize] = entry;
                *start += 1;
            }
            std::mem::swap(entries, &mut self.spare);
        }
    }
}

/// An integer that sorts as `value` does, with both zeros alike.
#[inline(always)]
pub(crate) fn ordered_bits(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// The value whose [`ordered_bits`] these are.
#[inline(always)]
pub(crate) fn from_ordered_bits(bits: u64) -> f64 {
    f64::from_bits(bits ^ (((!bits as i64 >> 63) as u64) | 1 << 63))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn radix_sort_matches_a_comparison_sort() {
        let mut rng = stream(1, Purpose::Start, 0);
        for (len, max_key) in [(5, 9), (300, 0), (300, 70_000), (5000, u32::MAX)] {
            let mut draw = |position| keyed(below(&mut rng, max_key as usize + 1) as u32, position);
            let mut entries: Vec<u64> = (0..len).map(&mut draw).collect();
            let mut expected = entries.clone();
            expected.sort_unstable();
            RadixSorter::default().sort(&mut entries, max_key);
            assert_eq!(entries, expected);
        }
    }
}
