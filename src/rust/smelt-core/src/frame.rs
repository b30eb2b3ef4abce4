//! A borrowed, column-major table.

use std::borrow::Cow;
use std::mem::MaybeUninit;

use crate::{Control, Error, Result};

/// The NaN that a missing integer becomes. Its payload is the one R prints as `NA`.
pub const MISSING: f64 = f64::from_bits(0x7FF8_0000_0000_07A2);

/// The integer that stands for a missing value.
pub const MISSING_INTEGER: i32 = i32::MIN;

/// One column. Every kind reads as doubles, with NaN for missing values.
#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    /// Doubles.
    Real(&'a [f64]),
    /// Integers.
    Integer(&'a [i32]),
    /// Unordered categories.
    Factor {
        /// Levels, numbered from one.
        codes: &'a [i32],
        /// How many levels there are.
        levels: usize,
    },
    /// Zeros, but for the stored values.
    Sparse {
        /// The ascending, zero-based rows of the stored values.
        rows: &'a [i32],
        /// The stored values.
        values: &'a [f64],
        /// The number of rows.
        len: usize,
    },
}

impl<'a> Column<'a> {
    pub(crate) fn len(&self) -> usize {
        match *self {
            Self::Real(values) => values.len(),
            Self::Integer(codes) | Self::Factor { codes, .. } => codes.len(),
            Self::Sparse { len, .. } => len,
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> f64 {
        match *self {
            Self::Real(values) => values[row],
            Self::Integer(codes) | Self::Factor { codes, .. } => widened(codes[row]),
            Self::Sparse { rows, values, .. } => {
                rows.binary_search(&(row as i32)).map_or(0.0, |index| values[index])
            }
        }
    }

    /// Fills `out` with the rows from `start` on.
    #[inline]
    pub(crate) fn read(&self, start: usize, out: &mut [f64]) {
        let end = start + out.len();
        match *self {
            Self::Real(values) => out.copy_from_slice(&values[start..end]),
            Self::Integer(codes) | Self::Factor { codes, .. } => {
                for (out, &code) in out.iter_mut().zip(&codes[start..end]) {
                    *out = widened(code);
                }
            }
            Self::Sparse { rows, values, .. } => {
                out.fill(0.0);
                let first = rows.partition_point(|&row| (row as usize) < start);
                let stored = rows[first..].iter().zip(&values[first..]);
                for (&row, &value) in stored.take_while(|(&row, _)| (row as usize) < end) {
                    out[row as usize - start] = value;
                }
            }
        }
    }

    /// The whole column, borrowed when it already holds doubles.
    pub(crate) fn to_real(self) -> Cow<'a, [f64]> {
        if let Self::Real(values) = self {
            return Cow::Borrowed(values);
        }
        let mut values = vec![0.0; self.len()];
        self.read(0, &mut values);
        Cow::Owned(values)
    }

    /// The stored values, and how many further zeros they leave out.
    pub(crate) fn stored(self) -> (Cow<'a, [f64]>, usize) {
        match self {
            Self::Sparse { values, len, .. } => (Cow::Borrowed(values), len - values.len()),
            _ => (self.to_real(), 0),
        }
    }
}

#[inline(always)]
fn widened(code: i32) -> f64 {
    if code == MISSING_INTEGER {
        MISSING
    } else {
        f64::from(code)
    }
}

/// Columns of equal length.
#[derive(Debug, Clone)]
pub struct Frame<'a> {
    columns: Vec<Column<'a>>,
    rows: usize,
}

impl<'a> Frame<'a> {
    /// Fails unless every column has `rows` values.
    pub fn new(columns: Vec<Column<'a>>, rows: usize) -> Result<Self> {
        if columns.iter().any(|column| column.len() != rows) {
            return Err(Error::internal("the columns differ in length"));
        }
        Ok(Self { columns, rows })
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The number of cells, as a measure of work.
    pub fn cells(&self) -> usize {
        self.rows.saturating_mul(self.width())
    }

    /// The values in one row.
    pub(crate) fn row(&self, row: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column.get(row)).collect()
    }

    /// Fills each of `outputs` with the values of one column in some `rows`.
    pub fn write_rows(
        &self,
        rows: &[usize],
        outputs: Vec<&mut [MaybeUninit<f64>]>,
        control: &Control,
    ) -> Result<()> {
        let write = |(column, output): (&Column, &mut [MaybeUninit<f64>])| {
            output.iter_mut().zip(rows).for_each(|(cell, &row)| _ = cell.write(column.get(row)));
            Ok(())
        };
        control.map(self.columns.iter().zip(outputs), write).map(drop)
    }

    #[cfg(test)]
    pub(crate) fn of(columns: &'a [Vec<f64>]) -> Self {
        let borrowed = columns.iter().map(|values| Column::Real(values)).collect();
        Self::new(borrowed, columns[0].len()).unwrap()
    }
}
