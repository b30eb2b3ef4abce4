//! Variance inflation factors, by sweeping the correlation matrix (Goodnight, 1979).

use std::ops::Range;

use ndarray::{s, Array2, Axis};

use super::Pick;
use crate::linalg::{cholesky, ensure_products, lower_gram, zeros};
use crate::linear::Design;
use crate::simd::add_scaled;
use crate::{Control, Result};

/// A column with less of its variance left than this is a combination of others.
const COLLINEAR: f64 = 1e-11;

/// A column with a smaller coefficient than this takes no part in a combination.
const INVOLVED: f64 = 1e-6;

const CHUNK_ROWS: usize = 2048;

fn correlations(design: &Design, control: &Control) -> Result<Array2<f64>> {
    ensure_products(design.width(), control)?;
    let (mut lower, all) = (zeros(design.width(), design.width()), design.view());
    let chunks = all.axis_chunks_iter(Axis(0), CHUNK_ROWS);
    control.fold(chunks, || (), |(), chunk| Ok(lower_gram(chunk)), |part| lower += &part)?;
    Ok(Array2::from_shape_fn(lower.dim(), |(a, b)| {
        lower[[a.max(b), a.min(b)]] / design.rows as f64
    }))
}

/// Among swept columns the matrix is minus the inverse. Each other column holds its
/// coefficients on those, and the share of its variance that they leave.
struct Sweep<'a> {
    correlations: &'a Array2<f64>,
    matrix: Array2<f64>,
    is_swept: Vec<bool>,
    control: &'a Control,
}

impl<'a> Sweep<'a> {
    fn new(correlations: &'a Array2<f64>, control: &'a Control) -> Self {
        let is_swept = vec![false; correlations.nrows()];
        Self { correlations, matrix: correlations.clone(), is_swept, control }
    }

    /// Sweeps a column in, or out again.
    fn toggle(&mut self, column: usize) -> Result<()> {
        let (pivots, size) = (self.matrix.row(column).to_vec(), self.is_swept.len());
        let (pivot, sign) = (pivots[column], if self.is_swept[column] { -1.0 } else { 1.0 });
        let rows = self.matrix.as_slice_mut().expect("built by rows");
        self.control.map(rows.chunks_mut(256 * size).zip(pivots.chunks(256)), |(rows, own)| {
            for (row, own) in rows.chunks_mut(size).zip(own) {
                add_scaled(row, -own / pivot, &pivots);
                row[column] = sign * own / pivot;
            }
            Ok(())
        })?;
        self.matrix
            .row_mut(column)
            .iter_mut()
            .zip(pivots)
            .for_each(|(out, x)| *out = sign * x / pivot);
        self.matrix[[column, column]] = -pivot.recip();
        self.is_swept[column] ^= true;
        Ok(())
    }

    /// Sweeps in those of `span` that are no combination; returns whether all were.
    fn enter(&mut self, span: Range<usize>) -> Result<bool> {
        for column in span.clone() {
            if self.matrix[[column, column]] > COLLINEAR {
                self.toggle(column)?;
            }
        }
        Ok(!self.is_swept[span].contains(&false))
    }

    fn leave(&mut self, span: Range<usize>) -> Result<()> {
        for column in span {
            if self.is_swept[column] {
                self.toggle(column)?;
            }
        }
        Ok(())
    }

    /// Fox and Monette's (1992) factor of swept columns, to the power of one over their number.
    fn factor(&self, span: Range<usize>) -> f64 {
        let block = s![span.clone(), span.clone()];
        let log_determinant = |matrix: Array2<f64>| {
            cholesky(matrix.view())
                .map_or(f64::INFINITY, |lower| 2.0 * lower.diag().mapv(f64::ln).sum())
        };
        let own = log_determinant(self.correlations.slice(block).to_owned());
        ((own + log_determinant(-&self.matrix.slice(block))) / span.len() as f64).exp()
    }
}

/// The factor of each of the frame's columns: infinite in an exact combination, and NaN
/// for a constant.
pub fn inflation_factors(design: &Design, control: &Control) -> Result<Vec<f64>> {
    let correlations = correlations(design, control)?;
    let mut sweep = Sweep::new(&correlations, control);
    sweep.enter(0..design.width())?;
    let combinations =
        Vec::from_iter((0..design.width()).filter(|&column| !sweep.is_swept[column]));
    let is_involved = |column: usize| {
        !sweep.is_swept[column]
            || combinations.iter().any(|&other| sweep.matrix[[column, other]].abs() > INVOLVED)
    };
    let factor = |span: &Range<usize>| match span.clone().any(is_involved) {
        _ if span.is_empty() => f64::NAN,
        true => f64::INFINITY,
        false => sweep.factor(span.clone()),
    };
    Ok(design.spans.iter().map(factor).collect())
}

/// Drops the column with the greatest factor while that is at least `limit`. Of equals,
/// and of the members of an exact combination, the last goes.
pub fn drop_inflated(design: &Design, limit: f64, control: &Control) -> Result<Vec<Pick>> {
    let correlations = correlations(design, control)?;
    let (mut sweep, mut kept, mut dropped) =
        (Sweep::new(&correlations, control), Vec::new(), Vec::new());
    for (feature, span) in design.spans.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
        if sweep.enter(span.clone())? {
            kept.push(feature);
        } else {
            sweep.leave(span.clone())?;
            dropped.push((feature, f64::INFINITY));
        }
    }
    loop {
        let factors =
            kept.iter().map(|&feature| (feature, sweep.factor(design.spans[feature].clone())));
        let worst = factors
            .reduce(|worst, next| if next.1 >= worst.1 * (1.0 - 1e-9) { next } else { worst });
        let Some((feature, factor)) = worst.filter(|worst| worst.1 >= limit && kept.len() > 1)
        else {
            return Ok(dropped);
        };
        sweep.leave(design.spans[feature].clone())?;
        kept.retain(|&other| other != feature);
        dropped.push((feature, factor));
    }
}
