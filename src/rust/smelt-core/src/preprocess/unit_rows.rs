//! Dividing each row by its Euclidean norm, missing values apart.

use super::method::Method;
use crate::math::unit_of;
use crate::pipeline::{Block, RowStep, SparseColumn, Step};
use crate::simd::{greater, vectorized};
use crate::{Control, Result};

pub(super) const METHOD: Method = Method::applying(|slots, fields| {
    Ok(Step::Rows(Box::new(UnitRows { slots, least_norm: fields.number("least_norm")? })))
});

#[derive(Debug)]
struct UnitRows {
    slots: Vec<usize>,
    /// A row whose norm is at most this becomes zero.
    least_norm: f64,
}

impl RowStep for UnitRows {
    fn slots(&self) -> &[usize] {
        &self.slots
    }

    fn apply(&self, block: &mut Block, _: &Control) -> Result<()> {
        vectorized!(unit_rows(block, &self.slots, self.least_norm));
        Ok(())
    }

    fn apply_stored(&self, columns: &mut [SparseColumn], rows: usize) -> Result<()> {
        let cells = self.slots.iter().flat_map(|&slot| {
            let (rows, values) = &columns[slot];
            rows.iter().zip(values.iter()).map(|(&row, &value)| (row as usize, value))
        });
        let norms = RowNorms::new(rows, cells, self.least_norm);
        for &slot in &self.slots {
            let (rows, values) = &mut columns[slot];
            for (&row, value) in rows.iter().zip(values.iter_mut()) {
                *value = norms.divide(row as usize, *value);
            }
        }
        Ok(())
    }
}

/// The Euclidean norms of rows, summed in a unit that neither overflows nor vanishes.
struct RowNorms {
    per_unit: Vec<f64>,
    norms: Vec<f64>,
}

impl RowNorms {
    /// `cells` yields the row and value of every cell. A row whose norm is at
    /// most `least_norm` becomes zero.
    #[inline(always)]
    fn new(
        rows: usize,
        cells: impl Iterator<Item = (usize, f64)> + Clone,
        least_norm: f64,
    ) -> Self {
        let (mut per_unit, mut norms) = (vec![0.0; rows], vec![0.0; rows]);
        cells.clone().for_each(|(row, value)| per_unit[row] = greater(value.abs(), per_unit[row]));
        per_unit.iter_mut().for_each(|largest| *largest = unit_of(*largest).recip());
        cells.for_each(|(row, value)| norms[row] += greater((value * per_unit[row]).powi(2), 0.0));
        for (norm, per_unit) in norms.iter_mut().zip(&per_unit) {
            *norm = if norm.sqrt() > least_norm * per_unit { norm.sqrt() } else { f64::INFINITY };
        }
        Self { per_unit, norms }
    }

    #[inline(always)]
    fn divide(&self, row: usize, value: f64) -> f64 {
        value * self.per_unit[row] / self.norms[row]
    }
}

#[inline(always)]
fn unit_rows(block: &mut Block, slots: &[usize], least_norm: f64) {
    let cells = slots.iter().flat_map(|&slot| block.slot(slot).iter().copied().enumerate());
    let norms = RowNorms::new(block.rows, cells, least_norm);
    for &slot in slots {
        block
            .slot_mut(slot)
            .iter_mut()
            .enumerate()
            .for_each(|(row, value)| *value = norms.divide(row, *value));
    }
}
