//! What a split gains from the sums on its left, and the most that it could gain inside a bin.
//!
//! As a bin's samples move left in any order, the sums stay in a polygon. A gain is convex, so it
//! peaks at a corner.

use crate::simd::{greater, lesser, LANES};
use crate::tree::split::criterion::contract::Deviations;
use crate::tree::split::criterion::impurity::{ClassMember, ClassTotals, Entropy, Impurity};
use crate::tree::split::criterion::residuals::{balance, ResidualSums, ResidualTotals};

pub(crate) trait BinGains: Copy {
    fn totals(&self) -> &ResidualTotals;

    /// The gain whatever the sizes of the sides, or less than any if a constraint forbids the split.
    fn gain(&self, left: ResidualSums, lane: usize) -> f64;

    /// A bound on the gains between two edges, unless an edge gains more.
    fn within(&self, before: ResidualSums, after: ResidualSums, lane: usize) -> f64;
}

/// The point (weight, residual sum) stays in a hexagon: it climbs no faster than the greatest
/// residual and no higher than the bin's positive sum, and falls likewise.
#[derive(Clone, Copy)]
pub(crate) struct SquaredErrorGains {
    totals: ResidualTotals,
    weight_per_rise: f64,
    weight_per_fall: f64,
    /// The sign of each lane's constraint, or 0.
    signs: [f64; LANES],
}

impl SquaredErrorGains {
    #[inline(always)]
    pub(crate) fn new(totals: ResidualTotals, residuals: [f64; 2], signs: [f64; LANES]) -> Self {
        let [weight_per_fall, weight_per_rise] =
            residuals.map(|extreme| lesser(extreme.abs().recip(), f64::MAX));
        Self { totals, weight_per_rise, weight_per_fall, signs }
    }

    /// `gain`, unless the lane's constraint forbids this sum of residuals on the left.
    #[inline(always)]
    fn if_ordered(&self, gain: f64, residual: f64, lane: usize) -> f64 {
        let sign = self.signs[lane];
        if (sign == 0.0) | (sign * residual < 0.0) {
            gain
        } else {
            f64::NEG_INFINITY
        }
    }
}

impl BinGains for SquaredErrorGains {
    #[inline(always)]
    fn totals(&self) -> &ResidualTotals {
        &self.totals
    }

    #[inline(always)]
    fn gain(&self, left: ResidualSums, lane: usize) -> f64 {
        self.if_ordered(left.gain(&self.totals), left.0[1] + left.0[2], lane)
    }

    #[inline(always)]
    fn within(&self, before: ResidualSums, after: ResidualSums, lane: usize) -> f64 {
        let (before, after) = (before.0, after.0);
        let rise = (after[1] - before[1]) * self.weight_per_rise;
        let fall = (before[2] - after[2]) * self.weight_per_fall;
        let corner = |residual: f64, early: f64, late: f64| {
            let balance = lesser(
                balance(before[0] + early, self.totals.weight),
                balance(after[0] - late, self.totals.weight),
            );
            // The lower limit keeps 0 / 0 away, and is too large to be slow, as a subnormal is.
            self.if_ordered(residual * residual / greater(balance, 1e-300), residual, lane)
        };
        greater(corner(after[1] + before[2], rise, fall), corner(before[1] + after[2], fall, rise))
    }
}

/// The entropy of two classes, whose weights stay in a rectangle. The first class has the positive
/// residuals, and the second the negative ones.
#[derive(Clone, Copy)]
pub(crate) struct EntropyGains {
    totals: ResidualTotals,
    classes: [f64; 2],
    impurity: f64,
}

impl EntropyGains {
    /// Also lists the `moments` of the node's samples.
    pub(crate) fn new(deviations: Deviations, moments: &mut Vec<[f64; 2]>) -> Self {
        let Deviations::Classes(members, totals) = deviations else {
            unreachable!("entropy is of classes")
        };
        moments.clear();
        moments.extend(members.iter().map(|&ClassMember { weight, slot }| {
            [weight, weight * (1.0 - 2.0 * f64::from(slot as i32))]
        }));
        let ClassTotals { samples, min_leaf, weight, impurity, .. } = *totals;
        let classes = [totals.weights[0], totals.weights[1]];
        Self { totals: ResidualTotals { samples, min_leaf, weight }, classes, impurity }
    }

    #[inline(always)]
    fn gain_of(&self, positive: f64, negative: f64) -> f64 {
        let left = Self::side(positive, -negative);
        self.impurity - left - Self::side(self.classes[0] - positive, self.classes[1] + negative)
    }

    #[inline(always)]
    fn side(first: f64, second: f64) -> f64 {
        Entropy::total(first + second, Entropy::term(first) + Entropy::term(second))
    }
}

impl BinGains for EntropyGains {
    #[inline(always)]
    fn totals(&self) -> &ResidualTotals {
        &self.totals
    }

    #[inline(always)]
    fn gain(&self, ResidualSums(left): ResidualSums, _: usize) -> f64 {
        self.gain_of(left[1], left[2])
    }

    #[inline(always)]
    fn within(&self, before: ResidualSums, after: ResidualSums, _: usize) -> f64 {
        let (before, after) = (before.0, after.0);
        greater(self.gain_of(after[1], before[2]), self.gain_of(before[1], after[2]))
    }
}
