//! The plain search: sort one column, and move its samples left one by one.

use super::keys::NodeKeys;
use crate::sort::{keyed, unkeyed, RadixSorter};
use crate::tree::split::best::BestThreshold;
use crate::tree::split::criterion::residuals::balance;
use crate::tree::split::monotone::Direction;

/// Sorts one lane at a time, with reusable buffers.
#[derive(Debug, Default)]
pub(crate) struct LaneSorter {
    entries: Vec<u64>,
    sorter: RadixSorter,
}

impl LaneSorter {
    /// A function from a place in the order to the key and the position of the sample there.
    pub(crate) fn sort(
        &mut self,
        keys: &NodeKeys,
        lane: usize,
    ) -> impl Fn(usize) -> (u32, usize) + '_ {
        let (low, positioned) = (keys.low[lane], keys.entries.iter().enumerate());
        self.entries.clear();
        self.entries.extend(positioned.map(|(position, keys)| keyed(keys.0[lane] - low, position)));
        self.sorter.sort(&mut self.entries, keys.high[lane] - low);
        let entries = &self.entries[..];
        move |index| unkeyed(entries[index] + keyed(low, 0))
    }
}

/// Offers the thresholds in the order of `entry` whose sides' means follow the `direction`.
pub(crate) fn scan_monotone(
    moments: &[[f64; 2]],
    min_leaf: usize,
    direction: Direction,
    entry: impl Fn(usize) -> (u32, usize),
    lane: usize,
    best: &mut BestThreshold,
) {
    let total: f64 = moments.iter().map(|moments| moments[0]).sum();
    let (mut weight, mut residual) = (0.0, 0.0);
    for index in 0..moments.len() - min_leaf {
        let (key, position) = entry(index);
        (weight, residual) = (weight + moments[position][0], residual + moments[position][1]);
        let is_ordered =
            if direction == Direction::Rising { residual < 0.0 } else { residual > 0.0 };
        if is_ordered && index + 1 >= min_leaf && key != entry(index + 1).0 {
            best.offer(residual * residual / balance(weight, total), lane, key);
        }
    }
}
