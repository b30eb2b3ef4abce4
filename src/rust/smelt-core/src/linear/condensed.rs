//! A few made-up rows that stand for the many of a least-squares problem.
//!
//! Squared error depends on the rows only through their weight, means and cross-products. The mean
//! plus and minus each column of the covariance's Cholesky factor has the same.

use ndarray::{s, Array2, ArrayView2};

use super::design::Design;
use crate::linalg::{cholesky, ensure_products, ensure_room, lower_gram, zeros};
use crate::{Control, Result};

/// Cross-products pay for up to so many columns.
const MAX_WIDTH: usize = 1000;

/// They must leave at most this share of the rows.
const MAX_SHARE: f64 = 0.25;

/// Rows whose products are formed at a time.
const CHUNK_ROWS: usize = 1024;

/// Added to each variance for each column, so that collinear ones have a factor.
const RIDGE: f64 = 1e-14;

/// A problem whose every fold has the mean squared error of the original's, for any coefficients.
pub(super) struct Condensed {
    pub(super) design: Design,
    pub(super) targets: Vec<f64>,
    pub(super) folds: Vec<usize>,
}

impl Condensed {
    /// `None` if it would save nothing. The `targets` are standardised, and `folds` count from 0.
    pub(super) fn new(
        design: &Design,
        targets: &[f64],
        folds: &[usize],
        control: &Control,
    ) -> Result<Option<Self>> {
        let count = folds.iter().max().map_or(1, |last| last + 1);
        let (width, each) = (design.width(), 2 * (design.width() + 1));
        let rows = count * each;
        if width > MAX_WIDTH || rows as f64 > MAX_SHARE * design.rows as f64 {
            return Ok(None);
        }
        ensure_room(1, rows, width + 1)?;
        let (mut values, mut weights) = (zeros(rows, width + 1), Vec::new());
        for (fold, mut products) in
            fold_products(design, targets, folds, count, control)?.into_iter().enumerate()
        {
            let weight = products[[0, 0]];
            products /= weight;
            let ridge = RIDGE * products.diag().sum();
            products.diag_mut().slice_mut(s![1..]).mapv_inplace(|square| square + ridge);
            // A fold without rows has none.
            let Ok(factor) = cholesky(products.view()) else { return Ok(None) };
            let reach = ((width + 1) as f64).sqrt();
            for ((row, column), value) in
                values.slice_mut(s![fold * each..(fold + 1) * each, ..]).indexed_iter_mut()
            {
                let step = reach * factor[[column + 1, row / 2 + 1]];
                *value = factor[[column + 1, 0]] + if row % 2 == 0 { step } else { -step };
            }
            weights.resize((fold + 1) * each, weight / each as f64);
        }
        let (mut values, _) = values.into_raw_vec_and_offset();
        let targets = values.split_off(rows * width);
        let (sources, spans) = (design.sources.clone(), design.spans.clone());
        let design = Design { values, rows, weights: Some(weights), sources, spans };
        Ok(Some(Self { design, targets, folds: (0..rows).map(|row| row / each).collect() }))
    }
}

/// For each fold, the lower triangle of the weighted cross-products of a constant, the design's
/// columns and the targets.
fn fold_products(
    design: &Design,
    targets: &[f64],
    folds: &[usize],
    count: usize,
    control: &Control,
) -> Result<Vec<Array2<f64>>> {
    let size = design.width() + 2;
    ensure_products(size, control)?;
    ensure_room(control.threads(), CHUNK_ROWS, size)?;
    let mut members = vec![Vec::new(); count];
    (0..design.rows).for_each(|row| members[folds[row]].push(row));
    let chunks = members
        .iter()
        .enumerate()
        .flat_map(|(fold, rows)| rows.chunks(CHUNK_ROWS).map(move |rows| (fold, rows)));
    let of_chunk = |buffer: &mut Vec<f64>, (fold, rows): (usize, &[usize])| {
        let roots = Vec::from_iter(rows.iter().map(|&row| design.weight(row).sqrt()));
        buffer.clone_from(&roots);
        for column in (0..design.width()).map(|index| design.column(index)).chain([targets]) {
            buffer.extend(rows.iter().zip(&roots).map(|(&row, root)| column[row] * root));
        }
        let all = ArrayView2::from_shape((size, rows.len()), buffer).expect("filled so");
        Ok((fold, lower_gram(all.t())))
    };
    let mut products = vec![zeros(size, size); count];
    control
        .fold(Vec::from_iter(chunks), Vec::new, of_chunk, |(fold, part)| products[fold] += &part)?;
    Ok(products)
}
