//! Whether any rows repeat, which a few columns of most tables already deny.

use super::row_keys::cell_key;
use crate::rng::hash;
use crate::word_map::quick_hash;
use crate::{memory, Column, Control, Frame, Result};

/// With so many slots for each row, few different rows share one.
const SLOTS_A_ROW: usize = 16;

/// False if fewer than `least` rows have the [key](super::row_keys) of another. True may be wrong.
///
/// Whenever the columns that have been read have doubled, the rows that have no twin are dropped.
pub fn may_repeat(frame: &Frame, least: usize, control: &Control) -> Result<bool> {
    let mut rows = memory::with_capacity(frame.rows())?;
    rows.extend(0..frame.rows() as u32);
    let mut keys: Vec<u64> = memory::zeros(frame.rows())?;
    let (mut kinds, mut next_round) = (1_usize, 0);
    for (index, column) in frame.columns().iter().enumerate() {
        if rows.len() < least {
            break;
        }
        control.check()?;
        let (salt, pairs) = (hash(0, index as u64), keys.iter_mut().zip(&rows));
        if let Column::Factor { codes, levels } = *column {
            pairs.for_each(|(key, &row)| {
                *key = key.wrapping_add(salt.wrapping_mul(codes[row as usize] as u64));
            });
            kinds = kinds.saturating_mul(levels);
        } else {
            pairs.for_each(|(key, &row)| {
                *key = key.wrapping_add(cell_key(column.get(row as usize), salt));
            });
            kinds = usize::MAX;
        }
        // Rows can't differ before their factors have enough combinations.
        if (index >= next_round && kinds / SLOTS_A_ROW >= rows.len()) || index + 1 == frame.width()
        {
            while drop_singles(&mut rows, &mut keys)? && rows.len() >= least {}
            next_round = 2 * index + 1;
        }
    }
    Ok(rows.len() >= least)
}

/// Drops most of the `rows` whose key no other has, and their `keys`. Those that stay get new
/// keys, and so other slots. Returns whether that was most rows.
fn drop_singles(rows: &mut Vec<u32>, keys: &mut Vec<u64>) -> Result<bool> {
    let words = (SLOTS_A_ROW * keys.len()).div_ceil(32).next_power_of_two();
    // A slot has one bit for being taken, and the next for being taken again.
    let place = |key: u64| {
        let slot = quick_hash(key) as usize;
        ((slot >> 5) & (words - 1), 2 * (slot & 31))
    };
    let mut slots: Vec<u64> = memory::zeros(words)?;
    for (word, shift) in keys.iter().map(|&key| place(key)) {
        slots[word] |= (1 | (slots[word] >> shift & 1) << 1) << shift;
    }
    let mut kept = 0;
    for at in 0..keys.len() {
        let (word, shift) = place(keys[at]);
        (rows[kept], keys[kept]) = (rows[at], quick_hash(keys[at]));
        kept += (slots[word] >> shift >> 1 & 1) as usize;
    }
    let is_most = 2 * kept < rows.len();
    rows.truncate(kept);
    keys.truncate(kept);
    Ok(is_most)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn a_few_copies_are_never_missed_and_distinct_rows_are_cleared() {
        let mut rng = stream(1, Purpose::Start, 0);
        for levels in [2, 10, 1 << 20] {
            let mut column = |_| Vec::from_iter((0..3000).map(|_| below(&mut rng, levels) as f64));
            let mut columns = Vec::from_iter((0..70).map(&mut column));
            let repeats = |columns: &[Vec<f64>]| {
                may_repeat(&Frame::of(columns), 6, &Control::new(1)).unwrap()
            };
            assert!(!repeats(&columns));
            columns.iter_mut().for_each(|column| column.copy_within(..3, 2000));
            assert!(repeats(&columns));
        }
    }
}
