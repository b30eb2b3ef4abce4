//! The rows of several small nodes, padded to one size, and reading their codes without a check on
//! each.

use super::codes::CodeWidth;
use super::sample::each_sample;
use super::view::{ColumnViews, NodeView};
use crate::simd::LANES;
use crate::tree::split::lane_keys::LaneKeys;

/// One drawn column of one node.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Job {
    pub(crate) node: u32,
    /// The column's place among the tree's.
    pub(crate) place: u32,
    /// The job's place among the batch's.
    pub(crate) index: u32,
}

/// The codes that some columns can have. They begin at 0 only if a value is missing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CodeSpan {
    pub(crate) low: usize,
    pub(crate) end: usize,
}

#[derive(Debug, Default)]
pub(crate) struct BatchRows {
    /// A node repeats its first row up to the size.
    rows: Vec<u32>,
    len: usize,
    size: usize,
    /// None of the first `len` rows reaches this.
    limit: usize,
}

impl BatchRows {
    /// Starts again, for up to so many `nodes` of at most `size` samples.
    #[inline(always)]
    pub(crate) fn start(&mut self, nodes: usize, size: usize) {
        (self.len, self.size, self.limit) = (0, size, 0);
        if self.rows.len() < nodes * size + LANES {
            self.rows.resize(nodes * size + LANES, 0);
        }
    }

    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, node: &NodeView) {
        let samples = node.samples();
        let (rows, padding) = self.rows[self.len..].split_at_mut(samples.len());
        each_sample(samples, rows, |sample, row| *row = sample.row);
        pad(padding, self.size - samples.len(), samples[0].row);
        self.limit = self.limit.max(node.ranks().shape().0);
        self.len += self.size;
    }

    /// Writes the codes of each job to its lane.
    #[inline(always)]
    pub(crate) fn gather(
        &self,
        views: &ColumnViews,
        jobs: &[Job],
        out: &mut [LaneKeys],
    ) -> CodeSpan {
        let (rows, width) = views.ranks().shape();
        assert!(self.limit <= rows, "the samples are of another frame");
        match width {
            CodeWidth::Byte => self.gather_of::<u8>(views, jobs, out),
            CodeWidth::Short => self.gather_of::<u16>(views, jobs, out),
            CodeWidth::Word => self.gather_of::<u32>(views, jobs, out),
        }
    }

    #[inline(never)]
    fn gather_of<T: Copy + Into<u32>>(
        &self,
        views: &ColumnViews,
        jobs: &[Job],
        out: &mut [LaneKeys],
    ) -> CodeSpan {
        let (all_rows, is_sparse) = (&self.rows[..self.len], views.is_sparse(self.size));
        let (mut has_missing, mut max_code) = (false, 0);
        for (lane, job) in (0..LANES).zip(jobs) {
            let column = views.column(job.place);
            let (start, stride) = column.layout(is_sparse);
            let rows = &all_rows[job.node as usize * self.size..][..self.size];
            for (out, &row) in out.iter_mut().zip(rows) {
                // SAFETY: the view has the frame's shape, and this is one of its rows.
                out.0[lane] = unsafe { *start.cast::<T>().add(row as usize * stride) }.into();
            }
            (has_missing, max_code) =
                (has_missing | column.has_missing, max_code.max(column.max_code));
        }
        CodeSpan { low: usize::from(!has_missing), end: max_code as usize + 1 }
    }
}

/// Fills the first `len` of `items`, and up to [`LANES`] more. A short padding takes no branch.
#[inline(always)]
pub(crate) fn pad<T: Copy>(items: &mut [T], len: usize, value: T) {
    items[..LANES].fill(value);
    if len > LANES {
        items[..len].fill(value);
    }
}
