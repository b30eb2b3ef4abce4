//! Running a cache-sized tile of rows through every tree.

use std::ops::Range;

use super::sampling::OutOfBag;
use crate::tree::{descend, descend_together, Course, Form, RowBlock, Tree};
use crate::{Control, Frame, Result};

/// About a megabyte of keys.
const TILE_CELLS: usize = 1 << 18;

/// Loading a whole tree pays while it has at most this many nodes for each row.
const NODES_A_ROW: usize = 32;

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
        let form = if pays { Form::best_for(pass.frame, control)? } else { Form::Exact };
        let courses =
            control.map(pass.trees, |&tree| Ok(Course::new(tree, form, pass.frame.width())))?;
        Ok(Self { pass, form, courses })
    }

    /// The rows of a tile, if the work is to be shared among `threads`. Long tiles
    /// make the most of a tree while it is in cache.
    pub(super) fn tile_rows(&self, threads: usize) -> usize {
        let frame = self.pass.frame;
        let tiles = frame.rows().div_ceil((TILE_CELLS / frame.width()).clamp(64, 1 << 14));
        frame.rows().div_ceil(tiles.max(1).next_multiple_of(2 * threads)).max(64)
    }

    pub(super) fn tile(&self) -> Tile<'a> {
        let block = RowBlock::empty(self.pass.frame, self.form);
        Tile { block, rows: Vec::new(), leaves: Vec::new() }
    }

    /// Calls `visit` for each tree, with the tile's rows that it sees and, indexed
    /// by those rows, their leaves. A row that it removes sees no further tree,
    /// unless the pass is out of bag.
    pub(super) fn visit(
        &self,
        tile: &mut Tile,
        rows: Range<usize>,
        control: &Control,
        mut visit: impl FnMut(usize, &mut Vec<u32>, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let together = if rows.len() == 1 {
            let values = Vec::from_iter(
                self.pass.frame.columns().iter().map(|column| column.get(rows.start)),
            );
            Some(descend_together(self.pass.trees, &values)?)
        } else {
            tile.block.load(rows.clone(), &Control::new(1))?;
            None
        };
        tile.leaves.resize(rows.len(), 0);

        tile.rows.clear();
        tile.rows.extend(0..rows.len() as u32);
        for (index, course) in self.courses.iter().enumerate() {
            control.check()?;
            if let Some(out_of_bag) = self.pass.out_of_bag {
                out_of_bag.list(index, rows.clone(), &mut tile.rows);
            }
            if NODES_A_ROW * tile.rows.len() > course.tree.capacity() {
                course.warm();
            }
            match &together {
                Some(leaves) => tile.leaves[0] = leaves[index],
                None => descend(course, &tile.block, &tile.rows, &mut tile.leaves)?,
            }
            visit(index, &mut tile.rows, &tile.leaves)?;
        }
        control.advance(rows.len());
        Ok(())
    }
}
