//! Recognising rows one by one.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::control::ranges;
use crate::rng::hash;
use crate::word_map::quick_hash;
use crate::{Control, Frame, Result};

/// The low bits of a number that a key ignores. What is left holds almost 9 decimal digits.
const IGNORED_BITS: u32 = 24;

/// About half of what is ignored. Exactly half would put numbers of few binary digits on the brink.
const ROUNDING: u64 = 0x9E_3779;

/// So many columns are worth a task of their own.
const COLUMNS_A_TASK: usize = 16;

/// A task's rows, whose sums stay in the cache.
const ROWS_A_TASK: usize = 4096;

/// Fills `keys` with a whole number below 2^53 for each row, which depends on its values and on
/// their columns' order. Numbers are rounded first, so that a copy which went through text has the
/// same keys.
///
/// A column that has `meanings` holds positions in those, from one, which stand for its values.
pub fn row_keys(
    frame: &Frame,
    meanings: &[Option<&[f64]>],
    keys: &mut [MaybeUninit<f64>],
    control: &Control,
) -> Result<()> {
    let blocks = keys.chunks_mut(ROWS_A_TASK).enumerate();
    // The columns are divided only if the rows make too few tasks.
    let groups = (4 * control.threads()).div_ceil(blocks.len().max(1));
    let size = frame.width().div_ceil(groups).max(COLUMNS_A_TASK);
    let write = |(block, keys): (usize, &mut [MaybeUninit<f64>])| {
        let rows = block * ROWS_A_TASK..block * ROWS_A_TASK + keys.len();
        let mut totals = vec![0_u64; keys.len()];
        control.fold(
            ranges(frame.width(), size),
            || (),
            |(), columns| Ok(cell_sums(frame, meanings, rows.clone(), columns)),
            |sums| {
                totals.iter_mut().zip(sums).for_each(|(total, x)| *total = total.wrapping_add(x))
            },
        )?;
        for (key, total) in keys.iter_mut().zip(totals) {
            key.write((hash(0, total) >> 11) as f64);
        }
        Ok(())
    };
    control.map(blocks, write).map(drop)
}

/// What some `columns` add to the key of each of some `rows`.
fn cell_sums(
    frame: &Frame,
    meanings: &[Option<&[f64]>],
    rows: Range<usize>,
    columns: Range<usize>,
) -> Vec<u64> {
    let (mut sums, mut values) = (vec![0_u64; rows.len()], vec![0.0; rows.len()]);
    for index in columns {
        frame.columns()[index].read(rows.start, &mut values);
        if let Some(Some(meanings)) = meanings.get(index) {
            let meaning = |code: f64| meanings.get((code as usize).wrapping_sub(1));
            values.iter_mut().for_each(|value| *value = *meaning(*value).unwrap_or(&f64::NAN));
        }
        let salt = hash(0, index as u64);
        for (sum, &value) in sums.iter_mut().zip(&values) {
            *sum = sum.wrapping_add(cell_key(value, salt));
        }
    }
    sums
}

/// What a value adds to its row's key. Each column has its own `salt`.
#[inline]
pub(super) fn cell_key(value: f64, salt: u64) -> u64 {
    quick_hash(rounded(value) ^ salt)
}

fn rounded(value: f64) -> u64 {
    if value.is_nan() {
        return u64::MAX;
    }
    ((value + 0.0).to_bits() + ROUNDING) >> IGNORED_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(columns: &[Vec<f64>]) -> Vec<f64> {
        let mut keys = vec![MaybeUninit::new(0.0); columns[0].len()];
        row_keys(&Frame::of(columns), &[], &mut keys, &Control::new(1)).unwrap();
        // SAFETY: every cell had a value from the start.
        keys.iter().map(|key| unsafe { key.assume_init() }).collect()
    }

    #[test]
    fn a_key_ignores_the_last_digits_and_nothing_else() {
        let found = keys(&[
            vec![0.3, 0.1 + 0.2, 0.300_001, 2.0, 0.0, -0.0, f64::NAN],
            vec![2.0, 2.0, 2.0, 0.3, 1.0, 1.0, 1.0],
        ]);
        let first_equal = |key| found.iter().position(|other| other == key).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(first_equal)), [0, 0, 2, 3, 4, 4, 6]);
    }

    #[test]
    fn numbers_of_few_binary_digits_keep_their_keys_in_fifteen_decimal_ones() {
        let values = Vec::from_iter((0..999).map(|step| 1.0 + f64::from(step) / 2_f64.powi(32)));
        let copy = values.iter().map(|value| format!("{value:.14e}").parse().unwrap()).collect();
        assert_eq!(keys(&[copy]), keys(&[values]));
    }

    #[test]
    fn rows_of_a_few_flags_all_differ() {
        let flag =
            |bit: u32| Vec::from_iter((0..1 << 18).map(|row: u32| f64::from(row >> bit & 1)));
        let mut found = keys(&Vec::from_iter((0..18).map(flag)));
        found.sort_by(f64::total_cmp);
        found.dedup();
        assert_eq!(found.len(), 1 << 18);
    }
}
