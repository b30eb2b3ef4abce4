//! Sums of an outcome by level and fold, and looking up the values that are made from them.
//!
//! A table has a row for each level, then one for unseen levels, and one for missing values.

use super::method::{Learner, Method};
use crate::pipeline::{Block, RowStep, Step};
use crate::record::{Fields, Value};
use crate::rng::hash;
use crate::{memory, Control, Error, Result};

/// Deals rows into folds by their position, the same in one batch as in many.
#[derive(Debug, Clone, Copy)]
struct Folds {
    count: usize,
    seed: u64,
    /// The rows in earlier batches.
    offset: usize,
}

impl Folds {
    fn read(fields: &dyn Fields) -> Result<Self> {
        let (count, offset) = (fields.count("folds")?, fields.count("offset")?);
        Ok(Self { count, seed: fields.number("seed")? as u64, offset })
    }

    /// Each run of `count` rows takes every fold once, from a random start.
    #[inline]
    fn of(self, row: usize) -> usize {
        if self.count == 1 {
            return 0;
        }
        let (row, count) = ((self.offset + row) as u64, self.count as u64);
        ((hash(self.seed, row / count) >> 1).wrapping_add(row) % count) as usize
    }
}

#[inline]
fn table_row(code: f64, rows: usize) -> usize {
    if code.is_nan() {
        rows - 1
    } else {
        (code as usize).wrapping_sub(1).min(rows - 2)
    }
}

pub(super) const METHOD: Method = Method::learning(learner, |slots, fields| {
    let (folds, width, values) =
        (Folds::read(fields)?, fields.count("width")?, fields.slice("values")?);
    let rows = fields.count("levels")? + 2;
    if values.len() != rows * folds.count * width {
        return Err(Error::Damaged);
    }
    Ok(Step::Rows(Box::new(Lookup { slots, folds, rows, values })))
});

/// For each slot, a matrix of table rows within folds. Its columns are the count, and then the
/// count of each class, or the sum and the sum of squares. Rows without an outcome are left out.
fn learner<'a>(settings: &dyn Fields<'a>) -> Result<Learner<'a>> {
    let (folds, classes) = (Folds::read(settings)?, settings.count("classes")?);
    let (outcome, levels) = (settings.slice("outcome")?, settings.numbers("levels")?);
    Ok(Box::new(move |source, control| {
        let sum = |(&slot, &levels): (&usize, &f64)| {
            let (rows, codes) = (levels as usize + 2, source.pipeline.frame.columns()[slot]);
            let mut sums = memory::matrix(1 + classes.max(2), rows * folds.count)?;
            for (row, &value) in outcome.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                let place = folds.of(row) * rows + table_row(codes.get(row), rows);
                sums[[0, place]] += 1.0;
                if classes > 0 {
                    sums[[1 + value as usize, place]] += 1.0;
                } else {
                    sums[[1, place]] += value;
                    sums[[2, place]] += value * value;
                }
            }
            Ok(Value::Matrix(sums.reversed_axes()))
        };
        control.map(source.slots.iter().zip(&levels), sum).map(Value::List)
    }))
}

/// Adds slots with the values of one column's level, in its row's fold.
#[derive(Debug)]
struct Lookup<'a> {
    slots: Vec<usize>,
    folds: Folds,
    rows: usize,
    /// Table rows by folds by outputs, column-major.
    values: &'a [f64],
}

impl RowStep for Lookup<'_> {
    fn slots(&self) -> &[usize] {
        &self.slots
    }

    fn added_slots(&self) -> usize {
        self.values.len() / (self.rows * self.folds.count)
    }

    fn apply(&self, block: &mut Block, _: &Control) -> Result<()> {
        let (first, rows) = (block.first_row, block.rows);
        let (inputs, outputs, _) = block.split();
        for (row, &code) in inputs[self.slots[0] * rows..][..rows].iter().enumerate() {
            let place = self.folds.of(first + row) * self.rows + table_row(code, self.rows);
            let values = self.values[place..].iter().step_by(self.rows * self.folds.count);
            values.enumerate().for_each(|(index, &value)| outputs[index * rows + row] = value);
        }
        Ok(())
    }
}
