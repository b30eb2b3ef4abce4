//! Splits between classes on columns of few values, from a table of counts.

use super::keys::NodeKeys;
use crate::memory::lengthen;
use crate::simd::{across_lanes, each_lane, vectorized, with_lanes, HALF, LANES};
use crate::tree::data::sample::Sample;
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{BestByLane, BestThreshold, Condition, KeyOrder, Missing, Split};
use crate::tree::split::criterion::impurity::{ClassTotals, Entropy, Gini, Impurity, ImpurityKind};
use crate::tree::split::lane_keys::LaneKeys;

/// A larger table would leave the cache.
const MAX_CELLS: usize = 1 << 15;

/// Scoring a key costs as much as this many of its cells.
const CELLS_PER_KEY: usize = 4;

/// The in-bag count of each class and key, in every lane. After the classes come two more rows: the
/// samples of each key, if leaves have a least size, and the in-bag count up to each key.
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
        cells <= MAX_CELLS.min(per_sample * totals.samples)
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
                    if totals.min_leaf > 1 {
                        cells[totals.classes() * width + key as usize].0[lane] += 1;
                    }
                });
            }
            if let Some((gain, lane, key)) = self.best(width, 0, keys.lanes, totals, best.gain) {
                best.offer(gain, lane, keys.low[lane] + key);
            }
        }
        is_searched
    }

    /// The best threshold of complete columns, if it gains more than `min_gain`.
    pub(crate) fn search_ranks(
        &mut self,
        node: &NodeView,
        orders: &[KeyOrder],
        totals: &ClassTotals,
        min_gain: f64,
    ) -> Option<Split> {
        let max_rank = |order: &KeyOrder| node.columns()[order.place as usize].max_code;
        let width = orders.iter().map(max_rank).max().unwrap_or(0) as usize + 1;
        let (cells, slots) = (self.cleared(width, totals), &totals.slot_of_class[..]);
        with_lanes!(orders.len(), |N| {
            let places = std::array::from_fn(|lane| orders[lane].place);
            count_ranks::<N>(cells, width, node, places, |sample| {
                (slots[sample.class()] as usize, sample.count)
            });
            if totals.min_leaf > 1 {
                count_ranks::<N>(cells, width, node, places, |_| (totals.classes(), 1));
            }
        });
        let (gain, lane, key) = self.best(width, 1, orders.len(), totals, min_gain)?;
        let in_bag = &self.cells[(totals.classes() + 1) * width..][key as usize..width - 1];
        let gap = in_bag.iter().take_while(|later| later.0[lane] == in_bag[0].0[lane]).count();
        let condition =
            Condition::UpTo { missing: Missing::Absent, key, next: Some(key + gap as u32) };
        Some(Split {
            gain,
            place: orders[lane].place,
            condition,
            first_in_bag: Some(in_bag[0].0[lane]),
        })
    }

    fn cleared(&mut self, width: usize, totals: &ClassTotals) -> &mut [LaneKeys] {
        let used = width * (totals.classes() + 2);
        lengthen(&mut self.cells, used);
        self.cells[..used].fill(LaneKeys::default());
        &mut self.cells
    }

    /// The gain, the lane and the key of the best threshold above `min_gain`.
    fn best(
        &mut self,
        width: usize,
        first: usize,
        lanes: usize,
        totals: &ClassTotals,
        min_gain: f64,
    ) -> Option<(f64, usize, u32)> {
        let cells = &mut self.cells[..];
        macro_rules! scan {
            ($impurity:ty, $lanes:expr) => {
                vectorized!(scan::<$impurity, $lanes>(cells, width, first, totals))
                    .best(lanes, min_gain)
            };
        }
        match (totals.kind, lanes) {
            (ImpurityKind::Gini, ..=HALF) => scan!(Gini, HALF),
            (ImpurityKind::Gini, _) => scan!(Gini, LANES),
            (ImpurityKind::Entropy, ..=HALF) => scan!(Entropy, HALF),
            (ImpurityKind::Entropy, _) => scan!(Entropy, LANES),
        }
    }
}

/// `entry` gives the row in which a sample counts, and for how much.
#[inline(never)]
fn count_ranks<const N: usize>(
    cells: &mut [LaneKeys],
    width: usize,
    node: &NodeView,
    places: [u32; N],
    entry: impl Fn(&Sample) -> (usize, u32),
) {
    let reader = node.read(places);
    assert!(reader.code_limit() <= width);
    reader.each(|_, sample, ranks| {
        let (row, count) = entry(sample);
        let cells = &mut cells[row * width..][..width];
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
    let (mut best, mut samples) = (BestByLane::new(), [0; N]);
    // Without a least size the samples are not counted, and any number is allowed.
    let least = if totals.min_leaf > 1 { totals.min_leaf as u32 } else { 0 };
    let most = totals.samples as u32 - least;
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
        cells[place + width].0[..N].copy_from_slice(&lefts);
        let LaneKeys(own_samples) = cells[place];
        for lane in 0..N {
            samples[lane] += own_samples[lane];
            let is_split = (lefts[lane] > 0) & (lefts[lane] < totals.in_bag);
            let is_allowed = is_split & (samples[lane] >= least) & (samples[lane] <= most);
            let gain =
                totals.gain_from_terms::<I>(weight[lane], left_terms[lane], right_terms[lane]);
            best.offer(lane, gain, is_allowed, key);
        }
    }
    best
}
