//! Rows of a frame, each stored contiguously for its way down the trees.

use std::hint::black_box;
use std::ops::Range;

use super::layout::{decimal_key, level_bit, number_key, RowForm, RowLayout, MAX_CELLS};
use crate::control::ranges;
use crate::memory::{prefetch, random_access_table};
use crate::simd::vectorized;
use crate::{Column, Control, Frame, Result};

/// Rows that are transposed together; their cache lines stay in the first level.
const STRIP_ROWS: usize = 128;

/// A path uses little of a row that is longer than this many bytes.
const WARMED_BYTES: usize = 1024;

/// Consecutive rows of a frame, in one [`RowLayout`].
#[derive(Debug)]
pub(crate) struct RowBlock<'a> {
    pub(crate) layout: RowLayout<'a>,
    /// The frame's row that comes first here.
    pub(crate) first: usize,
    pub(crate) values: Vec<f64>,
    /// Followed by [`MAX_CELLS`] more, so that reading a row's cell needs no check.
    pub(crate) keys: Vec<u32>,
}

impl<'a> RowBlock<'a> {
    pub(crate) fn empty(layout: RowLayout<'a>) -> Self {
        Self { layout, first: 0, values: Vec::new(), keys: Vec::new() }
    }

    /// The whole of `frame`.
    pub(crate) fn of(frame: &'a Frame<'a>, form: RowForm, control: &Control) -> Result<Self> {
        let mut block = Self::empty(RowLayout::new(frame, form, control)?);
        block.load(0..frame.rows(), control)?;
        Ok(block)
    }

    /// Replaces the contents with other `rows`.
    pub(crate) fn load(&mut self, rows: Range<usize>, control: &Control) -> Result<()> {
        self.first = rows.start;
        let (layout, width) = (&self.layout, self.layout.width);
        let read =
            |column: &Column, _: f64, start: usize, values: &mut [f64]| column.read(start, values);
        if layout.form == RowForm::Exact {
            grow_to(&mut self.values, rows.len() * width)?;
            return transpose(layout, rows, &mut self.values, read, control);
        }
        let read_keys = |column: &Column, scale: f64, start: usize, keys: &mut [u32]| {
            if let Column::Factor { codes, .. } = column {
                let codes = codes[start..].iter().map(|&code| code.max(0) as u32);
                vectorized!(for (key, code) in keys.iter_mut().zip(codes) {
                    *key = level_bit(code);
                });
            } else {
                let values = &mut [0.0; STRIP_ROWS][..keys.len()];
                column.read(start, values);
                let pairs = keys.iter_mut().zip(values);
                vectorized!(if scale > 0.0 {
                    for (key, value) in pairs {
                        *key = decimal_key(*value, scale);
                    }
                } else {
                    for (key, value) in pairs {
                        *key = number_key(*value);
                    }
                });
            }
        };
        grow_to(&mut self.keys, rows.len() * width + MAX_CELLS)?;
        transpose(layout, rows, &mut self.keys, read_keys, control)
    }

    /// Copies the keys of some `rows` from a block of the same layout, to the same places.
    pub(crate) fn copy_keys(&mut self, from: &Self, rows: &[u32]) -> Result<()> {
        self.first = from.first;
        grow_to(&mut self.keys, from.keys.len())?;
        for start in rows.iter().map(|&row| row as usize * self.layout.width) {
            let cells = start..start + self.layout.width;
            self.keys[cells.clone()].copy_from_slice(&from.keys[cells]);
        }
        Ok(())
    }
}

fn grow_to<T: bytemuck::Zeroable>(cells: &mut Vec<T>, len: usize) -> Result<()> {
    if cells.len() < len {
        *cells = random_access_table(len)?;
    }
    Ok(())
}

fn transpose<T: Copy + Default + Send>(
    layout: &RowLayout,
    rows: Range<usize>,
    cells: &mut [T],
    read: impl Fn(&Column, f64, usize, &mut [T]) + Sync,
    control: &Control,
) -> Result<()> {
    let strips = ranges(rows.len(), STRIP_ROWS).zip(cells.chunks_mut(STRIP_ROWS * layout.width));
    let fill = |values: &mut [T; STRIP_ROWS], (strip, out): (Range<usize>, &mut [T])| {
        let values = &mut values[..strip.len()];
        for (column, place) in layout.frame.columns().iter().zip(layout.places.iter()) {
            read(column, place.scale, rows.start + strip.start, values);
            for (row, &value) in out.chunks_exact_mut(layout.width).zip(&*values) {
                row[place.cell as usize] = value;
            }
        }
        Ok(())
    };
    control.fold(strips, || [T::default(); STRIP_ROWS], fill, drop)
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
