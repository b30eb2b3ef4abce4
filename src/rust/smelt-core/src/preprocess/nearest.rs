//! Imputation from the nearest training rows.

use std::sync::OnceLock;

use super::kd_tree::{KdTree, Nearest};
use super::method::Method;
use crate::control::ranges;
use crate::pipeline::{Block, Pipeline, RowStep, Step};
use crate::record::Fields;
use crate::simd::{has_missing, vectorized};
use crate::summary::{complete_by_block, complete_rows};
use crate::{memory, Column, Control, Error, Frame, Result};

/// Up to this many rows, measuring every donor is quicker than building a tree of them.
const SCANNED_ROWS: usize = 32;

pub(super) const METHOD: Method = Method::applying(|slots, fields| {
    let donors = Donors::read(fields)?;
    if slots.len() != donors.frame.width() {
        return Err(Error::internal("the donors have other columns"));
    }
    Ok(Step::Rows(Box::new(Imputer { slots, donors })))
});

#[derive(Debug)]
struct Imputer<'a> {
    slots: Vec<usize>,
    donors: Donors<'a>,
}

impl RowStep for Imputer<'_> {
    fn slots(&self) -> &[usize] {
        &self.slots
    }

    fn cost_per_row(&self) -> usize {
        self.slots.len() * self.donors.rows()
    }

    // No step that mixes columns comes before this one, so it gets the values that are read here.
    fn prepare(&self, pipeline: &Pipeline, control: &Control) -> Result<()> {
        let rows = pipeline.frame.rows();
        let read =
            |index: usize, start, out: &mut [f64]| pipeline.read(self.slots[index], start, out);
        let complete = complete_by_block(rows, self.slots.len(), read, control)?;
        self.donors.prepare(rows, &complete, control)
    }

    fn apply(&self, block: &mut Block, control: &Control) -> Result<()> {
        self.donors.impute(block, &self.slots, control)
    }
}

/// A missing cell, and the values of its donors.
#[derive(Debug)]
pub struct MissingCell {
    /// The zero-based row.
    pub row: usize,
    /// The zero-based column.
    pub column: usize,
    /// The donors' values, nearest first.
    pub values: Vec<f64>,
}

/// Training rows that lend their values. Of equally near ones, the earlier lends.
#[derive(Debug)]
pub struct Donors<'a> {
    frame: Frame<'a>,
    k: usize,
    scales: &'a [f64],
    fallbacks: &'a [f64],
    /// Made only if a value is missing.
    points: OnceLock<Points>,
}

/// The donors, as distances see them.
#[derive(Debug)]
struct Points {
    columns: Vec<Vec<f64>>,
    is_complete: bool,
    tree: Option<KdTree>,
}

impl<'a> Donors<'a> {
    /// Distances divide each column by its entry in `scales`. A row with nothing
    /// to measure by, or a missing value without a donor, takes `fallbacks`.
    pub fn read(fields: &dyn Fields<'a>) -> Result<Self> {
        let (frame, k) = (fields.frame("donors")?, fields.count("k")?);
        let (scales, fallbacks) = (fields.slice("scales")?, fields.slice("fallbacks")?);
        if k == 0 || frame.width() == 0 || [scales.len(), fallbacks.len()] != [frame.width(); 2] {
            return Err(Error::Damaged);
        }
        memory::ensure(frame.cells().saturating_mul(3 * size_of::<f64>()))?;
        Ok(Self { frame, k, scales, fallbacks, points: OnceLock::new() })
    }

    /// The number of donors.
    pub fn rows(&self) -> usize {
        self.frame.rows()
    }

    /// Gets ready for so many `rows`, of which those in the parts of `complete` need no donors.
    fn prepare(&self, rows: usize, complete: &[Vec<u32>], control: &Control) -> Result<()> {
        let searches = rows - complete.iter().map(Vec::len).sum::<usize>();
        if searches == 0 || self.points.get().is_some() {
            return Ok(());
        }
        let scale = |(column, scale): (&Column, &f64)| {
            let mut values = memory::zeros(self.rows())?;
            column.read(0, &mut values);
            values.iter_mut().for_each(|value| *value /= scale);
            Ok(values)
        };
        let columns = control.map(self.frame.columns().iter().zip(self.scales), scale)?;
        let is_complete = !columns.iter().any(|column| has_missing(column));
        let tree = (is_complete && searches > SCANNED_ROWS).then(|| KdTree::new(&columns, control));
        let tree = tree.transpose()?;
        self.points.get_or_init(|| Points { columns, is_complete, tree });
        Ok(())
    }

    /// Fills each missing value in the slots with the mean of its donors.
    fn impute(&self, block: &mut Block, slots: &[usize], control: &Control) -> Result<()> {
        let (mut values, mut nearest) = (Vec::new(), Nearest::default());
        let mut is_incomplete = vec![false; block.rows];
        for &slot in slots {
            let pairs = is_incomplete.iter_mut().zip(block.slot(slot));
            pairs.for_each(|(flag, value)| *flag |= value.is_nan());
        }
        for row in (0..block.rows).filter(|&row| is_incomplete[row]) {
            control.check()?;
            values.clear();
            values.extend(slots.iter().map(|&slot| block.slot(slot)[row]));
            self.lend(&values, &mut nearest, |column, lent| {
                block.slot_mut(slots[column])[row] =
                    lent.iter().map(|value| value / lent.len() as f64).sum();
            });
        }
        Ok(())
    }

    /// Lists the missing cells of `frame`, which has the donors' columns, for the caller to fill.
    pub fn missing_cells(&self, frame: &Frame, control: &Control) -> Result<Vec<MissingCell>> {
        self.prepare(frame.rows(), &complete_rows(frame, control)?, control)?;
        let parts =
            control.map_with(ranges(frame.rows(), 64), Nearest::default, |nearest, rows| {
                let mut cells = Vec::new();
                for row in rows {
                    self.lend(&frame.row(row), nearest, |column, values| {
                        cells.push(MissingCell { row, column, values })
                    });
                }
                Ok(cells)
            })?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// Calls `fill` with each missing column of a row and its donors' values.
    fn lend(&self, row: &[f64], nearest: &mut Nearest, mut fill: impl FnMut(usize, Vec<f64>)) {
        if !row.iter().any(|value| value.is_nan()) {
            return;
        }
        let scaled = row.iter().zip(self.scales).map(|(value, scale)| value / scale);
        let query: Vec<(usize, f64)> =
            scaled.enumerate().filter(|(_, value)| value.is_finite()).collect();
        let points = self.points.get().expect("prepared for a missing value");
        let Points { columns, is_complete, .. } = points;
        nearest.reset(self.k);
        // Complete donors fill a whole row. Otherwise each column has its own nearest donors.
        if *is_complete && !query.is_empty() {
            points.search(&query, nearest);
        }
        let distances =
            if *is_complete { Vec::new() } else { mean_squared_distances(columns, &query) };
        for column in (0..row.len()).filter(|&column| row[column].is_nan()) {
            if !is_complete {
                nearest.reset(self.k);
                let holders = distances
                    .iter()
                    .enumerate()
                    .filter(|&(donor, _)| !columns[column][donor].is_nan());
                holders.for_each(|(donor, &distance)| nearest.offer(distance, donor as u32));
            }
            let lent = nearest
                .found
                .iter()
                .map(|&(_, donor)| self.frame.columns()[column].get(donor as usize));
            fill(
                column,
                if nearest.found.is_empty() {
                    vec![self.fallbacks[column]]
                } else {
                    lent.collect()
                },
            );
        }
    }
}

impl Points {
    /// The scan and the tree measure alike, so they find the same donors.
    fn search(&self, query: &[(usize, f64)], nearest: &mut Nearest) {
        if let Some(tree) = &self.tree {
            return tree.search(query, nearest);
        }
        let columns = &self.columns;
        vectorized!(for row in 0..columns[0].len() as u32 {
            let steps = query.iter().map(|&(column, value)| columns[column][row as usize] - value);
            nearest.offer(steps.fold(0.0, |sum, step| step.mul_add(step, sum)), row);
        });
    }
}

/// For each donor, the mean over the columns that it shares with `query`; NaN without any.
fn mean_squared_distances(columns: &[Vec<f64>], query: &[(usize, f64)]) -> Vec<f64> {
    let (mut sums, mut shared) = (vec![0.0; columns[0].len()], vec![0.0; columns[0].len()]);
    for &(column, value) in query {
        for ((sum, shared), donor) in sums.iter_mut().zip(&mut shared).zip(&columns[column]) {
            *sum += if donor.is_nan() { 0.0 } else { (donor - value).powi(2) };
            *shared += f64::from(!donor.is_nan());
        }
    }
    sums.iter().zip(shared).map(|(sum, shared)| sum / shared).collect()
}
