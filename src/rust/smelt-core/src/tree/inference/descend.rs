//! Sending many rows down a tree at once.

use std::hint::select_unpredictable;

use super::compiled::CompiledTree;
use super::rows::{RowBlock, Urgency};
use super::step::{with_traversal, Traversal};
use crate::tree::storage::node::Tree;
use crate::{Error, Result};

/// Rows that descend together. Their values stay in the first-level cache.
const CURSORS: usize = 192;

/// A block of up to this many cells, or a tree of so many nodes, stays in the second-level cache.
const CACHED_CELLS: usize = 1 << 17;
const CACHED_NODES: usize = 1 << 12;

/// Walkers that take their steps side by side, between one weeding out of finished ones and the
/// next.
const GROUP: usize = 8;

/// Something on its way down a tree, which reads one of its rows at each node.
pub(crate) trait Walker<R: Traversal>: Copy {
    fn place(&mut self) -> &mut u32;

    fn row(&self, node: R::Node) -> R::Row;
}

/// Takes every walker to its leaf in a tree of at most `nodes`, and tells `arrive`
/// of each place where it halts, the leaf last.
///
/// The steps of different walkers are independent and free of branches, so the
/// processor overlaps their loads.
///
/// # Safety
///
/// Every walker's place must be fit for [`Traversal::node`].
#[inline(never)]
pub(crate) unsafe fn walk<R: Traversal, W: Walker<R>>(
    traversal: R,
    nodes: usize,
    mut walkers: &mut [W],
    mut arrive: impl FnMut(W),
) -> Result<()> {
    for _ in 0..=nodes {
        let (groups, rest) = walkers.as_chunks_mut::<GROUP>();
        // SAFETY: every place is the caller's, or came from a step.
        unsafe {
            groups.iter_mut().for_each(|group| stride(traversal, group));
            rest.iter_mut().for_each(|walker| stride(traversal, std::array::from_mut(walker)));
        }
        let mut kept = 0;
        for index in 0..walkers.len() {
            let mut walker = walkers[index];
            arrive(walker);
            walkers[kept] = walker;
            // SAFETY: the place came from a step.
            kept += usize::from(!R::is_leaf(unsafe { traversal.node(*walker.place()) }));
        }
        if kept == 0 {
            return Ok(());
        }
        walkers = &mut walkers[..kept];
    }
    Err(Error::Damaged)
}

/// # Safety
///
/// As for [`walk`].
#[inline(always)]
unsafe fn stride<R: Traversal, W: Walker<R>, const N: usize>(traversal: R, group: &mut [W; N]) {
    let mut places: [u32; N] = std::array::from_fn(|index| *group[index].place());
    // Written out, as the compiler would not unroll a loop of this length.
    macro_rules! steps {
        ($($step:tt)*) => {$(
            let _ = $step;
            for index in 0..N {
                // SAFETY: the place is the caller's, or came from a step.
                let node = unsafe { traversal.node(places[index]) };
                places[index] = traversal.next(places[index], node, group[index].row(node));
            }
        )*};
    }
    steps!(1 2 3 4 5 6);
    for index in 0..N {
        *group[index].place() = places[index];
    }
}

#[derive(Debug, Clone, Copy)]
#[repr(C, align(16))]
struct Cursor<Row> {
    cells: Row,
    row: u32,
    node: u32,
}

impl<R: Traversal> Walker<R> for Cursor<R::Row> {
    #[inline(always)]
    fn place(&mut self) -> &mut u32 {
        &mut self.node
    }

    #[inline(always)]
    fn row(&self, _: R::Node) -> R::Row {
        self.cells
    }
}

/// Writes the leaf of each of `rows` to its place in `leaves`. The rows must have been
/// [encoded](CompiledTree::encode) for this tree.
pub(crate) fn descend(
    compiled: &CompiledTree,
    block: &RowBlock,
    rows: &[u32],
    leaves: &mut [u32],
) -> Result<()> {
    let (tree, has_many_cells) = (compiled.tree, leaves.len() * block.layout.width > CACHED_CELLS);
    with_traversal!(compiled, block, |traversal| {
        let mut cursors = Vec::with_capacity(CURSORS.min(rows.len()));
        for rows in rows.chunks(CURSORS) {
            cursors.clear();
            cursors.extend(rows.iter().map(|&row| Cursor {
                cells: traversal.row(row),
                row,
                node: 0,
            }));
            if has_many_cells {
                cursors.iter().for_each(|cursor| traversal.load_row(cursor.cells, Urgency::Now));
            }
            let arrive = |cursor: Cursor<_>| leaves[cursor.row as usize] = cursor.node;
            // SAFETY: all start at the root.
            unsafe { walk(traversal, tree.capacity(), &mut cursors, arrive) }?;
            if tree.capacity() > CACHED_NODES {
                // The caller reads the leaves next.
                rows.iter().for_each(|&row| tree.prefetch(leaves[row as usize]));
            }
        }
    });
    Ok(())
}

/// The leaf of one row in each tree. A lone row would wait for every node in turn,
/// so here the trees move together.
pub(crate) fn descend_single_row(trees: &[Tree], row: &[f64]) -> Result<Vec<u32>> {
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
