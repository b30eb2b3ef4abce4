//! Rows of a frame, each stored contiguously for its way down the trees.

use std::hint::black_box;
use std::ops::Range;

use crate::control::ranges;
use crate::memory::{prefetch, random_access_table};
use crate::simd::has_missing;
use crate::{Column, Control, Frame, Result};

/// Rows that are transposed together; their cache lines stay in the first level.
const STRIP_ROWS: usize = 128;

/// A path uses little of a row that is longer than this many bytes.
const WARMED_BYTES: usize = 1024;

/// How a row holds its values. Each form serves fewer frames than the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// As they are.
    Exact,
    /// As [`quantised`] keys, in half the space.
    Quantised,
    /// As such keys, where they lose nothing: in whole numbers, for one.
    Single,
}

impl Form {
    /// Quantised keys serve a frame in which every split is one comparison.
    pub(crate) fn best_for(frame: &Frame, control: &Control) -> Result<Self> {
        let is_single =
            |values: &[f64]| values.iter().all(|&value| f64::from(value as f32) == value);
        let forms = control.map(frame.columns(), |column| {
            Ok(match column.stored().0 {
                values if has_missing(&values) || has_many_levels(column) => Self::Exact,
                values if is_single(&values) => Self::Single,
                _ => Self::Quantised,
            })
        })?;
        Ok(forms.into_iter().min().unwrap_or(Self::Exact))
    }
}

/// A split between two levels is a comparison of their codes.
fn has_many_levels(column: &Column) -> bool {
    matches!(column, Column::Factor { codes, levels } if *levels > 3 || codes.iter().any(|&code| code > 2))
}

/// A key that never falls as `value` rises. Unequal keys settle a comparison.
#[inline(always)]
pub(crate) fn quantised(value: f64) -> u32 {
    let bits = (value as f32 + 0.0).to_bits();
    bits ^ (((bits as i32 >> 31) as u32) | 1 << 31)
}

/// Consecutive rows of a frame, in one [`Form`].
#[derive(Debug)]
pub(crate) struct RowBlock<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) form: Form,
    /// The frame's row that comes first here.
    pub(crate) first: usize,
    pub(crate) values: Vec<f64>,
    pub(crate) keys: Vec<u32>,
}

impl<'a> RowBlock<'a> {
    pub(crate) fn empty(frame: &'a Frame<'a>, form: Form) -> Self {
        Self { frame, form, first: 0, values: Vec::new(), keys: Vec::new() }
    }

    /// The whole of `frame`.
    pub(crate) fn of(frame: &'a Frame<'a>, control: &Control) -> Result<Self> {
        let mut block = Self::empty(frame, Form::best_for(frame, control)?);
        block.load(0..frame.rows(), control)?;
        Ok(block)
    }

    /// Replaces the contents with other `rows`.
    pub(crate) fn load(&mut self, rows: Range<usize>, control: &Control) -> Result<()> {
        self.first = rows.start;
        match self.form {
            Form::Exact => transpose(self.frame, rows, &mut self.values, |value| value, control),
            Form::Quantised | Form::Single => {
                transpose(self.frame, rows, &mut self.keys, quantised, control)
            }
        }
    }
}

fn transpose<T: bytemuck::Zeroable + Send>(
    frame: &Frame,
    rows: Range<usize>,
    cells: &mut Vec<T>,
    convert: impl Fn(f64) -> T + Sync,
    control: &Control,
) -> Result<()> {
    let width = frame.width();
    if cells.len() < rows.len() * width {
        *cells = random_access_table(rows.len() * width)?;
    }
    let strips = ranges(rows.len(), STRIP_ROWS).zip(cells.chunks_mut(STRIP_ROWS * width));
    let fill = |values: &mut [f64; STRIP_ROWS], (strip, out): (Range<usize>, &mut [T])| {
        let values = &mut values[..strip.len()];
        for (index, column) in frame.columns().iter().enumerate() {
            column.read(rows.start + strip.start, values);
            for (row, &value) in out.chunks_exact_mut(width).zip(&*values) {
                row[index] = convert(value);
            }
        }
        Ok(())
    };
    control.fold(strips, || [0.0; STRIP_ROWS], fill, drop)
}

/// When a row will be read.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Urgency {
    /// With many others. Processors drop prefetches that come in bursts, so it takes real reads.
    Now,
    /// After other work, which a prefetch does not hold up.
    Soon,
}

/// Brings a row into cache.
#[inline(always)]
pub(crate) fn load_row<T: Copy>(row: &[T], urgency: Urgency) {
    let load = |index: usize| match urgency {
        Urgency::Now => _ = black_box(row[index]),
        Urgency::Soon => prefetch(row, index),
    };
    if size_of_val(row) <= WARMED_BYTES {
        (0..row.len()).step_by(64 / size_of::<T>()).for_each(load);
        load(row.len() - 1);
    }
}
