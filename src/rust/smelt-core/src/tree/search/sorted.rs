//! The best cut of a small node, from its sorted entries and its [words](super::tally).

use super::network::{Entries, MAX_ROWS, POSITION_BITS};
use super::split::{Found, Missing, Ordering, Search, Split};
use super::tally::Tally;
use crate::simd::{across_lanes, HALF, LANES};

/// Room for the word on the left of each position, in each lane.
#[derive(Debug, Default)]
pub(crate) struct SortedSearch(Vec<u64>);

impl SortedSearch {
    /// Each of the `orderings` has a lane in `sorted`, and any other lane has one key throughout.
    #[inline(always)]
    pub(crate) fn search(
        &mut self,
        search: &Search,
        orderings: &[Ordering],
        sorted: &[Entries],
        (tally, words): (Tally, &[u64]),
    ) -> Option<Found> {
        if self.0.is_empty() {
            self.0 = vec![0; MAX_ROWS * LANES];
        }
        let words = words.first_chunk().expect("a criterion has words for a whole network");
        let (cuts, lefts) = (sorted.len() - search.min_leaf, &mut self.0[..]);
        let period = if orderings.len() <= HALF {
            list::<HALF>(&sorted[..=cuts], words, lefts)
        } else {
            list::<LANES>(&sorted[..=cuts], words, lefts)
        };
        let first = search.min_leaf - 1;
        let (gain, index) =
            tally.best(&mut lefts[first * period..], (cuts - first) * period, period)?;
        let (position, lane) = (first + (index >> period.ilog2()), index & (period - 1));
        let Ordering { place, missing } = orderings[lane];
        let [key, next] = [position, position + 1].map(|at| sorted[at].0[lane] >> POSITION_BITS);
        let is_missing = missing == Missing::Last && next > search.drawn[place as usize].max_code;
        let split = Split::Keys { missing, key, next: Some(if is_missing { 0 } else { next }) };
        Some(Found { gain, place, split, draws: Some(tally.draws(lefts[first * period + index])) })
    }
}

/// Lists the word on the left of each position in the first `N` lanes, or 0 between equal keys.
#[inline(always)]
fn list<const N: usize>(sorted: &[Entries], words: &[u64; MAX_ROWS], lefts: &mut [u64]) -> usize {
    let mut sums = [0_u64; N];
    for (pair, out) in sorted.windows(2).zip(lefts.as_chunks_mut::<N>().0) {
        let (this, next) = (pair[0].0, pair[1].0);
        for lane in 0..N {
            sums[lane] = sums[lane].wrapping_add(words[usize::from(pair[0].0[lane] as u8)]);
        }
        for lane in 0..N {
            let is_cut = (this[lane] ^ next[lane]) >> POSITION_BITS != 0;
            out[lane] = sums[lane] & u64::from(is_cut).wrapping_neg();
        }
        across_lanes();
    }
    N
}
