//! The best subset of a factor's few levels.
//!
//! Any criterion can score the subsets itself. A histogram lists them faster from its packed sums,
//! which it takes out of the levels' cells. Those must be followed by empty ones.

use crate::bits::set_bits;
use crate::simd::{across_lanes, greater, HALF, LANES};
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{Condition, Split};
use crate::tree::split::criterion::contract::Criterion;
use crate::tree::split::packed::{two_fields, Tally};
use crate::tree::split::subsets::{sum_all_subsets, LevelGroups, Subsets, MAX_GROUPS};

#[derive(Debug, Default)]
pub(crate) struct LevelSplitter {
    groups: LevelGroups,
    gains: Vec<f64>,
    sizes: Vec<usize>,
}

impl LevelSplitter {
    /// The best subset of the levels of the column at `place`, if it gains more than `min_gain`.
    pub(crate) fn search(
        &mut self,
        node: &NodeView,
        place: u32,
        criterion: &mut impl Criterion,
        min_leaf: usize,
        min_gain: f64,
    ) -> Option<Split> {
        let (Self { groups, gains, sizes }, samples) = (self, node.samples());
        groups.fill(node.read([place]));
        if groups.len() < 2 {
            return None;
        }
        gains.clear();
        let subsets = criterion.score_subsets(samples, groups, gains);
        gains[0] = f64::NEG_INFINITY;
        let greatest =
            |gains: &[f64]| gains.iter().fold(min_gain, |best, &gain| greater(gain, best));
        // Most columns lose whatever the sizes, which are then not worth counting.
        if min_leaf > 1 && greatest(gains) > min_gain {
            let mut by_group = [0; MAX_GROUPS];
            groups.of_sample.iter().for_each(|&group| by_group[usize::from(group)] += 1);
            for (gain, &size) in gains.iter_mut().zip(subsets.sums(&by_group, sizes)) {
                let is_allowed = size.min(samples.len() - size) >= min_leaf;
                *gain = if is_allowed { *gain } else { f64::NEG_INFINITY };
            }
        }
        let best = Some(greatest(gains)).filter(|&best| best > min_gain)?;
        let index = gains.iter().position(|&gain| gain == best)?;
        let sides = subsets.sides(index, groups.codes.iter().map(|&code| code as usize));
        Some(Split {
            gain: best,
            place,
            condition: Condition::Subset { sides },
            first_in_bag: None,
        })
    }
}

/// Room for the missing value and every one of few levels, in whole vectors.
const LEVEL_CELLS: usize = MAX_GROUPS.next_multiple_of(HALF);

/// Lists, for each of so many `levels`, those whose mean is no greater, and labels it with a number
/// that orders the means. Returns the length of the list.
#[inline(always)]
pub(super) fn prefixes(
    layout: (u64, Tally),
    levels: usize,
    cells: &mut [u64],
    out: &mut [u64],
    labels: &mut [u64],
) -> usize {
    if levels <= HALF {
        prefixes_of::<HALF>(layout, cells, out, labels)
    } else if levels <= LANES {
        prefixes_of::<LANES>(layout, cells, out, labels)
    } else {
        prefixes_of::<LEVEL_CELLS>(layout, cells, out, labels)
    }
}

/// A level's mean, with its `code` in the lowest bits to order equal means. An absent level has NaN.
#[inline(always)]
pub(super) fn mean_order([in_bag, sum]: [f64; 2], code: u32) -> f64 {
    // Adding one keeps a mean of 0 from becoming subnormal, which is slow.
    f64::from_bits((sum / in_bag + 1.0).to_bits() & !0xF | u64::from(code))
}

/// The prefixes of [`Subsets::by_mean`]. With packed sums it is faster
/// to compare every pair of means than to sort them.
#[inline(always)]
fn prefixes_of<const K: usize>(
    layout: (u64, Tally),
    cells: &mut [u64],
    out: &mut [u64],
    labels: &mut [u64],
) -> usize {
    let cells: &mut [u64; K] = cells.first_chunk_mut().expect("a column has spare cells");
    let labels: &mut [u64; K] = labels.first_chunk_mut().expect("there is room");
    let mut orders = [0.0; K];
    for code in 0..K {
        orders[code] = mean_order(two_fields(cells[code], layout.0, layout.1), code as u32);
        labels[code] = orders[code].to_bits();
    }
    let mut sums = [0_u64; K];
    for (&cell, &order) in std::hint::black_box(&*cells).iter().zip(std::hint::black_box(&*labels))
    {
        for code in 0..K {
            let is_member = u64::from(f64::from_bits(order) <= orders[code]).wrapping_neg();
            sums[code] = sums[code].wrapping_add(cell & is_member);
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
    let (mut packed, mut count, mut levels) = ([0; MAX_GROUPS], 0, 0);
    for (code, cell) in cells.iter_mut().enumerate() {
        packed[count] = std::mem::take(cell);
        levels |= u16::from(packed[count] != 0) << code;
        count += usize::from(packed[count] != 0);
    }
    sum_all_subsets(&packed, count, out, u64::wrapping_add);
    (1 << (count - 1), levels)
}

/// The sides of the prefix at `index`, if the `labels` begin at the code `low`.
#[inline(always)]
pub(super) fn sides_of_prefix(labels: &[u64], index: usize, low: u32) -> [u16; 2] {
    let (last_mean, mut sides) = (f64::from_bits(labels[index]), [0; 2]);
    for (order, code) in labels.iter().map(|&bits| f64::from_bits(bits)).zip(low..) {
        sides[0] |= u16::from(order <= last_mean) << code;
        sides[1] |= u16::from(order > last_mean) << code;
    }
    sides
}

/// The sides of the subset of `levels` at `index`, which has a bit for each member.
#[inline(always)]
pub(super) fn sides_of_subset(levels: u16, index: usize) -> [u16; 2] {
    let [outside, inside] =
        Subsets::All(levels.count_ones() as usize).sides(index, set_bits(levels.into()));
    [inside, outside]
}
