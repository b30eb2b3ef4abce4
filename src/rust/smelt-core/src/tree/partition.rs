//! Dividing a node's samples between its children.

use std::hint::select_unpredictable;

use super::search::encoding::Encoding;
use super::search::keys::{Missing, Ordering};
use super::search::ranks::{reader, with_codes, ColumnKind, RankedFrame, EXACT_LEVELS};
use super::search::sample::Sample;
use super::storage::draft::Draft;
use super::storage::node::Rule;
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
    fn rest(self, samples: usize, draws: u32) -> Self {
        let (samples, draws) = (samples - self.samples, draws - self.draws);
        Self { samples, draws, is_ordered: false, is_first: !self.is_first }
    }
}

/// A node's samples, and room for them in their new order.
pub(crate) struct Division<'a> {
    pub(crate) data: &'a RankedFrame<'a>,
    pub(crate) samples: &'a [Sample],
    pub(crate) out: &'a mut [Sample],
    pub(crate) draws: u32,
    /// Where the split is recorded.
    pub(crate) draft: &'a mut Draft,
    pub(crate) node: u32,
}

impl Division<'_> {
    pub(crate) fn by_key(self, ordering: Ordering, last_left_key: u32) -> Share {
        let Self { data, samples, out, draws, draft, node } = self;
        let Ordering { column, missing, .. } = ordering;
        let (share, neighbours) = with_codes!(data.lookup(column, samples.len()), |rank_of| {
            if missing == Missing::Last {
                // Wrapping below 0 puts missing values last.
                let key_of = |row| rank_of(row).wrapping_sub(1);
                let (share, neighbours) =
                    partition_below(samples, out, draws, key_of, last_left_key);
                (share, neighbours.map(|entry| entry.wrapping_add(keyed(1, 0))))
            } else {
                partition_below(samples, out, draws, rank_of, last_left_key + 1)
            }
        });
        let ((below_rank, below_row), (above_rank, above_row)) =
            (unkeyed(neighbours[0]), unkeyed(neighbours[1]));
        let rest = share.rest(samples.len(), draws);
        if data.columns[column as usize].kind == ColumnKind::TwoLevels {
            draft.set_levels(node, column, &[1]);
        } else if below_rank == 0 || above_rank == 0 {
            draft.set_split(
                node,
                column,
                &Rule::Threshold { value: f64::INFINITY, missing_right: true },
            );
            if below_rank == 0 {
                // Only missing values went left, and the stored rule has them on the right.
                return rest;
            }
        } else {
            let missing_right = missing == Missing::Last
                || (missing == Missing::Absent && rest.draws > share.draws);
            draft.set_between(node, column, [below_row as u32, above_row as u32], missing_right);
            return Share { is_ordered: true, ..share };
        }
        share
    }

    /// `table` is where the tree has stored the encoding, once it has.
    pub(crate) fn by_encoding(
        self,
        column: u32,
        encoding: &Encoding,
        table: &mut Option<u32>,
        last_left_key: u32,
    ) -> Share {
        let Self { samples, out, draws, draft, node, .. } = self;
        let (share, neighbours) =
            partition_below(samples, out, draws, reader(&encoding.by_row, 1), last_left_key + 1);
        let keys = encoding.keys.iter().map(|&key| key.into());
        let table = *table.get_or_insert_with(|| draft.add_table(encoding.neutral.into(), keys));
        let threshold = unkeyed(neighbours[0]).0.midpoint(unkeyed(neighbours[1]).0);
        draft.set_split(node, column, &Rule::Encoded { table, threshold });
        share
    }

    /// The one of the `sides` that has fewer draws goes left.
    pub(crate) fn by_subset(self, column: u32, sides: [u16; 2]) -> Share {
        let Self { data, samples, out, draws, draft, node } = self;
        let first = with_codes!(data.lookup(column, samples.len()), |code| {
            partition(samples, out, draws, |row| {
                u32::from(sides[0]).wrapping_shr(code(row)) & 1 == 1
            })
        });
        let second = first.rest(samples.len(), draws);
        let (share, side) = select_unpredictable(
            first.draws <= second.draws,
            (first, sides[0]),
            (second, sides[1]),
        );
        let (mut codes, mut kept) = ([0; EXACT_LEVELS + 1], 0);
        for (code, &level) in data.columns[column as usize].levels.iter().enumerate() {
            codes[kept] = level;
            kept += usize::from(side >> code & 1);
        }
        draft.set_levels(node, column, &codes[..kept]);
        share
    }

    /// `marks` is scratch room, all false before and after.
    pub(crate) fn by_levels(
        self,
        column: u32,
        mut codes: Vec<u32>,
        marks: &mut Vec<bool>,
    ) -> Share {
        let max_code = self.data.columns[column as usize].max_code;
        marks.resize(marks.len().max(max_code as usize + 1), false);
        codes.iter().for_each(|&code| marks[code as usize] = true);
        let share = with_codes!(self.data.lookup(column, self.samples.len()), |code| {
            partition(self.samples, self.out, self.draws, |row| marks[code(row) as usize])
        });
        codes.iter().for_each(|&code| marks[code as usize] = false);
        codes.sort_unstable();
        self.draft.set_levels(self.node, column, &codes);
        share
    }
}

/// Sends the keys below `first_right` left. Also returns the keyed rows on both sides of the cut.
#[inline(never)]
fn partition_below(
    samples: &[Sample],
    out: &mut [Sample],
    draws: u32,
    key_of: impl Fn(u32) -> u32,
    first_right: u32,
) -> (Share, [u64; 2]) {
    // Measured from the cut, the left side wraps, so the cut's neighbours are the extremes.
    let (cut, mut greatest, mut least) = (keyed(first_right, 0), 0, u64::MAX);
    let share = partition(samples, out, draws, |row| {
        let (offset, is_left) = keyed(key_of(row), row as usize).overflowing_sub(cut);
        (greatest, least) = (greatest.max(offset), least.min(offset));
        is_left
    });
    (share, [greatest.wrapping_add(cut), least.wrapping_add(cut)])
}

/// Fills `out` from both ends, without branches. Rows stay ascending or descending,
/// which is all that the cache asks.
#[inline(always)]
fn partition(
    samples: &[Sample],
    out: &mut [Sample],
    draws: u32,
    mut is_left: impl FnMut(u32) -> bool,
) -> Share {
    let mut lefts = out[..samples.len()].as_mut_ptr();
    let start = lefts;
    for (later, sample) in (0..samples.len()).rev().zip(samples) {
        let goes_left = is_left(sample.row);
        // SAFETY: `lefts` has passed at most the earlier samples, so the place lies within `out`. As
        // one word, a sample moves in one instruction; it has no padding, and is aligned as that
        // word is.
        unsafe {
            let place = lefts.add(select_unpredictable(goes_left, 0, later));
            *place.cast::<Word>() = *std::ptr::from_ref(sample).cast();
            lefts = lefts.add(goes_left.into());
        }
    }
    let lefts = (lefts.addr() - start.addr()) / size_of::<Sample>();
    let count = |samples: &[Sample]| samples.iter().map(|sample| sample.count).sum::<u32>();
    let left_draws =
        if 2 * lefts <= out.len() { count(&out[..lefts]) } else { draws - count(&out[lefts..]) };
    Share { samples: lefts, draws: left_draws, is_ordered: false, is_first: true }
}

#[cfg(target_arch = "x86_64")]
type Word = std::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
type Word = Sample;
