//! Running a cache-sized tile of rows through every tree.

use std::ops::Range;

use super::sampling::OutOfBag;
use crate::tree::{Descender, RowBlock, Tree};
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

#[derive(Debug, Default)]
pub(super) struct Tile {
    block: RowBlock,
    descender: Descender,
    rows: Vec<u32>,
    leaves: Vec<u32>,
}

impl Pass<'_> {
    /// The rows of a tile. It depends on the frame alone, as sums by tile must.
    pub(super) fn tile_rows(&self) -> usize {
        let fitting = (1 << 15) / self.frame.width();
        fitting.min(self.frame.rows().div_ceil(16)).clamp(64, 1024)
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
        tile.block.load(self.frame, rows.clone());
        tile.leaves.resize(rows.len(), 0);
        tile.rows.clear();
        tile.rows.extend(0..rows.len() as u32);
        for (index, &tree) in self.trees.iter().enumerate() {
            control.check()?;
            let mut seen = rows.len();
            if let Some(out_of_bag) = self.out_of_bag {
                seen = 0;
                for offset in 0..rows.len() {
                    tile.rows[seen] = offset as u32;
                    seen += usize::from(out_of_bag.contains(index, rows.start + offset));
                }
            }
            tile.descender.descend(tree, &tile.block, &tile.rows[..seen], &mut tile.leaves)?;
            visit(index, &tile.rows[..seen], &tile.leaves)?;
        }
        control.advance(rows.len());
        Ok(())
    }
}
