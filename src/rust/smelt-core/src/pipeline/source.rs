//! The complete rows of a pipeline's output, streamed to whatever learns from them.

use ndarray::{s, Array2, ArrayViewMut2, Axis, ShapeBuilder};

use super::fused::Pipeline;
use super::step::Block;
use crate::control::ranges;
use crate::linalg::{ensure_products, ensure_room};
use crate::simd::has_missing;
use crate::summary::{CoMoments, Triangle};
use crate::{memory, Control, Error, Result};

/// Some slots of a pipeline. A row counts if none of them is missing there.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    /// Where the values come from.
    pub pipeline: &'a Pipeline<'a>,
    /// At least one of the frame's own columns.
    pub slots: &'a [usize],
}

/// The complete rows of a chunk, of which there is at least one.
pub(crate) struct Chunk<'a> {
    pub(crate) values: ArrayViewMut2<'a, f64>,
    /// Their positions in the frame.
    pub(crate) rows: &'a [usize],
}

#[derive(Default)]
struct Scratch {
    block: Block,
    values: Vec<f64>,
    rows: Vec<usize>,
}

impl Source<'_> {
    pub(crate) fn width(self) -> usize {
        self.slots.len()
    }

    /// Chunks that fit the cache, but outweigh merging their cross-products.
    pub(crate) fn chunk_rows(self) -> usize {
        ((1 << 17) / self.width()).clamp(1024, 4096)
    }

    /// Summarises chunks of `size` rows in parallel, and merges them in order.
    pub(crate) fn fold<T: Send>(
        self,
        size: usize,
        summarise: impl Fn(Chunk) -> T + Sync,
        mut merge: impl FnMut(T) + Send,
        control: &Control,
    ) -> Result<()> {
        let rows = self.pipeline.frame.rows();
        ensure_room(3 * control.threads(), size.min(rows), self.pipeline.slots)?;
        self.pipeline.prepare(control)?;
        control.announce(rows.div_ceil(size));
        let work =
            |scratch: &mut Scratch, rows| Ok(self.load(scratch, rows, control)?.map(&summarise));
        control.fold(ranges(rows, size), Scratch::default, work, |summary| {
            summary.map(&mut merge);
            control.advance(1);
        })
    }

    fn load<'s>(
        self,
        scratch: &'s mut Scratch,
        range: std::ops::Range<usize>,
        control: &Control,
    ) -> Result<Option<Chunk<'s>>> {
        let Scratch { block, values, rows } = scratch;
        let (len, mixes) = (range.len(), !self.pipeline.later_steps.is_empty());
        if mixes {
            self.pipeline.run(range.clone(), block, control)?;
        }
        values.resize(len * self.width(), 0.0);
        rows.clear();
        rows.extend(range.clone());
        for (column, &slot) in values.chunks_mut(len).zip(self.slots) {
            if mixes {
                column.copy_from_slice(block.slot(slot));
            } else {
                self.pipeline.read(slot, range.start, column);
            }
            if has_missing(column) {
                rows.retain(|row| !column[row - range.start].is_nan());
            }
        }
        if rows.len() < len {
            for column in 0..self.width() {
                for (kept, row) in rows.iter().enumerate() {
                    values[column * rows.len() + kept] = values[column * len + row - range.start];
                }
            }
        }
        let values = ArrayViewMut2::from_shape((rows.len(), self.width()).f(), values)
            .expect("filled to at least this shape");
        Ok((!rows.is_empty()).then_some(Chunk { values, rows }))
    }

    /// Fails below two complete rows.
    pub(crate) fn comoments(self, control: &Control) -> Result<CoMoments> {
        ensure_products(self.width(), control)?;
        let mut total = CoMoments::empty(self.width());
        self.fold(
            self.chunk_rows(),
            |chunk| CoMoments::of(chunk.values),
            |part| total.merge(part),
            control,
        )?;
        if total.rows < 2 {
            return Err(Error::TooFewRows);
        }
        Ok(total)
    }

    /// The triangular factor of the rows, after `adjust` has changed each chunk.
    pub(crate) fn triangle(
        self,
        adjust: impl Fn(ArrayViewMut2<f64>) + Sync,
        control: &Control,
    ) -> Result<Triangle> {
        let summarise = |mut chunk: Chunk| {
            adjust(chunk.values.view_mut());
            Triangle::of(chunk.values.view(), control)
        };
        self.fold_triangles(self.width(), summarise, control)
    }

    /// Merges a factor of `width` columns from each chunk.
    pub(crate) fn fold_triangles(
        self,
        width: usize,
        summarise: impl Fn(Chunk) -> Result<Triangle> + Sync,
        control: &Control,
    ) -> Result<Triangle> {
        ensure_room(4 * control.threads(), width.min(self.pipeline.frame.rows()), width)?;
        let mut total = Ok(Triangle::empty(width));
        let merge = |part: Result<Triangle>| {
            let earlier = std::mem::replace(&mut total, Err(Error::Cancelled));
            total = earlier.and_then(|earlier| earlier.merged(part?, control));
        };
        self.fold(Triangle::chunk_rows(width), summarise, merge, control)?;
        total
    }

    /// All the complete rows, column-major.
    pub(crate) fn collect(self, control: &Control) -> Result<Array2<f64>> {
        let rows = self.pipeline.frame.rows();
        let (mut all, mut filled) = (memory::matrix(rows, self.width())?, 0);
        if self.pipeline.later_steps.is_empty() && rows > 0 {
            let is_complete =
                control.map(all.axis_iter_mut(Axis(1)).zip(self.slots), |(column, &slot)| {
                    let values = column.into_slice().expect("column-major");
                    self.pipeline.read(slot, 0, values);
                    Ok(!has_missing(values))
                })?;
            if !is_complete.contains(&false) {
                return Ok(all);
            }
        }
        let append = |part: Array2<f64>| {
            all.slice_mut(s![filled..filled + part.nrows(), ..]).assign(&part);
            filled += part.nrows();
        };
        self.fold(64, |chunk| chunk.values.to_owned(), append, control)?;
        Ok(all.slice_move(s![..filled, ..]))
    }
}
