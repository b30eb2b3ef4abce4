//! How many rows would equal a row by chance, which tells copies from the repeats of discrete data.

use super::row_keys::cell_key;
use crate::rng::hash;
use crate::simd::extremes;
use crate::word_map::WordMap;
use crate::{memory, Column, Control, Frame, Result};

/// For each of the first so many `keys`, how many of the others equal it.
fn equals_of_first(count: usize, keys: &[u64]) -> Vec<f64> {
    let mut counts: WordMap<f64> = keys[..count].iter().map(|&key| (key, -1.0)).collect();
    keys.iter().for_each(|key| counts.get_mut(key).into_iter().for_each(|count| *count += 1.0));
    keys[..count].iter().map(|key| counts[key]).collect()
}

/// How many values a column could take: its levels, or the steps of its last decimal in its range.
fn possible_values(column: &Column, values: &[f64]) -> f64 {
    if let Column::Factor { levels, .. } = *column {
        return levels as f64;
    }
    let (low, high) = extremes(values);
    let is_fraction = |value: f64| (value - value.round()).abs() > 1e-6;
    let unit = [1.0, 10.0, 100.0, 1000.0]
        .into_iter()
        .find(|unit| !values.iter().any(|value| is_fraction(value * unit)));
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
    let read = |index: usize| -> Result<(Vec<f64>, Vec<u64>)> {
        let (all, salt) = (frame.columns()[index].to_real(), hash(0, index as u64));
        let (mut values, mut keys) =
            (memory::with_capacity(distinct.len())?, memory::with_capacity(distinct.len())?);
        values.extend(distinct.iter().map(|&row| all[row]));
        keys.extend(values.iter().map(|&value| cell_key(value, salt)));
        Ok((values, keys))
    };
    let mut sums: Vec<u64> = memory::zeros(distinct.len())?;
    control.fold(
        0..frame.width(),
        || (),
        |(), index| read(index),
        |(_, keys)| {
            sums.iter_mut().zip(keys).for_each(|(sum, key)| *sum = sum.wrapping_add(key));
        },
    )?;

    let others = (distinct.len() as f64 - 1.0).max(1.0);
    let of_column = |(): &mut (), index: usize| {
        let (values, mut keys) = read(index)?;
        let possible = possible_values(&frame.columns()[index], &values);
        let equals = equals_of_first(count, &keys);
        keys.iter_mut().zip(&sums).for_each(|(key, sum)| *key = sum.wrapping_sub(*key));
        let figures = equals.into_iter().zip(equals_of_first(count, &keys)).map(|(equal, near)| {
            let share = (equal / others).max(possible.recip());
            // Indicators of one factor say the same thing twice.
            let chance = if possible <= 2.0 { share.sqrt() } else { share };
            [chance, near * share / (1.0 - share).max(others.recip())]
        });
        Ok(Vec::from_iter(figures))
    };
    let mut estimates = memory::filled([others, 0.0_f64], count)?;
    control.fold(
        0..frame.width(),
        || (),
        of_column,
        |figures| {
            for (estimate, [chance, near]) in estimates.iter_mut().zip(figures) {
                *estimate = [estimate[0] * chance, estimate[1].max(near)];
            }
        },
    )?;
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
