//! The fastest way for a frame's rows to find their leaves, a tile of them at a time.

use std::ops::Range;

use super::compiled::CompiledForest;
use super::descend::{descend, descend_together};
use super::layout::{Form, Layout};
use super::row_sets::{RowSets, SET_ROWS};
use super::rows::RowBlock;
use super::sieve::Sieve;
use crate::tree::storage::node::Tree;
use crate::{Control, Frame, Result};

/// About a megabyte of keys.
const TILE_CELLS: usize = 1 << 18;

/// Loading a whole tree pays while it has at most this many nodes for each row.
const NODES_A_ROW: usize = 32;

/// A sieve pays for trees of up to so many nodes, and for so many columns a tree.
const SIEVED_NODES: usize = 7000;
const SIEVED_COLUMNS: usize = 4;

/// A column's sets take up to 64 kB on each thread.
const MAX_SIEVED_COLUMNS: usize = 512;

/// The trees that a lone row goes down at once. It skips the rest once its class is certain.
const TOGETHER: usize = 32;

pub(crate) enum Route<'a> {
    /// One row goes down many trees together.
    Together,
    /// Rows go down each tree, node by node.
    Descent(Layout<'a>, CompiledForest<'a>),
    /// All of a tile's rows pass each split at once.
    Sieve(Sieve),
}

/// One worker's buffers.
#[derive(Default)]
pub(crate) struct Tile<'a> {
    /// The rows whose leaves are wanted, counted from the tile's first.
    pub(crate) rows: Vec<u32>,
    /// Indexed by row.
    pub(crate) leaves: Vec<u32>,
    block: Option<RowBlock<'a>>,
    sets: RowSets,
    /// A lone row, and its leaf in each of the trees that last went together.
    values: Vec<f64>,
    together: Vec<u32>,
}

impl<'a> Route<'a> {
    /// `is_out_of_bag` says that each tree sees only the rows that it left out.
    pub(crate) fn new(
        trees: &[Tree<'a>],
        frame: &'a Frame<'a>,
        is_out_of_bag: bool,
        control: &Control,
    ) -> Result<Self> {
        if frame.rows() == 1 {
            return Ok(Self::Together);
        }
        let nodes = trees.iter().map(|tree| tree.capacity()).sum::<usize>() / trees.len().max(1);
        // A sieve takes all rows, even where a tree sees only a third of them.
        let waste = if is_out_of_bag { 3 } else { 1 };
        if 2 * frame.rows() >= (nodes * waste).max(SET_ROWS)
            && nodes * waste <= SIEVED_NODES
            && frame.width() * waste <= (SIEVED_COLUMNS * trees.len()).min(MAX_SIEVED_COLUMNS)
        {
            if let Some(sieve) = Sieve::new(trees, frame, control)? {
                return Ok(Self::Sieve(sieve));
            }
        }
        // Converting a tree pays once the rows take a few steps for each of its nodes.
        let form = if 4 * frame.rows() >= nodes { Form::Keys } else { Form::Exact };
        let layout = Layout::new(frame, form);
        let compiled = CompiledForest::new(trees, &layout, control)?;
        Ok(Self::Descent(layout, compiled))
    }

    /// The most rows of a tile, if the work is to be shared among `threads`. Long tiles
    /// make the most of a tree while it is in cache.
    pub(crate) fn tile_rows(&self, frame: &Frame, threads: usize) -> usize {
        if let Self::Sieve(_) = self {
            return SET_ROWS;
        }
        let tiles = frame.rows().div_ceil((TILE_CELLS / frame.width()).clamp(64, 1 << 14));
        frame.rows().div_ceil(tiles.max(1).next_multiple_of(threads)).max(64)
    }

    /// Fills `tile` with some `rows` of the frame, all of which are then wanted.
    pub(crate) fn load(
        &self,
        frame: &Frame,
        rows: Range<usize>,
        tile: &mut Tile<'a>,
    ) -> Result<()> {
        tile.leaves.resize(rows.len(), 0);
        tile.rows.clear();
        tile.rows.extend(0..rows.len() as u32);
        match self {
            Self::Together => tile.values = frame.row(rows.start),
            Self::Descent(layout, _) => {
                let block = tile.block.get_or_insert_with(|| RowBlock::empty(layout.clone()));
                block.load(rows, &Control::new(1))?;
            }
            Self::Sieve(sieve) => tile.sets.load(sieve, frame, rows),
        }
        Ok(())
    }

    /// Finds the leaves of the tile's rows in the one of `trees` at `index`. Trees must come in
    /// turn.
    pub(crate) fn find_leaves(&self, trees: &[Tree], index: usize, tile: &mut Tile) -> Result<()> {
        match self {
            Self::Together => {
                if index.is_multiple_of(TOGETHER) {
                    let trees = &trees[index..trees.len().min(index + TOGETHER)];
                    tile.together = descend_together(trees, &tile.values)?;
                }
                tile.leaves[0] = tile.together[index % TOGETHER];
            }
            Self::Descent(_, forest) => {
                let (compiled, block) =
                    (forest.tree(index), tile.block.as_mut().expect("it is loaded"));
                if NODES_A_ROW * tile.rows.len() > compiled.tree.capacity() {
                    compiled.warm();
                }
                compiled.encode(block, &tile.rows);
                descend(&compiled, block, &tile.rows, &mut tile.leaves)?;
            }
            Self::Sieve(sieve) => {
                tile.sets.find_leaves(sieve, index, trees[index], &mut tile.leaves)
            }
        }
        Ok(())
    }
}
