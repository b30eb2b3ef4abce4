//! Sorting eight short columns at once, one in each vector lane.

use std::sync::OnceLock;

use crate::simd::{vectorized, LANES};

/// The low bits of an entry hold its row's position in the node; its key is above.
pub(crate) const POSITION_BITS: u32 = 8;

/// The most rows that a network sorts.
pub(crate) const MAX_ROWS: usize = 1 << POSITION_BITS;

/// One entry of each column.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Entries(pub(crate) [u32; LANES]);

/// Sorts the first `len` entries of every lane, without a branch on the data.
pub(crate) fn sort_lanes(entries: &mut [Entries; MAX_ROWS], len: usize) {
    static NETWORKS: [OnceLock<Vec<[u8; 2]>>; MAX_ROWS + 1] =
        [const { OnceLock::new() }; MAX_ROWS + 1];
    let network = NETWORKS[len].get_or_init(|| merge_exchange(len));
    vectorized!(exchange(entries, network));
}

#[inline(always)]
fn exchange(entries: &mut [Entries; MAX_ROWS], network: &[[u8; 2]]) {
    for &[first, second] in network {
        let (a, b) = (entries[usize::from(first)].0, entries[usize::from(second)].0);
        let (mut low, mut high) = (a, b);
        for lane in 0..LANES {
            low[lane] = a[lane].min(b[lane]);
            high[lane] = a[lane].max(b[lane]);
        }
        entries[usize::from(first)].0 = low;
        entries[usize::from(second)].0 = high;
    }
}

/// The comparisons of Batcher's merge exchange sort, which suits any length.
fn merge_exchange(len: usize) -> Vec<[u8; 2]> {
    let mut pairs = Vec::new();
    let top = len.next_power_of_two() / 2;
    let mut stride = top;
    while stride > 0 {
        let (mut span, mut phase, mut distance) = (top, 0, stride);
        while distance > 0 {
            let firsts = (0..len - distance).filter(|first| first & stride == phase);
            pairs.extend(firsts.map(|first| [first as u8, (first + distance) as u8]));
            (distance, span, phase) = (span - stride, span / 2, stride);
        }
        stride /= 2;
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn every_length_sorts() {
        let mut rng = stream(1, Purpose::Start, 0);
        for len in 0..=MAX_ROWS {
            let mut entries = [Entries::default(); MAX_ROWS];
            entries.fill_with(|| Entries(std::array::from_fn(|_| below(&mut rng, 500) as u32)));
            sort_lanes(&mut entries, len);
            for lane in 0..LANES {
                assert!(entries[..len].is_sorted_by_key(|entry| entry.0[lane]), "length {len}");
            }
        }
    }
}
