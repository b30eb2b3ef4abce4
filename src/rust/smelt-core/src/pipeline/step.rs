//! What a pipeline needs from a step, and the block of rows that steps work on.

use std::fmt::Debug;

use super::fused::Pipeline;
use super::transform::Transform;
use crate::{Control, Error, Result};

/// Some rows of every slot, column-major. The first slots are the frame's
/// columns; steps that make columns add slots at the end.
#[derive(Debug, Default)]
pub struct Block {
    values: Vec<f64>,
    /// The frame's row that comes first here.
    pub(crate) first_row: usize,
    pub(crate) rows: usize,
    pub(super) slots: usize,
    spare: Vec<f64>,
}

impl Block {
    /// Makes room for `capacity` slots, of which the first `slots` are in use.
    pub(super) fn reset(&mut self, rows: usize, slots: usize, capacity: usize) {
        self.values.resize(rows * capacity, 0.0);
        (self.rows, self.slots) = (rows, slots);
    }

    #[inline(always)]
    pub(crate) fn slot(&self, slot: usize) -> &[f64] {
        &self.values[slot * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub(crate) fn slot_mut(&mut self, slot: usize) -> &mut [f64] {
        &mut self.values[slot * self.rows..][..self.rows]
    }

    /// The slots in use, the room for those that a step adds, and a buffer.
    pub(crate) fn split(&mut self) -> (&[f64], &mut [f64], &mut Vec<f64>) {
        let (inputs, outputs) = self.values.split_at_mut(self.slots * self.rows);
        (inputs, outputs, &mut self.spare)
    }
}

/// A function of each value of one column.
pub trait ColumnMap: Debug + Send + Sync {
    /// Maps `values` in place.
    fn apply(&self, values: &mut [f64]);

    /// Undoes [`apply`](Self::apply), as far as that is possible.
    fn invert(&self, values: &mut [f64]);

    /// The same map as a [`Transform`], which may fuse with its neighbours.
    fn as_transform(&self) -> Option<Transform> {
        None
    }
}

impl ColumnMap for Transform {
    fn apply(&self, values: &mut [f64]) {
        Transform::apply(*self, values);
    }

    fn invert(&self, values: &mut [f64]) {
        Transform::invert(*self, values);
    }

    fn as_transform(&self) -> Option<Transform> {
        Some(*self)
    }
}

#[derive(Debug)]
struct Inverse<'a>(Box<dyn ColumnMap + 'a>);

impl ColumnMap for Inverse<'_> {
    fn apply(&self, values: &mut [f64]) {
        self.0.invert(values);
    }

    fn invert(&self, values: &mut [f64]) {
        self.0.apply(values);
    }
}

/// The rows of a sparse column's stored values, and those values.
pub type SparseColumn<'a> = (&'a [i32], &'a mut [f64]);

/// A step that reads several slots of a row, or adds slots.
pub trait RowStep: Debug + Send + Sync {
    /// Every slot that it reads or changes.
    fn slots(&self) -> &[usize];

    /// How many slots it adds.
    fn added_slots(&self) -> usize {
        0
    }

    /// Roughly how many operations one row takes, beyond one a slot.
    fn cost_per_row(&self) -> usize {
        0
    }

    /// Makes what all the blocks of its `pipeline` will share, while every thread can help.
    fn prepare(&self, _pipeline: &Pipeline, _control: &Control) -> Result<()> {
        Ok(())
    }

    /// Changes the block's slots, or fills those that it adds.
    fn apply(&self, block: &mut Block, control: &Control) -> Result<()>;

    /// The same on the stored values of sparse columns, for a step that keeps zeros.
    fn apply_stored(&self, _columns: &mut [SparseColumn], _rows: usize) -> Result<()> {
        Err(Error::internal("a step does not keep zeros"))
    }
}

/// A fitted step. Slots are zero-based.
#[derive(Debug)]
pub enum Step<'a> {
    /// Maps each of these slots on its own.
    Columns(Vec<(usize, Box<dyn ColumnMap + 'a>)>),
    /// Works on whole rows.
    Rows(Box<dyn RowStep + 'a>),
}

impl<'a> Step<'a> {
    /// Pairs slots with their maps.
    pub fn columns<M: ColumnMap + 'a>(
        slots: impl IntoIterator<Item = usize>,
        maps: impl IntoIterator<Item = M>,
    ) -> Self {
        let boxed = maps.into_iter().map(|map| Box::new(map) as Box<dyn ColumnMap>);
        Self::Columns(slots.into_iter().zip(boxed).collect())
    }

    /// The step that undoes this one, which must map columns.
    pub fn inverse(self) -> Result<Self> {
        let Self::Columns(each) = self else {
            return Err(Error::internal("only maps of columns have an inverse"));
        };
        let (slots, maps): (Vec<_>, Vec<_>) = each.into_iter().unzip();
        Ok(Self::columns(slots, maps.into_iter().map(Inverse)))
    }

    pub(super) fn added_slots(&self) -> usize {
        match self {
            Self::Columns(_) => 0,
            Self::Rows(step) => step.added_slots(),
        }
    }

    /// Whether the step reads only the first `available` slots.
    pub(super) fn fits(&self, available: usize) -> bool {
        match self {
            Self::Columns(each) => each.iter().all(|&(slot, _)| slot < available),
            Self::Rows(step) => step.slots().iter().all(|&slot| slot < available),
        }
    }

    pub(super) fn apply(&self, block: &mut Block, control: &Control) -> Result<()> {
        match self {
            Self::Columns(each) => {
                each.iter().for_each(|(slot, map)| map.apply(block.slot_mut(*slot)))
            }
            Self::Rows(step) => step.apply(block, control)?,
        }
        block.slots += self.added_slots();
        Ok(())
    }
}
