//! Small nodes, whose columns are sorted eight at once, one in each SIMD lane.

use std::sync::OnceLock;

use super::keys::gather_positioned;
use crate::simd::{across_lanes, HALF, LANES};
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{BestThreshold, Condition, KeyOrder, Missing, Split};
use crate::tree::split::criterion::contract::Criterion;
use crate::tree::split::lane_keys::{LaneKeys, NETWORK_SAMPLES, POSITION_BITS};

#[derive(Debug)]
pub(crate) struct NetworkSplitter {
    entries: Box<[LaneKeys; NETWORK_SAMPLES]>,
    /// The packed sum on the left of each position, in each lane.
    lefts: Vec<u64>,
}

impl Default for NetworkSplitter {
    fn default() -> Self {
        Self {
            entries: Box::new([LaneKeys::default(); NETWORK_SAMPLES]),
            lefts: vec![0; NETWORK_SAMPLES * LANES],
        }
    }
}

impl NetworkSplitter {
    /// The best threshold in the `orders`. It may pass over any that is worse than `best`.
    #[inline(always)]
    pub(crate) fn search(
        &mut self,
        node: &NodeView,
        orders: &[KeyOrder],
        criterion: &mut impl Criterion,
        min_leaf: usize,
        mut best: BestThreshold,
    ) -> Option<Split> {
        let samples = node.samples();
        gather_positioned(node, orders, &mut self.entries[..]);
        sort_lanes(&mut self.entries, samples.len());
        let sorted = &self.entries[..samples.len()];
        let Some((statistics, packed)) = criterion.packed(samples) else {
            criterion.scan_lanes(samples, sorted, orders.len(), &mut best);
            return best.split(orders);
        };
        let packed = packed.first_chunk().expect("a criterion packs enough for a whole network");
        let (first, end) = (min_leaf - 1, sorted.len() - min_leaf);
        // Any lane beyond the orders has one key throughout, and so no threshold.
        let period = if orders.len() <= HALF {
            list_sums::<HALF>(&sorted[..=end], packed, &mut self.lefts)
        } else {
            list_sums::<LANES>(&sorted[..=end], packed, &mut self.lefts)
        };
        let lefts = &mut self.lefts[first * period..];
        let (gain, index) = statistics.best(lefts, (end - first) * period, period)?;
        let (position, lane) = (first + (index >> period.ilog2()), index & (period - 1));
        let KeyOrder { place, missing } = orders[lane];
        let [key, next] = [position, position + 1].map(|at| sorted[at].positioned(lane).0);
        let is_missing = missing == Missing::Last && next > node.columns()[place as usize].max_code;
        let condition =
            Condition::UpTo { missing, key, next: Some(if is_missing { 0 } else { next }) };
        Some(Split { gain, place, condition, first_in_bag: Some(statistics.in_bag(lefts[index])) })
    }
}

/// Lists the packed sum on the left of each position in the first `N` lanes, or 0 between equal
/// keys.
#[inline(always)]
fn list_sums<const N: usize>(
    sorted: &[LaneKeys],
    packed: &[u64; NETWORK_SAMPLES],
    lefts: &mut [u64],
) -> usize {
    let mut sums = [0_u64; N];
    for (pair, out) in sorted.windows(2).zip(lefts.as_chunks_mut::<N>().0) {
        let (this, next) = (pair[0].0, pair[1].0);
        for lane in 0..N {
            sums[lane] = sums[lane].wrapping_add(packed[usize::from(pair[0].0[lane] as u8)]);
        }
        for lane in 0..N {
            let is_threshold = (this[lane] ^ next[lane]) >> POSITION_BITS != 0;
            out[lane] = sums[lane] & u64::from(is_threshold).wrapping_neg();
        }
        across_lanes();
    }
    N
}

/// Sorts the first `len` entries of every lane, without a branch on the data.
#[inline(always)]
fn sort_lanes(entries: &mut [LaneKeys; NETWORK_SAMPLES], len: usize) {
    static NETWORKS: [OnceLock<Vec<Comparisons>>; NETWORK_SAMPLES + 1] =
        [const { OnceLock::new() }; NETWORK_SAMPLES + 1];
    let network = NETWORKS[len].get_or_init(|| {
        let offset = |place: u8| u16::from(place) * size_of::<LaneKeys>() as u16;
        let mut offsets = Vec::from_iter(merge_exchange(len).iter().map(|pair| pair.map(offset)));
        // Comparing an entry with itself changes nothing.
        offsets.resize(offsets.len().next_multiple_of(4), [0; 2]);
        offsets.as_chunks().0.iter().map(|&four| Comparisons(four)).collect()
    });
    exchange(entries, network);
}

/// Four pairs of entries, each named by its offset in bytes among [`NETWORK_SAMPLES`].
struct Comparisons([[u16; 2]; 4]);

#[inline(always)]
fn exchange(entries: &mut [LaneKeys; NETWORK_SAMPLES], network: &[Comparisons]) {
    let start = entries.as_mut_ptr();
    for Comparisons(pairs) in network {
        for &[first, second] in pairs {
            // SAFETY: each offset is that of an entry whose index is a byte.
            unsafe {
                let (first, second) = (start.byte_add(first.into()), start.byte_add(second.into()));
                let (LaneKeys(a), LaneKeys(b)) = (*first, *second);
                *first = LaneKeys(std::array::from_fn(|lane| a[lane].min(b[lane])));
                *second = LaneKeys(std::array::from_fn(|lane| a[lane].max(b[lane])));
            }
        }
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
        for len in 0..=NETWORK_SAMPLES {
            let mut entries = [LaneKeys::default(); NETWORK_SAMPLES];
            entries.fill_with(|| LaneKeys(std::array::from_fn(|_| below(&mut rng, 500) as u32)));
            sort_lanes(&mut entries, len);
            for lane in 0..LANES {
                assert!(entries[..len].is_sorted_by_key(|entry| entry.0[lane]), "length {len}");
            }
        }
    }
}
