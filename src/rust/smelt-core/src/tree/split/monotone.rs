//! Monotone constraints under squared error.
//!
//! A constrained split must order its children's means. It also bounds every leaf below it by the
//! point between those means, so that no later split undoes the order.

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

impl Direction {
    /// That of a change in the predictions, or 0 for any.
    #[inline(always)]
    pub(crate) fn sign(self) -> f64 {
        match self {
            Self::Free => 0.0,
            Self::Rising => 1.0,
            Self::Falling => -1.0,
        }
    }
}

/// The least and the greatest mean that a node's leaves may have.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds([f64; 2]);

impl Bounds {
    pub(crate) const NONE: Self = Self([f64::NEG_INFINITY, f64::INFINITY]);

    #[inline]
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
