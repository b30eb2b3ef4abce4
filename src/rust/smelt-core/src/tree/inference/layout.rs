//! How a row holds its values on its way down the trees.
//!
//! As keys, every kind of split is one test: the row goes right if its key, under the node's mask,
//! exceeds the node's limit. If the two are equal, the exact value decides.

use std::sync::Arc;

use crate::{Column, Frame};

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
    /// A [`number_key`].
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
    pub(crate) fn new(frame: &'a Frame<'a>, form: RowForm) -> Self {
        let form = if 2 * frame.width() <= MAX_CELLS { form } else { RowForm::Exact };
        let mut width = 0;
        let place = |column: &Column| {
            let kind = match *column {
                Column::Factor { levels, .. } if levels < LEVEL_BITS as usize => KeyKind::OwnBit,
                Column::Factor { .. } => KeyKind::SharedBit,
                _ => KeyKind::Number,
            };
            let cell = width as u32;
            width += 1 + usize::from(form == RowForm::Keys && kind == KeyKind::SharedBit);
            ColumnCell { cell, kind }
        };
        let places = frame.columns().iter().map(place).collect();
        Self { frame, form, places, width }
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

/// The key of a level code.
#[inline(always)]
pub(crate) fn level_bit(code: u32) -> u32 {
    2 << (code % LEVEL_BITS)
}
