//! Splits between classes on columns of few values, from a table of counts.

use super::keys::NodeKeys;
use crate::simd::{across_lanes, each_lane, vectorized, with_lanes, HALF, LANES};
use crate::tree::data::sample::Sample;
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{BestByLane, BestThreshold, KeyOrder};
use crate::tree::split::criterion::impurity::{ClassTotals, Entropy, Gini, Impurity, ImpurityKind};
use crate::tree::split::lane_keys::LaneKeys;

/// A larger table would leave the cache.
const MAX_CELLS: usize = 1 << 15;

/// Scoring a key costs as much as this many of its cells.
const CELLS_PER_KEY: usize = 4;

/// The in-bag count of each class and key, in every lane.
#[derive(Debug, Default)]
pub(crate) struct ClassTable {
    cells: Vec<LaneKeys>,
}

impl ClassTable {
    /// Whether a table of so many `keys` beats sorting the node.
    #[inline(always)]
    pub(crate) fn pays(keys: u32, totals: &ClassTotals) -> bool {
        let cells = keys as usize * (totals.classes() + CELLS_PER_KEY);
        let per_sample = match totals.kind {
            ImpurityKind::Gini => 12,
            ImpurityKind::Entropy => 2,
        };
        totals.min_leaf == 1 && cells <= MAX_CELLS.min(per_sample * totals.samples)
    }

    /// Searches the lanes for which a table pays, and marks them.
    pub(crate) fn search_keys(
        &mut self,
        keys: &NodeKeys,
        samples: &[Sample],
        totals: &ClassTotals,
        best: &mut BestThreshold,
    ) -> [bool; LANES] {
        let span = |lane: usize| keys.high[lane] - keys.low[lane];
        let is_searched = std::array::from_fn(|lane| Self::pays(span(lane), totals));
        // The other lanes' samples all count under their first key, and so are never split.
        let spans: [u32; LANES] =
            std::array::from_fn(|lane| span(lane) * u32::from(is_searched[lane]));
        let width = spans.into_iter().max().unwrap_or(0) as usize + 1;
        if width > 1 {
            let (cells, low) = (self.cleared(width, totals), keys.low);
            for (entry, sample) in keys.entries.iter().zip(samples) {
                let start = totals.slot_of_class[sample.class()] as usize * width;
                each_lane(keys.lanes, |lane| {
                    let key = (entry.0[lane] - low[lane]).min(spans[lane]);
                    cells[start + key as usize].0[lane] += sample.count;
                });
            }
            self.offer(width, 0, keys.lanes, keys.low, totals, best);
        }
        is_searched
    }

    /// Searches complete columns.
    pub(crate) fn search_ranks(
        &mut self,
        node: &NodeView,
        orders: &[KeyOrder],
        totals: &ClassTotals,
        best: &mut BestThreshold,
    ) {
        let max_rank = |order: &KeyOrder| node.columns()[order.place as usize].max_code;
        let width = orders.iter().map(max_rank).max().unwrap_or(0) as usize + 1;
        let (cells, slots) = (self.cleared(width, totals), &totals.slot_of_class[..]);
        with_lanes!(orders.len(), |N| {
            count_ranks::<N>(
                cells,
                width,
                node,
                std::array::from_fn(|lane| orders[lane].place),
                slots,
            );
        });
        self.offer(width, 1, orders.len(), [0; LANES], totals, best);
    }

    fn cleared(&mut self, width: usize, totals: &ClassTotals) -> &mut [LaneKeys] {
        let used = width * totals.classes();
        self.cells.resize(self.cells.len().max(used), LaneKeys::default());
        self.cells[..used].fill(LaneKeys::default());
        &mut self.cells
    }

    fn offer(
        &mut self,
        width: usize,
        first: usize,
        lanes: usize,
        low: [u32; LANES],
        totals: &ClassTotals,
        best: &mut BestThreshold,
    ) {
        let cells = &mut self.cells[..];
        macro_rules! scan {
            ($impurity:ty, $lanes:expr) => {
                vectorized!(scan::<$impurity, $lanes>(cells, width, first, totals))
                    .best(lanes, best.gain)
            };
        }
        let found = match (totals.kind, lanes) {
            (ImpurityKind::Gini, ..=HALF) => scan!(Gini, HALF),
            (ImpurityKind::Gini, _) => scan!(Gini, LANES),
            (ImpurityKind::Entropy, ..=HALF) => scan!(Entropy, HALF),
            (ImpurityKind::Entropy, _) => scan!(Entropy, LANES),
        };
        if let Some((gain, lane, key)) = found {
            best.offer(gain, lane, low[lane] + key);
        }
    }
}

#[inline(never)]
fn count_ranks<const N: usize>(
    cells: &mut [LaneKeys],
    width: usize,
    node: &NodeView,
    places: [u32; N],
    slots: &[u32],
) {
    let reader = node.read(places);
    assert!(reader.code_limit() <= width);
    reader.each(|_, sample, ranks| {
        let (start, count) = (slots[sample.class()] as usize * width, sample.count);
        let cells = &mut cells[start..start + width];
        for (lane, rank) in ranks.into_iter().enumerate() {
            // SAFETY: no rank reaches the reader's limit, which is within the width.
            unsafe { cells.get_unchecked_mut(rank as usize).0[lane] += count };
        }
    });
}

/// Scores the threshold after each key from `first`, and leaves running sums in `cells`.
#[inline(always)]
fn scan<I: Impurity, const N: usize>(
    cells: &mut [LaneKeys],
    width: usize,
    first: usize,
    totals: &ClassTotals,
) -> BestByLane<N> {
    let mut best = BestByLane::new();
    for key in first..width - 1 {
        let [mut weight, mut left_terms, mut right_terms] = [[0.0; N]; 3];
        let mut lefts = [0; N];
        let mut place = key;
        for (&total, &unit_weight) in totals.weights.iter().zip(&totals.unit_weight) {
            let [LaneKeys(counts), LaneKeys(next)] = &mut cells[place..place + 2] else {
                unreachable!()
            };
            let counts = *counts;
            for lane in 0..N {
                next[lane] += counts[lane];
                lefts[lane] += counts[lane];
                // A tree has fewer than 2^31 rows in its bag, and signed numbers convert faster.
                let left = f64::from(counts[lane] as i32) * unit_weight;
                weight[lane] += left;
                left_terms[lane] += I::term(left);
                right_terms[lane] += I::term(total - left);
            }
            place += width;
            across_lanes();
        }
        for lane in 0..N {
            let gain =
                totals.gain_from_terms::<I>(weight[lane], left_terms[lane], right_terms[lane]);
            best.offer(lane, gain, (lefts[lane] > 0) & (lefts[lane] < totals.in_bag), key);
        }
    }
    best
}
