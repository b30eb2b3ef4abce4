//! Polynomial terms.

use super::method::Method;
use crate::pipeline::{Block, RowStep, Step};
use crate::{Control, Result};

pub(super) const METHOD: Method = Method::applying(|slots, fields| {
    Ok(Step::Rows(Box::new(Products { slots, factors: fields.index_lists("factors")? })))
});

/// Adds a slot for each entry of `factors`: the product of the `slots` at those positions.
#[derive(Debug)]
struct Products {
    slots: Vec<usize>,
    factors: Vec<Vec<usize>>,
}

impl RowStep for Products {
    fn slots(&self) -> &[usize] {
        &self.slots
    }

    fn added_slots(&self) -> usize {
        self.factors.len()
    }

    fn apply(&self, block: &mut Block, _: &Control) -> Result<()> {
        let rows = block.rows;
        let (inputs, outputs, _) = block.split();
        for (out, factors) in outputs.chunks_mut(rows).zip(&self.factors) {
            out.fill(1.0);
            for &factor in factors {
                let values = &inputs[self.slots[factor] * rows..];
                out.iter_mut().zip(values).for_each(|(out, value)| *out *= value);
            }
        }
        Ok(())
    }
}
