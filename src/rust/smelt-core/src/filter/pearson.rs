//! Pairwise-complete Pearson correlations.

use ndarray::{ArrayViewMut2, Axis};

use crate::linalg::ensure_room;
use crate::pipeline::{Pipeline, Source, Step, Transform};
use crate::simd::{sum_pairs, vectorized};
use crate::summary::Moments;
use crate::{Control, Error, Frame, Result};

/// Fills `out` with the correlation of every pair of columns, each over the rows
/// that hold both. A pair without one counts as uncorrelated.
pub fn correlations(frame: &Frame, mut out: ArrayViewMut2<f64>, control: &Control) -> Result<()> {
    let moments = control.map(frame.columns().iter().enumerate(), |(index, column)| {
        Some(Moments::of_column(column)).filter(Moments::is_finite).ok_or(Error::Infinite(index))
    })?;
    let each =
        |transform: fn(&Moments) -> Transform| Step::columns(0.., moments.iter().map(transform));
    let steps = vec![
        each(|m| Transform::Center(m.mean())),
        each(|m| Transform::Scale(m.sd().max(f64::MIN_POSITIVE))),
    ];
    let pipeline = Pipeline::new(frame, steps)?;
    let (complete, incomplete): (Vec<usize>, Vec<usize>) =
        (0..frame.width()).partition(|&index| moments[index].count == frame.rows());

    out.fill(0.0);
    if complete.len() > 1 && frame.rows() > 1 {
        let products =
            Source { pipeline: &pipeline, slots: &complete }.comoments(control)?.products;
        let norms = products.diag().mapv(f64::sqrt);
        for (b, &column) in complete.iter().enumerate() {
            for (a, &row) in complete.iter().enumerate() {
                out[[row, column]] =
                    bounded(products[[a.max(b), a.min(b)]] / (norms[a] * norms[b]));
            }
        }
    }
    if !incomplete.is_empty() {
        ensure_room(1, frame.rows(), frame.width())?;
        let columns = control.map(0..frame.width(), |index| Ok(pipeline.column(index)))?;
        let is_incomplete = |index: usize| incomplete.binary_search(&index).is_ok();
        let wanted = |a: usize, b: usize| is_incomplete(b) && (a < b || !is_incomplete(a));
        control.map(out.axis_iter_mut(Axis(1)).enumerate(), |(b, mut out)| {
            for a in (0..columns.len()).filter(|&a| wanted(a, b)) {
                out[a] = vectorized!(pairwise(&columns[a], &columns[b]));
            }
            Ok(())
        })?;
        for &b in &incomplete {
            for a in (0..columns.len()).filter(|&a| wanted(a, b)) {
                out[[b, a]] = out[[a, b]];
            }
        }
    }
    out.diag_mut().fill(1.0);
    Ok(())
}

fn bounded(correlation: f64) -> f64 {
    if correlation.is_finite() {
        correlation.clamp(-1.0, 1.0)
    } else {
        0.0
    }
}

#[inline(always)]
fn pairwise(a: &[f64], b: &[f64]) -> f64 {
    #[inline(always)]
    fn shared_sum(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
        sum_pairs(a, b, |a, b| if (a + b).is_nan() { 0.0 } else { term(a, b) })
    }
    // Measuring from a shared row makes a column that is constant on them exactly so.
    let Some((&a0, &b0)) = a.iter().zip(b).find(|(&a, &b)| !(a + b).is_nan()) else {
        return 0.0;
    };
    let count = shared_sum(a, b, |_, _| 1.0);
    let a_mean = a0 + shared_sum(a, b, |a, _| a - a0) / count;
    let b_mean = b0 + shared_sum(a, b, |_, b| b - b0) / count;
    let a_norm = shared_sum(a, b, |a, _| (a - a_mean).powi(2)).sqrt();
    let b_norm = shared_sum(a, b, |_, b| (b - b_mean).powi(2)).sqrt();
    bounded(shared_sum(a, b, |a, b| (a - a_mean) * (b - b_mean)) / (a_norm * b_norm))
}
