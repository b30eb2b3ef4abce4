//! Aggregating trees into means, and their error tree by tree.
//!
//! Means carry on from what they are given, so a grown forest carries on its curve.

use super::pass::{Pass, Tiling, Visit};
use crate::math::unit_of;
use crate::simd::{extremes, sum_by, vectorized};
use crate::tree::{Packed, Tile};
use crate::{Control, Result};

/// The running state of each row.
#[derive(Debug)]
pub struct Means<'a> {
    /// The mean of its leaves' values.
    pub means: &'a mut [f64],
    /// The number of trees behind that.
    pub times: &'a mut [f64],
    /// The sum of the values' squared deviations.
    pub squares: &'a mut [f64],
}

impl Means<'_> {
    /// A running mean cannot overflow, and is exact when trees agree.
    #[inline(always)]
    fn add(&mut self, row: usize, value: f64) {
        self.times[row] += 1.0;
        let (share, before) = (self.times[row].recip(), self.means[row]);
        self.means[row] += value * share - before * share;
        self.squares[row] += (value - before) * (value - self.means[row]);
    }

    /// Adds a value to every row.
    #[inline(always)]
    fn add_all(&mut self, values: &[f64]) {
        let rows = values.len();
        let (means, times) = (&mut self.means[..rows], &mut self.times[..rows]);
        let mut all = Means { means, times, squares: &mut self.squares[..rows] };
        for (row, &value) in values.iter().enumerate() {
            all.add(row, value);
        }
    }
}

/// Folds each tree into `state`. With a `truth`, returns the root mean squared error after each
/// tree, over the rows where that is not NaN.
pub fn aggregate_means(
    pass: Pass,
    state: Means,
    truth: Option<&[f64]>,
    control: &Control,
) -> Result<Vec<f64>> {
    let tiling = Tiling::new(pass, control)?;
    // Errors are summed by tile, so tiles must not follow the actual number of threads.
    let size = tiling.tile_rows(if truth.is_some() { 8 } else { control.threads() });
    let (low, high) = extremes(truth.unwrap_or_default());
    let unit = unit_of(high.max(-low));
    let per_unit = unit.recip();
    let mut total = vec![[0.0; 2]; if truth.is_some() { pass.trees.len() } else { 0 }];
    let parts = state
        .means
        .chunks_mut(size)
        .zip(state.times.chunks_mut(size))
        .zip(state.squares.chunks_mut(size));
    let parts = parts.map(|((means, times), squares)| Means { means, times, squares });
    let work = |tile: &mut _, (index, mut state): (usize, Means)| {
        let rows = index * size..index * size + state.means.len();
        let truth = truth.map(|truth| &truth[rows.clone()]);
        let (mut errors, mut curve, mut values) = (vec![0.0; rows.len()], Vec::new(), Vec::new());
        tiling.visit(tile, rows, control, |Visit { tree, rows, leaves, divided }| {
            let tree = pass.trees[tree];
            values.clear();
            let leaf = |row: u32| tree.node(leaves[row as usize]).unwrap_or(Packed::TRAP);
            values.extend(rows.iter().map(|&row| leaf(row).value()));
            if values.len() == state.means.len() {
                vectorized!(state.add_all(&values));
            } else {
                for (&row, &value) in rows.iter().zip(&values) {
                    state.add(row as usize, value);
                }
            }
            divided.each(|row, reached| {
                let values = reached.iter().flat_map(|reach| {
                    tree.node(reach.leaf).map(|leaf| (reach.weight, leaf.value()))
                });
                let mean = values.clone().map(|(weight, value)| weight * value).sum();
                state.add(row, mean);
                state.squares[row] +=
                    values.map(|(weight, value)| weight * (value - mean).powi(2)).sum::<f64>();
                Ok(())
            })?;
            if let Some(truth) = truth {
                curve.push(vectorized!({
                    for (row, error) in errors.iter_mut().enumerate() {
                        let square = (state.means[row] * per_unit - truth[row] * per_unit).powi(2);
                        *error = if state.times[row] > 0.0 { square } else { f64::NAN };
                    }
                    [
                        sum_by(&errors, |error| error.max(0.0)),
                        sum_by(&errors, |error| f64::from(!error.is_nan())),
                    ]
                }));
            }
            Ok(())
        })?;
        Ok(curve)
    };
    control.fold(parts.enumerate(), Tile::default, work, |curve| {
        for (total, part) in total.iter_mut().zip(curve) {
            *total = [total[0] + part[0], total[1] + part[1]];
        }
    })?;
    Ok(total.iter().map(|[squares, rows]| (squares / rows).sqrt() * unit).collect())
}
