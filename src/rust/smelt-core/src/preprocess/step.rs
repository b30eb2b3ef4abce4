//! The steps of a pipeline, and the block of rows that they work on.

use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use super::{Bagging, Donors, Transform};
use crate::linalg::multiply_into;
use crate::math::unit_of;
use crate::simd::{greater, vectorized};
use crate::{Control, Result};

/// Some rows of every slot, column-major. The first slots are the frame's
/// columns; steps that make columns add slots at the end.
#[derive(Debug, Default)]
pub(super) struct Block {
    values: Vec<f64>,
    pub(super) rows: usize,
    slots: usize,
    spare: Vec<f64>,
}

impl Block {
    /// Makes room for `capacity` slots, of which the first `slots` are in use.
    pub(super) fn reset(&mut self, rows: usize, slots: usize, capacity: usize) {
        self.values.resize(rows * capacity, 0.0);
        (self.rows, self.slots) = (rows, slots);
    }

    #[inline(always)]
    pub(super) fn slot(&self, slot: usize) -> &[f64] {
        &self.values[slot * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub(super) fn slot_mut(&mut self, slot: usize) -> &mut [f64] {
        &mut self.values[slot * self.rows..][..self.rows]
    }
}

/// A fitted step. Slots are zero-based.
#[derive(Debug)]
pub enum Step<'a> {
    /// Transforms each of these slots on its own.
    Columns(Vec<(usize, Transform)>),
    /// Undoes those transforms.
    Inverses(Vec<(usize, Transform)>),
    /// Fills gaps in the slots from the nearest donors.
    Nearest(Vec<usize>, Donors<'a>),
    /// Fills gaps by bagged trees.
    Bagged(Bagging<'a>),
    /// Adds a slot for each entry: the product of its slots.
    Products(Vec<Vec<usize>>),
    /// Adds a slot for each column of the loadings.
    Project {
        /// The inputs.
        slots: Vec<usize>,
        /// What is subtracted from each input first.
        center: &'a [f64],
        /// Inputs by outputs, column-major.
        loadings: &'a [f64],
    },
    /// Divides each row of the slots by its Euclidean norm, missing values apart.
    /// A row whose norm is at most the given number becomes zero.
    UnitRows(Vec<usize>, f64),
}

impl Step<'_> {
    pub(super) fn added_slots(&self) -> usize {
        match self {
            Self::Products(products) => products.len(),
            Self::Project { slots, loadings, .. } => loadings.len() / slots.len(),
            _ => 0,
        }
    }

    /// Whether the step is consistent, and reads only the first `available` slots.
    pub(super) fn fits(&self, available: usize) -> bool {
        let exist = |slots: &[usize]| slots.iter().all(|&slot| slot < available);
        match self {
            Self::Columns(each) | Self::Inverses(each) => {
                each.iter().all(|&(slot, _)| slot < available)
            }
            Self::Nearest(slots, donors) => exist(slots) && slots.len() == donors.width(),
            Self::Bagged(bagging) => {
                exist(&bagging.predictors)
                    && bagging.targets.iter().all(|target| target.0 < available)
            }
            Self::Products(products) => products.iter().all(|slots| exist(slots)),
            Self::Project { slots, center, loadings } => {
                exist(slots)
                    && center.len() == slots.len()
                    && loadings.len().checked_rem(slots.len()) == Some(0)
            }
            Self::UnitRows(slots, _) => exist(slots),
        }
    }

    pub(super) fn apply(&self, block: &mut Block, control: &Control) -> Result<()> {
        match self {
            Self::Columns(each) => {
                each.iter().for_each(|&(slot, transform)| transform.apply(block.slot_mut(slot)))
            }
            Self::Inverses(each) => {
                each.iter().for_each(|&(slot, transform)| transform.invert(block.slot_mut(slot)))
            }
            Self::Nearest(slots, donors) => donors.impute(block, slots, control)?,
            Self::Bagged(bagging) => bagging.impute(block)?,
            Self::Products(products) => multiply_slots(block, products),
            Self::Project { slots, center, loadings } => project(block, slots, center, loadings),
            Self::UnitRows(slots, least_norm) => vectorized!(unit_rows(block, slots, *least_norm)),
        }
        block.slots += self.added_slots();
        Ok(())
    }
}

fn multiply_slots(block: &mut Block, products: &[Vec<usize>]) {
    let rows = block.rows;
    let (inputs, outputs) = block.values.split_at_mut(block.slots * rows);
    for (out, factors) in outputs.chunks_mut(rows).zip(products) {
        out.fill(1.0);
        for &slot in factors {
            out.iter_mut().zip(&inputs[slot * rows..]).for_each(|(out, value)| *out *= value);
        }
    }
}

fn project(block: &mut Block, slots: &[usize], center: &[f64], loadings: &[f64]) {
    let loadings =
        ArrayView2::from_shape((slots.len(), loadings.len() / slots.len()).f(), loadings)
            .expect("the step was checked");
    let rows = block.rows;
    let (inputs, outputs) = block.values.split_at_mut(block.slots * rows);
    block.spare.clear();
    for (&slot, center) in slots.iter().zip(center) {
        block.spare.extend(inputs[slot * rows..][..rows].iter().map(|value| value - center));
    }
    let centred = ArrayView2::from_shape((rows, slots.len()).f(), &block.spare)
        .expect("filled to this shape");
    let out = ArrayViewMut2::from_shape((rows, loadings.ncols()).f(), outputs)
        .expect("the block has room");
    multiply_into(out, centred, loadings);
}

/// The Euclidean norms of rows, summed in a unit that neither overflows nor vanishes.
pub(super) struct RowNorms {
    per_unit: Vec<f64>,
    norms: Vec<f64>,
}

impl RowNorms {
    /// `cells` yields the row and value of every cell. A row whose norm is at
    /// most `least_norm` becomes zero.
    #[inline(always)]
    pub(super) fn new(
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
    pub(super) fn divide(&self, row: usize, value: f64) -> f64 {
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
