//! Reading the codes of a node's samples, in a few columns at once.

use std::marker::PhantomData;

use super::ranks::{Codes, ColumnKind, RankedColumn, Width};
use super::sample::Sample;

/// A column as one tree sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lane<'a> {
    /// The first row's code, in the copy by columns and in that by rows.
    starts: [*const u8; 2],
    /// The codes from one row to the next in the second copy.
    stride: u32,
    pub(crate) column: u32,
    pub(crate) max_code: u32,
    pub(crate) has_missing: bool,
    pub(crate) kind: ColumnKind,
    /// Whether it is searched by thresholds, as many levels are once they are
    /// [encoded](super::encoding).
    pub(crate) is_ordered: bool,
    codes: PhantomData<&'a Codes>,
}

// SAFETY: a lane is a shared borrow of codes.
unsafe impl Sync for Lane<'_> {}
// SAFETY: as for `Sync`.
unsafe impl Send for Lane<'_> {}

impl<'a> Lane<'a> {
    /// The `column` of a frame, and the frame's copy by rows with its number of columns.
    #[inline]
    pub(super) fn new(
        column: u32,
        ranked: &'a RankedColumn,
        by_row: Option<(&'a Codes, usize)>,
    ) -> Self {
        let start = ranked.codes.address(0);
        let (in_rows, stride) =
            by_row.map_or((start, 1), |(codes, width)| (codes.address(column as usize), width));
        Self {
            starts: [start, in_rows],
            stride: stride as u32,
            column,
            max_code: ranked.max_code,
            has_missing: ranked.has_missing,
            kind: ranked.kind,
            is_ordered: matches!(ranked.kind, ColumnKind::Numbers | ColumnKind::TwoLevels),
            codes: PhantomData,
        }
    }

    /// The same column with other `codes`, one for each of the frame's rows and of its width.
    pub(super) fn encoded(self, codes: &'a Codes, max_code: u32) -> Self {
        let starts = [codes.address(0); 2];
        Self { starts, stride: 1, max_code, has_missing: false, is_ordered: true, ..self }
    }
}

/// The copy of the codes that a node reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Columns,
    Rows,
    /// The copy by rows, beside encodings that it lacks.
    Mixed,
}

/// A node's samples, and the way to their codes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) samples: &'a [Sample],
    width: Width,
    source: Source,
}

impl<'a> Reader<'a> {
    /// # Safety
    ///
    /// Every lane that is read must have codes of this `width`, and one for each sample's row.
    #[inline(always)]
    pub(super) unsafe fn new(samples: &'a [Sample], width: Width, source: Source) -> Self {
        Self { samples, width, source }
    }

    /// The samples in runs of at most `size`.
    pub(super) fn strips(self, size: usize) -> impl Iterator<Item = Self> {
        self.samples.chunks(size).map(move |samples| Self { samples, ..self })
    }

    /// Calls `visit` with each sample's position, the sample, and its codes in the `lanes`.
    #[inline(always)]
    pub(crate) fn each<const N: usize>(
        self,
        lanes: [&Lane; N],
        visit: impl FnMut(usize, &Sample, [u32; N]),
    ) {
        // Each way of reading is compiled apart, so that its loop has no choices left.
        macro_rules! by_source {
            ($code:ty) => {
                match self.source {
                    Source::Columns => self.each_of::<$code, N>(lanes, Source::Columns, visit),
                    Source::Mixed if N > 1 => self.each_of::<$code, N>(lanes, Source::Mixed, visit),
                    _ => self.each_of::<$code, N>(lanes, Source::Rows, visit),
                }
            };
        }
        match self.width {
            Width::Byte => by_source!(u8),
            Width::Short => by_source!(u16),
            Width::Word => by_source!(u32),
        }
    }

    #[inline(always)]
    fn each_of<T: Copy + Into<u32>, const N: usize>(
        self,
        lanes: [&Lane; N],
        source: Source,
        mut visit: impl FnMut(usize, &Sample, [u32; N]),
    ) {
        let (mut starts, mut strides) = ([std::ptr::null::<T>(); N], [1; N]);
        for lane in 0..N {
            starts[lane] = lanes[lane].starts[usize::from(source != Source::Columns)].cast();
            strides[lane] = match source {
                Source::Columns => 1,
                Source::Rows => lanes[0].stride as usize,
                Source::Mixed => lanes[lane].stride as usize,
            };
        }
        for (position, sample) in self.samples.iter().enumerate() {
            let mut codes = [0; N];
            for lane in 0..N {
                // SAFETY: by the terms of `new`, the lane has such a code for this row.
                let code = unsafe { *starts[lane].add(sample.row as usize * strides[lane]) };
                codes[lane] = code.into();
            }
            visit(position, sample, codes);
        }
    }
}
