//! The subsets of a factor's few levels that can be the best, from the [word](super::tally) of
//! each.
//!
//! Each list takes the words out of the levels' cells, which must be followed by empty ones.

use super::ranks::EXACT_LEVELS;
use super::tally::Line;
use crate::bits::set_bits;
use crate::simd::{across_lanes, HALF, LANES};

/// Room for the missing value and every one of few levels, in whole vectors.
const LEVEL_CELLS: usize = (EXACT_LEVELS + 1).next_multiple_of(HALF);

/// Lists, for each of so many `levels`, those whose mean is no greater, and labels it with a number
/// that orders the means. Returns the length of the list.
#[inline(always)]
pub(super) fn prefixes(
    line: &Line,
    levels: usize,
    cells: &mut [u64],
    out: &mut [u64],
    labels: &mut [u64],
) -> usize {
    if levels <= HALF {
        prefixes_of::<HALF>(line, cells, out, labels)
    } else if levels <= LANES {
        prefixes_of::<LANES>(line, cells, out, labels)
    } else {
        prefixes_of::<LEVEL_CELLS>(line, cells, out, labels)
    }
}

/// In order of their means, the best subset of levels is a prefix (Fisher, 1958). With so few
/// levels it is faster to compare every pair of means than to sort them.
#[inline(always)]
fn prefixes_of<const K: usize>(
    line: &Line,
    cells: &mut [u64],
    out: &mut [u64],
    labels: &mut [u64],
) -> usize {
    let cells: &mut [u64; K] = cells.first_chunk_mut().expect("a column has spare cells");
    let labels: &mut [u64; K] = labels.first_chunk_mut().expect("there is room");
    let mut orders = [0.0; K];
    for code in 0..K {
        let [draws, sum] = line.fields(cells[code]);
        // The code in the lowest bits orders equal means. An absent level has NaN.
        orders[code] = f64::from_bits((sum / draws).to_bits() & !0xF | code as u64);
        labels[code] = orders[code].to_bits();
    }
    let mut sums = [0; K];
    for (&word, &order) in std::hint::black_box(&*cells).iter().zip(std::hint::black_box(&*labels))
    {
        for code in 0..K {
            sums[code] += word & u64::from(f64::from_bits(order) <= orders[code]).wrapping_neg();
        }
        across_lanes();
    }
    *cells = [0; K];
    out[..K].copy_from_slice(&sums);
    K
}

/// Lists every subset of the levels that occur, without the last of them. Returns how many there
/// are, and a bit for each of those levels.
#[inline(always)]
pub(super) fn subsets(cells: &mut [u64], out: &mut [u64]) -> (usize, u16) {
    let (mut words, mut count, mut levels) = ([0; LEVEL_CELLS], 0, 0);
    for (code, cell) in cells.iter_mut().enumerate() {
        words[count] = std::mem::take(cell);
        levels |= u16::from(words[count] != 0) << code;
        count += usize::from(words[count] != 0);
    }
    for (subset, out) in out[..LANES].iter_mut().enumerate() {
        *out = (0..3).map(|level| words[level] * (subset as u64 >> level & 1)).sum();
    }
    for (level, word) in words[..count - 1].iter().enumerate().skip(3) {
        let (without, with) = out.split_at_mut(1 << level);
        with.iter_mut().zip(without).for_each(|(with, without)| *with = *without + word);
    }
    (1 << (count - 1), levels)
}

/// The sides of the prefix at `index`, if the `labels` begin at the code `low`.
#[inline(always)]
pub(super) fn sides_of_prefix(labels: &[u64], index: usize, low: u32) -> [u16; 2] {
    let (cut, mut sides) = (f64::from_bits(labels[index]), [0; 2]);
    for (order, code) in labels.iter().map(|&bits| f64::from_bits(bits)).zip(low..) {
        sides[0] |= u16::from(order <= cut) << code;
        sides[1] |= u16::from(order > cut) << code;
    }
    sides
}

/// The sides of the subset of `levels` at `index`, which has a bit for each member.
#[inline(always)]
pub(super) fn sides_of_subset(levels: u16, index: usize) -> [u16; 2] {
    let members = set_bits(levels.into()).enumerate();
    let side = members.map(|(bit, code)| (index as u16 >> bit & 1) << code).sum();
    [side, levels & !side]
}
