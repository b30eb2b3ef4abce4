//! The triangular factor of a tall matrix, built chunk by chunk.

use ndarray::{s, Array2, ArrayView2};

use crate::linalg::{triangle, zeros};
use crate::{Control, Result};

/// A matrix with the same cross-products as all the rows seen, and no more rows
/// than columns. Unlike the cross-products, it keeps small residuals accurate.
#[derive(Debug)]
pub(crate) struct Triangle(pub(crate) Array2<f64>);

impl Triangle {
    pub(crate) fn empty(width: usize) -> Self {
        Self(zeros(0, width))
    }

    pub(crate) fn of(block: ArrayView2<f64>, control: &Control) -> Result<Self> {
        triangle(block, control).map(Self)
    }

    pub(crate) fn merged(self, other: Self, control: &Control) -> Result<Self> {
        let rows = self.0.nrows();
        if rows == 0 {
            return Ok(other);
        }
        let mut stacked = zeros(rows + other.0.nrows(), other.0.ncols());
        stacked.slice_mut(s![..rows, ..]).assign(&self.0);
        stacked.slice_mut(s![rows.., ..]).assign(&other.0);
        Self::of(stacked.view(), control)
    }

    /// Rows a chunk should have, for the merges to cost little beside the chunks.
    pub(crate) fn chunk_rows(width: usize) -> usize {
        (8 * width).max(2048)
    }
}
