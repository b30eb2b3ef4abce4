//! Model-matrix columns: coded factors, numbers and their interactions.

use std::mem::MaybeUninit;

use crate::frame::MISSING;
use crate::{memory, Column, Control, Error, Result};

/// Rows between two checks for cancellation, which take longer than a row. A power of two.
const CHECKED_ROWS: usize = 256;

/// How one variable becomes columns.
#[derive(Debug)]
pub enum VariableCoding<'a> {
    /// Each numeric column as it is.
    Numbers(Vec<Column<'a>>),
    /// A factor, through the non-zero entries of its contrast matrix.
    Levels {
        /// Level codes, from one.
        codes: Column<'a>,
        /// For each level, its zero-based columns and their values.
        entries: Vec<Vec<(usize, f64)>>,
        /// The number of columns.
        width: usize,
    },
}

impl VariableCoding<'_> {
    fn width(&self) -> usize {
        match self {
            Self::Numbers(columns) => columns.len(),
            Self::Levels { width, .. } => *width,
        }
    }

    /// Calls `visit` with the row's entries. Returns `false` for a missing level.
    fn visit(&self, row: usize, mut visit: impl FnMut(usize, f64)) -> Result<bool> {
        match self {
            Self::Numbers(columns) => {
                columns.iter().enumerate().for_each(|(index, column)| visit(index, column.get(row)))
            }
            Self::Levels { codes, entries, .. } => {
                let code = codes.get(row);
                if code.is_nan() {
                    return Ok(false);
                }
                let entries = entries.get((code as usize).wrapping_sub(1)).ok_or(Error::Damaged)?;
                entries.iter().for_each(|&(column, value)| visit(column, value));
            }
        }
        Ok(true)
    }
}

/// Compressed sparse columns.
#[derive(Debug, Default)]
pub struct SparseColumns {
    /// The number of entries in each column.
    pub counts: Vec<usize>,
    /// The zero-based row of each entry.
    pub rows: Vec<i32>,
    /// The value of each entry.
    pub values: Vec<f64>,
}

/// The interaction of some variables. The first one's columns vary fastest.
#[derive(Debug)]
pub struct Term<'a>(pub Vec<VariableCoding<'a>>);

impl Term<'_> {
    /// The number of columns.
    pub fn width(&self) -> usize {
        self.0.iter().map(VariableCoding::width).product()
    }

    /// Fills the term's `columns`, each `rows` long. Every cell has been written if this succeeds.
    pub fn write(
        &self,
        rows: usize,
        columns: Vec<&mut [MaybeUninit<f64>]>,
        control: &Control,
    ) -> Result<()> {
        let mut columns = control.map(columns, |column| Ok(memory::initialized(column, 0.0)))?;
        if let [VariableCoding::Numbers(inputs)] = &self.0[..] {
            inputs.iter().zip(columns).for_each(|(input, out)| input.read(0, out));
            return Ok(());
        }
        self.entries(rows, control, |row, column, value| columns[column][row] = value)
    }

    /// The term's columns, in time proportional to their entries.
    pub fn to_sparse(&self, rows: usize, control: &Control) -> Result<SparseColumns> {
        let mut counts = vec![0; self.width()];
        self.entries(rows, control, |_, column, _| counts[column] += 1)?;
        let (mut next, mut total) = (vec![0; counts.len()], 0);
        for (start, count) in next.iter_mut().zip(&counts) {
            *start = total;
            total += count;
        }
        let mut sparse =
            SparseColumns { counts, rows: memory::zeros(total)?, values: memory::zeros(total)? };
        self.entries(rows, control, |row, column, value| {
            (sparse.rows[next[column]], sparse.values[next[column]]) = (row as i32, value);
            next[column] += 1;
        })?;
        Ok(sparse)
    }

    /// Calls `visit` with the row, column and value of every cell that is not zero.
    fn entries(
        &self,
        rows: usize,
        control: &Control,
        mut visit: impl FnMut(usize, usize, f64),
    ) -> Result<()> {
        let check =
            |row: usize| if row & (CHECKED_ROWS - 1) == 0 { control.check() } else { Ok(()) };
        if let [coding] = &self.0[..] {
            for row in 0..rows {
                check(row)?;
                let is_known = coding.visit(row, |column, value| {
                    if value != 0.0 {
                        visit(row, column, value);
                    }
                })?;
                if !is_known {
                    (0..coding.width()).for_each(|column| visit(row, column, MISSING));
                }
            }
            return Ok(());
        }
        let (mut products, mut next) = (Vec::new(), Vec::new());
        for row in 0..rows {
            check(row)?;
            products.clear();
            products.push((0, 1.0));
            let (mut stride, mut known) = (1, true);
            for coding in &self.0 {
                next.clear();
                let has_level = coding.visit(row, |column, value| {
                    // Times an indicator's zero, a missing number is still missing.
                    known &= !value.is_nan();
                    next.extend(
                        products
                            .iter()
                            .map(|&(offset, product)| (offset + column * stride, product * value)),
                    );
                })?;
                known &= has_level;
                stride *= coding.width();
                std::mem::swap(&mut products, &mut next);
            }
            if known {
                products
                    .iter()
                    .filter(|entry| entry.1 != 0.0)
                    .for_each(|&(column, value)| visit(row, column, value));
            } else {
                (0..stride).for_each(|column| visit(row, column, MISSING));
            }
        }
        Ok(())
    }
}
