//! The gain in squared error, from sums of centred residuals.

use std::ops::Add;

use crate::simd::{greater, lesser};

/// A gain is the squared sum of the residuals on the left, divided by this.
#[inline(always)]
pub(crate) fn balance(left_weight: f64, weight: f64) -> f64 {
    // The lower limit absorbs cancellation under extreme class weights.
    left_weight * greater(weight - left_weight, weight * f64::EPSILON)
}

/// A node's totals.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ResidualTotals {
    pub(crate) samples: usize,
    pub(crate) min_leaf: usize,
    pub(crate) weight: f64,
}

impl ResidualTotals {
    #[inline(always)]
    pub(crate) fn allows(&self, left_samples: f64) -> bool {
        (left_samples >= self.min_leaf as f64)
            & (left_samples <= (self.samples - self.min_leaf) as f64)
    }

    /// Whether it allows a number of samples on the left that is strictly between these.
    #[inline(always)]
    pub(crate) fn allows_between(&self, [fewer, more]: [f64; 2]) -> bool {
        greater(fewer + 1.0, self.min_leaf as f64)
            <= lesser(more - 1.0, (self.samples - self.min_leaf) as f64)
    }
}

/// Weight, positive residuals, negative residuals and sample count: one vector.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct ResidualSums(pub(crate) [f64; 4]);

impl ResidualSums {
    #[inline(always)]
    pub(crate) fn of([weight, residual]: [f64; 2]) -> Self {
        // The same two steps in every lane, so that they take one instruction each.
        const INFINITY: f64 = f64::INFINITY;
        let (floors, ceilings) = ([-INFINITY, 0.0, -INFINITY, 1.0], [INFINITY, INFINITY, 0.0, 1.0]);
        let values = [weight, residual, residual, residual];
        Self(std::array::from_fn(|index| {
            lesser(greater(values[index], floors[index]), ceilings[index])
        }))
    }

    /// The gain of the split that has these sums on its left.
    #[inline(always)]
    pub(crate) fn gain(self, totals: &ResidualTotals) -> f64 {
        let Self([weight, positive, negative, _]) = self;
        (positive + negative).powi(2) / balance(weight, totals.weight)
    }
}

impl Add for ResidualSums {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        for index in 0..4 {
            self.0[index] += other.0[index];
        }
        self
    }
}
