//! A node's keys in up to eight columns, one in each SIMD lane.

use crate::memory::lengthen;
use crate::simd::{across_lanes, vectorized, with_lanes, HALF, LANES};
use crate::tree::data::view::{ColumnView, NodeView};
use crate::tree::split::best::{KeyOrder, Missing};
use crate::tree::split::lane_keys::{LaneKeys, POSITION_BITS};

/// Lanes take turns on this many samples, which stay in the first-level cache.
const STRIP: usize = 256;

/// The keys of each sample, in the order of the samples. Unused lanes hold 0.
#[derive(Debug)]
pub(crate) struct NodeKeys<'a> {
    pub(crate) entries: &'a [LaneKeys],
    pub(crate) lanes: usize,
    pub(crate) low: [u32; LANES],
    pub(crate) high: [u32; LANES],
}

/// Turns ranks into keys.
#[derive(Clone, Copy)]
struct Keying {
    used: [u32; LANES],
    missing_keys: [u32; LANES],
}

impl Keying {
    #[inline(always)]
    fn of(drawn: &[ColumnView], orders: &[KeyOrder]) -> Self {
        let used = std::array::from_fn(|lane| u32::from(lane < orders.len()).wrapping_neg());
        let mut missing_keys = [0; LANES];
        for (key, order) in missing_keys.iter_mut().zip(orders) {
            if order.missing == Missing::Last {
                *key = drawn[order.place as usize].max_code + 1;
            }
        }
        Self { used, missing_keys }
    }

    #[inline(always)]
    fn key(&self, ranks: &LaneKeys, lane: usize) -> u32 {
        let rank = ranks.0[lane] & self.used[lane];
        if rank == 0 {
            self.missing_keys[lane]
        } else {
            rank
        }
    }
}

/// Fills one of `entries` for each sample with its keys.
pub(crate) fn gather_keys<'a>(
    node: &NodeView,
    orders: &[KeyOrder],
    entries: &'a mut Vec<LaneKeys>,
) -> NodeKeys<'a> {
    lengthen(entries, node.samples().len());
    let entries = &mut entries[..node.samples().len()];
    let keying = Keying::of(node.columns(), orders);
    let (mut low, mut high) = (LaneKeys([u32::MAX; LANES]), LaneKeys::default());
    for (strip, entries) in node.sample_chunks(STRIP).zip(entries.chunks_mut(STRIP)) {
        gather_ranks(&strip, orders, entries);
        (low, high) = vectorized!(key_and_bound(entries, keying, low, high));
    }
    NodeKeys { entries, lanes: orders.len(), low: low.0, high: high.0 }
}

#[inline(always)]
fn key_and_bound(
    entries: &mut [LaneKeys],
    keying: Keying,
    mut low: LaneKeys,
    mut high: LaneKeys,
) -> (LaneKeys, LaneKeys) {
    for entry in entries {
        for lane in 0..LANES {
            entry.0[lane] = keying.key(entry, lane);
            low.0[lane] = low.0[lane].min(entry.0[lane]);
            high.0[lane] = high.0[lane].max(entry.0[lane]);
        }
        across_lanes();
    }
    (low, high)
}

/// As [`gather_keys`], with each sample's position below its key, for a sorting network.
#[inline(always)]
pub(crate) fn gather_positioned(node: &NodeView, orders: &[KeyOrder], entries: &mut [LaneKeys]) {
    let entries = &mut entries[..node.samples().len()];
    gather_ranks(node, orders, entries);
    key_and_position(entries, Keying::of(node.columns(), orders));
}

#[inline(always)]
fn key_and_position(entries: &mut [LaneKeys], keying: Keying) {
    for (position, entry) in entries.iter_mut().enumerate() {
        for lane in 0..LANES {
            entry.0[lane] = keying.key(entry, lane) << POSITION_BITS | position as u32;
        }
        across_lanes();
    }
}

#[inline(always)]
fn gather_ranks(node: &NodeView, orders: &[KeyOrder], entries: &mut [LaneKeys]) {
    for (half, orders) in orders.chunks(HALF).enumerate() {
        with_lanes!(orders.len(), up to HALF, |N| {
            gather::<N>(node, std::array::from_fn(|lane| orders[lane].place), half % 2 * HALF, entries);
        });
    }
}

/// Writes the codes of the columns at `places` to the entries' lanes from `first` on.
#[inline(never)]
fn gather<const N: usize>(
    node: &NodeView,
    places: [u32; N],
    first: usize,
    entries: &mut [LaneKeys],
) {
    let (entries, first) = (&mut entries[..node.samples().len()], first & HALF);
    node.read(places).each(|position, _, codes| {
        entries[position].0[first..first + N].copy_from_slice(&codes);
    });
}
