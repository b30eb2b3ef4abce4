//! Scores on linear components.

use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use super::method::Method;
use crate::linalg::multiply_into;
use crate::pipeline::{Block, RowStep, Step};
use crate::record::Fields;
use crate::{Control, Error, Result};

pub(super) const METHOD: Method = Method::applying(step);

pub(super) fn step<'a>(slots: Vec<usize>, fields: &dyn Fields<'a>) -> Result<Step<'a>> {
    let (center, loadings) = (fields.exactly("center", slots.len())?, fields.slice("loadings")?);
    let shape = (slots.len(), loadings.len() / slots.len().max(1));
    let loadings = ArrayView2::from_shape(shape.f(), loadings)
        .map_err(|_| Error::internal("the loadings are not a matrix"))?;
    Ok(Step::Rows(Box::new(Projection { slots, center, loadings })))
}

/// Adds a slot for each column of the loadings.
#[derive(Debug)]
struct Projection<'a> {
    slots: Vec<usize>,
    /// What is subtracted from each input first.
    center: Vec<f64>,
    loadings: ArrayView2<'a, f64>,
}

impl RowStep for Projection<'_> {
    fn slots(&self) -> &[usize] {
        &self.slots
    }

    fn added_slots(&self) -> usize {
        self.loadings.ncols()
    }

    fn cost_per_row(&self) -> usize {
        self.loadings.len() / 8
    }

    fn apply(&self, block: &mut Block, _: &Control) -> Result<()> {
        let rows = block.rows;
        let (inputs, outputs, centred) = block.split();
        centred.clear();
        for (&slot, center) in self.slots.iter().zip(&self.center) {
            centred.extend(inputs[slot * rows..][..rows].iter().map(|value| value - center));
        }
        let centred = ArrayView2::from_shape((rows, self.slots.len()).f(), centred)
            .expect("filled to this shape");
        let out = ArrayViewMut2::from_shape((rows, self.added_slots()).f(), outputs)
            .expect("the block has room");
        multiply_into(out, centred, self.loadings);
        Ok(())
    }
}
