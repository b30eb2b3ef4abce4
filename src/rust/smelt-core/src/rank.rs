//! Exact ranks of doubles.

use crate::simd::extremes;
use crate::sort::{keyed, ordered_bits, unkeyed, RadixSorter};

/// Ranks one column after another, reusing its buffers.
#[derive(Debug, Default)]
pub(crate) struct Ranker {
    /// Each row's rank among the distinct values, from 1. A missing value has 0.
    pub(crate) ranks: Vec<u32>,
    entries: Vec<u64>,
    sorter: RadixSorter,
}

impl Ranker {
    /// The rows that have a value, in ascending order of it.
    pub(crate) fn order(&self) -> impl Iterator<Item = u32> + '_ {
        self.entries.iter().map(|&entry| entry as u32)
    }

    /// Sorts on a short key that grows with the value, then settles the few
    /// runs that it cannot tell apart. Returns the number of distinct values.
    pub(crate) fn rank(&mut self, values: &[f64]) -> u32 {
        self.ranks.clear();
        self.ranks.resize(values.len(), 0);
        let max_key = (values.len() as u64 * 64).next_power_of_two().min(1 << 32) - 1;
        let (low, high) = extremes(values);
        let stretch = max_key as f64 / (high - low);
        self.entries.clear();
        for (row, &value) in values.iter().enumerate() {
            if !value.is_nan() {
                // Without a finite range every key is the same, and the second sort does it all.
                let key = (((value - low) * stretch) as u32).min(max_key as u32);
                self.entries.push(keyed(key, row));
            }
        }
        self.sorter.sort(&mut self.entries, max_key as u32);

        let value_of = |&entry: &u64| values[unkeyed(entry).1];
        let mut rank = 0;
        for run in self.entries.chunk_by_mut(|&a, &b| unkeyed(a).0 == unkeyed(b).0) {
            if let [only] = run {
                rank += 1;
                self.ranks[unkeyed(*only).1] = rank;
                continue;
            }
            run.sort_unstable_by_key(|entry| ordered_bits(value_of(entry)));
            let mut previous = f64::NAN;
            for entry in &*run {
                rank += u32::from(value_of(entry) != previous);
                previous = value_of(entry);
                self.ranks[unkeyed(*entry).1] = rank;
            }
        }
        rank
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks_of(values: &[f64]) -> Vec<u32> {
        let mut ranker = Ranker::default();
        ranker.rank(values);
        ranker.ranks
    }

    #[test]
    fn ranks_are_exact_at_every_scale() {
        let (inf, next) = (f64::INFINITY, 1.0 + f64::EPSILON);
        assert_eq!(ranks_of(&[next, 1.0, f64::NAN, -0.0, 0.0, 1e300]), [3, 2, 0, 1, 1, 4]);
        assert_eq!(ranks_of(&[inf, -inf, 0.0, inf]), [3, 1, 2, 3]);
        assert_eq!(ranks_of(&[f64::MAX, f64::MIN, 0.0]), [3, 1, 2]);
        assert_eq!(ranks_of(&[1e-323, 0.0, 5e-324]), [3, 1, 2]);
    }
}
