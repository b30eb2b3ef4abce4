//! Count, extremes, mean and spread of one column.

use std::ops::Range;

use crate::control::ranges;
use crate::math::unit_of;
use crate::simd::{extremes, sum_by, vectorized};
use crate::{Column, Control, Result};

/// Values summarised at a time; they stay in the first-level cache.
const BLOCK: usize = 2048;

/// The rows of a column that are worth a task of their own.
const ROWS_A_TASK: usize = 8 * BLOCK;

/// The moments of the values that are not missing.
///
/// The mean is an origin among the data plus an offset, and all sums are in a
/// power-of-two unit, so no scale overflows and no offset cancels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moments {
    /// How many values are not missing.
    pub count: usize,
    /// The least of them.
    pub min: f64,
    /// The greatest of them.
    pub max: f64,
    unit: f64,
    origin: f64,
    offset: f64,
    squares: f64,
}

impl Moments {
    const EMPTY: Self = Self {
        count: 0,
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        unit: f64::MIN_POSITIVE,
        origin: 0.0,
        offset: 0.0,
        squares: 0.0,
    };

    /// The moments of `count` values between `ends`, with a `deviation` of divisor n.
    pub(crate) fn new(count: usize, [min, max]: [f64; 2], mean: f64, deviation: f64) -> Self {
        let unit = unit_of(max.max(-min));
        let squares = count as f64 * (deviation / unit).powi(2);
        Self { count, min, max, unit, origin: mean / unit, offset: 0.0, squares }
    }

    /// The whole state as plain numbers, to carry between processes.
    pub fn pack(&self) -> [f64; 7] {
        [self.count as f64, self.min, self.max, self.unit, self.origin, self.offset, self.squares]
    }

    /// Undoes [`pack`](Self::pack).
    pub fn unpack(&[count, min, max, unit, origin, offset, squares]: &[f64; 7]) -> Self {
        Self { count: count as usize, min, max, unit, origin, offset, squares }
    }

    /// Summarises a slice.
    pub fn of(values: &[f64]) -> Self {
        Self::merged(values.chunks(BLOCK).map(|block| vectorized!(Self::of_block(block))))
    }

    /// Summarises values that count by their positive `weights`, whose scale does not matter. The
    /// variance is unbiased if they say nothing about the values.
    pub(crate) fn weighted(values: &[f64], weights: &[f64]) -> Self {
        let plain = Self::of(values);
        if !plain.is_finite() || plain.min >= plain.max {
            return plain;
        }
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            let known = values.iter().zip(weights).filter(|(value, _)| !value.is_nan());
            known.map(|(value, &weight)| term(value / plain.unit - plain.origin, weight)).sum()
        };
        let total = sum(&|_, weight| weight);
        let offset = sum(&|gap, weight| weight * gap) / total;
        let variance = sum(&|gap, weight| weight * (gap - offset).powi(2))
            / (total - sum(&|_, weight| weight * weight) / total);
        Self { offset, squares: variance * (plain.count - 1) as f64, ..plain }
    }

    /// Summarises a column, without expanding or converting it whole.
    pub fn of_column(column: &Column) -> Self {
        match *column {
            Column::Sparse { values, len, .. } => {
                let mut total = Self::of(values);
                total.merge(&Self { count: len - values.len(), min: 0.0, max: 0.0, ..Self::EMPTY });
                total
            }
            _ => Self::merged(Self::of_blocks(column, 0..column.len())),
        }
    }

    /// As [`of_column`](Self::of_column), to the bit, with the threads sharing a long column.
    pub(crate) fn of_long_column(column: &Column, control: &Control) -> Result<Self> {
        if column.len() <= ROWS_A_TASK || matches!(column, Column::Sparse { .. }) {
            return Ok(Self::of_column(column));
        }
        let parts = control.map(ranges(column.len(), ROWS_A_TASK), |rows| {
            Ok(Vec::from_iter(Self::of_blocks(column, rows)))
        })?;
        Ok(Self::merged(parts.into_iter().flatten()))
    }

    fn merged(parts: impl Iterator<Item = Self>) -> Self {
        let mut total = Self::EMPTY;
        parts.for_each(|part| total.merge(&part));
        total
    }

    fn of_blocks<'a>(column: &'a Column, rows: Range<usize>) -> impl Iterator<Item = Self> + 'a {
        let mut buffer = Vec::new();
        ranges(rows.len(), BLOCK).map(move |block| {
            let start = rows.start + block.start;
            if let Column::Real(values) = column {
                return Self::of(&values[start..][..block.len()]);
            }
            buffer.resize(block.len(), 0.0);
            column.read(start, &mut buffer);
            Self::of(&buffer)
        })
    }

    #[inline(always)]
    fn of_block(block: &[f64]) -> Self {
        let (min, max) = extremes(block);
        let count = block.iter().filter(|value| !value.is_nan()).count();
        let unit = unit_of(max.max(-min));
        let per_unit = unit.recip();
        let or_zero = |deviation: f64| if deviation.is_nan() { 0.0 } else { deviation };
        // The first mean is only rounded; the second pass corrects it.
        let origin = (sum_by(block, |value| or_zero(value * per_unit)) / count as f64)
            .max(min * per_unit)
            .min(max * per_unit);
        let offset = sum_by(block, |value| or_zero(value * per_unit - origin)) / count as f64;
        let squares = sum_by(block, |value| or_zero(value * per_unit - origin).powi(2));
        Self {
            count,
            min,
            max,
            unit,
            origin,
            offset,
            squares: (squares - offset * offset * count as f64).max(0.0),
        }
    }

    /// Adds the values that `other` summarises (Chan, Golub and LeVeque, 1983).
    pub fn merge(&mut self, other: &Self) {
        if other.count == 0 {
            return;
        }
        if self.count == 0 {
            *self = *other;
            return;
        }
        let unit = self.unit.max(other.unit);
        let (a, b) = (self.in_unit(unit), other.in_unit(unit));
        let count = a.count + b.count;
        let (gap, share) =
            ((b.origin - a.origin) + (b.offset - a.offset), b.count as f64 / count as f64);
        *self = Self {
            count,
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            offset: a.offset + gap * share,
            squares: a.squares + b.squares + gap * gap * share * a.count as f64,
            ..a
        };
    }

    fn in_unit(&self, unit: f64) -> Self {
        let ratio = self.unit / unit;
        Self {
            unit,
            origin: self.origin * ratio,
            offset: self.offset * ratio,
            squares: self.squares * ratio * ratio,
            ..*self
        }
    }

    /// Whether no value is infinite. Otherwise the mean and spread mean nothing.
    pub fn is_finite(&self) -> bool {
        self.min > f64::NEG_INFINITY && self.max < f64::INFINITY
    }

    /// The mean; NaN without values.
    pub fn mean(&self) -> f64 {
        if self.count == 0 {
            f64::NAN
        } else {
            (self.origin + self.offset) * self.unit
        }
    }

    /// Maps a value to its distance from the mean, in deviations with divisor n.
    #[inline(always)]
    pub(crate) fn standardizer(&self) -> impl Fn(f64) -> f64 + Copy {
        let (per_unit, origin, offset) = (self.unit.recip(), self.origin, self.offset);
        let per_deviation = (self.count as f64 / self.squares).sqrt();
        move |value| (value * per_unit - origin - offset) * per_deviation
    }

    /// The sum of squared distances from the mean.
    pub(crate) fn sum_of_squares(&self) -> f64 {
        self.squares * self.unit * self.unit
    }

    /// The standard deviation with divisor n - 1; NaN below two values.
    pub fn sd(&self) -> f64 {
        if self.count < 2 {
            f64::NAN
        } else {
            (self.squares / (self.count - 1) as f64).sqrt() * self.unit
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_across_chunks_and_ignores_missing_values() {
        let mut moments = Moments::of(&[2.0, f64::NAN]);
        moments.merge(&Moments::of(&[f64::NAN]));
        moments.merge(&Moments::of(&[4.0, 6.0]));
        assert_eq!((moments.count, moments.mean(), moments.sd()), (3, 4.0, 2.0));
    }

    #[test]
    fn threads_that_share_a_column_change_no_bit() {
        let values = Vec::from_iter((0..50_001).map(|row| f64::from(row).sin()));
        let shared = Moments::of_long_column(&Column::Real(&values), &Control::new(3));
        assert_eq!(shared, Ok(Moments::of(&values)));
    }

    #[test]
    fn weights_move_the_mean_and_their_scale_does_not() {
        let moments = Moments::weighted(&[1.0, f64::NAN, 5.0], &[0.3, 1.0, 0.1]);
        assert!((moments.mean() - 2.0).abs() + (moments.sd() - 8.0_f64.sqrt()).abs() < 1e-14);
    }

    #[test]
    fn survives_scale_and_offset() {
        let n = 10_001;
        let sd = (f64::from(n) * f64::from(n + 1) / 12.0).sqrt();
        for (scale, offset) in [(1e300, 0.0), (1e-300, 0.0), (1.0, 1e15)] {
            let values: Vec<f64> = (0..n).map(|i| offset + scale * f64::from(i)).collect();
            assert!((Moments::of(&values).sd() / (scale * sd) - 1.0).abs() < 1e-14);
        }
        assert_eq!(Moments::of(&[0.1; 5000]).sd(), 0.0);
    }
}
