//! Counts of a column's values, in bounded memory, that merge exactly.

use crate::sort::ordered_bits;

/// What happens when there are more distinct values than room.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overflow {
    /// Values that differ only in their last bits share a bucket.
    Coarsen,
    /// The greatest values are left for a later window.
    Truncate,
}

/// Which values are counted, and in how much room.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    /// The least value that is counted.
    pub low: f64,
    /// The greatest.
    pub high: f64,
    /// The most buckets, which is at least two.
    pub capacity: usize,
    /// How that limit is kept.
    pub overflow: Overflow,
}

/// Neighbouring values. It holds a single one where its ends are equal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bucket {
    /// Its least value.
    pub least: f64,
    /// Its greatest value.
    pub greatest: f64,
    /// How many values it holds.
    pub count: u64,
}

/// The result does not depend on how the values were split into chunks.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueCounts {
    /// How many of a value's last bits do not decide its bucket.
    pub shift: u32,
    /// In ascending order.
    pub buckets: Vec<Bucket>,
}

impl ValueCounts {
    /// Counts the `values` that lie in the window.
    pub fn of(values: &[f64], window: Window) -> Self {
        let is_inside = |value: &f64| (window.low..=window.high).contains(value);
        let mut inside = Vec::from_iter(values.iter().copied().filter(is_inside));
        inside.sort_unstable_by_key(|&value| ordered_bits(value));
        let bucket =
            |run: &[f64]| Bucket { least: run[0], greatest: run[0], count: run.len() as u64 };
        Self::within(inside.chunk_by(f64::eq).map(bucket).collect(), 0, window)
    }

    /// The counts of both sets of values.
    pub fn merge(self, other: Self, window: Window) -> Self {
        let mut buckets = [self.buckets, other.buckets].concat();
        // A stable sort merges two runs in one sweep.
        buckets.sort_by_key(|bucket| ordered_bits(bucket.least));
        Self::within(buckets, self.shift.max(other.shift), window)
    }

    fn within(mut buckets: Vec<Bucket>, mut shift: u32, window: Window) -> Self {
        let differing_bits = |a: &Bucket, b: &Bucket| {
            u64::BITS - (ordered_bits(a.least) ^ ordered_bits(b.least)).leading_zeros()
        };
        if window.overflow == Overflow::Coarsen {
            let mut borders = [0; u64::BITS as usize + 1];
            for pair in buckets.windows(2) {
                borders[differing_bits(&pair[0], &pair[1]) as usize] += 1;
            }
            while borders[shift as usize + 1..].iter().sum::<usize>() >= window.capacity.max(2) {
                shift += 1;
            }
        }
        buckets.dedup_by(|next, kept| {
            let joins = differing_bits(kept, next) <= shift;
            if joins {
                kept.greatest = kept.greatest.max(next.greatest);
                kept.count += next.count;
            }
            joins
        });
        buckets.truncate(window.capacity.max(2));
        buckets.shrink_to_fit();
        Self { shift, buckets }
    }
}

/// Sets a bit for each value. No more are ever set than there are distinct values.
pub fn set_hash_bits(values: &[f64], bits: &mut [u8]) {
    let size = 8 * bits.len() as u128;
    for &value in values.iter().filter(|value| !value.is_nan()) {
        let key = ordered_bits(value);
        let hash = (key ^ key >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let bit = ((u128::from(hash) * size) >> 64) as usize;
        bits[bit / 8] |= 1 << (bit % 8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_merge_to_the_counts_of_the_whole() {
        let mut values = Vec::from_iter((0..900).map(|i| f64::from(i % 400).sin() * 50.0));
        values.extend([f64::NAN, f64::NEG_INFINITY, 0.0, -0.0]);
        for overflow in [Overflow::Coarsen, Overflow::Truncate] {
            let window = Window { low: f64::NEG_INFINITY, high: 40.0, capacity: 30, overflow };
            let whole = ValueCounts::of(&values, window);
            let parts = values.chunks(17).map(|chunk| ValueCounts::of(chunk, window));
            assert_eq!(parts.reduce(|a, b| a.merge(b, window)).as_ref(), Some(&whole));
            assert!((16..=30).contains(&whole.buckets.len()));
            for Bucket { least, greatest, count } in whole.buckets {
                let held = values.iter().filter(|value| (least..=greatest).contains(value));
                assert_eq!(held.count() as u64, count);
            }
        }
    }
}
