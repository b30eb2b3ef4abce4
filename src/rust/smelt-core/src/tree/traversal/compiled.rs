//! One step of a row down a tree, for each form that the row may have.

use std::hint::select_unpredictable;

use super::rows::{load_row, quantised, Form, RowBlock, Urgency};
use crate::memory::prefetch;
use crate::tree::storage::node::{Packed, Tree};

/// A tree and a block of rows. A row is named by its `start` among the block's cells.
///
/// Steps cannot fail, which keeps them short. Damage traps a row at a node that is no leaf.
pub(crate) trait Traversal: Copy {
    type Node: Copy;

    /// Begins to load a row.
    fn load_row(self, start: usize, urgency: Urgency);

    fn node(self, index: u32) -> Self::Node;

    fn is_leaf(node: Self::Node) -> bool;

    /// The tested column; 0 in a leaf.
    fn column(node: Self::Node) -> usize;

    /// Where a row goes from the node at `index`. A leaf leads to itself.
    fn next(self, index: u32, node: Self::Node, start: usize) -> u32;
}

/// Reads the stored nodes, and exact values.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'a> {
    tree: Tree<'a>,
    values: &'a [f64],
    width: usize,
}

impl Traversal for Exact<'_> {
    type Node = Packed;

    #[inline(always)]
    fn load_row(self, start: usize, urgency: Urgency) {
        load_row(&self.values[start..][..self.width], urgency);
    }

    #[inline(always)]
    fn node(self, index: u32) -> Packed {
        self.tree.node(index).unwrap_or(Packed::TRAP)
    }

    #[inline(always)]
    fn is_leaf(node: Packed) -> bool {
        node.is_leaf()
    }

    #[inline(always)]
    fn column(node: Packed) -> usize {
        node.column()
    }

    #[inline(always)]
    fn next(self, index: u32, node: Packed, start: usize) -> u32 {
        let Some(&value) = self.values.get(start + node.column()) else {
            return index;
        };
        let child = index.wrapping_add(node.step(self.tree.goes_right(node, value)));
        self.tree.prefetch(child);
        select_unpredictable(node.is_leaf(), index, child)
    }
}

/// A node with a quantised threshold. A leaf leads to itself, as no key exceeds its own.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CompiledNode {
    key: u32,
    column: u32,
    /// One more than the child that lesser keys go to. Its lowest bit flips for the other.
    pair: u32,
}

/// Compares quantised keys. If they are `LOSSY`, equal ones turn to the exact values.
#[derive(Clone, Copy)]
pub(crate) struct Quantised<'a, const LOSSY: bool> {
    nodes: &'a [CompiledNode],
    keys: &'a [u32],
    tree: &'a Tree<'a>,
    block: &'a RowBlock<'a>,
}

#[cold]
#[inline(never)]
fn settle_tie(tree: &Tree, block: &RowBlock, index: u32, start: usize) -> u32 {
    let row = block.first + start / block.frame.width();
    let child = |node: Packed| {
        let value = block.frame.columns().get(node.column())?.get(row);
        Some(index.wrapping_add(node.step(tree.goes_right(node, value))))
    };
    let is_node = |&child: &u32| (child as usize) < tree.capacity();
    tree.node(index).ok().and_then(child).filter(is_node).unwrap_or(index)
}

impl<const LOSSY: bool> Traversal for Quantised<'_, LOSSY> {
    type Node = CompiledNode;

    #[inline(always)]
    fn load_row(self, start: usize, urgency: Urgency) {
        load_row(&self.keys[start..][..self.block.frame.width()], urgency);
    }

    #[inline(always)]
    fn node(self, index: u32) -> CompiledNode {
        self.nodes[index as usize]
    }

    #[inline(always)]
    fn is_leaf(node: CompiledNode) -> bool {
        node.key == u32::MAX
    }

    #[inline(always)]
    fn column(node: CompiledNode) -> usize {
        node.column as usize
    }

    #[inline(always)]
    fn next(self, index: u32, node: CompiledNode, start: usize) -> u32 {
        prefetch(self.nodes, node.pair as usize);
        let key = self.keys[start + node.column as usize];
        if LOSSY && key == node.key {
            return settle_tie(self.tree, self.block, index, start);
        }
        (node.pair ^ u32::from(node.key.overflowing_sub(key).1)) - 1
    }
}

/// A tree, made ready for rows of one [`Form`].
#[derive(Debug)]
pub(crate) struct CompiledTree<'a> {
    pub(crate) tree: Tree<'a>,
    nodes: Vec<CompiledNode>,
}

impl<'a> CompiledTree<'a> {
    pub(crate) fn new(tree: Tree<'a>, form: Form, width: usize) -> Self {
        let count = if form == Form::Exact { 0 } else { tree.capacity().max(1) };
        let compile = |index: u32| {
            let node = tree.node(index).unwrap_or(Packed::TRAP);
            let left = index.wrapping_add(node.step(false));
            let is_split =
                !node.is_leaf() & (node.column() < width) & ((left as usize) < count - 1);
            let is_split = is_split & (left % 2 == 1) & !node.has_list();
            // A value whose key is exact must go right if the threshold was rounded up to it.
            let is_rounded_up =
                (form == Form::Single) & (f64::from(node.value() as f32) > node.value());
            let key = quantised(node.value()).wrapping_sub(is_rounded_up.into());
            // The side of the code 1 comes first, and the code 2 leaves it if its side differs.
            let (key, pair) =
                node.two_levels().map_or((key, left.wrapping_add(1)), |[first, second]| {
                    (
                        quantised(if first == second { 2.5 } else { 1.5 }),
                        left.wrapping_add(1 + u32::from(first)),
                    )
                });
            let split = CompiledNode { key, column: node.column() as u32, pair };
            let key = u32::MAX - u32::from(!node.is_leaf());
            select_unpredictable(is_split, split, CompiledNode { key, column: 0, pair: index + 1 })
        };
        Self { tree, nodes: (0..count as u32).map(compile).collect() }
    }

    /// Brings the nodes into cache in their order, which is faster than meeting them at random.
    pub(crate) fn warm(&self) {
        self.nodes
            .iter()
            .step_by(64 / size_of::<CompiledNode>())
            .for_each(|node| _ = std::hint::black_box(node.key));
    }

    pub(crate) fn exact(&'a self, block: &'a RowBlock) -> Exact<'a> {
        Exact { tree: self.tree, values: &block.values, width: block.frame.width() }
    }

    pub(crate) fn quantised<const LOSSY: bool>(
        &'a self,
        block: &'a RowBlock,
    ) -> Quantised<'a, LOSSY> {
        Quantised { nodes: &self.nodes, keys: &block.keys, tree: &self.tree, block }
    }
}

/// Runs `$body` with `$traversal` as the [`Traversal`] of a compiled and a block, compiled for each form.
macro_rules! with_traversal {
    ($compiled:expr, $block:expr, |$traversal:ident| $body:expr) => {
        match $block.form {
            $crate::tree::Form::Exact => {
                let $traversal = $compiled.exact($block);
                $body
            }
            $crate::tree::Form::Quantised => {
                let $traversal = $compiled.quantised::<true>($block);
                $body
            }
            $crate::tree::Form::Single => {
                let $traversal = $compiled.quantised::<false>($block);
                $body
            }
        }
    };
}
pub(crate) use with_traversal;
