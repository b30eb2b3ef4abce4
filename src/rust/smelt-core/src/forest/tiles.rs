//! Running a cache-sized tile of rows through every tree.

use std::ops::Range;

use super::sampling::OutOfBag;
use crate::tree::{descend, Course, Form, RowBlock, Tree};
use crate::{Control, Frame, Result};

/// Trees applied to the rows of a frame.
#[derive(Debug, Clone, Copy)]
pub struct Pass<'a> {
    /// The trees, in order.
    pub trees: &'a [Tree<'a>],
    /// The rows, with at least one column.
    pub frame: &'a Frame<'a>,
    /// If given, a tree sees only the rows that it left out.
    pub out_of_bag: Option<OutOfBag<'a>>,
}

/// A [`Pass`] whose trees are ready for its rows.
pub(super) struct Tiling<'a> {
    pass: Pass<'a>,
    form: Form,
    courses: Vec<Course<'a>>,
}

/// One worker's buffers.
pub(super) struct Tile<'a> {
    block: RowBlock<'a>,
    rows: Vec<u32>,
    leaves: Vec<u32>,
}

impl<'a> Tiling<'a> {
    pub(super) fn new(pass: Pass<'a>, control: &Control) -> Result<Self> {
        control.announce(pass.frame.rows());
        // Converting a tree pays once the rows take a few steps for each of its nodes.
        let pays = pass.trees.first().is_some_and(|tree| 4 * pass.frame.rows() >= tree.capacity());
        if !pays {
            let courses = pass.trees.iter().map(|&tree| Course::new(tree, Form::Exact)).collect();
            return Ok(Self { pass, form: Form::Exact, courses });
        }
        let form = Form::best_for(pass.frame, control)?;
        let courses = control.map(pass.trees, |&tree| Ok(Course::new(tree, form)))?;
        Ok(Self { pass, form, courses })
    }

    /// The rows of a tile. It depends on the frame alone, as sums by tile must.
    pub(super) fn tile_rows(&self) -> usize {
        let frame = self.pass.frame;
        ((1 << 19) / frame.width()).min(frame.rows().div_ceil(16)).clamp(64, 8192)
    }

    pub(super) fn tile(&self) -> Tile<'a> {
        let block = RowBlock::empty(self.pass.frame, self.form);
        Tile { block, rows: Vec::new(), leaves: Vec::new() }
    }

    /// Calls `visit` for each tree, with the tile's rows that it sees and, indexed
    /// by those rows, their leaves.
    pub(super) fn visit(
        &self,
        tile: &mut Tile,
        rows: Range<usize>,
        control: &Control,
        mut visit: impl FnMut(usize, &[u32], &[u32]) -> Result<()>,
    ) -> Result<()> {
        tile.block.load(rows.clone(), &Control::new(1))?;
        tile.leaves.resize(rows.len(), 0);
        tile.rows.clear();
        tile.rows.extend(0..rows.len() as u32);
        for (index, course) in self.courses.iter().enumerate() {
            control.check()?;
            let mut seen = rows.len();
            if let Some(out_of_bag) = self.pass.out_of_bag {
                seen = 0;
                for offset in 0..rows.len() {
                    tile.rows[seen] = offset as u32;
                    seen += usize::from(out_of_bag.contains(index, rows.start + offset));
                }
            }
            descend(course, &tile.block, &tile.rows[..seen], &mut tile.leaves)?;
            visit(index, &tile.rows[..seen], &tile.leaves)?;
        }
        control.advance(rows.len());
        Ok(())
    }
}
