//! Scoring the thresholds among any number of classes, by moving one sample at a time.

use super::impurity::{ClassMember, ClassTotals, Impurity};
use crate::simd::LANES;
use crate::tree::split::best::{BestByLane, BestThreshold};
use crate::tree::split::lane_keys::{LaneKeys, POSITION_BITS};

const STRIP: usize = 64;

/// Offers the thresholds in the order of `entry`. The sums take the samples of a strip in turn, and
/// the terms and the gains take them side by side. `lefts` starts at zero.
#[inline(always)]
pub(super) fn scan_in_strips<I: Impurity>(
    entry: impl Fn(usize) -> (u32, usize),
    members: &[ClassMember],
    totals: &ClassTotals,
    lefts: &mut [f64],
    lane: usize,
    best: &mut BestThreshold,
) {
    let (end, mut sums) = (totals.samples - totals.min_leaf, [0.0, 0.0, totals.terms]);
    let ([mut weights, mut left, mut right], mut keys) = ([[0.0; STRIP]; 3], [0; STRIP]);
    for start in (0..end).step_by(STRIP) {
        let len = STRIP.min(end - start);
        for index in 0..len {
            let (key, position) = entry(start + index);
            let ClassMember { weight, slot } = members[position];
            (keys[index], weights[index]) = (key, weight);
            (left[index], right[index]) = (lefts[slot], totals.weights[slot]);
            lefts[slot] += weight;
        }
        for index in 0..STRIP {
            [left[index], right[index]] = I::changes(weights[index], left[index], right[index]);
        }
        for index in 0..len {
            sums = [sums[0] + weights[index], sums[1] + left[index], sums[2] + right[index]];
            [weights[index], left[index], right[index]] = sums;
        }
        let mut gains = [0.0; STRIP];
        for index in 0..STRIP {
            gains[index] = totals.gain_from_terms::<I>(weights[index], left[index], right[index]);
        }
        for (index, (&gain, &key)) in (start + 1..).zip(gains.iter().zip(&keys[..len])) {
            if gain > best.gain && index >= totals.min_leaf && key != entry(index).0 {
                best.offer(gain, lane, key);
            }
        }
    }
}

/// The best gain of each lane, and the position of its last left sample. `lefts` starts at zero.
#[inline(always)]
pub(super) fn scan_together<I: Impurity, const N: usize>(
    sorted: &[LaneKeys],
    members: &[ClassMember],
    totals: &ClassTotals,
    lefts: &mut [[f64; LANES]],
) -> BestByLane<N> {
    let (mut weight, mut left_terms, mut right_terms) = ([0.0; N], [0.0; N], [totals.terms; N]);
    let (mut best, class_totals) = (BestByLane::new(), &totals.weights[..lefts.len()]);
    for (position, pair) in sorted[..=sorted.len() - totals.min_leaf].windows(2).enumerate() {
        let (this, next) = (pair[0].0, pair[1].0);
        let [mut moved, mut left, mut total] = [[0.0; N]; 3];
        for lane in 0..N {
            let ClassMember { weight, slot } = members[usize::from(this[lane] as u8)];
            (moved[lane], left[lane], total[lane]) =
                (weight, lefts[slot][lane], class_totals[slot]);
            lefts[slot][lane] += weight;
        }
        for lane in 0..N {
            let [to_left, to_right] = I::changes(moved[lane], left[lane], total[lane]);
            left_terms[lane] += to_left;
            right_terms[lane] += to_right;
            weight[lane] += moved[lane];
        }
        if position + 1 < totals.min_leaf {
            continue;
        }
        for lane in 0..N {
            let gain =
                totals.gain_from_terms::<I>(weight[lane], left_terms[lane], right_terms[lane]);
            best.offer(lane, gain, (this[lane] ^ next[lane]) >> POSITION_BITS != 0, position);
        }
    }
    best
}
