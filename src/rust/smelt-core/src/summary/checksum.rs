//! Recognising the same rows again.

use crate::rng::hash;
use crate::{Control, Frame, Result};

/// Depends on every value and on the order of the rows, but not of the columns.
pub fn checksum(frame: &Frame, control: &Control) -> Result<u64> {
    let by_column = control.map(frame.columns(), |column| {
        // Fletcher's two running sums.
        let (mut sum, mut sum_of_sums) = (0_u64, 0_u64);
        for value in column.to_real().iter() {
            let bits = if value.is_nan() { u64::MAX } else { value.to_bits() };
            sum = sum.wrapping_add(bits ^ bits >> 32);
            sum_of_sums = sum_of_sums.wrapping_add(sum);
        }
        Ok(hash(hash(0, sum), sum_of_sums))
    })?;
    Ok(by_column.into_iter().fold(0, u64::wrapping_add))
}

/// A whole number below 2^48 that depends on each value and on its row, counted from `offset`.
/// Those of a column's batches add up to the column's, modulo 2^48.
pub fn fingerprint(values: &[f64], offset: usize) -> f64 {
    let term = |(row, value): (u64, &f64)| {
        hash(hash(0, row), if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() })
    };
    ((offset as u64..).zip(values).map(term).fold(0, u64::wrapping_add) % (1 << 48)) as f64
}
