//! Columns that do not vary within a class.

use crate::simd::{greater, lesser};
use crate::Column;

/// Whether some class that has rows shows fewer than two values. `labels` are
/// zero-based and below `classes`; a row whose label is missing is passed over.
pub fn constant_in_some_class(column: &Column, labels: &[f64], classes: usize) -> bool {
    let mut ranges: Vec<Option<(f64, f64)>> = vec![None; classes];
    for (&value, &label) in column.to_real().iter().zip(labels).filter(|(_, label)| !label.is_nan())
    {
        let (low, high) = ranges[label as usize].get_or_insert((f64::INFINITY, f64::NEG_INFINITY));
        (*low, *high) = (lesser(value, *low), greater(value, *high));
    }
    ranges.iter().flatten().any(|(low, high)| low >= high)
}
