//! Splits between classes on columns of few values, from a table of counts.

use super::impurity::{ClassTotals, Impurity};
use super::keys::Keys;
use super::lane::{Lane, Reader};
use super::leader::{LaneLeaders, Leader};
use super::network::Entries;
use super::sample::Sample;
use super::split::{Ordering, Search};
use crate::simd::{across_lanes, each_lane, vectorized, with_lanes, HALF, LANES};

/// A larger table would leave the cache.
const MAX_CELLS: usize = 1 << 15;

/// Scoring a key costs as much as this many of its cells.
const CELLS_PER_KEY: usize = 4;

/// The draws of each class and key, in every lane.
#[derive(Debug, Default)]
pub(crate) struct ClassTable {
    cells: Vec<Entries>,
}

impl ClassTable {
    /// Whether a table of so many `keys` beats sorting the node.
    pub(crate) fn pays<I: Impurity>(keys: u32, totals: &ClassTotals) -> bool {
        let cells = keys as usize * (totals.classes() + CELLS_PER_KEY);
        totals.min_leaf == 1 && cells <= MAX_CELLS.min(I::CELLS_PER_SAMPLE * totals.samples)
    }

    /// Searches the lanes for which a table pays, and marks them.
    pub(crate) fn search_keys<I: Impurity>(
        &mut self,
        keys: &Keys,
        samples: &[Sample],
        totals: &ClassTotals,
        leader: &mut Leader,
    ) -> [bool; LANES] {
        let span = |lane: usize| keys.high[lane] - keys.low[lane];
        let is_searched = std::array::from_fn(|lane| Self::pays::<I>(span(lane), totals));
        // The other lanes' samples all count under their first key, and so are never cut.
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
            self.offer::<I>(width, 0, keys.lanes, keys.low, totals, leader);
        }
        is_searched
    }

    /// Searches complete columns whose ranks go up to `max_rank`.
    pub(crate) fn search_ranks<I: Impurity>(
        &mut self,
        search: &Search,
        orderings: &[Ordering],
        max_rank: u32,
        totals: &ClassTotals,
        leader: &mut Leader,
    ) {
        let width = max_rank as usize + 1;
        let (cells, slots) = (self.cleared(width, totals), &totals.slot_of_class[..]);
        with_lanes!(orderings.len(), |N| {
            let lanes = std::array::from_fn(|lane| &search.drawn[orderings[lane].place as usize]);
            count_ranks::<N>(cells, width, search.reader, lanes, slots);
        });
        self.offer::<I>(width, 1, orderings.len(), [0; LANES], totals, leader);
    }

    fn cleared(&mut self, width: usize, totals: &ClassTotals) -> &mut [Entries] {
        let used = width * totals.classes();
        self.cells.resize(self.cells.len().max(used), Entries::default());
        self.cells[..used].fill(Entries::default());
        &mut self.cells
    }

    fn offer<I: Impurity>(
        &mut self,
        width: usize,
        first: usize,
        lanes: usize,
        low: [u32; LANES],
        totals: &ClassTotals,
        leader: &mut Leader,
    ) {
        let (cells, floor) = (&mut self.cells[..], leader.gain);
        let best = if lanes <= HALF {
            vectorized!(scan::<I, HALF>(cells, width, first, totals)).best(lanes, floor)
        } else {
            vectorized!(scan::<I, LANES>(cells, width, first, totals)).best(lanes, floor)
        };
        if let Some((gain, lane, key)) = best {
            leader.offer(gain, lane, low[lane] + key);
        }
    }
}

#[inline(never)]
fn count_ranks<const N: usize>(
    cells: &mut [Entries],
    width: usize,
    reader: Reader,
    lanes: [&Lane; N],
    slots: &[u32],
) {
    assert!(lanes.iter().all(|lane| (lane.max_code as usize) < width));
    reader.each(lanes, |_, sample, ranks| {
        let (start, count) = (slots[sample.class()] as usize * width, sample.count);
        let cells = &mut cells[start..start + width];
        for (lane, rank) in ranks.into_iter().enumerate() {
            // SAFETY: no rank exceeds its lane's greatest, which is less than the width.
            unsafe { cells.get_unchecked_mut(rank as usize).0[lane] += count };
        }
    });
}

/// Scores the cut after each key from `first`, and leaves running sums in `cells`.
#[inline(always)]
fn scan<I: Impurity, const N: usize>(
    cells: &mut [Entries],
    width: usize,
    first: usize,
    totals: &ClassTotals,
) -> LaneLeaders<N> {
    let mut leaders = LaneLeaders::new();
    for key in first..width - 1 {
        let [mut weight, mut left_terms, mut right_terms] = [[0.0; N]; 3];
        let mut lefts = [0; N];
        let mut place = key;
        for (&total, &per_draw) in totals.weights.iter().zip(&totals.per_draw) {
            let [Entries(draws), Entries(next)] = &mut cells[place..place + 2] else {
                unreachable!()
            };
            let draws = *draws;
            for lane in 0..N {
                next[lane] += draws[lane];
                lefts[lane] += draws[lane];
                // A tree has fewer than 2^31 draws, and signed numbers convert faster.
                let left = f64::from(draws[lane] as i32) * per_draw;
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
            leaders.offer(lane, gain, (lefts[lane] > 0) & (lefts[lane] < totals.draws), key);
        }
    }
    leaders
}
