//! Sums of an outcome by level and fold, and looking up the values that are made from them.
//!
//! A table has a row for each level, then one for unseen levels, and one for missing values.

use std::ops::Range;

use super::method::{Learner, Method};
use crate::control::ranges;
use crate::pipeline::{Block, RowStep, Step};
use crate::record::{Fields, Value};
use crate::rng::hash;
use crate::{memory, Control, Error, Result};

const ROWS_A_TASK: usize = 8192;

/// Zero-based folds for some `rows` by their position, the same in one batch as in many. Each run
/// of `count` rows takes every fold once, from a random start.
pub fn deal_folds(rows: Range<usize>, count: u64, seed: u64) -> impl Iterator<Item = f64> {
    let of_run = move |run: u64| {
        let start = (hash(seed, run) >> 1) % count;
        (start..count).chain(0..start).map(|fold| fold as f64)
    };
    let first = rows.start as u64;
    (first / count..).flat_map(of_run).skip((first % count) as usize).take(rows.len())
}

/// The zero-based fold of each row. Without any, all rows are in the first.
#[derive(Debug, Clone, Copy)]
struct Folds<'a> {
    count: usize,
    by_row: &'a [f64],
}

impl<'a> Folds<'a> {
    fn read(fields: &dyn Fields<'a>) -> Result<Self> {
        Ok(Self { count: fields.count("fold_count")?, by_row: fields.slice("folds")? })
    }

    #[inline]
    fn of(self, row: usize) -> usize {
        self.by_row.get(row).map_or(0, |&fold| fold as usize)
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

/// For each slot, a matrix of table rows within folds. Its columns are the sums of the weights and
/// of their squares, and then the weight of each class, or the weighted sum and sum of squares. Rows
/// without an outcome are left out, and without `weights` each has 1.
fn learner<'a>(settings: &dyn Fields<'a>) -> Result<Learner<'a>> {
    let (folds, classes) = (Folds::read(settings)?, settings.count("classes")?);
    let (outcome, levels) = (settings.slice("outcome")?, settings.numbers("levels")?);
    let (weights, width) = (settings.slice("weights")?, 2 + classes.max(2));
    Ok(Box::new(move |source, control| {
        let sum = |slot: usize, rows: usize, part: Range<usize>| {
            let codes = source.pipeline.frame.columns()[slot];
            let mut sums = memory::matrix::<f64>(width, rows * folds.count)?;
            for (row, &value) in part.clone().zip(&outcome[part]).filter(|(_, x)| !x.is_nan()) {
                let place = folds.of(row) * rows + table_row(codes.get(row), rows);
                let weight = weights.get(row).copied().unwrap_or(1.0);
                sums[[0, place]] += weight;
                sums[[1, place]] += weight * weight;
                if classes > 0 {
                    sums[[2 + value as usize, place]] += weight;
                } else {
                    sums[[2, place]] += weight * value;
                    sums[[3, place]] += weight * value * value;
                }
            }
            Ok(sums)
        };
        let sum_column = |(&slot, &levels): (&usize, &f64)| {
            let rows = levels as usize + 2;
            let mut total = memory::matrix::<f64>(width, rows * folds.count)?;
            // A part's rows must outweigh adding its table to the total.
            let parts = ranges(outcome.len(), ROWS_A_TASK.max(4 * total.len()));
            control.fold(parts, || (), |(), part| sum(slot, rows, part), |sums| total += &sums)?;
            Ok(Value::Matrix(total.reversed_axes()))
        };
        control.map(source.slots.iter().zip(&levels), sum_column).map(Value::List)
    }))
}

/// Adds slots with the values of one column's level, in its row's fold.
#[derive(Debug)]
struct Lookup<'a> {
    slots: Vec<usize>,
    folds: Folds<'a>,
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
        let codes = &inputs[self.slots[0] * rows..][..rows];
        for (index, values) in self.values.chunks(self.rows * self.folds.count).enumerate() {
            let cells = outputs[index * rows..].iter_mut().zip(codes);
            for (row, (output, &code)) in (first..).zip(cells) {
                *output = values[self.folds.of(row) * self.rows + table_row(code, self.rows)];
            }
        }
        Ok(())
    }
}
