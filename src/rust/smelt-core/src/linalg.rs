//! Products and decompositions of `ndarray` matrices, computed by `faer`.
//!
//! Every call is sequential. Callers split the work, so that its rounding does
//! not depend on the number of threads.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par, Side};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, ShapeBuilder};

use crate::{memory, Control, Error, Result};

/// A decomposition of more cells than this runs long enough to need interrupting.
const QUICK_CELLS: usize = 500 * 500;

/// A column-major matrix of zeros.
pub(crate) fn zeros(rows: usize, columns: usize) -> Array2<f64> {
    Array2::zeros((rows, columns).f())
}

/// Fails unless there is room for so many `copies` of a matrix.
pub(crate) fn ensure_room(copies: usize, rows: usize, columns: usize) -> Result<()> {
    memory::ensure(
        [rows, columns, size_of::<f64>()].into_iter().fold(copies, usize::saturating_mul),
    )
}

/// As [`ensure_room`], for cross-products that each thread adds its own to.
pub(crate) fn ensure_products(width: usize, control: &Control) -> Result<()> {
    ensure_room(1 + 2 * control.threads(), width, width)
}

fn borrow(matrix: ArrayView2<'_, f64>) -> MatRef<'_, f64> {
    let (strides, (rows, columns)) = (matrix.strides(), matrix.dim());
    // SAFETY: the view has the same pointer, shape, strides and lifetime.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, columns, strides[0], strides[1]) }
}

fn borrow_mut(mut matrix: ArrayViewMut2<'_, f64>) -> MatMut<'_, f64> {
    let (strides, (rows, columns)) = ([matrix.strides()[0], matrix.strides()[1]], matrix.dim());
    // SAFETY: as in `borrow`, and the unique view is consumed.
    unsafe {
        MatMut::from_raw_parts_mut(matrix.as_mut_ptr(), rows, columns, strides[0], strides[1])
    }
}

fn to_array(matrix: MatRef<f64>) -> Array2<f64> {
    Array2::from_shape_fn((matrix.nrows(), matrix.ncols()).f(), |(row, column)| {
        matrix[(row, column)]
    })
}

/// Overwrites `out` with `a` times `b`.
pub(crate) fn multiply_into(out: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    faer::linalg::matmul::matmul(
        borrow_mut(out),
        Accum::Replace,
        borrow(a),
        borrow(b),
        1.0,
        Par::Seq,
    );
}

pub(crate) fn multiply(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let mut out = zeros(a.nrows(), b.ncols());
    multiply_into(out.view_mut(), a, b);
    out
}

/// The lower triangle of the cross-products of the columns.
pub(crate) fn lower_gram(matrix: ArrayView2<f64>) -> Array2<f64> {
    let mut out = zeros(matrix.ncols(), matrix.ncols());
    let (matrix, full) = (borrow(matrix), BlockStructure::Rectangular);
    let lower = BlockStructure::TriangularLower;
    triangular::matmul(
        borrow_mut(out.view_mut()),
        lower,
        Accum::Replace,
        matrix.transpose(),
        full,
        matrix,
        full,
        1.0,
        Par::Seq,
    );
    out
}

/// The factor R of a QR decomposition, which has the same cross-products.
pub(crate) fn triangle(matrix: ArrayView2<f64>, control: &Control) -> Result<Array2<f64>> {
    let factor = |matrix: ArrayView2<f64>| Ok(to_array(borrow(matrix).qr().thin_R()));
    if matrix.ncols().pow(2) <= QUICK_CELLS {
        return factor(matrix);
    }
    ensure_room(3, matrix.nrows(), matrix.ncols())?;
    let matrix = matrix.to_owned();
    control.detached(move || factor(matrix.view()))
}

/// The lower Cholesky factor of a positive definite matrix, given its lower triangle.
pub(crate) fn cholesky(lower: ArrayView2<f64>) -> Result<Array2<f64>> {
    ensure_room(2, lower.nrows(), lower.ncols())?;
    let factors = borrow(lower).llt(Side::Lower).map_err(|_| Error::NoConvergence)?;
    Ok(to_array(factors.L()))
}

/// Overwrites `right` with the solution of `lower` times x = `right`.
pub(crate) fn solve_lower(lower: ArrayView2<f64>, right: ArrayViewMut2<f64>) {
    borrow(lower).solve_lower_triangular_in_place(borrow_mut(right));
}

/// As [`solve_lower`], with the transpose of `lower`.
pub(crate) fn solve_transposed(lower: ArrayView2<f64>, right: ArrayViewMut2<f64>) {
    borrow(lower).transpose().solve_upper_triangular_in_place(borrow_mut(right));
}

/// Eigenvalues in descending order, with their vectors as columns.
#[derive(Debug)]
pub(crate) struct Eigen {
    pub(crate) values: Vec<f64>,
    pub(crate) vectors: Array2<f64>,
}

/// Decomposes a symmetric matrix, given its lower triangle.
pub(crate) fn eigen(lower: Array2<f64>, control: &Control) -> Result<Eigen> {
    interruptible(lower, control, |lower| {
        let found = lower.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NoConvergence)?;
        let values = found.S().column_vector().iter().rev().copied().collect();
        Ok(Eigen { values, vectors: to_array(found.U().reverse_cols()) })
    })
}

/// Decomposes the cross-products of the columns without forming them, which
/// keeps small eigenvalues accurate.
pub(crate) fn eigen_by_svd(matrix: Array2<f64>, control: &Control) -> Result<Eigen> {
    interruptible(matrix, control, |matrix| {
        let found = matrix.thin_svd().map_err(|_| Error::NoConvergence)?;
        let values = found.S().column_vector().iter().map(|value| value * value).collect();
        Ok(Eigen { values, vectors: to_array(found.V()) })
    })
}

fn interruptible(
    matrix: Array2<f64>,
    control: &Control,
    decompose: fn(MatRef<f64>) -> Result<Eigen>,
) -> Result<Eigen> {
    if !matrix.iter().all(|value| value.is_finite()) {
        return Err(Error::NoConvergence);
    }
    if matrix.len() <= QUICK_CELLS {
        return decompose(borrow(matrix.view()));
    }
    ensure_room(5, matrix.nrows(), matrix.ncols())?;
    control.detached(move || decompose(borrow(matrix.view())))
}
