//! How a row holds its values on its way down the trees.
//!
//! As keys, every kind of split is one test: the row goes right if its key, under the node's mask,
//! exceeds the node's limit. If the two are equal, the exact value decides.

use std::sync::Arc;

use crate::math::ROUNDER;
use crate::simd::{greater, lesser, vectorized};
use crate::{Column, Control, Frame, Result};

/// A row of keys has at most this many cells.
pub(crate) const MAX_CELLS: usize = 1 << u16::BITS;

/// The key of a missing number. A mask without this bit sends it left.
pub(crate) const MISSING_KEY: u32 = 1 << 31;

/// The bits of a key that stand for levels. The lowest is spare, so that a limit of 1 never ties.
pub(crate) const LEVEL_BITS: u32 = 31;

/// What a row's cells hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowForm {
    /// The values as they are, for the stored nodes.
    Exact,
    /// Keys, for compiled nodes.
    Keys,
}

/// What a column's key is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyKind {
    /// A [`number_key`], or a [`decimal_key`] if the column has a scale.
    Number,
    /// A [`level_bit`] that no other level has.
    OwnBit,
    /// A [`level_bit`] that levels share. The next cell is for a tree's encoding of the level.
    SharedBit,
}

/// Where a column lies in a row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ColumnCell {
    pub(crate) cell: u32,
    pub(crate) kind: KeyKind,
    /// The power of ten that makes all of its values whole, if they need one; otherwise 0.
    pub(crate) scale: f64,
}

/// The cells of a frame's rows.
#[derive(Debug, Clone)]
pub(crate) struct RowLayout<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) form: RowForm,
    pub(crate) places: Arc<[ColumnCell]>,
    /// The cells of one row.
    pub(crate) width: usize,
}

impl<'a> RowLayout<'a> {
    /// A frame that is too wide for keys stays exact.
    pub(crate) fn new(frame: &'a Frame<'a>, form: RowForm, control: &Control) -> Result<Self> {
        let form = if 2 * frame.width() <= MAX_CELLS { form } else { RowForm::Exact };
        let mut width = 0;
        let scales = match form {
            RowForm::Exact => vec![0.0; frame.width()],
            RowForm::Keys => control.map(frame.columns(), |column| Ok(decimal_scale(column)))?,
        };
        let place = |(column, scale): (&Column, f64)| {
            let kind = match *column {
                Column::Factor { levels, .. } if levels < LEVEL_BITS as usize => KeyKind::OwnBit,
                Column::Factor { .. } => KeyKind::SharedBit,
                _ => KeyKind::Number,
            };
            let cell = width as u32;
            width += 1 + usize::from(form == RowForm::Keys && kind == KeyKind::SharedBit);
            ColumnCell { cell, kind, scale }
        };
        let places = frame.columns().iter().zip(scales).map(place).collect();
        Ok(Self { frame, form, places, width })
    }
}

/// The bits of a double that its key rounds away.
const ROUNDED_BITS: u32 = 30;

/// A whole number that rises with `value`. Sizes beyond 2^64 share one, as do those below 2^-64,
/// and neither of those is round.
#[inline(always)]
fn position(value: f64) -> i64 {
    const LEAST: i64 = (1023 - 64) << 52;
    const GREATEST: i64 = (1 << 59) - (2 << ROUNDED_BITS) + 1;
    let size = value.abs().to_bits() as i64;
    let size = if size == 0 { 0 } else { (size - LEAST).clamp(1, GREATEST) };
    if value < 0.0 {
        -size
    } else {
        size
    }
}

/// An even key that never falls as `value` rises, by rounding up. Unequal keys settle a comparison.
#[inline(always)]
pub(crate) fn number_key(value: f64) -> u32 {
    let rounded = (position(value) + (1 << 59) + (1 << ROUNDED_BITS) - 1) as u64 >> ROUNDED_BITS;
    if value.is_nan() {
        MISSING_KEY
    } else {
        2 * rounded as u32
    }
}

/// The limit of a threshold. One that needs no rounding, such as a whole number, is odd and never
/// ties.
#[inline(always)]
pub(crate) fn number_limit(threshold: f64) -> u32 {
    number_key(threshold) + u32::from(position(threshold) & ((1 << ROUNDED_BITS) - 1) == 0)
}

/// More than any value of a column with a scale, in its units.
const MAX_UNITS: f64 = (1 << 28) as f64;

/// Halfway between two short decimals there often lies a third, whose [`number_key`] would tie with
/// that threshold. Counted in their own units, they never tie. Whole numbers need no such help.
fn decimal_scale(column: &Column) -> f64 {
    const STRIP: usize = 256;
    let Column::Real(values) = *column else { return 0.0 };
    let fits = |values: &[f64], scale: f64| {
        values.chunks(STRIP).all(|values| {
            vectorized!(values.iter().fold(true, |all, &value| {
                let units = value * scale + ROUNDER - ROUNDER;
                all & (value.is_nan() | ((units / scale == value) & (units.abs() < MAX_UNITS)))
            }))
        })
    };
    if fits(&values[..values.len().min(STRIP)], 1.0) {
        return 0.0;
    }
    [1e2, 1e4, 1e6].into_iter().find(|&scale| fits(values, scale)).unwrap_or(0.0)
}

#[inline(always)]
fn units_key(units: f64) -> u32 {
    ((units + (ROUNDER + 2.0 * MAX_UNITS)).to_bits() as u32) << 1
}

/// The even key of a value of a column that has this `scale`.
#[inline(always)]
pub(crate) fn decimal_key(value: f64, scale: f64) -> u32 {
    if value.is_nan() {
        MISSING_KEY
    } else {
        units_key(value * scale)
    }
}

/// The odd limit of any threshold on a column that has this `scale`.
#[inline(always)]
pub(crate) fn decimal_limit(threshold: f64, scale: f64) -> u32 {
    let nearest = greater(lesser(threshold * scale, MAX_UNITS), -MAX_UNITS) + ROUNDER - ROUNDER;
    units_key(nearest) + 1 - 2 * u32::from(nearest / scale > threshold)
}

/// The key of a level code.
#[inline(always)]
pub(crate) fn level_bit(code: u32) -> u32 {
    2 << (code % LEVEL_BITS)
}
