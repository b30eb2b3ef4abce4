//! Sending many rows down a tree at once.

use std::hint::select_unpredictable;

use super::compiled::{with_traversal, CompiledTree, Traversal};
use super::rows::{RowBlock, Urgency};
use crate::tree::storage::node::Tree;
use crate::{Error, Result};

/// Rows that descend together. Their values stay in the first-level cache.
const BATCH: usize = 128;

/// Steps between one weeding out of finished walkers and the next.
const STRIDE: usize = 5;

/// Something on its way down a tree.
pub(crate) trait Walker: Copy {
    fn node(self) -> u32;

    /// Takes one step.
    fn advance<R: Traversal>(&mut self, traversal: R);
}

/// Takes every walker to its leaf in a tree of at most `nodes`, and tells `arrive`
/// of each place where it halts, the leaf last.
///
/// All move one level a pass. The steps of a pass are independent and free of
/// branches, so the processor overlaps their loads.
#[inline(never)]
pub(crate) fn walk<R: Traversal, W: Walker>(
    traversal: R,
    nodes: usize,
    mut walkers: &mut [W],
    mut arrive: impl FnMut(W),
) -> Result<()> {
    for _ in 0..=nodes {
        for _ in 1..STRIDE {
            for walker in walkers.iter_mut() {
                walker.advance(traversal);
            }
        }
        let mut kept = 0;
        for index in 0..walkers.len() {
            let mut walker = walkers[index];
            let is_done = R::is_leaf(traversal.node(walker.node()));
            arrive(walker);
            walker.advance(traversal);
            walkers[kept] = walker;
            kept += usize::from(!is_done);
        }
        if kept == 0 {
            return Ok(());
        }
        walkers = &mut walkers[..kept];
    }
    Err(Error::Damaged)
}

#[derive(Debug, Clone, Copy, Default)]
struct Cursor {
    start: usize,
    row: u32,
    node: u32,
}

impl Walker for Cursor {
    #[inline(always)]
    fn node(self) -> u32 {
        self.node
    }

    #[inline(always)]
    fn advance<R: Traversal>(&mut self, traversal: R) {
        self.node = traversal.next(self.node, traversal.node(self.node), self.start);
    }
}

/// Writes the leaf of each of `rows` to its place in `leaves`.
pub(crate) fn descend(
    compiled: &CompiledTree,
    block: &RowBlock,
    rows: &[u32],
    leaves: &mut [u32],
) -> Result<()> {
    let mut cursors = [Cursor::default(); BATCH];
    with_traversal!(compiled, block, |traversal| {
        for batch in rows.chunks(BATCH) {
            for (cursor, &row) in cursors.iter_mut().zip(batch) {
                *cursor = Cursor { start: row as usize * block.frame.width(), row, node: 0 };
                traversal.load_row(cursor.start, Urgency::Now);
            }
            walk(traversal, compiled.tree.capacity(), &mut cursors[..batch.len()], |cursor| {
                leaves[cursor.row as usize] = cursor.node;
            })?;
            // The caller reads the leaves next.
            batch.iter().for_each(|&row| compiled.tree.prefetch(leaves[row as usize]));
        }
    });
    Ok(())
}

/// The leaf of one row in each tree. A lone row would wait for every node in turn,
/// so here the trees move together.
pub(crate) fn descend_together(trees: &[Tree], row: &[f64]) -> Result<Vec<u32>> {
    let mut leaves = vec![0_u32; trees.len()];
    let (mut active, mut depth) = (Vec::from_iter(0..trees.len()), 0);
    while !active.is_empty() {
        let mut kept = 0;
        for place in 0..active.len() {
            let (which, tree) = (active[place], trees[active[place]]);
            let node = tree.node(leaves[which])?;
            let value = *row
                .get(node.column())
                .filter(|_| depth < tree.capacity())
                .ok_or(Error::Damaged)?;
            let step = node.step(tree.goes_right(node, value));
            leaves[which] =
                leaves[which].wrapping_add(select_unpredictable(node.is_leaf(), 0, step));
            active[kept] = which;
            kept += usize::from(!node.is_leaf());
        }
        active.truncate(kept);
        depth += 1;
    }
    Ok(leaves)
}
