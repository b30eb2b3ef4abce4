//! One step of a row down a tree, for each form that the row may have.

use std::hint::select_unpredictable;

use super::node::{Packed, Tree};
use super::rows::{load_row, rough, Form, RowBlock, Urgency};
use crate::memory::prefetch;

/// A tree and a block of rows. A row is named by its `start` among the block's cells.
///
/// Steps cannot fail, which keeps them short. Damage traps a row at a node that is no leaf.
pub(crate) trait Route: Copy {
    type Fork: Copy;

    /// Begins to load a row.
    fn load_row(self, start: usize, urgency: Urgency);

    fn fork(self, index: u32) -> Self::Fork;

    fn is_leaf(fork: Self::Fork) -> bool;

    /// The tested column; 0 in a leaf.
    fn column(fork: Self::Fork) -> usize;

    /// Where a row goes from the node at `index`. A leaf leads to itself.
    fn next(self, index: u32, fork: Self::Fork, start: usize) -> u32;
}

/// Reads the stored nodes, and exact values.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'a> {
    tree: Tree<'a>,
    values: &'a [f64],
    width: usize,
}

impl Route for Exact<'_> {
    type Fork = Packed;

    #[inline(always)]
    fn load_row(self, start: usize, urgency: Urgency) {
        load_row(&self.values[start..][..self.width], urgency);
    }

    #[inline(always)]
    fn fork(self, index: u32) -> Packed {
        self.tree.node(index).unwrap_or(Packed::TRAP)
    }

    #[inline(always)]
    fn is_leaf(fork: Packed) -> bool {
        fork.is_leaf()
    }

    #[inline(always)]
    fn column(fork: Packed) -> usize {
        fork.column()
    }

    #[inline(always)]
    fn next(self, index: u32, fork: Packed, start: usize) -> u32 {
        let Some(&value) = self.values.get(start + fork.column()) else {
            return index;
        };
        let child = index.wrapping_add(fork.step(self.tree.goes_right(fork, value)));
        self.tree.prefetch(child);
        select_unpredictable(fork.is_leaf(), index, child)
    }
}

/// A node with a rough threshold. A leaf is its own left child, and no key exceeds its own.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RoughFork {
    key: u32,
    column: u32,
    left: u32,
}

/// Compares rough keys. If they are `LOSSY`, equal ones turn to the exact values.
#[derive(Clone, Copy)]
pub(crate) struct Rough<'a, const LOSSY: bool> {
    forks: &'a [RoughFork],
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

impl<const LOSSY: bool> Route for Rough<'_, LOSSY> {
    type Fork = RoughFork;

    #[inline(always)]
    fn load_row(self, start: usize, urgency: Urgency) {
        load_row(&self.keys[start..][..self.block.frame.width()], urgency);
    }

    #[inline(always)]
    fn fork(self, index: u32) -> RoughFork {
        self.forks[index as usize]
    }

    #[inline(always)]
    fn is_leaf(fork: RoughFork) -> bool {
        fork.key == u32::MAX
    }

    #[inline(always)]
    fn column(fork: RoughFork) -> usize {
        fork.column as usize
    }

    #[inline(always)]
    fn next(self, index: u32, fork: RoughFork, start: usize) -> u32 {
        prefetch(self.forks, fork.left as usize + 1);
        let key = self.keys[start + fork.column as usize];
        if LOSSY && key == fork.key {
            return settle_tie(self.tree, self.block, index, start);
        }
        fork.left + u32::from(fork.key.overflowing_sub(key).1)
    }
}

/// A tree, made ready for rows of one [`Form`].
#[derive(Debug)]
pub(crate) struct Course<'a> {
    pub(crate) tree: Tree<'a>,
    forks: Vec<RoughFork>,
}

impl<'a> Course<'a> {
    pub(crate) fn new(tree: Tree<'a>, form: Form, width: usize) -> Self {
        let nodes = if form == Form::Exact { 0 } else { tree.capacity().max(1) };
        let fork = |index: u32| {
            let node = tree.node(index).unwrap_or(Packed::TRAP);
            let left = index.wrapping_add(node.step(false));
            let is_fork = !node.is_leaf() & (node.column() < width) & ((left as usize) < nodes - 1);
            // A value whose key is exact must go right if the threshold was rounded up to it.
            let is_rounded_up =
                (form == Form::Single) & (f64::from(node.value() as f32) > node.value());
            let key = rough(node.value()).wrapping_sub(is_rounded_up.into());
            let split = RoughFork { key, column: node.column() as u32, left };
            let end =
                RoughFork { key: u32::MAX - u32::from(!node.is_leaf()), column: 0, left: index };
            select_unpredictable(is_fork, split, end)
        };
        Self { tree, forks: (0..nodes as u32).map(fork).collect() }
    }

    /// Brings the nodes into cache in their order, which is faster than meeting them at random.
    pub(crate) fn warm(&self) {
        self.forks
            .iter()
            .step_by(64 / size_of::<RoughFork>())
            .for_each(|fork| _ = std::hint::black_box(fork.key));
    }

    pub(crate) fn exact(&'a self, block: &'a RowBlock) -> Exact<'a> {
        Exact { tree: self.tree, values: &block.values, width: block.frame.width() }
    }

    pub(crate) fn rough<const LOSSY: bool>(&'a self, block: &'a RowBlock) -> Rough<'a, LOSSY> {
        Rough { forks: &self.forks, keys: &block.keys, tree: &self.tree, block }
    }
}

/// Runs `$body` with `$route` as the [`Route`] of a course and a block, compiled for each form.
macro_rules! with_route {
    ($course:expr, $block:expr, |$route:ident| $body:expr) => {
        match $block.form {
            $crate::tree::Form::Exact => {
                let $route = $course.exact($block);
                $body
            }
            $crate::tree::Form::Rough => {
                let $route = $course.rough::<true>($block);
                $body
            }
            $crate::tree::Form::Single => {
                let $route = $course.rough::<false>($block);
                $body
            }
        }
    };
}
pub(crate) use with_route;
