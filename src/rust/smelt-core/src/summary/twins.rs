//! How many rows would equal a row by chance, which tells copies from the repeats of discrete data.

use std::ops::Range;

use super::key_index::KeyIndex;
use super::row_keys::cell_key;
use crate::control::ranges;
use crate::rng::hash;
use crate::simd::{extremes, vectorized};
use crate::word_map::quick_hash;
use crate::{memory, Column, Control, Frame, Result};

/// For each of the first so many `keys`, how many of the others equal it.
fn equals_of_first(count: usize, keys: &[u64]) -> Result<Vec<f64>> {
    let (index, mut counts) = (KeyIndex::new(&keys[..count])?, memory::zeros::<u32>(count)?);
    keys.iter().filter_map(|&key| index.find(key)).for_each(|first| counts[first] += 1);
    Ok(index.firsts.iter().map(|&first| f64::from(counts[first as usize] - 1)).collect())
}

/// Leaves in `keys` what a column adds to the keys of some `rows`.
fn read_keys(frame: &Frame, index: usize, rows: &[usize], keys: &mut [u64]) {
    let (salt, pairs) = (hash(0, index as u64), keys.iter_mut().zip(rows));
    match frame.columns()[index] {
        Column::Integer(codes) | Column::Factor { codes, .. } => {
            pairs.for_each(|(key, &row)| *key = quick_hash(codes[row] as u64 ^ salt));
        }
        column => {
            let values = column.to_real();
            pairs.for_each(|(key, &row)| *key = cell_key(values[row], salt));
        }
    }
}

/// How many values a column could take: its levels, or the steps of its last decimal in its range.
fn possible_values(column: &Column, rows: &[usize]) -> f64 {
    if let Column::Factor { levels, .. } = *column {
        return levels as f64;
    }
    let values = Vec::from_iter(rows.iter().map(|&row| column.get(row)));
    let (low, high) = extremes(&values);
    let has_fraction = |block: &[f64], unit: f64| {
        let mut found = false;
        vectorized!(for value in block {
            found |= (value * unit - (value * unit).round_ties_even()).abs() > 1e-6;
        });
        found
    };
    let unit = [1.0, 10.0, 100.0, 1000.0]
        .into_iter()
        .find(|&unit| !values.chunks(256).any(|block| has_fraction(block, unit)));
    unit.filter(|_| high > 0.0 || low < 0.0)
        .map_or(f64::INFINITY, |unit| ((high - low) * unit + 1.0).max(1.0))
}

/// For each of the first `count` of some `distinct` rows, about how many of as many fresh rows would
/// equal it.
///
/// There are two estimates. One takes the columns as independent. The other counts the
/// rows that differ in just one column, each by the odds that it would have agreed there too.
pub fn expected_twins(
    frame: &Frame,
    distinct: &[usize],
    count: usize,
    control: &Control,
) -> Result<Vec<[f64; 2]>> {
    let scratch = || vec![0_u64; distinct.len()];
    let mut sums: Vec<u64> = memory::zeros(distinct.len())?;
    let add = |sums: &mut [u64], keys: &[u64]| {
        sums.iter_mut().zip(keys).for_each(|(sum, &key)| *sum = sum.wrapping_add(key));
    };
    let sum_columns = |keys: &mut Vec<u64>, columns: Range<usize>| {
        let mut sums = memory::zeros(distinct.len())?;
        for index in columns {
            read_keys(frame, index, distinct, keys);
            add(&mut sums, keys);
        }
        Ok(sums)
    };
    let groups = ranges(frame.width(), frame.width().div_ceil(control.threads()).max(1));
    control.fold(groups, scratch, sum_columns, |part| add(&mut sums, &part))?;

    let others = (distinct.len() as f64 - 1.0).max(1.0);
    let of_column = |keys: &mut Vec<u64>, index: usize| {
        read_keys(frame, index, distinct, keys);
        let possible = possible_values(&frame.columns()[index], distinct);
        let equals = equals_of_first(count, keys)?;
        keys.iter_mut().zip(&sums).for_each(|(key, sum)| *key = sum.wrapping_sub(*key));
        let figures = equals.into_iter().zip(equals_of_first(count, keys)?).map(|(equal, near)| {
            let share = (equal / others).max(possible.recip());
            // Indicators of one factor say the same thing twice.
            let chance = if possible <= 2.0 { share.sqrt() } else { share };
            [chance, near * share / (1.0 - share).max(others.recip())]
        });
        Ok(Vec::from_iter(figures))
    };
    let mut estimates = memory::filled([others, 0.0_f64], count)?;
    control.fold(0..frame.width(), scratch, of_column, |figures| {
        for (estimate, [chance, near]) in estimates.iter_mut().zip(figures) {
            *estimate = [estimate[0] * chance, estimate[1].max(near)];
        }
    })?;
    Ok(estimates)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{stream, uniform, Purpose};

    fn expected(columns: &[Vec<f64>]) -> Vec<f64> {
        let rows = Vec::from_iter(0..columns[0].len());
        expected_twins(&Frame::of(columns), &rows, 10, &Control::new(1)).unwrap().into_flattened()
    }

    #[test]
    fn twins_are_expected_on_a_grid_and_not_beside_a_continuous_column() {
        let grid =
            |step: u32| Vec::from_iter((0..100).map(|row| f64::from(row / step % 10) / 10.0));
        assert!(expected(&[grid(1), grid(10)]).iter().all(|&twins| twins > 0.5));
        let mut rng = stream(1, Purpose::Start, 0);
        let continuous = Vec::from_iter((0..100).map(|_| uniform(&mut rng)));
        assert_eq!(expected(&[grid(1), continuous]), [0.0; 20]);
    }
}
