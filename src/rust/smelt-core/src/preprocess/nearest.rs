//! Imputation from the nearest training rows.

use std::sync::OnceLock;

use super::kd_tree::{KdTree, Nearest};
use super::step::Block;
use crate::control::ranges;
use crate::{Control, Error, Frame, Result};

/// A missing cell, and the values of its donors.
#[derive(Debug)]
pub struct Gap {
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
    /// Built at the first gap.
    index: OnceLock<Index>,
}

#[derive(Debug)]
enum Index {
    /// The same donors fill every gap of a row.
    Complete(KdTree),
    /// The scaled columns. Each gap is filled by the nearest rows that hold its column.
    Incomplete(Vec<Vec<f64>>),
}

impl<'a> Donors<'a> {
    /// Distances divide each column by its entry in `scales`. A row with nothing
    /// to measure by, or a gap without a donor, takes `fallbacks`.
    pub fn new(
        frame: Frame<'a>,
        k: usize,
        scales: &'a [f64],
        fallbacks: &'a [f64],
    ) -> Result<Self> {
        if k == 0 || frame.width() == 0 || [scales.len(), fallbacks.len()] != [frame.width(); 2] {
            return Err(Error::Damaged);
        }
        Ok(Self { frame, k, scales, fallbacks, index: OnceLock::new() })
    }

    /// The number of donors.
    pub fn rows(&self) -> usize {
        self.frame.rows()
    }

    pub(super) fn width(&self) -> usize {
        self.frame.width()
    }

    /// Fills each gap in the slots with the mean of its donors.
    pub(super) fn impute(
        &self,
        block: &mut Block,
        slots: &[usize],
        control: &Control,
    ) -> Result<()> {
        let (mut values, mut nearest) = (Vec::new(), Nearest::default());
        for row in 0..block.rows {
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

    /// Lists the gaps of `frame`, which has the donors' columns, for the caller to fill.
    pub fn gaps(&self, frame: &Frame, control: &Control) -> Result<Vec<Gap>> {
        let parts =
            control.map_with(ranges(frame.rows(), 64), Nearest::default, |nearest, rows| {
                let mut gaps = Vec::new();
                for row in rows {
                    let values: Vec<f64> =
                        frame.columns().iter().map(|column| column.get(row)).collect();
                    self.lend(&values, nearest, |column, values| {
                        gaps.push(Gap { row, column, values })
                    });
                }
                Ok(gaps)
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
        let index = self.index.get_or_init(|| self.build_index());
        nearest.reset(self.k);
        if let (Index::Complete(tree), false) = (index, query.is_empty()) {
            tree.search(&query, nearest);
        }
        let distances = if let Index::Incomplete(columns) = index {
            mean_squared_gaps(columns, &query)
        } else {
            Vec::new()
        };
        for column in (0..row.len()).filter(|&column| row[column].is_nan()) {
            if let Index::Incomplete(columns) = index {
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

    fn build_index(&self) -> Index {
        let scaled = |(column, scale): (&crate::Column, &f64)| {
            column.to_real().iter().map(|value| value / scale).collect()
        };
        let columns: Vec<Vec<f64>> =
            self.frame.columns().iter().zip(self.scales).map(scaled).collect();
        if columns.iter().flatten().any(|value| value.is_nan()) {
            return Index::Incomplete(columns);
        }
        Index::Complete(KdTree::new(&columns, &mut Vec::from_iter(0..self.frame.rows() as u32)))
    }
}

/// For each donor, the mean over the columns that it shares with `query`; NaN without any.
fn mean_squared_gaps(columns: &[Vec<f64>], query: &[(usize, f64)]) -> Vec<f64> {
    let (mut sums, mut shared) = (vec![0.0; columns[0].len()], vec![0.0; columns[0].len()]);
    for &(column, value) in query {
        for ((sum, shared), donor) in sums.iter_mut().zip(&mut shared).zip(&columns[column]) {
            *sum += if donor.is_nan() { 0.0 } else { (donor - value).powi(2) };
            *shared += f64::from(!donor.is_nan());
        }
    }
    sums.iter().zip(shared).map(|(sum, shared)| sum / shared).collect()
}
