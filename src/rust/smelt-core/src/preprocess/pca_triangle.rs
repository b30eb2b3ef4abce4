//! Principal components of rows that arrive in chunks, from one pass.
//!
//! The summary is the triangular factor of the rows after a column of ones. Its first row
//! holds the means, and the rest is the factor of the centred rows.

use ndarray::{s, Array2, ArrayView1, ArrayView2};

use super::pca::{Keep, Pca, Scaling};
use crate::linalg::{eigen_by_svd, zeros};
use crate::pipeline::{Chunk, Source};
use crate::summary::Triangle;
use crate::{Control, Error, Result};

/// A column that centring leaves a smaller share of is a constant.
const ROUNDING: f64 = 1e-13;

/// Summarises the complete rows of `source`.
pub fn centring_triangle(source: Source, control: &Control) -> Result<Array2<f64>> {
    let width = source.width() + 1;
    let summarise = |chunk: Chunk| {
        let mut rows = zeros(chunk.values.nrows(), width);
        rows.column_mut(0).fill(1.0);
        rows.slice_mut(s![.., 1..]).assign(&chunk.values);
        Triangle::of(rows.view(), control)
    };
    Ok(source.fold_triangles(width, summarise, control)?.0)
}

/// The summary of the rows behind both.
pub fn merge_triangles(
    first: ArrayView2<f64>,
    second: ArrayView2<f64>,
    control: &Control,
) -> Result<Array2<f64>> {
    Ok(Triangle(first.to_owned()).merged(Triangle(second.to_owned()), control)?.0)
}

/// The components, and those of them whose sign is left for their scores' skewness to decide.
pub fn pca_of_triangle(
    triangle: ArrayView2<f64>,
    scaling: Scaling,
    keep: Keep,
    control: &Control,
) -> Result<(Pca, Vec<usize>)> {
    if triangle.nrows() < 2 {
        return Err(Error::TooFewRows);
    }
    let (root, sums) = (triangle[[0, 0]], triangle.slice(s![0, 1..]));
    let rows = (root * root).round() as usize;
    let mut centred = zeros(rows.min(sums.len()), sums.len());
    centred.slice_mut(s![..triangle.nrows() - 1, ..]).assign(&triangle.slice(s![1.., 1..]));

    let norm = |column: ArrayView1<f64>| column.dot(&column).sqrt();
    for (mut column, sum) in centred.columns_mut().into_iter().zip(sums) {
        if norm(column.view()) <= ROUNDING * sum.abs() {
            column.fill(0.0);
        }
    }
    let sds = centred.columns().into_iter().map(|column| norm(column) / ((rows - 1) as f64).sqrt());
    let mut pca = Pca::new(rows, sums.iter().map(|sum| sum / root).collect(), sds, scaling);
    centred /= &ArrayView1::from(&pca.scale);
    let tied = pca.keep(eigen_by_svd(centred, control)?, keep);
    Ok((pca, tied))
}
