//! Where values are missing.

use crate::control::ranges;
use crate::frame::MISSING_INTEGER;
use crate::simd::{has_missing, vectorized};
use crate::{Column, Control, Frame, Result};

const BLOCK: usize = 2048;

/// For each block of so many `rows`, those that have a value in each of `width` columns.
/// `read(column, start, out)` fills `out` with a column's rows from `start` on.
pub(crate) fn complete_by_block(
    rows: usize,
    width: usize,
    read: impl Fn(usize, usize, &mut [f64]) + Sync,
    control: &Control,
) -> Result<Vec<Vec<u32>>> {
    control.map(ranges(rows, BLOCK), |rows| {
        let (mut values, mut missing) = (vec![0.0; rows.len()], vec![0_u64; rows.len()]);
        for column in 0..width {
            read(column, rows.start, &mut values);
            vectorized!(missing
                .iter_mut()
                .zip(&values)
                .for_each(|(flag, value)| *flag |= u64::from(value.is_nan())));
        }
        let (mut complete, mut count) = (vec![0; rows.len()], 0);
        for (row, flag) in rows.zip(missing) {
            complete[count] = row as u32;
            count += usize::from(flag == 0);
        }
        complete.truncate(count);
        Ok(complete)
    })
}

/// The rows without a missing value, in consecutive parts.
pub fn complete_rows(frame: &Frame, control: &Control) -> Result<Vec<Vec<u32>>> {
    let read = |index: usize, start, out: &mut [f64]| frame.columns()[index].read(start, out);
    complete_by_block(frame.rows(), frame.width(), read, control)
}

/// Whether each column has a missing value.
pub fn incomplete_columns(frame: &Frame, control: &Control) -> Result<Vec<bool>> {
    control.map(frame.columns(), |column| {
        Ok(match *column {
            Column::Real(values) | Column::Sparse { values, .. } => {
                values.chunks(BLOCK).any(has_missing)
            }
            Column::Integer(codes) | Column::Factor { codes, .. } => {
                codes.contains(&MISSING_INTEGER)
            }
        })
    })
}
