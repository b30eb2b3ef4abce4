//! Monotone constraints under squared error.
//!
//! A constrained split must order its children's means. It also bounds every leaf below it by the
//! point between those means, so that no later split undoes the order.

use super::leader::Leader;
use crate::simd::greater;

/// How predictions may change as a column rises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// In any way.
    Free,
    /// They never fall.
    Rising,
    /// They never rise.
    Falling,
}

/// The least and the greatest mean that a node's leaves may have.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds([f64; 2]);

impl Bounds {
    pub(crate) const NONE: Self = Self([f64::NEG_INFINITY, f64::INFINITY]);

    pub(crate) fn clamp(self, mean: f64) -> f64 {
        mean.clamp(self.0[0], self.0[1])
    }

    /// The bounds of the two children of a split, which have these `means`.
    pub(crate) fn divide(self, direction: Direction, means: [f64; 2]) -> [Self; 2] {
        let middle = self.clamp(means[0]).midpoint(self.clamp(means[1]));
        let (lower, upper) = (Self([self.0[0], middle]), Self([middle, self.0[1]]));
        match direction {
            Direction::Free => [self; 2],
            Direction::Rising => [lower, upper],
            Direction::Falling => [upper, lower],
        }
    }
}

/// Offers the cuts in the order of `entry` whose sides' means follow the `direction`.
pub(crate) fn scan_monotone(
    moments: &[[f64; 2]],
    min_leaf: usize,
    direction: Direction,
    entry: impl Fn(usize) -> (u32, usize),
    (lane, leader): (usize, &mut Leader),
) {
    let total: f64 = moments.iter().map(|moments| moments[0]).sum();
    let (mut weight, mut residual) = (0.0, 0.0);
    for index in 0..moments.len() - min_leaf {
        let (key, position) = entry(index);
        (weight, residual) = (weight + moments[position][0], residual + moments[position][1]);
        let is_ordered =
            if direction == Direction::Rising { residual < 0.0 } else { residual > 0.0 };
        if is_ordered && index + 1 >= min_leaf && key != entry(index + 1).0 {
            let balance = weight * greater(total - weight, total * f64::EPSILON);
            leader.offer(residual * residual / balance, lane, key);
        }
    }
}
