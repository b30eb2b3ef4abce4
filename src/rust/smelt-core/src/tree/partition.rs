//! Dividing a node's samples between its children.

use std::hint::select_unpredictable;

use super::search::encoding::Encoding;
use super::search::lane::{Lane, Reader};
use super::search::ranks::{ColumnKind, RankedFrame};
use super::search::sample::Sample;
use super::search::split::Missing;
use super::storage::draft::{midpoint, Draft};
use super::storage::node::Rule;
use crate::bits::set_bits;
use crate::sort::{keyed, unkeyed};

/// What went to the left child.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Share {
    pub(crate) samples: usize,
    pub(crate) draws: u32,
    /// Whether every value on the left is less than every value on the right.
    pub(crate) is_ordered: bool,
    /// Whether its samples come before the right child's.
    pub(crate) is_first: bool,
}

impl Share {
    /// The rest of a node's `samples` and `draws`.
    #[inline(always)]
    fn rest(self, samples: usize, draws: u32) -> Self {
        let (samples, draws) = (samples - self.samples, draws - self.draws);
        Self { samples, draws, is_ordered: false, is_first: !self.is_first }
    }
}

/// A node's samples, the column that divides them, and room for them in their new order.
pub(crate) struct Division<'a> {
    pub(crate) data: &'a RankedFrame<'a>,
    pub(crate) reader: Reader<'a>,
    pub(crate) lane: &'a Lane<'a>,
    pub(crate) out: &'a mut [Sample],
    pub(crate) draws: u32,
    /// Those of the split's first side, if they are known.
    pub(crate) first_draws: Option<u32>,
    /// Where the split is recorded.
    pub(crate) draft: &'a mut Draft,
    pub(crate) node: u32,
}

impl Division<'_> {
    /// `next` is the rank after the cut, or 0 for a missing value, if `key` is the rank before it.
    #[inline(always)]
    pub(crate) fn by_key(mut self, missing: Missing, key: u32, next: Option<u32>) -> Share {
        let (column, node) = (self.lane.column, self.node);
        let values = &self.data.columns[column as usize].values;
        // Wrapping below 0 puts missing values last.
        let lowest = u32::from(missing == Missing::Last);
        if self.lane.kind == ColumnKind::TwoLevels {
            self.draft.set_mask(node, column, 1 << 1);
            return self.below(0, 2);
        }
        let (share, ranks, rows) = match next {
            Some(next) if !values.is_empty() => (self.below(lowest, key + 1), [key, next], [0; 2]),
            _ => self.below_with_neighbours(lowest, key + 1),
        };
        let rest = share.rest(self.out.len(), self.draws);
        if ranks[0] == 0 || ranks[1] == 0 {
            let rule = Rule::Threshold { value: f64::INFINITY, missing_right: true };
            self.draft.set_split(node, column, &rule);
            // If only missing values went left, the stored rule has them on the right.
            return if ranks[0] == 0 { rest } else { share };
        }
        let missing_right =
            (missing == Missing::Last) | (missing == Missing::Absent) & (rest.draws > share.draws);
        if values.is_empty() {
            self.draft.set_between(node, column, rows, missing_right);
        } else {
            let value = midpoint(values[ranks[0] as usize], values[ranks[1] as usize]);
            self.draft.set_split(node, column, &Rule::Threshold { value, missing_right });
        }
        Share { is_ordered: true, ..share }
    }

    /// `table` is where the tree has stored the encoding, once it has.
    #[inline(always)]
    pub(crate) fn by_encoding(
        mut self,
        encoding: &Encoding,
        table: &mut Option<u32>,
        key: u32,
        next: Option<u32>,
    ) -> Share {
        let (share, ranks, _) = match next {
            Some(next) => (self.below(0, key + 1), [key, next], [0; 2]),
            None => self.below_with_neighbours(0, key + 1),
        };
        let (keys, draft) = (encoding.keys.iter().map(|&key| key.into()), self.draft);
        let table = *table.get_or_insert_with(|| draft.add_table(encoding.neutral.into(), keys));
        let [below, above] = ranks.map(|rank| encoding.key_of_rank[rank as usize]);
        let threshold = below.midpoint(above).into();
        draft.set_split(self.node, self.lane.column, &Rule::Encoded { table, threshold });
        share
    }

    #[inline(always)]
    pub(crate) fn by_subset(mut self, sides: [u16; 2]) -> Share {
        let lefts = partition_by_bits(&self.reader, self.lane, self.out, sides[0].into());
        let (share, side) = self.smaller_side(lefts);
        let (column, side) = (self.lane.column, u64::from(sides[side]));
        let levels = &self.data.columns[column as usize].levels;
        if levels.is_empty() {
            self.draft.set_mask(self.node, column, side);
        } else {
            let codes = Vec::from_iter(set_bits(side).map(|code| levels[code]));
            self.draft.set_levels(self.node, column, &codes);
        }
        share
    }

    /// `marks` is scratch room, all false before and after.
    #[inline(always)]
    pub(crate) fn by_levels(
        mut self,
        mut codes: Vec<u32>,
        first: usize,
        marks: &mut Vec<bool>,
    ) -> Share {
        let lane = self.data.lane(self.lane.column);
        marks.resize(marks.len().max(lane.max_code as usize + 1), false);
        let sides: [&mut [u32]; 2] = codes.split_at_mut(first).into();
        sides[0].iter().for_each(|&code| marks[code as usize] = true);
        let is_marked = &marks[..];
        let lefts = partition(&self.reader, &lane, self.out, |_, code| is_marked[code as usize]);
        sides[0].iter().for_each(|&code| marks[code as usize] = false);
        let (share, side) = self.smaller_side(lefts);
        sides[side].sort_unstable();
        self.draft.set_levels(self.node, lane.column, sides[side]);
        share
    }

    /// The share of the samples that now come first.
    #[inline(always)]
    fn share(&self, samples: usize) -> Share {
        let count = |samples: &[Sample]| samples.iter().map(|sample| sample.count).sum::<u32>();
        let draws = self.first_draws.unwrap_or_else(|| match self.out.split_at(samples) {
            (first, second) if first.len() <= second.len() => count(first),
            (_, second) => self.draws - count(second),
        });
        Share { samples, draws, is_ordered: false, is_first: true }
    }

    /// Of two sets of levels, the one with fewer draws goes left. Returns its share, and which it
    /// is.
    #[inline(always)]
    fn smaller_side(&mut self, first_samples: usize) -> (Share, usize) {
        let first = self.share(first_samples);
        let second = first.rest(self.out.len(), self.draws);
        select_unpredictable(first.draws <= second.draws, (first, 0), (second, 1))
    }

    /// Sends the ranks from `lowest` up to before `end` left.
    #[inline(always)]
    fn below(&mut self, lowest: u32, end: u32) -> Share {
        let lefts = partition_by_range(&self.reader, self.lane, self.out, lowest, end - lowest);
        self.share(lefts)
    }

    /// As [`Self::below`]. Also returns the ranks and the rows on both sides of the cut.
    #[inline(never)]
    fn below_with_neighbours(&mut self, lowest: u32, end: u32) -> (Share, [u32; 2], [u32; 2]) {
        // Measured from the cut, the left side wraps, so the cut's neighbours are the extremes.
        let (cut, mut greatest, mut least) = (keyed(end - lowest, 0), 0, u64::MAX);
        let lefts = partition(&self.reader, self.lane, self.out, |row, rank| {
            let entry = keyed(rank.wrapping_sub(lowest), row as usize);
            let (offset, is_left) = entry.overflowing_sub(cut);
            (greatest, least) = (greatest.max(offset), least.min(offset));
            is_left
        });
        let [below, above] =
            [greatest, least].map(|offset| unkeyed(offset.wrapping_add(keyed(end, 0))));
        (self.share(lefts), [below.0, above.0], [below.1 as u32, above.1 as u32])
    }
}

#[inline(never)]
fn partition_by_range(
    reader: &Reader,
    lane: &Lane,
    out: &mut [Sample],
    low: u32,
    len: u32,
) -> usize {
    if low == 0 {
        return partition(reader, lane, out, |_, rank| rank < len);
    }
    partition(reader, lane, out, |_, rank| rank.wrapping_sub(low) < len)
}

#[inline(never)]
fn partition_by_bits(reader: &Reader, lane: &Lane, out: &mut [Sample], bits: u32) -> usize {
    partition(reader, lane, out, |_, code| bits.wrapping_shr(code) & 1 == 1)
}

/// Fills `out` from both ends, without branches, and returns how many went left by their row and
/// code. Rows stay ascending or descending, which is all that the cache asks.
#[inline(always)]
fn partition(
    reader: &Reader,
    lane: &Lane,
    out: &mut [Sample],
    mut is_left: impl FnMut(u32, u32) -> bool,
) -> usize {
    let start = out[..reader.samples.len()].as_mut_ptr();
    let (mut lefts, mut gap) = (start, size_of_val(reader.samples));
    reader.each([lane], |_, sample, [code]| {
        let goes_left = is_left(sample.row, code);
        gap -= size_of::<Sample>();
        // SAFETY: `lefts` has passed at most the earlier samples, and `gap` spans the later ones,
        // so the place lies within `out`. As one word, a sample moves in one instruction; it has no
        // padding, and is aligned as that word is.
        unsafe {
            let place = lefts.byte_add(select_unpredictable(goes_left, 0, gap));
            *place.cast::<Word>() = *std::ptr::from_ref(sample).cast();
            lefts = lefts.add(goes_left.into());
        }
    });
    (lefts.addr() - start.addr()) / size_of::<Sample>()
}

#[cfg(target_arch = "x86_64")]
type Word = std::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
type Word = Sample;
