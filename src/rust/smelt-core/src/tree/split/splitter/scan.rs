//! The plain search: sort one column, and move its samples left one by one.

use super::keys::NodeKeys;
use crate::sort::{keyed, unkeyed, RadixSorter};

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
