//! Models under a squared penalty.

use ndarray::{Array2, Axis};

use super::design::Design;
use super::outcomes::Outcomes;
use super::penalty::Penalty;
use super::solver::Solver;
use super::{joint, multinomial};
use crate::linalg::{cholesky, ensure_products, lower_gram, multiply, solve_transposed};
use crate::target::Target;
use crate::{Control, Result};

const TOLERANCE: f64 = 1e-9;

/// Columns whose products are formed at a time.
const CHUNK_COLUMNS: usize = 1024;

/// A fitted model. Numbers and two classes have one linear predictor, and more have one each.
#[derive(Debug)]
pub struct Ridge {
    /// The design's columns by the predictors, for a standardised target.
    pub coefficients: Array2<f64>,
    /// The design's rows by the predictors, in the target's units.
    pub scores: Array2<f64>,
}

/// Minimises the mean loss plus `lambda` times half the sum of squared coefficients.
/// Rows past the target's are only predicted.
pub fn ridge(design: &Design, target: Target, lambda: f64, control: &Control) -> Result<Ridge> {
    if design.width() <= design.rows {
        return fit(design, target, lambda, control);
    }
    // The solution lies in the span of the rows, and any matrix with the same products
    // between its rows has the same fit.
    let (rows, wide) = (design.rows, design.view());
    ensure_products(rows, control)?;
    let mut products = Array2::eye(rows) * (1e-11 * design.width() as f64);
    let chunks = wide.axis_chunks_iter(Axis(1), CHUNK_COLUMNS);
    control.fold(chunks, || (), |(), chunk| Ok(lower_gram(chunk.t())), |part| products += &part)?;
    let factor = cholesky(products.view())?;
    let square = Design {
        values: factor.t().iter().copied().collect(),
        rows,
        weights: design.weights.clone(),
        sources: vec![(0, None); rows],
        spans: Vec::new(),
    };
    let Ridge { mut coefficients, scores } = fit(&square, target, lambda, control)?;
    solve_transposed(factor.view(), coefficients.view_mut());
    Ok(Ridge { coefficients: multiply(wide.t(), coefficients.view()), scores })
}

fn fit(design: &Design, target: Target, lambda: f64, control: &Control) -> Result<Ridge> {
    let classes = target.classes();
    if classes > 2 && !joint::suits(design.rows, classes, classes * (design.width() + 1)) {
        let (coefficients, scores) = multinomial::fit(design, target, lambda, control)?;
        return Ok(Ridge { coefficients, scores });
    }
    let (response, penalty) = (Outcomes::new(target, design), Penalty::Ridge(lambda));
    let mut solver =
        Solver::new(design, &response, |row| row < target.values.len(), penalty, control)?;
    solver.solve(penalty, TOLERANCE)?;
    Ok(Ridge { coefficients: solver.coefficients(), scores: solver.scores() })
}
